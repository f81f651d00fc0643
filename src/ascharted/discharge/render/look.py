"""What a style did to one document, kept as data.

A style is a function and changes as it learns. Its effect is stored with the draft, so that the signed copy is worded
as the draft that the signer read, while a line that the clinician edits stays as typed.
"""

from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from ascharted.core.statement import MISSING, PENDING
from ascharted.discharge.render.model import Document, Form, Line, Section, clean

T = TypeVar("T")

Style = Callable[[Document], Document]
"""May order, retitle and set out sections, and order, reword, drop or add lines."""


class Look(Struct, frozen=True, omit_defaults=True):
    order: tuple[str, ...] = ()  # section keys
    titles: dict[str, str] = {}  # by section key
    wording: dict[str, tuple[str, str, str]] = {}  # label, text and note, by line key
    folded: tuple[str, ...] = ()  # keys of lines that are left to the audit appendix
    added: dict[str, tuple[Line, ...]] = {}  # at the end of a section, by its key
    groups: dict[str, str] = {}  # subheadings, by their plain wording
    opening: tuple[str, ...] = ()  # texts of the added lines that open their section instead
    forms: dict[str, Form] = {}  # by section key
    ranks: dict[str, tuple[str, ...]] = {}  # line keys in their order, by the key of a section that has another
    top: dict[str, str] = {}  # the title and the patient's line, by their plain wording
    letterhead: tuple[str, ...] = ()
    preface: tuple[str, ...] = ()

    @classmethod
    def between(cls, plain: Document, styled: Document) -> "Look":
        before = {line.key: line for section in plain.sections for line in section.lines}
        after = {line.key: line for section in styled.sections for line in section.lines}
        titles = {section.key: section.title for section in plain.sections}
        added = {s.key: tuple(line for line in s.lines if line.key not in before) for s in styled.sections}
        kept = {s.key: tuple(line.key for line in s.lines if line.key in before) for s in styled.sections}
        places = list(before)
        top = ((plain.title, styled.title), (plain.patient, styled.patient))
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
            groups={
                line.group: clean(after[key].group)
                for key, line in before.items()
                if key in after and line.group and after[key].group != line.group
            },
            opening=tuple(
                clean(line.text)
                for s in styled.sections
                for line in takewhile(lambda line: line.key not in before, s.lines if kept[s.key] else ())
            ),
            forms={s.key: s.form for s in styled.sections if s.form != Form()},
            ranks={key: keys for key, keys in kept.items() if list(keys) != sorted(keys, key=places.index)},
            top={was: clean(now) for was, now in top if was != now},
            letterhead=tuple(map(clean, styled.letterhead)),
            preface=tuple(map(clean, styled.preface)),
        )

    def apply(self, plain: Document) -> Document:
        by_key = {section.key: section for section in plain.sections}
        by_key |= {key: Section(key, key.capitalize()) for key in self.added if key not in by_key}
        keys = arranged(list(by_key), self.order, str)
        banner = next(key for key in keys if key != "amendment") == "patient"  # only this may precede escalations
        leading = ("amendment", *["patient"] * banner, "escalations")
        keys.sort(key=lambda key: leading.index(key) if key in leading else len(leading))
        folded = tuple(line for section in plain.sections for line in section.lines if self.folds(line))
        return replace(
            plain,
            title=self.top.get(plain.title, plain.title),
            patient=self.top.get(plain.patient, plain.patient),
            letterhead=self.letterhead,
            preface=self.preface,
            sections=tuple(self.dress(by_key[key]) for key in keys),
            appendix=(Section("folded", "Folded away by the house style", folded), *plain.appendix),
        )

    def folds(self, line: Line) -> bool:
        return line.key in self.folded and not line.fixed

    def dress(self, section: Section) -> Section:
        ranked = arranged(section.lines, self.ranks.get(section.key, ()), lambda line: line.key)
        groups = [line.group for line in ranked]
        lines = [
            replace(
                reworded(line, self.wording[line.key]) if line.key in self.wording else line,
                group=self.groups.get(line.group, line.group),
            )
            for line in sorted(ranked, key=lambda line: groups.index(line.group))
            if not self.folds(line)
        ]
        added = self.added.get(section.key, ())
        opening = [line for line in added if line.text in self.opening]
        return replace(
            section,
            title=self.titles.get(section.key, section.title),
            lines=(*opening, *lines, *(line for line in added if line not in opening)),
            form=self.forms.get(section.key, section.form),
        )


PLAIN = Look()


def arranged(items: Sequence[T], names: Sequence[str], name: Callable[[T], str]) -> list[T]:
    """In the order of `names`. An item that is not named stays behind the one that it followed."""
    ranks, rank = [], -1
    for item in items:
        rank = names.index(name(item)) if name(item) in names else rank
        ranks.append((rank, name(item) not in names))
    return [items[at] for at in sorted(range(len(items)), key=ranks.__getitem__)]


def words(line: Line) -> tuple[str, str, str]:
    return clean(line.label), clean(line.text), clean(line.note)


def reworded(line: Line, wording: tuple[str, str, str]) -> Line:
    return replace(line, label=wording[0], text=wording[1], note=wording[2])


def keeps_markers(plain: Line, styled: Line) -> bool:
    return all(mark in " ".join(words(styled)) for mark in (MISSING, PENDING) if mark in " ".join(words(plain)))
