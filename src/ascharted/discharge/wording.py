"""Turns the facts of the story into statements, in the chart's own words."""

import datetime
from collections.abc import Sequence
from typing import Literal

from ascharted.clinical.facts import AnyFact, Detail, Fact
from ascharted.core.statement import Statement


def stated(fact: Fact, pattern: str = "{}", rule: str | None = None) -> Statement:
    """`pattern` adds words that the `rule` takes from the fact's place in the chart, such as its note's date.

    What a model observed gets none, so that the gate still compares all its content with the evidence.
    """
    first = fact.text.split(" ", 1)[0]
    text = fact.text[0].upper() + fact.text[1:] if first.islower() and "/" not in first else fact.text
    if rule and fact.observer == "model":
        return Statement(text=text, evidence=fact.evidence)
    basis: Literal["derived", "quoted"] = "derived" if rule else "quoted"
    return Statement(text=pattern.replace("{}", text), evidence=fact.evidence, basis=basis, rule=rule)


def short_date(day: datetime.date) -> str:
    return f"{day.day} {day:%b}"


def stay_day(facts: Sequence[AnyFact], field: str) -> datetime.date | None:
    """The best-attested date of admission or of discharge."""
    dates = [fact for fact in facts if isinstance(fact, Detail) and fact.field == field]
    try:
        return datetime.date.fromisoformat(max(dates, key=lambda fact: fact.weight).text)
    except ValueError:  # there is none, or it could be read in two ways
        return None
