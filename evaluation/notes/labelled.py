"""Folders of cases, notes and verdicts, read for measuring the judge."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from ascharted.core.files import read_text
from ascharted.core.tables import read_table
from ascharted.notes import dataset
from ascharted.notes.case import Case, Rubric


def labelled(folder: Path) -> Iterator[tuple[Case, Rubric, Path, str, dict[int, bool]]]:
    """Each note with its case, a rubric, and whether each criterion is met."""
    data = dataset.load(folder)
    keys: dict[tuple[str, int], dict[int, bool]] = defaultdict(dict)
    for row in read_table(folder / "verdicts.csv", ("rubric_id", "note", "criterion_index", "met")):
        keys[row["note"], int(row["rubric_id"])][int(row["criterion_index"])] = row["met"] == "1"
    for (note, rubric_id), key in sorted(keys.items()):
        rubric = data.rubric(rubric_id)
        yield data.case(rubric.case_id), rubric, folder / note, read_text(folder / note), key


def macro_f1(pairs: Sequence[tuple[bool, bool | None]]) -> float:
    """Over met and not met. None, for unscored, is always an error."""

    def f1(label: bool) -> float:
        named = sum((want is label) + (got is label) for want, got in pairs)
        return 2 * sum(want is got is label for want, got in pairs) / max(named, 1)

    return (f1(True) + f1(False)) / 2
