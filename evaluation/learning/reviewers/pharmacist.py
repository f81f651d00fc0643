"""A pharmacist who writes Markdown: lines rebuilt from their parts, drugs in capitals, sorted lists, stopped first."""

import re

GROUPS = ("Stopped", "On hold", "NOT ORDERS", "Changed", "New", "Continue", "Take")


def medicine(row):
    order, _, note = row[2:].partition(" | ")
    name, _, how = order.partition(": ")
    how = re.sub(r" \((\d+ \w+)\)", r" for \1", how)
    return f"- {name.upper()}" + (f" — {how}" if how else "") + (f" [{note}]" if note else "")


def medicines(rows):
    groups = [group.split("\n") for group in re.split(r"\n(?!- )", "\n".join(rows))]
    groups.sort(key=lambda group: next(at for at, name in enumerate(GROUPS) if group[0].startswith(name)))
    return [row for heading, *orders in groups for row in (heading, *map(medicine, orders))]


def result(row):
    row = re.sub(r"^- (\w+) ([\d.]+) \S+ \((.*?)\), last ([\d.]+ \S+) \((.*?)\)$", r"- \1: \2 → \4 [\3 to \5]", row)
    return re.sub(r"^- (\w+) ([\d.]+ \S+) \((.*?)\)$", r"- \1: \2 [\3]", row)


def review(text, patient):
    text = re.sub(r"(\d{4})-(\d\d)-(\d\d)", r"\3.\2.\1", text).replace(" | None found in the chart", "")
    top, *blocks = [block.split("\n") for block in text.strip().split("\n\n")]
    edited = [top]
    for title, _, *rows in blocks:
        if title == "DISCHARGE MEDICATIONS":
            rows = [*medicines(rows), "- Medicines reconciled by the ward pharmacist."]
        elif title == "KEY RESULTS":
            rows = list(map(result, rows))
        elif title == "SECONDARY DIAGNOSES":
            rows.sort(key=str.lower)
        elif title == "HOSPITAL COURSE":
            rows = [re.sub(r"^- \d+ \w+: ", "- ", row) for row in rows]
        elif title == "FLAGS FOR REVIEW" and "For information:" in rows:
            rows = rows[: rows.index("For information:")]
        elif title == "FOLLOW-UP" and patient.age >= 65:
            rows.append("- Please arrange a structured medication review.")
        if rows:
            edited.append([f"## {title.title()}", *(re.sub("^- ", "* ", row) for row in rows)])
    return "\n\n".join(map("\n".join, edited)) + "\n"
