"""The piece of a scan that a doubtful dose or value was read from."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from io import BytesIO
from pathlib import Path

from ascharted.core.errors import AschartedError
from ascharted.core.source import Ledger, Source, Span
from ascharted.discharge.draft import Draft
from ascharted.discharge.render.lines import needs_check

MARGIN = 0.008  # of the page
MAX_PIXELS = (1100, 400)


def crops(draft: Draft, sources: Iterable[Source], files: Mapping[str, Path]) -> dict[str, bytes]:
    """A PNG for each statement whose reading is to be checked, by its id."""
    ledger = Ledger(sources)
    found = {}
    for statement in filter(needs_check, draft.statements()):
        with suppress(AschartedError, OSError):  # the mark to check stands without its picture
            if image := next(filter(None, (crop(span, ledger, files) for span in statement.evidence)), None):
                found[statement.id] = image
    return found


def crop(span: Span, ledger: Ledger, files: Mapping[str, Path]) -> bytes | None:
    page = ledger.page_of(span)
    if page is None or page.origin != "ocr" or span.source not in files:
        return None
    start = page.text.find(span.quote) if span.start is None else span.start
    boxes = [word.box for word in page.words if word.start < start + len(span.quote) and start < word.end]
    if start < 0 or not boxes:
        return None
    from ascharted.reading.images import page_image

    image = page_image(files[span.source], page)
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    left, top = max(min(lefts) - MARGIN, 0), max(min(tops) - MARGIN, 0)
    right, bottom = min(max(rights) + MARGIN, 1), min(max(bottoms) + MARGIN, 1)
    piece = image.crop((left * image.width, top * image.height, right * image.width, bottom * image.height)).convert(
        "L"
    )
    piece.thumbnail(MAX_PIXELS)
    buffer = BytesIO()
    piece.save(buffer, "PNG")
    return buffer.getvalue()
