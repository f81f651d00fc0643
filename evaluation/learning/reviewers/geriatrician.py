"""A simulated reviewer (not a real doctor): a consultant geriatrician who writes for the GP, patient and carer.

Policy, style only:
1. Spell out shorthand: by mouth, under the skin, intravenous, no known drug allergies, kidney blood tests.
2. Write dates in full: 8 September, and 8 September 2026.
3. Use plainer headings: MAIN DIAGNOSIS, OTHER CONDITIONS, WHAT HAPPENED IN HOSPITAL, MEDICINES TO TAKE HOME.
4. Put medicines, then follow-up, straight after the allergies.
5. Prefer gentle, full sentences in the course: "gentleman", "lady", "He had" for "Underwent", "She developed".
6. Always end the follow-up by asking the GP for a medication review.
7. Always end the advice by asking the patient to bring their medicines, adding the section if it is absent.
8. Close with thanks and the team's name.

Escalations, flags and pending results are left exactly as drafted.
"""

import re

MONTHS = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
]
PROTECTED = ("ESCALATIONS", "FLAGS FOR REVIEW", "PENDING RESULTS")
WORDS = {
    "PO": "by mouth",
    "SC": "under the skin",
    "IV": "intravenous",
    "NKDA": "No known drug allergies",
    "U&E": "kidney blood tests (U&E)",
}
HEADINGS = {
    "PRINCIPAL DIAGNOSIS": "MAIN DIAGNOSIS",
    "SECONDARY DIAGNOSES": "OTHER CONDITIONS",
    "HOSPITAL COURSE": "WHAT HAPPENED IN HOSPITAL",
    "DISCHARGE MEDICATIONS": "MEDICINES TO TAKE HOME",
}
ADVICE = "ADVICE TO THE PATIENT"


def restyle(line, heading, pronoun):
    if heading in PROTECTED or "MISSING" in line or "PENDING" in line:
        return line
    for short, full in WORDS.items():
        line = re.sub(rf"\b{short}\b", full, line)
    for month in MONTHS:
        line = re.sub(rf"\b(\d\d?) {month[:3]}\b", rf"\1 {month}", line)
    line = re.sub(r"\b(\d{4})-(\d\d)-(\d\d)\b", lambda m: f"{int(m[3])} {MONTHS[int(m[2]) - 1]} {m[1]}", line)
    if heading == "HOSPITAL COURSE":
        line = line.replace("-old man", "-old gentleman").replace("-old woman", "-old lady")
        for old, new in (
            ("Underwent", "had"),
            ("Developed", "developed"),
            ("Had", "had"),
            ("Started on", "was started on"),
            ("Treated with", "was treated with"),
        ):
            line = re.sub(rf"(^- |: ){old}\b", rf"\1{pronoun} {new}", line)
    return line


def review(text, patient):
    top, *parts = re.split(r"^(.+)\n=+\n", text, flags=re.M)
    sections = {h: body.strip("\n").splitlines() for h, body in zip(parts[::2], parts[1::2], strict=True)}
    order = list(sections)
    moved = [h for h in ("DISCHARGE MEDICATIONS", "FOLLOW-UP") if h in order]
    if ADVICE not in order:
        order.insert(order.index("AT DISCHARGE") if "AT DISCHARGE" in order else len(order), ADVICE)
    if "ALLERGIES" in order:
        order = [h for h in order if h not in moved]
        at = order.index("ALLERGIES") + 1
        order[at:at] = moved
    extra = {
        "FOLLOW-UP": ["- GP: please review all medicines at the next appointment."],
        ADVICE: ["- Please bring all your medicines and this letter to every appointment."],
        "SIGNATURE": ["With thanks for your continuing care,", "Department of Medicine for Older People"],
    }
    pronoun = "She" if patient.sex == "female" else "He"
    blocks = ["\n".join(restyle(line, "", pronoun) for line in top.strip("\n").splitlines())]
    for h in order:
        name = HEADINGS.get(h, h)
        lines = [restyle(line, h, pronoun) for line in sections.get(h, [])] + extra.get(h, [])
        blocks.append("\n".join([name, "=" * len(name), *lines]))
    return "\n\n".join(blocks) + ("\n" if text.endswith("\n") else "")
