"""The summary as plain text. One statement a line, never wrapped, so that an edit can be read back."""

from ascharted.discharge.render.model import Document, Line, Section

BULLET = "- "
NOTE = " | "


def to_text(document: Document) -> str:
    return "\n\n".join(["\n".join(heading(document)), *map(section_text, document.sections)]) + "\n"


def heading(document: Document) -> tuple[str, ...]:
    return document.title.upper(), document.status, document.patient


def section_text(section: Section) -> str:
    rows = [section.title.upper(), "=" * len(section.title)]
    for group, lines in section.groups():
        rows += [f"{group}:"] if group else []
        rows += [("" if section.layout == "fields" else BULLET) + line_text(line) for line in lines]
    return "\n".join(rows)


def line_text(line: Line) -> str:
    return ": ".join(filter(None, (line.label, line.text))) + (NOTE + line.note if line.note else "")
