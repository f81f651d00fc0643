"""Hands one patient's facts to the hazard checks."""

from collections.abc import Sequence

from ascharted.clinical import hazards
from ascharted.clinical.facts import Allergy, AnyFact, Detail, Diagnosis, Order, Procedure, Result
from ascharted.core.statement import Flag
from ascharted.discharge.fields import age_in_years, fill


def patient(facts: Sequence[AnyFact]) -> hazards.Patient:
    fields, _ = fill(facts)
    return hazards.Patient(
        allergies=tuple(fact for fact in facts if isinstance(fact, Allergy) and fact.status == "allergic"),
        results=tuple(fact for fact in facts if isinstance(fact, Result)),
        diagnoses=tuple(fact for fact in facts if isinstance(fact, Diagnosis)),
        age_years=age_in_years(fields),
        sex=fields["sex"].values[0].text if "sex" in fields else None,
        weights=tuple(fact for fact in facts if isinstance(fact, Detail) and fact.field == "weight"),
        procedures=tuple(fact for fact in facts if isinstance(fact, Procedure)),
        orders=tuple(fact for fact in facts if isinstance(fact, Order)),
    )


def hazard_flags(orders: Sequence[Order], facts: Sequence[AnyFact]) -> list[Flag]:
    return hazards.check(orders, patient(facts))
