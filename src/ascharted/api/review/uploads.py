"""Files that are dropped on the page. They stay under the folder that is being reviewed."""

import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from ascharted.core.errors import InputError
from ascharted.core.files import MAX_FILE_BYTES, make_folder

UPLOADS = ".uploads"
MAX_FILES, MAX_BYTES = 2_000, 2 * 2**30  # in one chart
MAX_DEPTH, MAX_NAME_BYTES = 8, 200
UNSAFE = re.compile(r'[\x00-\x1f\x7f<>:"|?*]')


class Upload:
    """The files of one chart, as they arrive."""

    def __init__(self, root: Path) -> None:
        self.id = secrets.token_hex(8)
        self.folder = root / UPLOADS / self.id
        self.files = self.size = 0

    @contextmanager
    def receive(self, name: str, size: int) -> Iterator[BinaryIO]:
        """A new file to write `size` bytes to. `name` may hold folders, and can lead nowhere else."""
        parts = [UNSAFE.sub("_", part).strip(". ") for part in re.split(r"[/\\]", name)]
        parts = [part for part in parts if part][-MAX_DEPTH:]
        if not parts or any(len(part.encode(errors="replace")) > MAX_NAME_BYTES for part in parts):
            raise InputError(f"A file's name is empty, or longer than {MAX_NAME_BYTES} bytes. Rename it.")
        if size > MAX_FILE_BYTES:
            raise InputError(f"{parts[-1]} is larger than the limit of {MAX_FILE_BYTES // 2**20} MB. Split it.")
        self.files, self.size = self.files + 1, self.size + size
        if self.files > MAX_FILES or self.size > MAX_BYTES:
            raise InputError(f"One chart may have {MAX_FILES:,} files and {MAX_BYTES // 2**30} GB. Give less at once.")
        path = self.folder.joinpath(*parts)
        if path.exists():
            path = path.with_stem(f"{path.stem} ({self.files})")
        make_folder(path.parent)
        with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
