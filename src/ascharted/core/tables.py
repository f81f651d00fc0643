"""CSV tables, as people and spreadsheets save them."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from ascharted.core.errors import InputError
from ascharted.core.files import MAX_FILE_BYTES, read_text

SEPARATORS = ",;\t|"
MAX_TITLE_LINES = 20


class Row(dict[str, str]):
    """Cells by column name. `where` names the file and row, for messages."""

    __slots__ = ("where",)
    where: str

    def items_of(self, column: str) -> list[str]:
        """A cell that lists several things, separated by semicolons."""
        cell = self.get(column)
        return list(filter(None, map(str.strip, cell.split(";")))) if cell else []


def column_name(cell: str) -> str:
    return re.sub(r"[\W_]+", "_", cell.casefold()).strip("_")


def read_table(path: Path, required: Sequence[str]) -> list[Row]:
    return parse_table(read_text(path), required, str(path))


def parse_table(text: str, required: Sequence[str], name: str) -> list[Row]:
    """The rows under the first line that names every required column. Empty rows are skipped."""
    csv.field_size_limit(MAX_FILE_BYTES)
    skip, separator = _find_header(text, required, name)
    reader = csv.reader(
        io.StringIO(text.split("\n", skip)[-1]), delimiter=separator, skipinitialspace=True, strict=True
    )
    rows = []
    try:
        header = [column_name(cell) for cell in next(reader)]
        if twice := [column for column in required if header.count(column) > 1]:
            raise InputError(f"{name}: the column '{twice[0]}' appears twice.")
        for number, cells in enumerate(reader, skip + 2):
            cells = list(map(str.strip, cells))
            if any(cells[len(header) :]):
                raise InputError(f"{name}, row {number}: more cells than columns. Quote cells that hold {separator!r}.")
            if any(cells):
                row = Row(zip(header, cells + [""] * len(header), strict=False))
                row.where = f"{name}, row {number}"
                rows.append(row)
    except csv.Error as error:
        raise InputError(f"{name}, line {skip + reader.line_num}: {error}") from error
    return rows


def _find_header(text: str, required: Sequence[str], name: str) -> tuple[int, str]:
    lacking = list(required)
    for number, line in enumerate(text.split("\n", MAX_TITLE_LINES)[:MAX_TITLE_LINES]):
        for separator in sorted(SEPARATORS, key=line.count, reverse=True):
            names = set(map(column_name, line.split(separator)))
            lacking = min(lacking, [column for column in required if column not in names], key=len)
            if not lacking:
                return number, separator
    raise InputError(f"{name}: the header row has no column named {', '.join(lacking)}.")


def to_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """CSV in which no text can be taken for a spreadsheet formula."""
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows(
        [f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@")) else cell for cell in row]
        for row in (header, *rows)
    )
    return out.getvalue()
