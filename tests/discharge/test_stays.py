import pytest

from ascharted.api.discharge import Options, discharge
from ascharted.core.errors import InputError
from ascharted.observe import rules
from tests.charts import BANNER, draft_of, flags_of, texts

EARLIER = """
Discharge summary
Admitted: 02/{month}  Discharged: 19/{month}
Final diagnosis: Community acquired pneumonia
Hospital course
She is allergic to cefuroxime, which gave her hives. Sputum culture is pending.
Discharge medications
Doxycycline 100 mg BD for 5 days
Warfarin 5 mg daily
Follow up: Chest clinic in 6 weeks.
"""
ADMISSION = "Admission note 14/05/2026\nPainful knee.\nHome medications\nMetformin 500 mg BD"
LEAVING = """
Discharge note 18/05/2026
Final diagnosis: Acute gout
Discharge medications
Metformin 500 mg BD
Naproxen 250 mg BD for 5 days
"""


@pytest.mark.parametrize("month", ["01/2025", "04/2026"])
def test_an_earlier_summary_lends_only_its_allergies(month):
    draft = draft_of(EARLIER.format(month=month), ADMISSION, LEAVING)
    assert {drug.name for drug in draft.medications} == {"Metformin", "Naproxen"}
    assert texts(draft.fields["principal_diagnosis"].values) == ["Acute gout"]
    assert texts(draft.fields["admission_date"].values) == ["2026-05-14"]
    assert not (draft.pending_results or draft.follow_up or draft.unplaced)
    assert "cefuroxime" in draft.allergies[0].text
    assert flags_of(draft, "earlier_stay")
    assert any("Warfarin" in item.text and "earlier stay" in item.reason for item in draft.set_aside)


def test_an_earlier_list_never_stands_in_for_a_missing_one():
    draft = draft_of(EARLIER.format(month="01/2025"), ADMISSION)
    assert [(drug.name, drug.change) for drug in draft.medications] == [("Metformin", "unaccounted")]


def test_one_misread_date_ends_no_stay():
    draft = draft_of(ADMISSION, LEAVING + "Admitted: 14/05/2026  Discharged: 18/03/2026")
    assert "Naproxen" in {drug.name for drug in draft.medications}


def test_a_summary_alone_is_the_stay():
    draft = draft_of(EARLIER.format(month="01/2025"))
    assert {drug.name for drug in draft.medications} == {"Doxycycline", "Warfarin"}
    assert not flags_of(draft, "earlier_stay")


def test_a_stay_cannot_be_named_in_a_paper_chart(tmp_path):
    (tmp_path / "note.txt").write_text(BANNER + ADMISSION)
    with pytest.raises(InputError, match="C-CDA or FHIR"):
        discharge(tmp_path / "note.txt", tmp_path / "out", Options(admission="2026-05-14"))


@pytest.mark.parametrize("title", ["ICU transfer summary 16/05/2026", "Transfer summary\nDate of transfer: 14/05/2026"])
def test_a_transfer_within_the_stay_sends_nothing_home(title):
    draft = draft_of(f"{title}\nMedications on transfer\nEnoxaparin 40 mg SC daily", ADMISSION, LEAVING)
    assert {drug.name for drug in draft.medications} == {"Metformin", "Naproxen"}
    assert texts(draft.fields["discharge_date"].values) == ["2026-05-18"]


FIRST_LIST = "Discharge prescription 16/05/2026\nMetformin 500 mg BD\nColchicine 500 mcg BD for 3 days"
STOP = "Progress note 17/05/2026\nDiarrhoea, so not going yet. Colchicine stopped."


def test_a_drug_stopped_between_two_lists_does_not_go_home():
    draft = draft_of(ADMISSION, FIRST_LIST, STOP, LEAVING)
    assert {drug.name for drug in draft.medications} == {"Metformin", "Naproxen"}


@pytest.mark.parametrize("later", [LEAVING, STOP])
def test_an_order_that_may_have_been_overtaken_is_flagged(later):
    (flag,) = flags_of(draft_of(ADMISSION, FIRST_LIST, later), "conflict")
    assert "Colchicine" in flag.text


def test_an_earlier_emergency_visit_s_prescription_was_taken_at_home():
    visit = "ED note 10/05/2026\nCough for a week.\nDischarge medications\nAmoxicillin 500 mg TDS"
    changes = {drug.name: drug.change for drug in draft_of(visit, ADMISSION, LEAVING).medications}
    assert changes["Amoxicillin"] == "unaccounted"


def test_an_earlier_allergy_that_the_extractor_misses_still_shows(monkeypatch):
    monkeypatch.setitem(rules.OBSERVERS, "allergies", lambda passages: [])
    draft = draft_of(EARLIER.format(month="01/2025"), ADMISSION, LEAVING)
    assert "cefuroxime" in " ".join(texts(draft.unplaced))
