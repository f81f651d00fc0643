"""Lessons about whole sections: headings, lists, order and length."""

from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct

from ascharted.clinical.assertion import find_cues
from ascharted.clinical.drugs import find_drugs
from ascharted.clinical.labs import find_tests
from ascharted.clinical.lexicon import words
from ascharted.clinical.terms import find_terms
from ascharted.discharge.draft import TAKEN_HOME
from ascharted.discharge.render.lines import GROUPS, LABELS
from ascharted.discharge.render.look import arranged
from ascharted.discharge.render.model import Line, Section
from ascharted.discharge.render.text import BULLET, line_text
from ascharted.gate.vocabulary import vocabulary
from ascharted.gate.wording import NEGATIONS, read
from ascharted.learning.align import Edit
from ascharted.learning.sheet import SUBHEADINGS, usual

FOLDABLE = ("flags", "hospital_course", "results", "advice")
ONE_A_LINE = ("escalations", "medications", "signature")
UNSORTED = ("escalations", "hospital_course", "signature")  # their order says something
LONGEST_TITLE = 60
# What a subheading for medicines must still say, and what it must not.
MUST_SAY = {"stopped": {"STOP"}, "held": {"HOLD"}, "unaccounted": {"no"}}
MUST_NOT_SAY = {
    "new": {"CONTINUE", "CHANGE"}, "changed": {"START", "SAME", "UP", "DOWN"}, "continued": {"START", "UP", "DOWN"},
    "held": {"START"}, "stopped": {"HOLD", "START"}, "unaccounted": {"START"},
}  # fmt: skip


class Setting(Struct, frozen=True, tag="setting", tag_field="kind"):
    """`of` is title, heading, capitals, underline, bullet, joiner, sort, or "under" and a subheading."""

    of: str
    value: str

    def __str__(self) -> str:
        shown = self.value.replace("{}", "TITLE").replace("\n", " (and a blank line)")
        return {
            "title": f'Head it "{shown}"',
            "heading": f'Write headings as "{shown}"',
            "capitals": f"Write headings {'in' if shown else 'without'} capitals",
            "underline": f'Underline headings with "{shown}"' if shown else "Do not underline headings",
            "bullet": f'Start each line with "{shown}"' if shown else "Use no bullets",
            "joiner": f'Run the lines together, with "{shown}" between them',
            "sort": f"Put the lines in {shown} order",
        }.get(self.of, f'Write the subheading "{self.of.removeprefix("under ")}" as "{shown}"')


class Order(Struct, frozen=True, tag="order", tag_field="kind"):
    of: Literal["sections", "subheadings", "lines"]
    names: tuple[str, ...]

    def __str__(self) -> str:
        return f"Order the {self.of}: {', '.join(self.names)}".replace("_", " ")


class Fold(Struct, frozen=True, omit_defaults=True, tag="fold", tag_field="kind"):
    """Keeps the `first` and `last` lines, or else folds away those that have a `name`."""

    first: int = 0
    last: int = 0
    escalations: bool = False  # they count towards `first`
    name: str = ""

    def __str__(self) -> str:
        if self.name:
            return f'Fold away the lines for "{self.name}"'
        kept = " and ".join(f"the {end} {n}" for end, n in (("first", self.first), ("last", self.last)) if n)
        counting = ", counting escalations" if self.escalations else ""
        return f"Keep {kept} lines{counting}" if kept else "Fold away the section"

    def folded(self, section: Section, escalations: int) -> set[int]:
        if section.key not in FOLDABLE:
            return set()
        first, lines = max(0, self.first - escalations * self.escalations), section.lines
        if self.name:
            return {at for at, line in enumerate(lines) if self.name in _kinds(line, section.key) and not line.fixed}
        return {at for at in range(first, len(lines) - self.last) if not lines[at].fixed}


def name_of(line: Line, key: str) -> str:
    """What a line is about, where that is no fact of the patient's: a field, a test, or a kind of flag."""
    text = line_text(line)
    label, colon, _ = text.partition(": ")
    if key == "results":
        return next((test.name for _, _, test in find_tests(text)), "")
    ours = label in LABELS.values() or (key in FOLDABLE and len(words(label)) < 3 and not find_drugs(label))
    return label.lower() if colon and ours and not any(map(str.isdigit, label)) else ""


def _kinds(line: Line, key: str) -> list[str]:
    return [line.group.lower() if line.group.casefold() in SUBHEADINGS else "", name_of(line, key)]


def folds(edit: Edit, escalations: int) -> Iterator[Fold]:
    """Each rule that would have removed these lines, or some of them and no others."""
    gone, total = edit.removed, len(edit.old.lines)
    if not gone:
        return
    first, last = min(gone), total - max(gone) - 1
    exact = [Fold(), Fold(first), Fold(first + escalations, escalations=edit.key == "flags"), Fold(first, last)]
    exact = [fold for fold in exact if fold.folded(edit.old, escalations) == gone and fold.last <= max(first, 3) * 4]
    yield from (fold for fold in dict.fromkeys(exact) if fold.escalations or fold.first in (0, first))
    for name in dict.fromkeys(name for at in sorted(gone) for name in _kinds(edit.old.lines[at], edit.key) if name):
        if (found := Fold(name=name).folded(edit.old, 0)) and found <= gone:
            yield Fold(name=name)


def defaults(section: Section) -> dict[str, str]:
    title = usual()[section.key].title if section.key in usual() else ""
    bullet = "" if section.layout == "fields" else BULLET
    return {"title": title, "heading": "{}", "capitals": "yes", "underline": "=", "bullet": bullet, "joiner": "\n"}


def settings(section: Section) -> dict[str, str]:
    """How a section is set out, as far as it shows."""
    form, title = section.form, section.title
    if not title:
        return {}
    if form.capitals:
        plain = defaults(section)["title"]
        title = plain if plain.upper() == title else title.capitalize()
    found = {"title": title, "heading": form.heading, "capitals": "yes" * form.capitals, "underline": form.underline}
    found |= {} if form.bullet is None else {"bullet": form.bullet}
    return found | ({"joiner": form.joiner} if len(section.lines) > 1 else {})


def observed(edit: Edit) -> Iterator[tuple[str, str, bool]]:
    """Each setting that the edited section shows, and whether the edit made it so."""
    before, plain = settings(edit.old), defaults(edit.new)
    for of, value in settings(edit.new).items():
        yield of, value, value not in (before.get(of), plain[of])
    pairs = [(edit.old.lines[a], edit.new.lines[b]) for a, b in sorted(edit.pairs.items())]
    for group in dict.fromkeys(old.group for old, _ in pairs if old.group.casefold() in SUBHEADINGS):
        renamed = {new.group for old, new in pairs if old.group == group}
        if len(renamed) == 1:
            yield f"under {group}", min(renamed), renamed != {group}
    runs = [[line_text(line).lower() for line in lines] for _, lines in edit.new.groups()]
    if max(map(len, runs), default=0) > 1 and edit.key not in UNSORTED:
        moved = list(places := [b for _, b in sorted(edit.pairs.items())]) != sorted(places)
        alphabetical = all(run == sorted(run) for run in runs)
        yield "sort", "alphabetical" if alphabetical else "", alphabetical and moved and max(map(len, runs)) > 2


def allowed(setting: Setting, key: str) -> bool:
    """A heading may be reworded, but not so that what stands under it means something else."""
    if setting.of == "joiner":
        fields = key in usual() and usual()[key].layout == "fields"
        return key not in ONE_A_LINE and not (fields and setting.value in (" ", ", "))
    if setting.of == "sort":
        return key not in UNSORTED
    if setting.of != "title" and not setting.of.startswith("under "):
        return True
    name, said = setting.value, _senses(setting.value)
    named = find_drugs(name) or any(
        term.kind == "condition" and term.nature != "vague" for _, _, term in find_terms(name)
    )
    if len(name) > LONGEST_TITLE or any(map(str.isdigit, name)) or (named and key != "allergies"):
        return False
    if setting.of == "title":
        if any(name.casefold() == section.title.casefold() for other, section in usual().items() if other != key):
            return False
        was = _senses(usual()[key].title) if key in usual() else said
        rivals = {rival for sense in was for rival in vocabulary().rivals.get(sense, ())} - was - {"ADMIT"}
        return bool(name) and said.isdisjoint(rivals | ({"no", "STOP", "HOLD", "FINAL", "NORMAL", "BEFORE"} - was))
    change = next((change for change, (group, _, _) in GROUPS.items() if setting.of == f"under {group}"), None)
    if change is None:
        return key != "medications"
    others = {group.casefold() for other, (group, _, _) in GROUPS.items() if other != change}
    banned = MUST_NOT_SAY.get(change, set()) | ({"STOP", "HOLD"} if change in TAKEN_HOME else set())
    banned |= {"no"} if change in ("new", "changed", "continued") and "SAME" not in said else set()
    return bool(name) and name.casefold() not in others and MUST_SAY.get(change, set()) <= said and not said & banned


def _senses(text: str) -> set[str]:
    senses = {sense for word in read(text.lower()).words for sense in word.senses - word.inverted}
    denied = any(cue.kind in NEGATIONS for cue in find_cues(text.lower())) or {"no", "not"} & set(words(text))
    return senses | ({"no"} if denied else set())


def orders(edit: Edit) -> Iterator[tuple[Order, tuple[str, ...]]]:
    """The order that a section's subheadings and named lines now have, each with the order that they had."""
    if edit.key in UNSORTED or edit.key == "flags":
        return
    was, now = sorted(edit.pairs), sorted(edit.pairs, key=edit.pairs.__getitem__)
    groups = {at: line.group for at, line in enumerate(edit.old.lines) if line.group.casefold() in SUBHEADINGS}
    names = {at: name for at, line in enumerate(edit.old.lines) if (name := name_of(line, edit.key))}
    for of, named in zip(("subheadings", "lines"), (groups, names), strict=True):
        before, after = (tuple(dict.fromkeys(named[at] for at in order if at in named)) for order in (was, now))
        if len(after) > 1:
            yield Order("lines" if of == "lines" else "subheadings", after), before


def merged(known: Sequence[str], seen: Sequence[str]) -> tuple[str, ...]:
    """An order that agrees with what was just seen, and with what was known where the two do not differ."""
    order = list(known)
    if [name for name in known if name in seen] != [name for name in seen if name in known]:
        order = arranged(known, seen, str)
    for at, name in enumerate(seen):
        if name not in order:
            order.insert(order.index(seen[at - 1]) + 1 if at else 0, name)
    return tuple(order)
