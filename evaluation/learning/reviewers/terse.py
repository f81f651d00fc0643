"""A ward doctor's shorthand: abbreviations, numbered lists, slashed dates, and the plan before the story."""

import re

SHORT = {
    "three times daily": "TDS", "four times daily": "QDS", "twice daily": "BD", "once daily": "OD", "at night": "nocte",
    "every morning": "mane", "as needed": "PRN", "Hypertension": "HTN", "Type 2 diabetes mellitus": "T2DM",
    "Atrial fibrillation": "AF", "Chest X-ray": "CXR", "chest X-ray": "CXR", "shortness of breath": "SOB",
    "Haemoglobin": "Hb", "Creatinine": "Cr", "Sodium": "Na", "Potassium": "K", "Date of birth": "DOB",
    "Before:": "Was:", "-year-old": " yo",
}  # fmt: skip
TITLES = {"HOSPITAL COURSE": "PROGRESS", "DISCHARGE MEDICATIONS": "TTO", "SECONDARY DIAGNOSES": "OTHER PROBLEMS"}
FIRST = ("ESCALATIONS", "PATIENT", "PRINCIPAL DIAGNOSIS", "ALLERGIES", "DISCHARGE MEDICATIONS", "FOLLOW-UP")


def review(text, patient):
    for long, short in SHORT.items():
        text = text.replace(long, short)
    text = re.sub(r"(\d{4})-(\d\d)-(\d\d)", r"\3/\2/\1", text)
    top, *blocks = [block.split("\n") for block in text.strip().split("\n\n")]
    blocks.sort(key=lambda rows: FIRST.index(rows[0]) if rows[0] in FIRST else len(FIRST))
    edited = [top]
    for title, _, *rows in blocks:
        if title == "ADVICE TO THE PATIENT":
            continue
        if title == "HOSPITAL COURSE":
            rows = rows[:6]
        if title == "KEY RESULTS":
            rows.append(f"- Albumin on discharge {patient.results['albumin']}")
        if title in ("FOLLOW-UP", "SECONDARY DIAGNOSES"):
            rows = [f"{number}. {row[2:].rstrip('.')}" for number, row in enumerate(rows, 1)]
        if title == "SIGNATURE":
            rows.append("Dr ______________  Bleep ______")
        edited.append([f"{TITLES.get(title, title)}:", *rows])
    return "\n\n".join(map("\n".join, edited)) + "\n"
