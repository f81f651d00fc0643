import pytest

from ascharted.core.statement import MISSING, PENDING
from ascharted.learning.meaning import judge


@pytest.mark.parametrize(
    ("section", "old", "new"),
    [
        ("medications", "Apixaban: 5 mg PO twice daily", "APIXABAN — 5mg by mouth BD"),
        ("medications", "Paracetamol: 1 g every 6 hours as needed", "Acetaminophen: 1 g q6h PRN"),
        ("medications", f"Senna: at night, dose {MISSING}", f"Senna: nocte, dose not stated, please confirm {MISSING}"),
        ("results", "Potassium 5.9 mmol/L (2 May), last 4.1 mmol/L (5 May)", "K 5.9 (2 May) → 4.1 mmol/L (5 May)"),
        ("secondary_diagnoses", "Type 2 diabetes mellitus", "T2DM"),
        ("patient", "MRN: 220913", "Hospital number: 220913"),
    ],
)
def test_other_words_for_the_same_thing(section, old, new):
    assert judge(old, new, section) == "same"


@pytest.mark.parametrize(
    ("section", "old", "new"),
    [
        ("medications", "Apixaban: 5 mg twice daily", "Apixaban: 2.5 mg twice daily"),
        ("medications", "Digoxin: 125 mcg daily", "Digoxin: 125 mg daily"),
        ("medications", "Digoxin: 125 mcg daily", "Digoxin: 125 daily"),
        ("medications", "Apixaban: 5 mg twice daily", "Apixaban: 5 mg daily"),
        ("medications", "Methotrexate: 10 mg weekly", "Methotrexate: 10 mg daily"),
        ("medications", "Methotrexate: 10 mg on Mondays", "Methotrexate: 10 mg on Fridays"),
        ("medications", "Warfarin: 3 mg every evening", "Warfarin: 3 mg every morning"),
        ("medications", "Morphine: 5 mg PO", "Morphine: 5 mg IV"),
        ("medications", "Diazepam: 5 mg PR", "Diazepam: 5 mg PV"),
        ("medications", "Morphine: 5 mg as needed", "Morphine: 5 mg"),
        ("medications", "Hydralazine: 25 mg", "Hydroxyzine: 25 mg"),
        ("medications", "Zyxorin: 25 mg", "Zyxolan: 25 mg"),
        ("medications", "Metoprolol succinate: 50 mg", "Metoprolol tartrate: 50 mg"),
        ("medications", "Timolol: 1 drop left eye", "Timolol: 1 drop right eye"),
        ("medications", "Ramipril: 5 mg | Before: 10 mg", "Ramipril: 10 mg | Before: 5 mg"),
        ("medications", "Ramipril: 5 mg | Before: 10 mg", "Ramipril: 5 mg | 10 mg"),
        ("medications", "Amoxicillin: 500 mg", "Amoxicillin: 500 mg (ongoing)"),
        ("medications", f"Senna: at night, dose {MISSING}", "Senna: at night, as directed"),
        ("medications", f"Senna: dose {MISSING}", f"Senna: dose 15 mg {MISSING}"),
        ("pending_results", f"Blood culture {PENDING}", "Blood culture"),
        ("patient", "Age: 61 | CONFLICT: a.pdf p. 1", "Age: 61"),
        ("patient", "Name: Ilse Marrow", "Name: Ilsa Marrow"),
        ("patient", "Admitted: 2026-03-04", "Discharged: 2026-03-04"),
        ("patient", "Admitted: 2026-03-04", "Admitted: 2026-04-03"),
        ("patient", "Sex: female", "Sex: male"),
        ("allergies", "Penicillin (hives)", "Penicillin (anaphylaxis)"),
        ("allergies", "Kiwi", "Mango"),
        ("hospital_course", "Continue the antibiotics.", "Stop the antibiotics."),
        ("hospital_course", "Scan showed no bleed.", "Scan showed a bleed."),
        ("hospital_course", "Possible pneumonia.", "Pneumonia."),
        ("hospital_course", "Left arm and right leg weak.", "Right arm and left leg weak."),
        ("hospital_course", "Afebrile.", "Febrile."),
        ("hospital_course", "Stable overnight.", "Unstable overnight."),
        ("hospital_course", "Pain improved.", "Pain worsened."),
        ("hospital_course", "Urine grew E. coli.", "Urine grew Klebsiella."),
        ("hospital_course", "Increased to 5 mg.", "Increased by 5 mg."),
        ("hospital_course", "Plan: start heparin.", "Started heparin."),
        ("secondary_diagnoses", "Kidney injury", "Kidney injury (resolved)"),
        ("results", "Troponin <3 ng/L", "Troponin 3 ng/L"),
        ("escalations", "Dose: too high for this weight. Reduce it or ask pharmacy today.", "Dose: high. Reduce."),
    ],
)
def test_a_change_of_fact(section, old, new):
    assert judge(old, new, section) == "changed"


def test_words_that_no_table_knows_are_not_taken_on_trust():
    assert judge("The urine was cloudy.", "The urine was turbid.", "hospital_course") == "reworded"
