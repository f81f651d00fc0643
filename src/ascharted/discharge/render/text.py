"""The summary as plain text. One statement a line, never wrapped, so that an edit can be read back."""

from itertools import count

from ascharted.discharge.render.model import Document, Line, Section

BULLET = "- "
NOTE = " | "


def to_text(document: Document) -> str:
    return "\n\n".join(["\n".join(heading(document)), *map(section_text, document.sections)]) + "\n"


def heading(document: Document) -> tuple[str, ...]:
    return *document.letterhead, document.title.upper(), document.status, document.patient, *document.preface


def section_text(section: Section) -> str:
    form, numbers = section.form, count(1)
    title = form.heading.replace("{}", section.title.upper() if form.capitals else section.title)
    rows = [title, form.underline * (len(title) if len(form.underline) == 1 else 1)] if form.underline else [title]
    bullet = ("" if section.layout == "fields" else BULLET) if form.bullet is None else form.bullet
    for group, lines in section.groups():
        rows += [f"{group}:"] if group else []
        said = form.joiner.join(map(line_text, lines)).split("\n")
        rows += [bullet.replace("1", str(next(numbers))) + row for row in said]
    return "\n".join(rows)


def line_text(line: Line) -> str:
    return ": ".join(filter(None, (line.label, line.text))) + (NOTE + line.note if line.note else "")
