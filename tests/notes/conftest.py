import csv
import shutil

import pytest

from ascharted.api import notes
from ascharted.notes.case import Case, Criterion, Entry, Rubric
from ascharted.notes.judge import judge
from ascharted.notes.transcript import parse_transcript


@pytest.fixture
def folder(tmp_path):
    """A copy of the bundled sample, free to change."""
    return shutil.copytree(notes.SAMPLE, tmp_path / "data")


@pytest.fixture
def edit(folder):
    """Set cells in one row of a table. The row after the last is added as a copy of it."""

    def change(name, at, **cells):
        csv.field_size_limit(2**30)
        with (folder / name).open(newline="", encoding="utf-8") as file:
            rows = list(csv.DictReader(file))
        rows += [dict(rows[-1])] * (at == len(rows))
        rows[at] |= cells
        with (folder / name).open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows(rows)

    return change


@pytest.fixture
def visit():
    def make(transcript, demographics="", **chart):
        entries = {part: tuple(map(Entry, labels)) for part, labels in chart.items()}
        return Case(transcript=parse_transcript(transcript, "test"), demographics=demographics, chart=entries)

    return make


@pytest.fixture
def verdict():
    """The judgement of a note on one criterion."""
    return lambda case, criterion, note: judge(case, Rubric(1, 0, "llm", (Criterion(0, criterion, 1),)), note)[0]
