"""What a clinician types, as statements. They carry an author and no evidence."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from ascharted.clinical.dates import ORDERS, find_dates
from ascharted.clinical.dosing import find_amounts, parse_dosing
from ascharted.clinical.drugs import drug, find_drugs
from ascharted.core.errors import InputError
from ascharted.core.statement import MISSING, Statement
from ascharted.discharge.draft import Change, Medication, shown_dosing

WITHDRAWN = re.compile(
    r"^\W*(?:stop|hold|held|withh|discontinu|cease)\w*\b(?! (?:after|if|when|once|in)\b)"
    r"|\b(?:stopped|held|withheld|discontinued?|ceased?|(?<!then )stop|hold)\W{0,3}$",
    re.IGNORECASE,
)
FIRST_FIGURE = re.compile(r" \(?[\d.]|:|$")
DOSE_GAP = 3  # characters between a drug's name and an amount that is its dose


def typed(text: str, author: str) -> dict[str, Any]:
    """The arguments of any kind of statement."""
    return {"text": text, "evidence": (), "basis": "clinician", "author": author}


def medication(
    text: str, name: str, change: Change, author: str, reason: Statement | None, before: Statement | None
) -> Medication:
    dosing = parse_dosing(text.replace(name, "", 1).replace(MISSING, ""))
    name = name or (text.split()[0].rstrip(":") if dosing.dose else "")
    return Medication(
        **typed(text, author),
        name=name,
        ingredients=drug(name).ingredients if name else (),
        **shown_dosing(dosing),
        change=change,
        reason=reason,
        before=before,
    )


def drug_name(text: str, listed: Sequence[str] = ()) -> str:
    """The drug that an order is for. Two orders on one line are refused, since the second would go unchecked."""
    hits, amounts = find_drugs(text), find_amounts(text)
    for hit in hits[1:]:
        other = not set(hit.value.ingredients) & set(hits[0].value.ingredients)
        follows_an_order = any(amount.end <= hit.start for amount in amounts)
        if other and follows_an_order and any(0 <= amount.start - hit.end <= DOSE_GAP for amount in amounts):
            raise InputError(f"Give {text[hit.start : hit.end]} a line of its own, so that it is checked too.")
    head = FIRST_FIGURE.split(text, maxsplit=1)[0].strip(" ,")
    if same := next((name for name in listed if name.casefold() == head.casefold()), None):
        return text[: len(same)]
    if hits and hits[0].start < len(head):
        inside = [hit for hit in hits if hit.start < len(head)]
        joined = all(text[a.end : b.start].strip() in ("+", "/", "-", "and", "&") for a, b in pairwise(inside))
        return text[hits[0].start : (inside[-1] if joined else hits[0]).end]
    return head if head != text else text.split()[0]


def iso(text: str) -> str:
    """A typed date in the stored form, if it can be read in one way only."""
    written = [hit.value for hit in find_dates(text) if (hit.start, hit.end) == (0, len(text))]
    days = {date.read(order) for date in written if (date.year or 0) > 99 for order in ORDERS} - {None}
    return str(days.pop()) if len(days) == 1 else text
