"""Finds the files of a chart and reads each of them."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ascharted.core.errors import InputError
from ascharted.core.progress import Progress, silent
from ascharted.core.settings import current
from ascharted.core.source import Source
from ascharted.reading.isolation import run
from ascharted.reading.job import Job

LITTER = {"thumbs.db", "ehthumbs.db", "desktop.ini", "__macosx", "icon\r", "$recycle.bin", "system volume information"}
OWN_OUTPUT = "trace.jsonl"  # every run folder has one


def read_chart(
    paths: Sequence[Path], progress: Progress = silent, cache: Path | None = None, workers: int | None = None
) -> list[Source]:
    """Every file under `paths`. One that cannot be read is a source with a `problem`."""
    return [
        read_file(path, id, progress=progress, cache=cache, workers=workers) for id, path in chart_files(paths).items()
    ]


def read_file(
    path: Path,
    id: str,
    *,
    force_ocr: bool = False,
    progress: Progress = silent,
    cache: Path | None = None,
    workers: int | None = None,
    admission: str | None = None,
) -> Source:
    """`force_ocr` ignores a PDF's text. Recognised pages are kept under `cache`. `workers` is the cores OCR may use."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    kept = os.fsencode(cache.absolute()) if cache else None
    job = Job(os.fsencode(path.absolute()), id, force_ocr, kept, workers or cores, admission, current().limits)
    return run(job, progress)


def chart_files(paths: Sequence[Path]) -> dict[str, Path]:
    """Files by id, which is the path within the folder given, with as many parents as make it unique."""
    found: dict[Path, tuple[Path, int]] = {}
    most = current().limits.files
    for path in map(Path, paths):
        if not path.exists():
            raise InputError(f"{path}: no such file or folder")
        for file in _walk(path, {path.resolve()}) if path.is_dir() else [path]:
            found.setdefault(Path(os.path.realpath(file)), (file, len(file.relative_to(path).parts) or 1))
            if len(found) > most:
                raise InputError(f"{path}: more than {most:,} files. Give the folder of one chart.")
    files: dict[str, Path] = {}
    for file, depth in found.values():
        parts = file.absolute().parts
        ids = (
            os.fsencode("/".join(parts[-count:])).decode(errors="backslashreplace")
            for count in range(depth, len(parts) + 1)
        )
        files[next(id for id in ids if id not in files)] = file
    return files


def _walk(folder: Path, seen: set[Path]) -> Iterator[Path]:
    try:
        entries = sorted(folder.iterdir(), key=_natural)
    except OSError:
        yield folder  # reading it names the cause
        return
    for entry in entries:
        if is_litter(entry):
            continue
        if not entry.is_dir():
            yield entry
        elif entry.resolve() not in seen and not os.path.isfile(entry / OWN_OUTPUT):  # noqa: PTH113 - never raises
            seen.add(entry.resolve())
            yield from _walk(entry, seen)


def is_litter(path: Path) -> bool:
    return path.name.startswith((".", "~$")) or path.name.lower() in LITTER


def _natural(path: Path) -> tuple[list[str | int], str]:
    parts = re.split(r"([0-9]+)", path.stem.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], path.name
