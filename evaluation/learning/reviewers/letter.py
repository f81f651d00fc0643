"""A letter writer: paragraphs, long dates, words in full, a greeting, and advice that depends on the case."""

import datetime
import re

LONG = {
    " PO ": " by mouth ", " SC ": " under the skin ", " mcg": " micrograms", "twice daily": "twice a day",
    "once daily": "once a day", "three times daily": "three times a day", "IV ": "intravenous ", "GP": "family doctor",
    "(ongoing)": "(long term)", "Admitted:": "Date of admission:", "Discharged:": "Date of discharge:",
    "MRN:": "Hospital number:", "Continue unchanged:": "Carry on as before:", "New:": "Newly started:",
    "Stopped, do not take:": "Please stop taking:", " showed ": " demonstrated ",
}  # fmt: skip
JOINED = {"HOSPITAL COURSE": " ", "SECONDARY DIAGNOSES": "; ", "FOLLOW-UP": " "}


def in_full(match):
    day = datetime.date.fromisoformat(match[0])
    return f"{day:%B} {day.day}, {day.year}"


def review(text, patient):
    for short, long in LONG.items():
        text = text.replace(short, long)
    top, *blocks = [block.split("\n") for block in re.sub(r"\d{4}-\d\d-\d\d", in_full, text).strip().split("\n\n")]
    edited = [["CONFIDENTIAL: for the addressee only", *top, f"Dear colleague, thank you for seeing {patient.name}."]]
    for title, _, *rows in blocks:
        if title in JOINED:
            rows = [JOINED[title].join(row[2:] for row in rows)]
        rows = [re.sub("^- ", "• ", row) for row in rows]
        if title == "AT DISCHARGE":
            advice = ["• Seek urgent help if you have chest pain or a fever above 38 C."]
            if {"Warfarin", "Apixaban", "Enoxaparin"} & set(patient.medications):
                advice.append("• Carry your anticoagulant alert card at all times.")
            edited.append(["Safety netting", "-" * 14, *advice])
        if title == "SIGNATURE":
            rows += ["Yours sincerely,", "Signature: ____________"]
        edited.append([title.capitalize(), "-" * len(title), *rows])
    return "\n\n".join(map("\n".join, edited)) + "\n"
