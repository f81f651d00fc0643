"""ROUGE-1 on lower-case runs of letters and digits, without stemming."""

import re
from collections import Counter
from typing import NamedTuple


class Rouge(NamedTuple):
    precision: float
    recall: float
    f1: float


def rouge_1(candidate: str, reference: str) -> Rouge:
    ours, theirs = (Counter(re.findall(r"[a-z0-9]+", text.lower())) for text in (candidate, reference))
    shared = (ours & theirs).total()
    return Rouge(
        shared / (ours.total() or 1), shared / (theirs.total() or 1), 2 * shared / (ours.total() + theirs.total() or 1)
    )
