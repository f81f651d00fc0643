"""Hands one patient's facts to the hazard checks."""

from collections.abc import Sequence

from msgspec.structs import replace

from ascharted.clinical import hazards
from ascharted.clinical.facts import Allergy, AnyFact, Detail, Diagnosis, Order, Procedure, Result
from ascharted.clinical.hazards.taken import ENDED
from ascharted.core.statement import Flag
from ascharted.discharge.fields import age_in_years, fill
from ascharted.discharge.orders import share_an_ingredient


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
    """With a warning for each grave clash with a usual drug that nobody stopped, and that is still at home."""
    known = patient(facts)
    flags = hazards.check(orders, known)
    for order in _left_at_home(orders, known.orders):
        flags += [
            replace(flag, severity="warning", text=f"If {order.drug.name} is still taken at home: {flag.text}")
            for flag in hazards.clashes(order, orders)
            if flag.severity == "critical"
        ]
    return flags


def _left_at_home(taken: Sequence[Order], charted: Sequence[Order]) -> list[Order]:
    settled = [*taken, *(order for order in charted if order.stage == "discharge" or order.act in ENDED)]
    usual = {order.drug.ingredients: order for order in charted if order.stage == "home" and order.drug.ingredients}
    return [order for order in usual.values() if not any(share_an_ingredient(order.drug, it.drug) for it in settled)]
