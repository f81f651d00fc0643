# A case a line.
# ruff: noqa: E501
import pytest

from ascharted.discharge.procedures import procedures


@pytest.mark.parametrize(
    ("notes", "expected"),
    [
        ({"operation": "Procedure: Open repair of left femoral hernia"}, ["Open repair of left femoral hernia (3 Mar)"]),
        ({"operation": "Procedure performed: Kocher manoeuvre and Puestow"}, ["Kocher manoeuvre and Puestow (3 Mar)"]),
        ({"discharge": "Procedures:\n1. ERCP with sphincterotomy 2026-03-03\n2. Chest x-ray\n3. IV cannula"}, ["ERCP with sphincterotomy 2026-03-03"]),
        ({"discharge": "Procedures: None"}, []),
        ({"discharge": "She underwent a laparoscopic cholecystectomy on 2026-03-04."}, ["Laparoscopic cholecystectomy (4 Mar)"]),
        ({"discharge": "Gastroscopy showed a duodenal ulcer. Colonoscopy will be arranged."}, ["Gastroscopy"]),
        ({"discharge": "Diagnosis: Acute appendicitis s/p appendectomy"}, ["Appendectomy"]),
        ({"ward": "LP done, clear fluid."}, ["LP (4 Mar)"]),
        ({"ward": "Intubated for airway protection."}, ["Intubated for airway protection (4 Mar)"]),
        ({"ward": "Transfused 2 units."}, ["Transfused 2 units (4 Mar)"]),
        ({"ward": "2 units PRBC given."}, ["2 units PRBC (4 Mar)"]),
        ({"ward": "POD 1 s/p right hemiarthroplasty."}, ["Right hemiarthroplasty"]),
        ({"ward": "Day 1 post LSCS, well."}, ["LSCS"]),
        ({"ward": "OGD: two gastric ulcers, clipped."}, ["OGD (4 Mar)"]),
        ({"ward": "Taken to theatre for laparotomy."}, ["Laparotomy (4 Mar)"]),
        ({"ward": "A chest drain was inserted on the left."}, ["Chest drain (4 Mar)"]),
        ({"ward": "PCI to the RCA with one stent."}, ["PCI to the RCA (4 Mar)"]),
        ({"ward": "Started on BiPAP."}, ["BiPAP (4 Mar)"]),
        ({"ward": "Had an ascitic tap this morning."}, ["Ascitic tap (4 Mar)"]),
        ({"ward": "Imp: urinary retention. Catheterised."}, ["Catheterised (4 Mar)"]),
        ({"operation": "We had consent for a colostomy, which was not needed."}, []),
        ({"operation": "Chest drain prepared but not inserted."}, []),
        ({"ward": "Hernia repair booked for the spring."}, []),
        ({"ward": "Lap chole booked for 6 weeks' time."}, []),
        ({"ward": "Well since her colonoscopy yesterday."}, ["Colonoscopy"]),
        ({"ward": "Bronchoscopy yesterday."}, ["Bronchoscopy"]),
        ({"ward": "NBM for ERCP tomorrow."}, []),
        ({"ward": "Needs colonoscopy."}, []),
        ({"ward": "Needing a transfusion is unlikely."}, []),
        ({"ward": "Plan:\n- bronchoscopy\n- transfuse if Hb under 70"}, []),
        ({"ward": "Dialysis discussed with the family."}, []),
        ({"ward": "Had a long talk about tracheostomy."}, []),
        ({"ward": "Given her frailty, CABG is too risky."}, []),
        ({"ward": "Angiography offered but declined."}, []),
        ({"ward": "Thoracentesis today at 3 pm.", "later": "Thoracentesis was cancelled."}, []),
        ({"ward": "Cholecystectomy in 6 weeks."}, []),
        ({"ward": "Apixaban held for biopsy."}, []),
        ({"ward": "Colonoscopy in 2019 showed polyps."}, []),
        ({"ward": "Pacemaker is functioning normally."}, []),
        ({"admission": "PSH: cholecystectomy, CABG", "ward": "CAD s/p CABG, stable."}, []),
        ({"admission": "She had a hysterectomy and has a pacemaker."}, []),
        ({"admission": "Her father underwent a colectomy."}, []),
        ({"imaging": "Findings: Cholecystectomy clips and sternotomy wires are noted."}, []),
        ({"ward": "Foley inserted. IV cannula sited. CT head done."}, []),
    ],
)  # fmt: skip
def test_only_what_was_done_in_this_stay(chart, notes, expected):
    listed, flags = procedures(chart(**notes))
    assert [statement.text for statement in listed] == expected
    assert flags == []


@pytest.mark.parametrize(
    "notes",
    [
        {"operation": "Procedure: Left nephrectomy", "ward": "POD 1 after right nephrectomy."},
        {"admission": "Imp: left leg cellulitis", "discharge": "Diagnosis: Cellulitis of the right leg"},
        {"operation": "Procedure: Right hip hemiarthroplasty", "discharge": "Diagnosis: Left hip fracture"},
    ],
)
def test_left_against_right_is_flagged(chart, notes):
    _, [flag] = procedures(chart(**notes))
    assert flag.kind == "conflict"
    assert "left" in flag.text
    assert "right" in flag.text
    assert len(flag.evidence) == 2


@pytest.mark.parametrize(
    "notes",
    [
        {"ward": "Right thoracentesis done.", "later": "Left thoracentesis done."},
        {"admission": "PMH: left hip fracture 2015", "discharge": "Diagnosis: Right hip fracture"},
        {"admission": "Imp: left arm cellulitis", "ward": "Imp: right leg cellulitis"},
    ],
)
def test_one_on_each_side_is_no_conflict(chart, notes):
    assert procedures(chart(**notes))[1] == []


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("We gave intravenous thrombolysis at once.", ["Intravenous thrombolysis"]),
        ("Midline laparotomy and splenectomy.", ["Midline laparotomy and splenectomy"]),
        ("Dialysis was narrowly averted.", []),
        ("Hold off on a PICC for now.", []),
        ("Embolisation elsewhere would be the fallback.", []),
        ("Oral replacement started.", []),
        ("Had an ERCP in January.", []),
        ("G2P1, day 2. Baby had a lumbar puncture.", []),
    ],
)
def test_a_ward_note_in_few_words(chart, line, expected):
    listed, _ = procedures(chart(ward=line))
    assert [it.text.removesuffix(" (4 Mar)") for it in listed] == expected
