"""Cue phrases: the wording by which a chart says that a drug is stopped, a test awaited, and so on."""

from functools import cache

from ascharted.clinical.lexicon import Lexicon
from ascharted.clinical.tables import table


@cache
def cues(name: str) -> Lexicon[str]:
    """The table data/cues/NAME.csv, whose columns are `meaning` and `phrases`."""
    rows = table(f"cues/{name}", "meaning", "phrases")
    return Lexicon((phrase, row["meaning"]) for row in rows for phrase in row.items_of("phrases"))


def meanings(name: str, text: str) -> set[str]:
    return {hit.value for hit in cues(name).find(text)}
