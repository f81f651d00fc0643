"""Drugs that a diagnosis or the patient's age rules out."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from ascharted.clinical.facts import Diagnosis
from ascharted.clinical.hazards.patient import Patient
from ascharted.clinical.hazards.rules import number, reference, rules, severity, terms
from ascharted.clinical.hazards.taken import Taken, listed, quotes
from ascharted.clinical.lexicon import Lexicon
from ascharted.clinical.terms import find_terms
from ascharted.core.statement import Flag, Severity, flag


class Rule(NamedTuple):
    drugs: frozenset[str]
    conditions: Lexicon[bool]  # false for wording that lifts the rule
    unless_taking: frozenset[str]  # with these drugs, an interaction rule reports the same hazard
    under_age: float | None
    severity: Severity
    advice: str
    reference: str


def check(drugs: Sequence[Taken], patient: Patient) -> Iterator[Flag]:
    diagnoses = [item for item in patient.diagnoses if _applies(item, patient)]
    for rule in _rules():
        found = [item for item in drugs if item.terms & rule.drugs]
        if not found or any(item.terms & rule.unless_taking for item in drugs):
            continue
        if rule.under_age and patient.age_years is not None and patient.age_years < rule.under_age:
            text = f"{listed(found)} in a child under {rule.under_age:g}: {rule.advice}."
            yield flag("dose", rule.severity, text, *quotes(found), reference=rule.reference)
        elif diagnosis := _diagnosis(rule, diagnoses):
            text = f"{listed(found)} with {' '.join(diagnosis.text.split()[:10])}: {rule.advice}."
            yield flag(
                "interaction", rule.severity, text, *quotes(found), *diagnosis.evidence, reference=rule.reference
            )


def _applies(diagnosis: Diagnosis, patient: Patient) -> bool:
    """A past illness still counts. A past pregnancy does not, nor the mother's in a child's chart."""
    if "pregnan" not in f"{diagnosis.concept} {diagnosis.text}".lower():
        return diagnosis.assertion in ("present", "past")
    age = patient.age_years
    return diagnosis.assertion == "present" and patient.sex != "male" and (age is None or 11 <= age <= 55)


def _diagnosis(rule: Rule, diagnoses: list[Diagnosis]) -> Diagnosis | None:
    hits = [(hit.value, item) for item in diagnoses for hit in rule.conditions.find(_wording(item))]
    return hits[0][1] if hits and all(applies for applies, _ in hits) else None


def _wording(diagnosis: Diagnosis) -> str:
    """With the wider conditions that it is a kind of: an NSTEMI is a myocardial infarction."""
    broader = (name for hit in find_terms(diagnosis.concept) for name in sorted(hit.value.broader))
    return "; ".join((diagnosis.concept, diagnosis.text, *broader))


@cache
def _rules() -> list[Rule]:
    return [
        Rule(
            terms(row, "drug"),
            Lexicon(
                (phrase, column == "condition") for column in ("condition", "unless") for phrase in row.items_of(column)
            ),
            terms(row, "unless_taking", optional=True),
            number(row, "under_age"),
            severity(row),
            row["advice"].rstrip("."),
            reference(row),
        )
        for row in rules("conditions", "drug", "condition", "severity", "advice")
    ]
