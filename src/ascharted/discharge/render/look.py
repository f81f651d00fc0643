"""What a style did to one document, kept as data.

A style is a function and changes as it learns. Its effect is stored with the draft, so that the signed copy is worded
as the draft that the signer read, while a line that the clinician edits stays as typed.
"""

from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from ascharted.core.statement import MISSING, PENDING
from ascharted.discharge.render.model import Document, Line, Section, clean

Style = Callable[[Document], Document]
"""May order and retitle sections, and reword, drop or add lines. It cannot order the lines within a section."""

LEADING = ("amendment", "escalations")


class Look(Struct, frozen=True, omit_defaults=True):
    order: tuple[str, ...] = ()  # section keys
    titles: dict[str, str] = {}  # by section key
    wording: dict[str, tuple[str, str, str]] = {}  # label, text and note, by line key
    folded: tuple[str, ...] = ()  # keys of lines that are left to the audit appendix
    added: dict[str, tuple[Line, ...]] = {}  # at the end of a section, by its key
    groups: dict[str, str] = {}  # subheadings, by their plain wording

    @classmethod
    def between(cls, plain: Document, styled: Document) -> "Look":
        before = {line.key: line for section in plain.sections for line in section.lines}
        after = {line.key: line for section in styled.sections for line in section.lines}
        titles = {section.key: section.title for section in plain.sections}
        added = {s.key: tuple(line for line in s.lines if line.key not in before) for s in styled.sections}
        return cls(
            order=tuple(section.key for section in styled.sections),
            titles={s.key: clean(s.title) for s in styled.sections if s.title != titles.get(s.key)},
            wording={
                key: words(after[key])
                for key, line in before.items()
                if key in after and words(after[key]) != words(line) and keeps_markers(line, after[key])
            },
            folded=tuple(key for key, line in before.items() if key not in after and not line.fixed),
            added={key: tuple(reworded(line, words(line)) for line in lines) for key, lines in added.items() if lines},
        )

    def apply(self, plain: Document) -> Document:
        by_key = {key: Section(key, self.titles.get(key, key)) for key in self.added}
        by_key |= {section.key: section for section in plain.sections}
        keys = [key for key in self.order if key in by_key]
        previous = None
        for section in plain.sections:  # one that the order does not name stays behind its usual neighbour
            if section.key not in keys:
                keys.insert(keys.index(previous) + 1 if previous else 0, section.key)
            previous = section.key
        keys.sort(key=lambda key: LEADING.index(key) if key in LEADING else len(LEADING))
        folded = tuple(line for section in plain.sections for line in section.lines if self.folds(line))
        return replace(
            plain,
            sections=tuple(self.dress(by_key[key]) for key in keys),
            appendix=(Section("folded", "Folded away by the house style", folded), *plain.appendix),
        )

    def folds(self, line: Line) -> bool:
        return line.key in self.folded and not line.fixed

    def dress(self, section: Section) -> Section:
        lines = [
            reworded(line, self.wording[line.key]) if line.key in self.wording else line
            for line in section.lines
            if not self.folds(line)
        ]
        title = self.titles.get(section.key, section.title)
        return replace(section, title=title, lines=(*lines, *self.added.get(section.key, ())))


PLAIN = Look()


def words(line: Line) -> tuple[str, str, str]:
    return clean(line.label), clean(line.text), clean(line.note)


def reworded(line: Line, wording: tuple[str, str, str]) -> Line:
    return replace(line, label=wording[0], text=wording[1], note=wording[2])


def keeps_markers(plain: Line, styled: Line) -> bool:
    return all(mark in " ".join(words(styled)) for mark in (MISSING, PENDING) if mark in " ".join(words(plain)))
