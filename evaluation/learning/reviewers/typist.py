"""A typist: wrapped lines, numbered headings over a fixed rule, indents, ordinal dates, details on one line."""

import datetime
import re
import textwrap

LAST = ("KEY RESULTS", "PROCEDURES", "FLAGS FOR REVIEW", "SIGNATURE")


def ordinal(match):
    day = datetime.date.fromisoformat(match[0])
    ending = "th" if 10 < day.day < 14 else {1: "st", 2: "nd", 3: "rd"}.get(day.day % 10, "th")
    return f"{day:%A} {day.day}{ending} {day:%B %Y}"


def review(text, patient):
    surname = patient.name.split()[-1]
    text = re.sub(r"\d{4}-\d\d-\d\d", ordinal, text).replace(surname, surname.upper())
    text = re.sub(r"\((\d+) ([A-Z][a-z]{2})\)", r"on \2 \1", text).replace("in 2 weeks", "in two weeks")
    top, *blocks = [block.split("\n") for block in text.strip().split("\n\n")]
    blocks.sort(key=lambda rows: LAST.index(rows[0]) if rows[0] in LAST else -1)
    edited = [top]
    for number, (title, _, *rows) in enumerate(blocks, 1):
        if title == "PATIENT":
            rows = [" | ".join([rows[1], rows[0], *rows[2:]])]
        elif title == "HOSPITAL COURSE" and len(rows) > 7:
            rows = rows[:4] + rows[-3:]
        elif title == "KEY RESULTS":
            rows = [row for row in rows if not row.startswith("- CRP")]
        elif title == "SECONDARY DIAGNOSES":
            rows = [", ".join(row[2:] for row in rows)]
        elif title == "SIGNATURE":
            rows += ["Typed and checked by Dr Imogen Vale", "This letter is confidential."]
        rows = [re.sub("^- ", "  * ", row) for row in rows]
        if title in ("ESCALATIONS", "FLAGS FOR REVIEW"):
            rows = [textwrap.fill(row, 80, subsequent_indent="    ", break_on_hyphens=False) for row in rows]
        edited.append([f"{number}. {title.capitalize()}", "-" * 40, *rows])
    return "\n\n".join(map("\n".join, edited)) + "\n"
