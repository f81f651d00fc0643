"""Writes rows of words as a page's text, keeping where each word stands."""

from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import Literal

from ascharted.core.source import CELL, Page, Range, Word
from ascharted.reading.layout.marks import Cell, Row
from ascharted.reading.layout.prose import LABEL, WIDE_GAP, is_item

SPELLING = str.maketrans(
    {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "\xad": "-", "‐": "-", "‑": "-", "\xa0": " "}
    | dict.fromkeys("☑⊠\uf0fe\uf0fd\uf078", "☒")
    | dict.fromkeys("□❑❏\uf0a8\uf06f", "☐")
    | dict.fromkeys("\uf0b7\uf0a7\uf0d8\uf076\x7f", "•")
    | {
        "\uf0fc": "✓",
        "\uf06d": "µ",
        "\uf0b3": "≥",
        "\uf0a3": "≤",
        "\uf0b1": "±",
        "\uf0b0": "°",
        "\uf0ad": "↑",
        "\uf0af": "↓",
    }
    | dict.fromkeys("\u200b\u200c\u200d\u2060\ufeff", "")
)


def written(cells: Sequence[Sequence[Cell]]) -> list[Row]:
    """A table's row, given the paragraphs of each cell. A box that holds a list or a note is not a row, and unfolds."""
    filled = [paragraphs for paragraphs in cells if paragraphs]
    if len(filled) == 1 and cells[0] and (len(cells) == 1 or len(filled[0]) > 1):
        return [[paragraph] for paragraph in filled[0]]
    counts = {len(paragraphs) for paragraphs in filled}
    if len(filled) > 2 and len(counts) == 1 and min(counts) > 2:
        return [[cell or [] for cell in row] for row in zip_longest(*cells)]
    if (len(filled) == 2 == len(cells) and _is_note(*filled)) or (filled and all(map(_is_headed, filled))):
        return [[paragraph] for paragraphs in filled for paragraph in paragraphs]
    row: Row = []
    for paragraphs in cells:
        for paragraph in paragraphs[1:]:
            if LABEL.match(" ".join(word.text for word in paragraph[:6])) or is_item(paragraph):
                paragraph[0].lead = WIDE_GAP
        row.append([word for paragraph in paragraphs for word in paragraph])
    return [_labelled(row)]


def _is_headed(box: Sequence[Cell]) -> bool:
    """Whether a cell has a heading of its own, as the boxes of a form do."""
    if len(box) < 2 or any(character.isdigit() for word in box[0] for character in word.text):
        return False
    return box[0][-1].text[-1] == ":" or (all(word.bold for word in box[0]) and not box[1][0].bold)


def _is_note(first: Sequence[Cell], second: Sequence[Cell]) -> bool:
    label = len(first) == 1 and not any(character.isdigit() for word in first[0] for character in word.text)
    return (label and len(second) > 1) or min(len(first), len(second)) > 3


def _labelled(row: Row) -> Row:
    """A row of labels and their values, with each label beside its value."""
    cells: Row = []
    for cell in row:
        if cells and cells[-1] and cell and (cell[0].text[0] == ":" or [word.text for word in cells[-1][-1:]] == [":"]):
            cells[-1] = cells[-1] + cell
        else:
            cells.append(cell)
    labels = [bool(cell) and cell[-1].text[-1] == ":" for cell in cells]
    if len(cells) % 2 or any(labels[1::2]) or not any(labels):
        return cells
    if not all(
        label or not (name or value) for label, name, value in zip(labels[::2], cells[::2], cells[1::2], strict=True)
    ):
        return cells
    return [name + value for name, value in zip(cells[::2], cells[1::2], strict=True) if name]


def page_of(
    rows: Iterable[Row], number: int | None, origin: Literal["text", "ocr"] = "text", large: float = 1e9
) -> Page:
    """Words that are bold, or of size `large` or more, are emphasised."""
    parts: list[str] = []
    words: list[Word] = []
    emphasised: list[Range] = []
    struck: list[Range] = []
    at, owed = 0, ""
    for row in rows:
        if not any(row):
            owed = "\n\n" if parts else ""
            continue
        for column, cell in enumerate(row):
            owed += CELL if column else ""
            for index, word in enumerate(cell):
                lead = owed + word.lead if index or (len(row) == 1 and word.lead != " ") else owed
                text = word.text if word.text.isascii() and word.text != "\x7f" else word.text.translate(SPELLING)
                start = at + len(lead)
                parts += lead, text
                before, at, owed = at if index else -1, start + len(text), ""
                if word.box:
                    words.append(Word(start, at, word.box, word.confidence))
                if word.bold or word.size >= large:
                    _extend(emphasised, before, start, at)
                if word.struck:
                    _extend(struck, before, start, at)
        parts.append(owed)
        at, owed = at + len(owed), "\n"
    return Page("".join(parts), number, origin, tuple(words), tuple(emphasised), tuple(struck))


def _extend(ranges: list[Range], before: int, start: int, end: int) -> None:
    if ranges and ranges[-1][1] == before:
        start = ranges.pop()[0]
    ranges.append((start, end))
