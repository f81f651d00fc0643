import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascharted.core.source import Source
from ascharted.observe import awaited, results
from ascharted.observe.structure import passages

HEAD = "PROGRESS NOTE\nDate: 20/03/2025\n\n"


def observed(text):
    return results.observe(passages([Source.of_text("note.txt", HEAD + text)]))


def values(text):
    return [(fact.test, fact.value) for fact in observed(text) if fact.value is not None]


def dated(text):
    facts = (fact for fact in observed(text) if fact.value is not None)
    return [(fact.test, fact.value, fact.context.day and fact.context.day.day) for fact in facts]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Na 129 K 5.4 Mg 0.6", [("sodium", 129), ("potassium", 5.4), ("magnesium", 0.6)]),
        ("Na+ 129, K+ 5.4, Cl- 99", [("sodium", 129), ("potassium", 5.4), ("chloride", 99)]),
        ("Hb-9.1, TLC-14,300, Plt-1.2 lakh", [("haemoglobin", 9.1), ("white cells", 14300), ("platelets", 1.2)]),
        ("Her creatinine rose from 1.1 to 2.3.", [("creatinine", 1.1), ("creatinine", 2.3)]),
        ("Cr 2.3 -> 1.9 -> 1.4", [("creatinine", 2.3), ("creatinine", 1.9), ("creatinine", 1.4)]),
        ("Cr 2.3 (baseline 1.0-1.2), K 4.0", [("creatinine", 2.3), ("potassium", 4)]),
        ("The potassium this morning is 6.3.", [("potassium", 6.3)]),
        ("Lab phoned with a critical potassium of 6.6.", [("potassium", 6.6)]),
        ("Potassium came back critically high at 6.6.", [("potassium", 6.6)]),
        ("INR (PT) 3.3", [("inr", 3.3)]),
        ("PT/INR 31/2.7", [("inr", 2.7)]),
        ("QT/QTc 470/515", [("qt interval", 470), ("qtc", 515)]),
        ("Calcium, corrected 2.9", [("calcium", 2.9)]),
        ("The creatinine, one day before she left, was 143.", [("creatinine", 143)]),
        ("Metformin 500 mg | Blood sugar | 1 tablet", []),
        ("Sodium | Result\n18/03/2025 | 131\n20/03/2025 | 124", [("sodium", 131), ("sodium", 124)]),
        ("K (repeat): 5.1", [("potassium", 5.1)]),
        ("Hyperkalaemia (6.4) was treated.", [("potassium", 6.4)]),
        ("BUN/Cr 44/2.1", [("urea nitrogen", 44), ("creatinine", 2.1)]),
        ("AST and ALT were 210 and 180.", [("ast", 210), ("alt", 180)]),
        ("H/H 8.1/25", [("haemoglobin", 8.1)]),
        ("INR 3.4 (target 2-3)", [("inr", 3.4)]),
        ("LVEF 30-35%", [("ejection fraction", 30)]),
        ("Digoxin level 2.9 ng/mL", [("digoxin level", 2.9)]),
        ("Lithium 1.9 mmol/L", [("lithium level", 1.9)]),
        ("WBC 14.2 K/uL, CRP 88 mg/L", [("white cells", 14.2), ("crp", 88)]),
        ("Hb 7.1, 2 units transfused", [("haemoglobin", 7.1)]),
        ("Sodium 128, 3 episodes of vomiting", [("sodium", 128)]),
        ("Platelets 88, 12 yesterday", [("platelets", 88), ("platelets", 12)]),
        ("CSF: glucose 1.4, WBC 900", [("csf glucose", 1.4), ("csf white cells", 900)]),
        ("K 6.7. Given insulin and dextrose. Repeat was 5.1.", [("potassium", 6.7), ("potassium", 5.1)]),
        ("Glucose 2.4, given juice, recheck 6.8.", [("glucose", 2.4), ("glucose", 6.8)]),
        ("K 6.7. Repeat 6 hourly.", [("potassium", 6.7)]),
        ("Potassium 4,2 mmol/L", [("potassium", 4.2)]),
    ],
)
def test_values_in_prose(text, expected):
    assert values(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Potassium chloride 20 mmol daily",
        "Give potassium 40 mEq",
        "Magnesium 400 mg at night",
        "Calcium 600 + D twice a day",
        "Vitamin D 1000 daily",
        "Vitamin B12 1000 mcg monthly",
        "Digoxin 125 daily",
        "Lithium 400 nocte",
        "Baseline creatinine 140",
        "Creatinine baseline 140",
        "Target INR 2.5",
        "INR goal 2.0-3.0",
        "INR range 2 to 3",
        "Hold if K 5.5 or more",
        "Transfuse for Hb <7",
        "Keep K >4 and Mg >2",
        "Recheck potassium in 3 days",
        "Repeat INR 24/03",
        "Check creatinine 1/52",
        "Troponin x3",
        "Hb dropped by 20",
        "HbA1c was 11 last year.",
        "Glucose 10% at 100 mL/h",
        "Albumin 20% 100 mL given",
        "Pt 4 days after surgery",
    ],
)
def test_what_is_not_a_result(text):
    assert values(text) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Creatinine 1.4, down from 2.2.", [("creatinine", 1.4, 20), ("creatinine", 2.2, None)]),
        ("Hb 82 on 17/03 and 96 on 19/03.", [("haemoglobin", 82, 17), ("haemoglobin", 96, 19)]),
        ("Sodium was 119 on admission and 131 today.", [("sodium", 119, None), ("sodium", 131, 20)]),
        ("Creatinine peaked at 310 and is now 150.", [("creatinine", 310, None), ("creatinine", 150, 20)]),
        ("Test | 19/03/25 | 17/03/25 | Range\nUrea | 8 | 14 H | 3-7", [("urea", 8, 19), ("urea", 14, 17)]),
        ("Date | Na | K\n17/03/25 |  | 6.2\n18/03/25 | 133 |", [("potassium", 6.2, 17), ("sodium", 133, 18)]),
        ("Test | 17/03/25 | 19/03/25\nNa/K |  | 131/2.9", [("sodium", 131, 19), ("potassium", 2.9, 19)]),
        ("Date | Test | Result | Flag\n18/03/25 | INR | 5.2 | HH", [("inr", 5.2, 18)]),
        ("Test | Admission | Discharge\nCRP | 210 | 30", [("crp", 210, None), ("crp", 30, 20)]),
        ("Analyte | Low | High | Value\nSodium | 135 | 145 | 128", [("sodium", 128, 20)]),
        ("Na | 130 | K | 3.1", [("sodium", 130, 20), ("potassium", 3.1, 20)]),
        ("Test | Result | Reference\neGFR | 41 | >60", [("egfr", 41, 20)]),
    ],
)  # fmt: skip
def test_each_value_has_its_own_day(text, expected):
    assert dated(text) == expected


def test_a_flag_column_marks_the_value_and_a_unit_column_gives_its_unit():
    (fact,) = observed("Test | Result | Flag | Units | Range\nPotassium | 6.4 | HH | mmol/L | 3.5-5.0")
    assert (fact.text, fact.mark) == ("Potassium 6.4 mmol/L", "critical")


@pytest.mark.parametrize("mark", ["*L", "L*", "LL", "(!!)", "L!", "CRIT", "(panic)", "C"])
def test_ways_to_mark_a_critical_value(mark):
    (fact,) = observed(f"Test | Result | Range\nCalcium | 1.6 {mark} | 2.1-2.6")
    assert (fact.value, fact.mark) == (1.6, "critical")


def test_an_unknown_mark_does_not_hide_a_value():
    assert values("Test | Result | Range\nCalcium | 1.6 #v | 2.1-2.6") == [("calcium", 1.6)]


def test_a_note_that_repeats_an_old_value_does_not_make_it_the_latest():
    text = "Test | 17/03/25 | 19/03/25\nPotassium | 6.5 | 4.4\n\nPotassium 6.5, treated."
    assert dated(text)[-1] == ("potassium", 6.5, 17)


def test_a_report_is_told_by_its_conclusion():
    text = "RADIOLOGY REPORT\nMRI Brain 18/03/2025\n\nThe ventricles are normal.\nImpression: Small pontine infarct.\n"
    (fact,) = results.observe(passages([Source.of_text("mri.txt", text)]))
    assert fact.text == "MRI Brain (18/03/2025): Small pontine infarct"


PARTS = ["K", "Cr", "4.1", "from", "pending", "blood culture", "CT", "12/03", *"|/(),\n:>"]


@given(st.lists(st.sampled_from(PARTS)))
def test_every_quote_is_in_the_source(parts):
    source = Source.of_text("note.txt", HEAD + " ".join(parts))
    read = passages([source])
    for fact in results.observe(read) + awaited.observe(read):
        assert all(source.text[span.start :].startswith(span.quote) for span in fact.evidence)


def test_a_panel_keeps_the_verdict_at_the_end_of_its_list():
    first, *_ = observed("Viral PCR: RSV, influenza and mycoplasma not detected.")
    assert first.text.endswith("not detected")
