"""Run folders, in which several files change together or not at all.

A change is written in full to a staging folder. One rename then decides it, and only renames follow, which need no
disk space. If the process dies among those, whoever locks the folder next finishes them.
"""

import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import msgspec

from ascharted.core.errors import AschartedError
from ascharted.core.files import make_folder, write

Contents = Mapping[str, str | bytes]
"""File contents, by path within a folder."""

STAGED, DECIDED, PLAN = ".staged", ".decided", "plan.json"
LOCK_SECONDS = 30


def as_bytes(content: str | bytes) -> bytes:
    return content.encode() if isinstance(content, str) else content


def create(folder: Path, contents: Contents) -> bool:
    """Make a folder that appears whole. False if its name is taken. Not synced: for what can be made again."""
    make_folder(folder.parent)
    staged = Path(tempfile.mkdtemp(dir=folder.parent, prefix=".", suffix=".part"))
    try:
        for name, content in contents.items():
            with open(staged / name, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                file.write(as_bytes(content))
        staged.rename(folder)
    except OSError:
        if not folder.exists():
            raise
        return False
    finally:
        shutil.rmtree(staged, ignore_errors=True)
    return True


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Have a folder to oneself, with any interrupted change finished or dropped. Not re-entrant."""
    from filelock import FileLock, Timeout

    try:
        lock = FileLock(folder / ".lock", mode=0o600).acquire(timeout=LOCK_SECONDS)
    except Timeout as error:
        raise AschartedError(f"{folder} is in use by another process. Try again when it has finished.") from error
    with lock:
        finish(folder)
        yield


def commit(folder: Path, changes: Mapping[str, str | bytes | None]) -> None:
    """Write files, in the order given, and remove those given as None. The caller holds the lock."""
    staged = folder / STAGED
    try:
        for number, content in enumerate(changes.values()):
            if content is not None:
                write(staged / str(number), content)
        for name in changes:
            make_folder((folder / name).parent)
        write(staged / PLAN, msgspec.json.encode({name: content is not None for name, content in changes.items()}))
        staged.rename(folder / DECIDED)
    finally:
        finish(folder)


def finish(folder: Path) -> None:
    decided = folder / DECIDED
    if (decided / PLAN).exists():
        plan = msgspec.json.decode((decided / PLAN).read_bytes(), type=dict[str, bool])
        for number, (name, written) in enumerate(plan.items()):
            if not (folder / name).resolve().is_relative_to(folder.resolve()):
                raise AschartedError(f"{decided / PLAN} names a file outside its folder. Remove {decided}.")
            if not written:
                (folder / name).unlink(missing_ok=True)
            elif (decided / str(number)).exists():
                (decided / str(number)).replace(folder / name)
    for leftover in (decided, folder / STAGED):
        shutil.rmtree(leftover, ignore_errors=True)


def settle(folder: Path) -> None:
    """Finish an interrupted change before reading. A folder with none is left alone, so it may be read-only."""
    if (folder / DECIDED).exists():
        with locked(folder):
            pass
