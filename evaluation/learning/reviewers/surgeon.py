"""A simulated reviewer (not a real doctor): a consultant general surgeon who wants a terse note for colleagues.

Policy, style only:
1. Use prescribing shorthand in the medication list: OD, BD, TDS, QDS, nocte, mane, PRN, q6h.
2. Abbreviate common terms in secondary diagnoses, course and results: HTN, T2DM, AF, GORD, DVT, I&D, OGD, Hb.
3. Write dates in figures, day first: 08/09, and 08/09/2026.
4. Use short headings: DIAGNOSIS, OPERATIONS / PROCEDURES, PROGRESS, RESULTS, TTO.
5. Put the procedures straight after the principal diagnosis.
6. Make the course telegraphic: "52M admitted with", "Dx:", no "Underwent" or "Developed", no closing full stops.
7. Write follow-up intervals in ward notation: 3/7, 6/52, 3/12.
8. Close with one line saying where queries go.

Escalations, flags and pending results are left exactly as drafted.
"""

import re

MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
PROTECTED = ("ESCALATIONS", "FLAGS FOR REVIEW", "PENDING RESULTS")
DOSING = {
    "once daily": "OD",
    "twice daily": "BD",
    "three times daily": "TDS",
    "four times daily": "QDS",
    "at night": "nocte",
    "every morning": "mane",
    "as needed": "PRN",
    r"every (\d+) hours": r"q\1h",
}
TERMS = {
    "(?<=^- )hypertension": "HTN",
    "type 2 diabetes mellitus": "T2DM",
    "atrial fibrillation": "AF",
    "gastro-oesophageal reflux disease": "GORD",
    "deep vein thrombosis": "DVT",
    "incision and drainage": "I&D",
    "gastroscopy": "OGD",
    "haemoglobin": "Hb",
    "chronic kidney disease": "CKD",
    "acute kidney injury": "AKI",
    "chronic obstructive pulmonary disease": "COPD",
    "urinary tract infection": "UTI",
}
HEADINGS = {
    "PRINCIPAL DIAGNOSIS": "DIAGNOSIS",
    "PROCEDURES": "OPERATIONS / PROCEDURES",
    "HOSPITAL COURSE": "PROGRESS",
    "KEY RESULTS": "RESULTS",
    "DISCHARGE MEDICATIONS": "TTO",
}


def swap(line, table):
    for old, new in table.items():
        line = re.sub(rf"\b{old}\b", new, line, flags=re.I)
    return line


def restyle(line, heading):
    if heading in PROTECTED or "MISSING" in line or "PENDING" in line:
        return line
    line = re.sub(r"\b(\d{4})-(\d\d)-(\d\d)\b", r"\3/\2/\1", line)
    for number, month in enumerate(MONTHS, 1):
        line = re.sub(rf"\b(\d\d?) {month}\b", lambda m, n=number: f"{int(m[1]):02}/{n:02}", line)
    if heading == "DISCHARGE MEDICATIONS":
        line = swap(line, DOSING)
    if heading == "HOSPITAL COURSE":
        line = swap(line, {r"(\d+)-year-old man": r"\1M", r"(\d+)-year-old woman": r"\1F"})
        line = re.sub(r"(^- |: )(?:Underwent|Developed) (\w)", lambda m: m[1] + m[2].upper(), line)
        line = line.replace("The diagnosis was", "Dx:").rstrip(".")
    if heading in ("SECONDARY DIAGNOSES", "HOSPITAL COURSE", "KEY RESULTS"):
        line = swap(line, TERMS)
    if heading == "FOLLOW-UP":
        line = swap(line, {r"(\d+) days?": r"\1/7", r"(\d+) weeks?": r"\1/52", r"(\d+) months?": r"\1/12"})
    return line


def review(text, patient=None):
    top, *parts = re.split(r"^(.+)\n=+\n", text, flags=re.M)
    sections = {h: body.strip("\n").splitlines() for h, body in zip(parts[::2], parts[1::2], strict=True)}
    order = list(sections)
    if "PROCEDURES" in order and "PRINCIPAL DIAGNOSIS" in order:
        order.remove("PROCEDURES")
        order.insert(order.index("PRINCIPAL DIAGNOSIS") + 1, "PROCEDURES")
    blocks = ["\n".join(restyle(line, "") for line in top.strip("\n").splitlines())]
    for h in order:
        name = HEADINGS.get(h, h)
        lines = [restyle(line, h) for line in sections[h]]
        if h == "SIGNATURE":
            lines.append("Queries to the on-call surgical registrar via switchboard.")
        blocks.append("\n".join([name, "=" * len(name), *lines]))
    return "\n\n".join(blocks) + ("\n" if text.endswith("\n") else "")
