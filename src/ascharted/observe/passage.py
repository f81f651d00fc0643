"""The unit that observers read."""

from msgspec import Struct

from ascharted.clinical.dates import Calendar
from ascharted.clinical.facts import Context
from ascharted.core.source import CELL, Span


class Passage(Struct, frozen=True):
    """One sentence, list item or table row, with all that its place in the chart says of it.

    A label that opens the line ("Allergies:", "#AKI:") is not part of `span`: it is the `heading`. A label that
    names no section ("Blood culture: no growth") stays in the text.
    """

    span: Span
    context: Context
    calendar: Calendar  # reads dates as this document writes them
    line: int = 0  # the same for all the sentences of one paragraph or list item
    heading: Span | None = None  # the nearest heading or label, as written
    columns: tuple[Span, ...] = ()  # for a table row, the cells of its header row
    item: bool = False  # has a bullet or a number, or stands on a short line of its own
    struck: bool = False  # ruled through: only an observer of cancelled orders reads it

    @property
    def text(self) -> str:
        return self.span.quote

    @property
    def cells(self) -> list[Span]:
        return cells(self.span)


def cells(row: Span) -> list[Span]:
    """The cells of a table row, empty ones included. Other text is one cell."""
    found, at = [], 0
    for cell in row.quote.split(CELL.strip()):
        start = at + len(cell) - len(cell.lstrip())
        found.append(row.part(start, start + len(cell.strip())))
        at += len(cell) + 1
    return found
