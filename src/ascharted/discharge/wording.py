"""Turns the facts of the story into statements, in the chart's own words."""

import datetime
import re
from collections.abc import Sequence
from typing import Literal

from ascharted.clinical.cues import Phrases
from ascharted.clinical.drugs import find_drugs
from ascharted.clinical.facts import AnyFact, Detail, Diagnosis, Fact, FollowUp
from ascharted.clinical.terms import find_terms, term
from ascharted.core.statement import Statement

SHORT_FORM = Phrases("course", "short form")


def stated(fact: Fact, pattern: str = "{}", rule: str | None = None) -> Statement:
    """`pattern` adds words that the `rule` takes from the fact's place in the chart, such as its note's date.

    What a model observed gets none, so that the gate still compares all its content with the evidence.
    """
    text = fact.text if isinstance(fact, FollowUp) else unshouted(fact.text)  # names of people and places
    first, goes_on = text.split(" ", 1)[0], re.search(r"(?:[a-z]|[^\W\d]{4}:) \{\}", pattern) and rule
    text = text[0].upper() + text[1:] if first.islower() and "/" not in first and not goes_on else text
    if rule and fact.observer == "model":
        return Statement(text=text, evidence=fact.evidence)
    basis: Literal["derived", "quoted"] = "derived" if rule else "quoted"
    return Statement(text=pattern.replace("{}", text), evidence=fact.evidence, basis=basis, rule=rule)


def unshouted(text: str) -> str:
    """A note typed in capitals is put in small letters, except for what may be a short form."""
    if not text.isupper() or not re.search(r"[A-Z]{7}|[A-Z]{4} [A-Z]{3}|[A-Z]{3} [A-Z]{4}", text):
        return text

    def word(match: re.Match[str]) -> str:
        small, known = match[0].lower(), term(match[0])
        named = known and known.known and (known.name == match[0] or (len(small) < 5 and small not in known.name))
        short = named or SHORT_FORM.is_all(small) or not re.search(r"[aeiouy]", small)
        return match[0] if short else small

    return text[0] + re.sub(r"[A-Z]{2,}|(?<=[A-Z] )A(?= [A-Z])", word, text)[1:]


def lowered(text: str) -> str:
    """For the middle of a sentence. A short form, a brand or a person's name keeps its capital."""
    first = re.split(r"[ ,.;:-]", text, maxsplit=1)[0]
    brand = any(hit.start == 0 and hit.value.name.lower() not in hit.value.ingredients for hit in find_drugs(text))
    proper = (
        brand
        or "'" in first
        or first in ("Inj", "Tab", "Cap")
        or any(hit.start == 0 and hit.value.name[0].isupper() for hit in find_terms(text))
    )
    return text[0].lower() + text[1:] if first[1:].islower() and len(first) > 1 and not proper else text


def spelt_out(fact: Diagnosis) -> Statement:
    """A short form or an adjective that stands alone is given its name: "Acute kidney injury (AKI)".

    One with several meanings, such as MS, is left as it is.
    """
    known, text = term(fact.text), fact.text.lower()
    if not (known and known.known and text.isalpha() and find_terms(fact.text)) or known.name.lower() == text:
        return stated(fact)
    name = known.name[0].upper() + known.name[1:]
    if len(text) < 6 and fact.text.isupper() and re.match(".*".join(text), name.lower()) and len(name) > 8:
        return stated(fact, f"{name} ({{}})", "term")
    adjective = text.endswith(("ic", "ive", "oid", "ated")) and text[:5] == known.name[:5]
    return stated(fact, name, "term") if adjective else stated(fact)


def short_date(day: datetime.date) -> str:
    return f"{day.day} {day:%b}"


def stay_day(facts: Sequence[AnyFact], field: str) -> datetime.date | None:
    """The best-attested date of admission or of discharge."""
    dates = [fact for fact in facts if isinstance(fact, Detail) and fact.field == field]
    try:
        return datetime.date.fromisoformat(max(dates, key=lambda fact: fact.weight).text)
    except ValueError:  # there is none, or it could be read in two ways
        return None
