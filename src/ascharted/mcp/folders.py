"""The folders that the user has opened to the client."""

import os
from collections.abc import Sequence
from pathlib import Path

from ascharted.core.errors import InputError
from ascharted.reading import chart_files


class Folders:
    def __init__(self, roots: Sequence[Path]) -> None:
        if lost := [root for root in roots if not root.is_dir()]:
            raise InputError(f"{lost[0]} is not a folder.")
        self.roots = [root.resolve() for root in roots]

    def path(self, given: str | Path) -> Path:
        """A relative path starts from the first folder. Links are followed first, and hidden names refused."""
        if not self.roots:
            raise InputError("No folder is open. Start the server as: ascharted mcp FOLDER")
        real = Path(os.path.realpath(self.roots[0] / given)) if "\0" not in str(given) else Path()
        inside = [real.relative_to(root).parts for root in self.roots if real.is_relative_to(root)]
        if not any(all(not part.startswith(".") for part in parts) for parts in inside):
            raise InputError(
                f"That path is hidden, or leads outside the open folders: {', '.join(map(str, self.roots))}"
            )
        return real

    def tree(self, given: str) -> Path:
        """A file, or a folder from which no file that would be read leads outside."""
        path = self.path(given)
        for file in chart_files([path]).values():
            self.path(file)
        return path

    def output(self, given: str) -> Path:
        """A folder to write in. It need not exist yet."""
        path = self.path(given)
        for entry in path.rglob("*") if path.is_dir() else ():
            if entry.is_symlink():
                self.path(entry)
        return path
