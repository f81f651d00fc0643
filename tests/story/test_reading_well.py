"""What a family doctor would not accept in a draft."""

import pytest

from ascharted.discharge.course import course
from ascharted.discharge.diagnoses import principal, secondary
from ascharted.discharge.follow_up import follow_up
from ascharted.discharge.procedures import procedures
from tests.charts import draft_of, texts

ARRIVAL = "HPI: 60 year old man presents with fever and jaundice.\nImpression: Acute cholangitis."


def told(facts):
    return " ".join(statement.text for statement in course(facts))


def test_a_repeated_test_with_its_result_is_not_a_plan(chart):
    story = told(chart(admission=ARRIVAL, ward="Repeat ultrasound shows a liver abscess."))
    assert "Repeat ultrasound shows" in story
    assert "plan" not in story


def test_a_run_of_diagnoses_is_one_sentence(chart):
    story = told(chart(admission=f"{ARRIVAL} Acute kidney injury. Delirium.", later="Home today."))
    assert "The diagnosis was acute cholangitis; acute kidney injury; delirium." in story


def test_the_technique_of_an_operation_is_left_out(chart):
    operation = "Laparoscopic cholecystectomy was performed. Heparin was given and the artery clamped."
    story = told(chart(admission=ARRIVAL, operation=operation))
    assert "cholecystectomy" in story
    assert "clamped" not in story


def test_old_illnesses_are_not_part_of_the_story(chart):
    written = (
        "Hospital course:\nHe was admitted with cholangitis. Gout, glaucoma, asthma and hypertension. ERCP was done."
    )
    assert "glaucoma" not in told(chart(discharge=written))


def test_advice_on_arrival_is_the_first_treatment(chart):
    assert "meropenem" in told(chart(admission=f"{ARRIVAL}\nAdvice: IV meropenem 1 g TDS")).lower()


@pytest.mark.parametrize(
    ("line", "word"),
    [
        ("Sinus rhythm returned after one 200 J shock.", "shock"),
        ("Influenza and covid vaccines were offered.", "influenza"),
        ("Seen by Dr. A Menon, DM Cardiology.", "dm"),
        ("Aunt in the next village was treated for pulmonary TB.", "tb"),
        ("Has had backache since last pregnancy.", "pregnancy"),
        ("She did not develop pancreatitis.", "pancreatitis"),
        ("PMH: Asthma. Retired joiner, lay preacher.", "preacher"),
        ("PMH: Asthma. Boy at home had chickenpox.", "chickenpox"),
        ("His sister, also diabetic, had a stroke.", "stroke"),
        ("Provisional diagnosis: Cholangitis. Rule out hepatitis, leptospirosis.", "leptospirosis"),
        ("Diagnoses:\n1. Gout\n2. Tab Eltroxin 50 mcg, one daily before BREAKFAST", "daily"),
    ],
)
def test_what_is_not_a_diagnosis(chart, line, word):
    facts = chart(ward=line, discharge="Principal diagnosis: Acute cholangitis")
    assert word not in " ".join(it.text for it in secondary(facts, principal(facts)[0])).lower()


def test_a_crisis_does_not_hide_the_illness_behind_it(chart):
    facts = chart(admission="PMH: Addison's disease\nImpression: Pneumonia", ward="Developed adrenal crisis.")
    assert {"Addison's disease", "Adrenal crisis"} <= {it.text for it in secondary(facts, principal(facts)[0])}


@pytest.mark.parametrize(
    ("line", "word"),
    [
        ("With: Dr Amadi, Haematology. When: 2026-04-02.", "Amadi"),
        ("Avoid pregnancy for now; see gynaecologist for a coil.", "gynaecologist"),
        ("The pain programme starts on 2026-04-02.", "programme"),
        ("Her second infusion is booked for 2026-03-22.", "infusion"),
        ("The next dose of infliximab is due on 2026-03-22.", "infliximab"),
        ("Walk daily; see dermatologist for the mole.", "dermatologist"),
        ("Urology consult placed.", "Urology"),
    ],
)
def test_follow_up_with_no_heading(chart, line, word):
    assert word in " ".join(it.text for it in follow_up(chart(discharge=line)))


@pytest.mark.parametrize(
    ("note", "condition", "place"),
    [
        ("Progress note 18 May 2026\nEating. Well, home today.", "Well", "home today"),
        ("Progress note 18 May 2026\nBetter, but still weak. May go home.", "Better, but still weak", "May go home"),
        ("Discharge ticket\nDate of discharge: 18/05/2026. Result: Cured.", "Cured", None),
        ("Progress note 18 May 2026\nWound: better. Home tomorrow if well.", None, None),
    ],
)
def test_a_brief_condition_at_discharge(note, condition, place):
    fields = draft_of(f"{note}\nDiagnosis: gout").fields
    assert texts(fields["discharge_condition"].values) == ([condition] if condition else [])
    assert texts(fields["disposition"].values) == ([place] if place else [])


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("Stop ramipril because of cough and start bisoprolol for angina.", "because of cough"),
        ("Start bisoprolol for angina, and stop ramipril as it made him dizzy.", "as it made him dizzy"),
        ("Potassium is 6.1, so I have stopped the ramipril.", "Potassium is 6.1"),
    ],
)
def test_a_reason_is_the_clause_that_gives_the_cause(line, reason):
    draft = draft_of(
        "Admission note 14 May 2026\nHome medications\nRamipril 5 mg daily",
        f"Progress note 16 May 2026\n{line}",
        "Discharge note 18 May 2026\nDischarge medications\nBisoprolol 5 mg daily",
    )
    assert next(it.reason.text for it in draft.medications if it.name.lower() == "ramipril") == reason


@pytest.mark.parametrize(
    ("notes", "expected"),
    [
        ({"ward": "She had a tonsillectomy as a girl. Her mother had a large blood clot after a hysterectomy."}, []),
        ({"ward": "Last unwell in 2011, when she had ECT."}, []),
        ({"ward": "Off BiPAP since dawn."}, ["BiPAP"]),
        ({"discharge": "Hospital course:\nGastric biopsies were taken and sent away."}, ["Gastric biopsies"]),
        ({"admission": "HPI: Anaemia in November led to gastroscopy showing an ulcer."}, []),
        (
            {"ward": "Paracentesis in the left lower quadrant was done."},
            ["Paracentesis in the left lower quadrant (4 Mar)"],
        ),
    ],
)
def test_a_procedure_takes_the_date_of_a_note_only_if_done_that_day(chart, notes, expected):
    assert [it.text for it in procedures(chart(**notes))[0]] == expected


def test_an_illness_that_has_cleared_is_not_past_history(chart):
    facts = chart(admission=ARRIVAL, ward="Delirium has cleared.")
    assert [it.text for it in secondary(facts, principal(facts)[0])] == ["Delirium"]


def test_a_side_is_kept_before_a_site_that_no_table_knows(chart):
    facts = chart(ward="Amputation of left 3rd toe was done.", discharge="Operation: Amputation right 3rd toe")
    assert [flag.kind for flag in procedures(facts)[1]] == ["conflict"]


def test_the_episode_is_part_of_the_diagnosis(chart):
    facts = chart(discharge="Principal diagnosis: Bipolar disorder, depressive episode")
    assert [it.text for it in principal(facts)[0].values] == ["Bipolar disorder, depressive episode"]


def test_an_earlier_year_is_not_part_of_the_story(chart):
    assert "rifampicin" not in told(chart(admission=ARRIVAL, ward="He completed rifampicin in 2019."))


def test_a_transplant_in_a_problem_list_is_kept(chart):
    facts = chart(admission="Problem list\nLiver transplant 2011. Gout.", discharge="Principal diagnosis: Cellulitis")
    assert any("Liver transplant" in it.text for it in secondary(facts, principal(facts)[0]))
