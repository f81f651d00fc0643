"""What the worker is asked to do, and what it answers."""

from collections.abc import Callable

from msgspec import Struct

from ascharted.core.settings import Limits
from ascharted.core.source import Source

Tick = Callable[[int, int, bool], None]
"""Called with the pages finished, the pages in the file, and whether they are being recognised."""


class Job(Struct, frozen=True):
    path: bytes  # as the file system spells it, which need not be UTF-8
    id: str
    force_ocr: bool = False
    cache: bytes | None = None
    workers: int = 1
    admission: str | None = None  # which stay of a structured record
    limits: Limits = Limits()


class Advance(Struct, frozen=True, tag=True):
    done: int
    total: int
    recognising: bool


class Finished(Struct, frozen=True, tag=True):
    source: Source
