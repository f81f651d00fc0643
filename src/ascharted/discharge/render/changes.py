"""How one version of a summary differs from another, in sentences."""

from ascharted.discharge.draft import Draft
from ascharted.discharge.render.document import outline
from ascharted.discharge.render.model import Line
from ascharted.discharge.render.text import line_text

UNCOMPARED = ("amendment", "escalations", "flags", "signature")


def changes(before: Draft, after: Draft) -> list[str]:
    found = []
    for old, new in zip(outline(before).sections, outline(after).sections, strict=True):
        if new.key in UNCOMPARED:
            continue
        was, now = ({said(line): line for line in section.lines if line.statement} for section in (old, new))
        gone = {words: line for words, line in was.items() if words not in now}
        for words, line in now.items():
            if words in was:
                continue
            if earlier := next((key for key, other in gone.items() if line.label and other.label == line.label), None):
                found.append(f'{new.title}: "{earlier}" is now "{words}"')
                del gone[earlier]
            else:
                found.append(f'{new.title}: added "{words}"')
        found += [f'{new.title}: removed "{words}"' for words in gone]
    return found


def said(line: Line) -> str:
    return f"{line.tag} {line_text(line)}".strip()
