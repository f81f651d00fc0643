"""One patient's pages: where a quote stands on them, and their pictures."""

import io
import re
from functools import lru_cache
from pathlib import Path

from msgspec import Struct

from ascharted.core.approval import Origin, digest
from ascharted.core.errors import InputError
from ascharted.core.files import sha256
from ascharted.core.source import Box, Page, Span
from ascharted.discharge import folder as folders

BLANKED_LINE = re.compile(r"^ +$", re.MULTILINE)
MARGIN = 0.003  # of the page, round a word


class Leaf(Struct, frozen=True):
    """A page under a name that may stand in an address: it tells nothing, and changes when the page does."""

    key: str
    source: str
    page: Page

    @property
    def place(self) -> str:
        return Span(self.source, "", self.page.number).place

    @property
    def shared(self) -> bool:
        """Another patient's part of the page was blanked when the pages were sorted."""
        return bool(BLANKED_LINE.search(self.page.text))


class Cite(Struct, frozen=True):
    place: str
    quote: str
    page: str | None = None  # a leaf's key; none for a quote from outside the chart
    start: int = 0  # in code points
    end: int = 0
    boxes: tuple[Box, ...] = ()


class Pages:
    def __init__(self, chart: folders.Chart) -> None:
        self.chart = chart
        self.at = {
            (source.id, page.number): Leaf(page_key(source.id, page), source.id, page)
            for source in chart.sources
            for page in source.pages
        }
        self.by_key = {leaf.key: leaf for leaf in self.at.values()}

    def leaf(self, key: str) -> Leaf:
        if key not in self.by_key:
            raise InputError("That page is no longer this patient's.")
        return self.by_key[key]

    def cite(self, span: Span) -> Cite:
        if (leaf := self.at.get((span.source, span.page))) is None:
            return Cite(span.place, span.quote)
        start = leaf.page.text.find(span.quote) if span.start is None else span.start
        start, end = (start, start + len(span.quote)) if start >= 0 else (0, 0)
        found = [word.box for word in leaf.page.words if word.start < end and start < word.end]
        return Cite(span.place, span.quote, leaf.key, start, end, tuple(joined(found)))


def page_key(source: str, page: Page) -> str:
    return sha256(f"{source}\0{page.number}\0{page.text}".encode(errors="replace"))[:20]


def joined(boxes: list[Box]) -> list[Box]:
    """One box for each run of words along a line."""
    runs: list[Box] = []
    for left, top, right, bottom in boxes:
        if runs and (last := runs[-1])[1] < (top + bottom) / 2 < last[3] and -0.01 < left - last[2] < 0.03:
            runs[-1] = (last[0], min(top, last[1]), right, max(bottom, last[3]))
        else:
            runs.append((left, top, right, bottom))
    return runs


def pages_of(run: Path) -> Pages:
    return _pages(run / folders.CHART, _stamp(run / folders.CHART))


def _stamp(path: Path) -> tuple[int, ...]:
    try:
        status = path.stat()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    return status.st_ino, status.st_mtime_ns, status.st_size


@lru_cache(maxsize=8)
def _pages(path: Path, stamp: tuple[int, ...]) -> Pages:
    return Pages(folders.read(path, folders.Chart))


@lru_cache(maxsize=256)
def _is_intact(origin: Origin, stamp: tuple[int, ...]) -> bool:
    return digest(Path(origin.path)) == origin.sha256


def picture(run: Path, key: str) -> bytes:
    """A JPEG of the page, if its file is still what was read. Of a shared page, only this patient's words show."""
    leaf = pages_of(run).leaf(key)
    origin = next((it for it in folders.read_state(run).origins if it.id == leaf.source), None)
    if origin is None or not _is_intact(origin, _stamp(Path(origin.path))):
        raise InputError("The file has changed since it was read.")
    return _jpeg(origin, leaf.page, leaf.shared)


@lru_cache(maxsize=128)
def _jpeg(origin: Origin, page: Page, shared: bool) -> bytes:
    from PIL import Image

    from ascharted.reading.images import page_image

    image = page_image(Path(origin.path), page).convert("RGB")
    if shared:
        whole, image = image, Image.new("RGB", image.size, "white")
        for left, top, right, bottom in joined([word.box for word in page.words]):
            x, y = int(max(0, left - MARGIN) * image.width), int(top * image.height)
            image.paste(
                whole.crop((x, y, int(min(1, right + MARGIN) * image.width), int(bottom * image.height) + 1)), (x, y)
            )
    data = io.BytesIO()
    image.save(data, "JPEG", quality=85)
    return data.getvalue()
