"""The piece of a scan that a doubtful dose or value was read from."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from ascharted.core.errors import AschartedError
from ascharted.core.source import Ledger, Source
from ascharted.discharge.draft import Draft
from ascharted.discharge.render.lines import needs_check


def crops(draft: Draft, sources: Iterable[Source], files: Mapping[str, Path]) -> dict[str, bytes]:
    """A PNG for each statement whose reading is to be checked, by its id."""
    ledger = Ledger(sources)
    found: dict[str, bytes] = {}
    for statement in filter(needs_check, draft.statements()):
        from ascharted.reading.images import crop

        for span in statement.evidence:
            page = ledger.page_of(span)
            if page and page.origin in ("ocr", "model") and span.source in files and span.quote in page.text:
                start = page.text.find(span.quote) if span.start is None else span.start
                with suppress(AschartedError, OSError):  # the mark to check stands without its picture
                    found[statement.id] = crop(files[span.source], page, start, start + len(span.quote))
                    break
    return found
