"""How one version of a summary differs from another, in sentences."""

from msgspec import Struct

from ascharted.discharge.draft import Draft
from ascharted.discharge.render.document import outline
from ascharted.discharge.render.model import Line
from ascharted.discharge.render.text import line_text

UNCOMPARED = ("amendment", "escalations", "flags", "signature")


class Difference(Struct, frozen=True):
    """A line that was added has no `was`, and one that was removed no `now`."""

    section: str
    was: str = ""
    now: str = ""

    def __str__(self) -> str:
        if self.was and self.now:
            return f'{self.section}: "{self.was}" is now "{self.now}"'
        return f'{self.section}: added "{self.now}"' if self.now else f'{self.section}: removed "{self.was}"'


def changes(before: Draft, after: Draft) -> list[str]:
    return list(map(str, differences(before, after)))


def differences(before: Draft, after: Draft) -> list[Difference]:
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
                found.append(Difference(new.title, earlier, words))
                del gone[earlier]
            else:
                found.append(Difference(new.title, now=words))
        found += [Difference(new.title, words) for words in gone]
    return found


def said(line: Line) -> str:
    return f"{line.tag} {line_text(line)}".strip()
