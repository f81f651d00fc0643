"""Recognises a file's scanned pages on every core, a few at a time, and keeps each result."""

import hashlib
import os
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path

import cv2
import msgspec
import numpy as np
from msgspec.structs import replace
from PIL import Image

from ascharted.core.files import write
from ascharted.core.source import Page
from ascharted.reading.job import Job, Tick
from ascharted.reading.layout.marks import Rule
from ascharted.reading.layout.sheet import Sheet
from ascharted.reading.ocr import models
from ascharted.reading.ocr.sheet import recognise
from ascharted.reading.ocr.upright import INK, Upright, cleaned, lines_in, upright
from ascharted.reading.ocr.words import ILLEGIBLE

PAGES_AT_ONCE = 4  # bounds memory; further cores share the lines of these pages
UNREADABLE = "unreadable: the page has ink but no text could be recognised"


class Scan(msgspec.Struct, frozen=True):
    """A page to recognise. One that also has `typed` text keeps it, and is read only where it has none."""

    image: Image.Image
    number: int
    typed: Sheet | None = None
    rotation: float = 0.0
    problem: str | None = None


def recognised(items: Iterable[Page | Scan], total: int, job: Job, tick: Tick) -> Iterator[Page]:
    cv2.setNumThreads(0)
    at_once = min(job.workers, PAGES_AT_ONCE)
    waiting: deque[Future[Page]] = deque()
    with ThreadPoolExecutor(job.workers) as lines, ThreadPoolExecutor(at_once) as pool:

        def finished(beyond: int) -> Iterator[Page]:
            while len(waiting) > beyond:
                page = waiting.popleft().result()
                tick(page.number or 1, total, True)
                yield page

        tick(0, total, True)
        for item in items:
            waiting.append(pool.submit(_kept, item, job, lines))
            yield from finished(at_once)
        yield from finished(0)


def _kept(scan: Page | Scan, job: Job, lines: Executor) -> Page:
    if isinstance(scan, Page):
        return scan
    if job.cache is None:
        return _page(scan, job.workers, lines)
    content = (
        msgspec.msgpack.encode([_settings(), scan.image.size, scan.typed, scan.rotation, scan.problem])
        + scan.image.tobytes()
    )
    path = Path(os.fsdecode(job.cache)) / f"{hashlib.sha256(content).hexdigest()}.page"
    with suppress(OSError, msgspec.DecodeError):
        return replace(msgspec.msgpack.decode(path.read_bytes(), type=Page), number=scan.number)
    page = _page(scan, job.workers, lines)
    with suppress(OSError):  # a full disk costs the cache, not the page
        write(path, msgspec.msgpack.encode(page))
    return page


@cache
def _settings() -> str:
    """Changes whenever the code that reads a page does, and so the weights that it names."""
    code = [
        path.read_bytes()
        for part in ("ocr", "layout")
        for path in sorted((Path(__file__).parents[1] / part).glob("*.py"))
    ]
    return hashlib.sha256(b"".join(code)).hexdigest()


def _page(scan: Scan, threads: int, lines: Executor) -> Page:
    if min(scan.image.size) < 12:
        return Page("", scan.number, "ocr")
    if scan.typed:
        return _mixed(scan, scan.typed, threads, lines)
    original = np.asarray(scan.image)
    image = cleaned(original)
    level = upright(image, lines_in(image, threads))
    page = replace(recognise(level, lines).page(scan.number, "ocr"), rotation=level.rotation)
    read = [word for word in page.words if word.confidence > 0.6 and word.end - word.start > 1]
    if not read:
        return replace(page, problem=UNREADABLE if page.text or _inked(image) or original.mean() < 40 else None)
    if len(page.words) > 2 * len(read) + 4 or page.text.count(ILLEGIBLE) > 2 + len(page.words) / 5:
        return replace(page, problem="partly unreadable: much of the page could not be recognised with confidence")
    return page


def _inked(image: models.Grey, share: float = 0.001) -> bool:
    """Whether there is more on the page than speckle, punched holes and dark edges."""
    height, width = image.shape
    middle = image[height // 12 : -height // 12, width // 12 : -width // 12]
    return bool((cv2.medianBlur(middle, 5) < INK + 30).mean() > share)


def _mixed(scan: Scan, typed: Sheet, threads: int, lines: Executor) -> Page:
    image = cleaned(np.asarray(scan.image.rotate(scan.rotation, expand=True)))
    height, width = image.shape
    for left, top, right, bottom in (token.box for token in typed.tokens if token.box):
        image[
            max(0, int(top * height)) : int(bottom * height) + 2, max(0, int(left * width) - 2) : int(right * width) + 2
        ] = 255
    if not _inked(image[height // 12 :], 0.00002):  # a letterhead
        return replace(typed.page(scan.number, "text"), rotation=scan.rotation, problem=scan.problem)
    seen = recognise(Upright(image, lines_in(image, threads), 0.0), lines)
    scale = typed.width / width
    words = [word for word in seen.tokens if word.text != ILLEGIBLE]  # a photograph or a graph is not lost text
    typed.tokens += [
        replace(word, left=word.left * scale, right=word.right * scale, y=word.y * scale, size=word.size * scale)
        for word in words
    ]
    if words:
        typed.rules.across += [Rule(*(value * scale for value in rule)) for rule in seen.rules.across]
        typed.rules.down += [Rule(*(value * scale for value in rule)) for rule in seen.rules.down]
    return replace(typed.page(scan.number, "ocr" if words else "text"), rotation=scan.rotation, problem=scan.problem)
