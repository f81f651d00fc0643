from msgspec.structs import replace

from ascharted.clinical.drugs import drug
from ascharted.clinical.facts import Allergy
from ascharted.core.statement import Statement
from ascharted.discharge.draft import Draft
from ascharted.discharge.recheck import recheck
from tests.output.stay import INTERACTION, all_said, medicine, span

BEFORE = Draft(
    fields={}, flags=(INTERACTION,), medications=(medicine("Simvastatin", "continued", "40 mg", "at night"),)
)


def with_typed(draft, *order):
    typed = replace(medicine(*order), evidence=(), basis="clinician", author="Dr Lind")
    return replace(draft, medications=(*draft.medications, typed))


def raised(draft):
    return [flag.kind for flag in draft.flags if flag != INTERACTION]


def test_a_flag_comes_and_goes_with_the_drug_that_causes_it():
    added = recheck(with_typed(BEFORE, "Clarithromycin", "new", "500 mg", "twice daily"), BEFORE, ())
    assert raised(added) == ["interaction"]
    assert recheck(replace(added, medications=BEFORE.medications), added, ()) == BEFORE


def test_a_typed_drug_meets_a_charted_allergy():
    before = replace(BEFORE, allergies=all_said("Penicillin"))
    facts = [Allergy(text="Penicillin", evidence=(span("Penicillin"),), substance=drug("Penicillin"))]
    assert "allergy" in raised(recheck(with_typed(before, "Amoxicillin", "new", "500 mg", "tds"), before, facts))


def test_a_typed_allergy_meets_a_charted_drug():
    allergy = Statement(text="Simvastatin (rash)", evidence=(), basis="clinician", author="Dr Lind")
    assert raised(recheck(replace(BEFORE, allergies=(allergy,)), BEFORE, ())) == ["allergy"]


def test_a_typed_drug_that_no_table_knows_is_listed_as_not_checked():
    assert recheck(with_typed(BEFORE, "Quorvane", "new", "5 mg", "daily"), BEFORE, ()).unchecked_drugs == ("Quorvane",)
