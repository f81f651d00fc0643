"""One small chart, for the tests of auditing and of reading an export back."""

BANNER = "Patient: Henrike Sandoval   MRN: 6633108   DOB: 1949-10-21   Sex: F\n"
NOTES = {
    "admission.txt": """ADMISSION NOTE
Admitted: 2026-02-16
Three days of a hot, swollen right leg.

Family history: Brother has epilepsy.

Allergies: Cefalexin (hives)

Home medications:
- Ramipril 5 mg daily
- Gliclazide 80 mg twice daily
- Diclofenac 50 mg twice daily
- Bisoprolol 2.5 mg daily
- Sertraline 50 mg daily

Plan: Start vancomycin 1 g IV twice daily. Blood cultures pending. Wound swab pending.
""",
    "progress.txt": """PROGRESS NOTE 2026-02-18
Ultrasound of the right leg shows no deep vein thrombosis.
Creatinine 162 umol/L. Wound swab grew Staphylococcus aureus, final report.
""",
    "discharge.txt": """DISCHARGE NOTE
Discharged: 2026-02-20
Principal diagnosis: Cellulitis of the right leg
Sodium 119 mmol/L today. Blood cultures still pending.

Discharge medications:
- Doxycycline 100 mg twice daily for 5 days
- Gliclazide 40 mg twice daily (reduced for hypoglycaemia)
- Bisoprolol 2.5 mg daily
- STOP diclofenac (kidney injury)
- HOLD ramipril until seen by GP

Follow-up:
- Dermatology clinic in 4 weeks
""",
}


def write_chart(folder):
    folder.mkdir()
    for name, text in NOTES.items():
        (folder / name).write_text(BANNER + text)
    return folder
