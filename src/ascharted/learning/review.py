"""One review: the lessons already held are weighed against the edit, and what they leave unexplained is learned."""

from collections import Counter
from collections.abc import Collection, Iterator

from msgspec import Struct
from msgspec.structs import replace

from ascharted.clinical.lexicon import words
from ascharted.core.errors import InputError
from ascharted.core.statement import MISSING
from ascharted.discharge.render.model import Document
from ascharted.discharge.render.text import NOTE
from ascharted.learning import additions, layout, wording
from ascharted.learning.additions import Include, Sentence
from ascharted.learning.align import Edit, align
from ascharted.learning.case import case_of, fingerprint, hidden
from ascharted.learning.layout import Fold, Order, Setting
from ascharted.learning.meaning import LONGEST_LINE, MARKER, judge
from ascharted.learning.memory import LOCAL, Lesson, Memory, Rule, Sighting, rule_id
from ascharted.learning.sheet import HEADING, LETTERHEAD, PREFACE, parse, usual
from ascharted.learning.wording import Pair

REMEMBERED = 20  # reviews for which a sighting waits for its second patient
MOST_LESSONS = 500


class Learned(Struct, frozen=True):
    new: tuple[Lesson, ...] = ()
    kept: tuple[Lesson, ...] = ()
    undone: tuple[Lesson, ...] = ()
    waiting: int = 0  # edits that will be learned if they are made for another patient too
    corrections: dict[str, int] = {}  # of fact, by section

    @property
    def summary(self) -> str:
        return (
            f"Lessons: {len(self.new)} new, {len(self.kept)} confirmed, {len(self.undone)} undone, {self.waiting} "
            f"waiting for a second patient. Corrections of fact, not learned: {sum(self.corrections.values())}."
        )


def learn(memory: Memory, draft: str, edited: str, charted: Collection[str] = ()) -> Learned:
    """Changes the memory. `charted` names the tests that the patient's chart has, where that is known."""
    before, after = (parse(text, memory.titles()) for text in (draft, edited))
    review = _Review(memory, before, after, charted)
    if not any(edit.pairs for edit in review.edits):
        raise InputError("The two texts have no line in common. Give a draft, and an edited copy of that draft.")
    identities = [
        {case.fields.get(name, "").casefold() for name in ("name", "mrn")} for case in (review.case, case_of(after))
    ]
    if all(map(all, identities)) and identities[0].isdisjoint(identities[1]):
        raise InputError("The two texts are about different patients. Give a draft, and an edited copy of that draft.")
    if (mark := fingerprint(f"{draft}\f{edited}")) in memory.recent:
        return Learned()
    memory.recent = [*memory.recent, mark][-REMEMBERED:]
    return review.run()


class _Review:
    def __init__(self, memory: Memory, before: Document, after: Document, charted: Collection[str]) -> None:
        self.memory, self.before, self.after, self.case = memory, before, after, case_of(before)
        self.charted = set(charted)
        self.edits = list(map(self.unpaired, align(self.without_included(before), after)))
        self.corrections = Counter[str]()
        self.sighted: set[str] = set()

    def run(self) -> Learned:
        memory = self.memory
        known = {id(lesson): (lesson.support, lesson.against, lesson.active) for lesson in memory.lessons}
        memory.reviews += 1
        self.reword()
        self.add()
        for edit in self.edits:
            self.fold(edit)
            if edit.key in usual() or any(lesson.applies(edit.key) for lesson in self.held(Sentence, edit.key)):
                self.set_out(edit)
        self.order_sections()
        memory.corrections += self.corrections.total()
        memory.sightings = {id: it for id, it in memory.sightings.items() if memory.reviews - it.review < REMEMBERED}
        undone = [it for it in memory.lessons if id(it) in known and known[id(it)][2] and it.against > known[id(it)][1]]
        new = [it for it in memory.lessons if it.active and not known.get(id(it), (0, 0, False))[2]]
        kept = [it for it in memory.lessons if it not in (*new, *undone) and it.support > known.get(id(it), [99])[0]]
        alive = [it for it in memory.lessons if it.weight > 0 or it.against <= it.support]
        strongest = sorted(alive, key=lambda it: (-it.weight, -it.support))[:MOST_LESSONS]
        memory.lessons = [lesson for lesson in alive if any(lesson is it for it in strongest)]
        waiting = len(self.sighted & memory.sightings.keys())
        return Learned(tuple(new), tuple(kept), tuple(undone), waiting, dict(+self.corrections))

    def held(self, kind: type, section: str | None = None) -> list[Lesson]:
        lessons = (lesson for lesson in self.memory.lessons if isinstance(lesson.rule, kind))
        return [lesson for lesson in lessons if section is None or section in lesson.sections]

    def lesson(self, rule: Rule, section: str = "", sure: bool = True) -> Lesson | None:
        """The lesson with this rule, made if need be. Unless `sure`, it is made only for a second patient."""
        key = rule_id(rule, section if isinstance(rule, LOCAL) else "")
        if found := next((it for it in self.memory.lessons if it.rule == rule and it.id == key), None):
            return found
        lesson = Lesson(rule, patient=self.case.patient)
        if not sure:
            self.sighted.add(key)
            shared = dict.fromkeys(sorted(map(hidden, self.case.features)) if isinstance(rule, Sentence) else (), 0)
            first = self.memory.sightings.setdefault(key, Sighting(self.case.patient, self.memory.reviews, shared))
            if first.patient == self.case.patient:
                return None
            del self.memory.sightings[key]
            lesson = Lesson(rule, misses=first.misses)
            if section:
                lesson.count(section, True, "")
        self.memory.lessons.append(lesson)
        return lesson

    def count(self, lesson: Lesson | None, section: str, kept: bool) -> None:
        if lesson:
            lesson.count(section, kept, self.case.patient)

    def reword(self) -> None:
        pairs = [pair for edit in self.edits for pair in _pairs(edit)]
        for stage in wording.STAGES:
            held = [lesson for lesson in self.memory.lessons if wording.stage(lesson.rule) == stage]
            for lesson in held:
                self.settle(lesson, wording.trial(lesson.rule, pairs, self.case, guarded=True, undoing=True))
            for rule, trial in wording.discover(stage, pairs, self.case, {lesson.rule for lesson in held}):
                sure = stage == 0 or all(judge(it.text, new, it.section) == "same" for it, new in trial.changes())
                self.settle(self.lesson(rule, sure=sure), trial)
        self.corrections.update(it.section for it in pairs if judge(it.text, it.target, it.section) == "changed")

    def settle(self, lesson: Lesson | None, trial: wording.Trial) -> None:
        for section, kept in trial.verdicts().items():
            self.count(lesson, section, kept)
        for pair, new in trial.changes():
            pair.text = new

    def without_included(self, before: Document) -> Document:
        """The draft without the results that lessons put there, so that each is weighed as an addition."""
        sections = []
        for section in before.sections:
            rules = [it.rule for it in self.held(Include, section.key) if isinstance(it.rule, Include)]
            found = {
                line: rule.test
                for line in section.lines
                for rule in rules
                if rule.wording and additions.wording_of(line.text, rule.test) == rule.wording
            }
            self.charted.update(found.values())
            sections.append(replace(section, lines=tuple(line for line in section.lines if line not in found)))
        return replace(before, sections=tuple(sections))

    def unpaired(self, edit: Edit) -> Edit:
        """A standard sentence is no rewording of a line that happens to resemble it."""
        known = {*self.memory.sightings, *(lesson.id for lesson in self.held(Sentence))}
        old, new = edit.old.lines, edit.new.lines
        pairs = {
            a: b
            for a, b in edit.pairs.items()
            if old[a].text == new[b].text or rule_id(Sentence(new[b].text), edit.key) not in known
        }
        return edit._replace(pairs=pairs)

    def add(self) -> None:
        results = next((edit for edit in self.edits if edit.key == "results"), None)
        listed = [layout.name_of(line, "results") for line in results.old.lines] if results else []
        seen = [lesson for edit in self.edits for at in edit.added if (lesson := self.addition(edit, at, listed))]
        marks = self.case.marks
        present = {edit.key: {line.text for line in edit.new.lines} for edit in self.edits}
        for lesson in (*self.held(Sentence), *self.held(Include)):
            rule, section = lesson.rule, min(lesson.sections)
            if any(lesson is it for it in seen):
                continue
            if isinstance(rule, Include):
                if rule.test in listed and not rule.again and results:
                    gone = [results.old.lines[at] for at in results.removed]
                    self.count(lesson, section, all(layout.name_of(line, "results") != rule.test for line in gone))
                elif rule.test in listed:
                    lesson.rule = replace(rule, again=False)
                elif rule.test in self.charted:
                    self.count(lesson, section, False)
            elif isinstance(rule, Sentence) and rule.filled(self.case, section) not in (
                None,
                *present.get(section, ()),
            ):
                lesson.misses = {name: n + (name in marks) for name, n in lesson.misses.items()}
                if set(lesson.when) <= marks:
                    self.count(lesson, section, False)
        for key, sighting in self.memory.sightings.items():
            if key not in self.sighted:
                sighting.misses = {mark: missed + (mark in marks) for mark, missed in sighting.misses.items()}

    def addition(self, edit: Edit, at: int, listed: list[str]) -> Lesson | None:
        text, section, clinician = edit.new.lines[at].text, edit.key, self.memory.clinician
        first = bool(edit.pairs) and at < min(edit.pairs.values())
        if len(text) > additions.LONGEST_SENTENCE:
            lesson = None
        elif additions.is_sign_off(text, section, clinician):
            rule, section = replace(additions.sign_off(text, clinician), first=first), "signature"
            sure = additions.is_bare(rule.text)
            lesson = self.lesson(rule, section, sure) if self.is_standard(rule, section) else None
        elif section not in additions.NO_RESULTS and (include := additions.include_of(text, listed, first)):
            held = (it for it in self.held(Include, section) if it.rule == replace(include, again=not include.again))
            lesson = next(held, None) or self.lesson(include, section)
            if lesson and include.test in listed:
                lesson.rule = include
        else:
            rule = additions.sentence_of(text, self.case, first)
            fills_a_gap = any(edit.old.lines[place].text.startswith(MISSING) for place in edit.removed)
            if fills_a_gap or not self.is_standard(rule, section):
                self.corrections[section] += 1
                return None
            lesson = self.lesson(rule, section, sure=False)
        if lesson:
            self.count(lesson, section, True)
            lesson.narrow(self.case)
        return lesson

    def is_standard(self, rule: Sentence, section: str) -> bool:
        named = {word for word in words(rule.text) if len(word) > 2} & self.case.names
        return not named and rule.filled(self.case, section) is not None

    def fold(self, edit: Edit) -> None:
        escalations = sum(len(it.old.lines) for it in self.edits if it.key == "escalations")
        explained: set[int] = set()
        held = self.held(Fold, edit.key)
        ours = {it.rule.filled(self.case, edit.key) for it in self.memory.lessons if isinstance(it.rule, Sentence)}
        unadorned = replace(edit.new, lines=tuple(line for line in edit.new.lines if line.text not in ours))
        for lesson in held:
            if isinstance(lesson.rule, Fold) and (folded := lesson.rule.folded(edit.old, escalations)):
                self.count(lesson, edit.key, folded <= edit.removed)
                explained |= folded if folded <= edit.removed else set()
            elif isinstance(lesson.rule, Fold) and edit.added and lesson.rule.folded(unadorned, escalations):
                self.count(lesson, edit.key, False)  # what it had folded away was typed back in
        if explained != edit.removed:
            for rule in layout.folds(edit, escalations):
                if all(lesson.rule != rule for lesson in held):
                    self.count(self.lesson(rule, edit.key), edit.key, True)
        if edit.key not in (*layout.FOLDABLE, "signature", LETTERHEAD, PREFACE):
            gone = [at for at in edit.removed if edit.old.lines[at].text not in ours]
            self.corrections[edit.key] += max(0, len(gone) - len(edit.added))

    def set_out(self, edit: Edit) -> None:
        for of, value, made in layout.observed(edit):
            self.choose(Setting(of, value), edit.key, made)
        for order, was in layout.orders(edit):
            self.order(order, was, edit.key)

    def choose(self, setting: Setting, section: str, made: bool) -> None:
        if made and layout.allowed(setting, section) and self.case.names.isdisjoint(words(setting.value)):
            self.lesson(setting)
        shared = setting.of in ("heading", "capitals", "underline", "bullet")
        for lesson in self.memory.lessons:
            rival = isinstance(lesson.rule, Setting) and lesson.rule.of == setting.of
            if rival and (shared or section in lesson.sections or (made and lesson.rule == setting)):
                self.count(lesson, section, lesson.rule == setting)

    def order_sections(self) -> None:
        if self.after.title and self.before.title:
            title = self.after.title.capitalize()
            self.choose(Setting("title", title), HEADING, title != self.before.title.capitalize())
        own = {key for lesson in self.held(Sentence) if lesson.active for key in lesson.sections}
        shown = [edit.key for edit in self.edits if edit.new.title and (edit.key in usual() or edit.key in own)]
        was = tuple(section.key for section in self.before.sections if section.key in shown)
        self.order(Order("sections", tuple(shown)), was, "")

    def order(self, seen: Order, was: tuple[str, ...], section: str) -> None:
        """A section has one order of each kind, which every review fills in or corrects."""
        held = (it for it in self.held(Order, section) if isinstance(it.rule, Order) and it.rule.of == seen.of)
        lesson = next(held, None)
        if lesson is None or not isinstance(lesson.rule, Order):
            if seen.names != was:
                self.count(self.lesson(seen, section), section, True)
            return
        names = layout.merged(lesson.rule.names, seen.names)
        agrees = [name for name in names if name in lesson.rule.names] == list(lesson.rule.names)
        lesson.rule = replace(seen, names=names)
        self.count(lesson, section, agrees or seen.names != was)


def _pairs(edit: Edit) -> Iterator[Pair]:
    for a, b in sorted(edit.pairs.items()):
        old, new = edit.old.lines[a].text, edit.new.lines[b].text
        if edit.key == "medications" and f"dose {MISSING}" in old and not MARKER.search(new):
            order, separator, note = new.partition(NOTE)  # wording for an unknown dose is learned beside the marker
            new = f"{order} {MISSING}{separator}{note}"
        if max(len(old), len(new)) <= LONGEST_LINE:
            yield Pair(edit.key, old, new)
