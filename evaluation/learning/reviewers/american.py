"""A hospitalist: American spelling, hospital days, ticked tasks, a length of stay, and an attestation."""

import datetime
import re

WORDS = {
    "Haemoglobin": "Hemoglobin", "anaemia": "anemia", "oedema": "edema", "Oedema": "Edema", "diarrhoea": "diarrhea",
    "lipidaemia": "lipidemia", "Paracetamol": "Acetaminophen", "twice daily": "BID", "three times daily": "TID",
    "once daily": "daily", "every 6 hours": "q6h", "every 8 hours": "q8h", "at night": "qHS", "GP": "PCP",
    "umol/L": "µmol/L", " (ongoing)": "", "Sex: female": "Sex: F", "Sex: male": "Sex: M", ", last ": " -> ",
    "No reason charted": "Reason not documented", "Treated with": "Received", "For information:": "FYI:",
    "Continue or stop?": "Please reconcile.", "Not signed.": "Electronically signed by: ________, MD",
    "NOT ORDERS: taken before admission, absent from the discharge orders:": "HOME MEDS NOT ORDERED:",
    "Nobody is named to follow up:": "No owner for:", "On hold, do not take for now:": "HOLD:",
    "Stopped, do not take:": "DISCONTINUE:", "Continue unchanged:": "CONTINUE:", "Changed:": "CHANGE:",
    "New:": "START:",
}  # fmt: skip
TITLES = {"HOSPITAL COURSE": "BRIEF HOSPITAL COURSE", "AT DISCHARGE": "DISPOSITION", "KEY RESULTS": "PERTINENT LABS"}


def review(text, patient):
    def hospital_day(match):
        day = datetime.datetime.strptime(f"{match[1]} {patient.admitted.year}", "%d %b %Y").date()
        return f"- Day {(day - patient.admitted).days + 1}: "

    for old, new in WORDS.items():
        text = text.replace(old, new)
    text = re.sub(r"(?m)^- (\d+ [A-Z][a-z]{2}): ", hospital_day, text)
    text = re.sub(r"(\d{4})-(\d\d)-(\d\d)", r"\2/\3/\1", text)
    text = re.sub(r"(?m)^(Age: \d+)$", r"\1 years", re.sub(r"(\d) mg\b", r"\1mg", text))
    top, *blocks = [block.split("\n") for block in text.strip().split("\n\n")]
    edited = [["INPATIENT DISCHARGE SUMMARY", *top[1:]]]
    for title, _, *rows in blocks:
        if title == "PATIENT":
            rows.append(f"Length of stay: {(patient.discharged - patient.admitted).days} days")
        elif title == "ESCALATIONS":
            rows = [f"- !! {row[2:]}" for row in rows]
        elif title == "ALLERGIES":
            rows = [row.upper() for row in rows]
        elif title == "FOLLOW-UP":
            rows = [f"- [ ] {row[2:]}" for row in rows]
        elif title == "PENDING RESULTS" and "MISSING" not in rows[0]:
            rows.append("- The discharging team will chase these results and inform the PCP.")
        elif title == "DISCHARGE MEDICATIONS" and "Insulin glargine" in patient.medications:
            rows.append("- Check blood glucose before meals.")
        elif title == "KEY RESULTS":
            rows.insert(0, f"- Mg (discharge) = {patient.results['magnesium']}")
        edited.append([f"=== {TITLES.get(title, title)} ===", *rows])
    edited.append(["I spent more than 30 minutes on this discharge.", "cc: primary care"])
    return "\n\n".join(map("\n".join, edited)) + "\n"
