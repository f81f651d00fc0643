"""Picks the lessons that fit a case, and dresses its draft in them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from math import sqrt

from msgspec.structs import replace

from ascharted.clinical.dates import find_dates
from ascharted.core.loop import Step
from ascharted.discharge.draft import KeyResult
from ascharted.discharge.outcome import Outcome
from ascharted.discharge.render.document import outline
from ascharted.discharge.render.look import Style, arranged
from ascharted.discharge.render.model import Document, Form, Line, Section
from ascharted.discharge.render.text import NOTE, line_text
from ascharted.learning import layout
from ascharted.learning.additions import INCLUDED, Include, Sentence
from ascharted.learning.case import case_of, mentioned
from ascharted.learning.dates import Dates, is_misleading
from ascharted.learning.layout import Fold, Order, Setting
from ascharted.learning.memory import Lesson, Memory
from ascharted.learning.sheet import HEADING, LETTERHEAD, PREFACE
from ascharted.learning.wording import reword

ACTION = "apply_lessons"
TOP_K = 80
AS_CHARTED = ("unplaced", "unchecked_drugs", "amendment", "signature")  # sections whose lines are never reworded


def styled(outcome: Outcome, memory: Memory, most: int = TOP_K) -> tuple[Outcome, Style]:
    """The outcome with the results that are always wanted and a step that names the lessons, and the style."""
    active = [lesson for lesson in memory.lessons if lesson.active]
    tailor = _Tailor(outcome, active)
    tailor.dress(outline(tailor.draft))
    lessons = [lesson for lesson in active if lesson.id in tailor.used]
    if len(lessons) > most:
        best = {lesson.id for lesson in ranked(lessons, outline(outcome.draft))[:most]}
        lessons = [lesson for lesson in lessons if lesson.id in best]
        tailor = _Tailor(outcome, lessons)
    step = Step(
        number=len(outcome.steps) + 1,
        reasoning=f"The edits of {memory.clinician} have taught {len(active)} lessons. At most {most} are followed.",
        action=ACTION,
        inputs={"clinician": memory.clinician, "lessons": [lesson.id for lesson in lessons]},
        result=" | ".join(f"{lesson.id} {lesson.says}" for lesson in lessons) or "None fits this case.",
        next_plan=outcome.steps[-1].next_plan if outcome.steps else "",
    )
    earlier = [replace(last, next_plan=f"{step.action}: {step.reasoning}") for last in outcome.steps[-1:]]
    return replace(outcome, draft=tailor.draft, steps=(*outcome.steps[:-1], *earlier, step)), tailor.dress


def ranked(lessons: Sequence[Lesson], document: Document) -> list[Lesson]:
    """By weight, and by likeness to the case in spelling and in clinical meaning: warfarin is like apixaban."""
    case = _vector(" ".join(line_text(line) for section in document.sections for line in section.lines))
    case.update(dict.fromkeys(case_of(document).features, 5))

    def fit(lesson: Lesson) -> float:
        vector = _vector(lesson.says)
        vector.update(dict.fromkeys((*mentioned(lesson.says), *lesson.when), 5))
        length = sqrt(sum(n * n for n in vector.values()) * sum(n * n for n in case.values()))
        likeness = sum(count * case[key] for key, count in vector.items()) / (length or 1)
        return lesson.weight * (1 if isinstance(lesson.rule, Setting | Order | Fold | Dates) else 0.5 + likeness)

    return sorted(lessons, key=fit, reverse=True)


def _vector(text: str) -> Counter[str]:
    return Counter({word[at : at + 4] for word in text.lower().split() for at in range(max(1, len(word) - 3))})


class _Tailor:
    """Notes in `used` each lesson that made a difference."""

    def __init__(self, outcome: Outcome, lessons: Sequence[Lesson]) -> None:
        plain = outline(outcome.draft)
        self.case, self.used = case_of(plain), set[str]()
        self.lessons = [
            it for it in lessons if not (isinstance(it.rule, Dates) and is_misleading(it.rule, plain, self.case))
        ]
        self.marks = self.case.marks
        self.elsewhere: list[tuple[str, bool, KeyResult]] = []  # results that are wanted in another section
        results = list(outcome.draft.results)
        opening = 0
        for lesson in lessons:
            if isinstance(lesson.rule, Include) and (result := lesson.rule.result(outcome)):
                if any(result.text == other.text for other in results):
                    continue
                self.used.add(lesson.id)
                if "results" not in lesson.sections:
                    self.elsewhere.append((min(lesson.sections), lesson.rule.first, result))
                else:
                    results.insert(opening if lesson.rule.first else len(results), result)
                    opening += lesson.rule.first
        self.draft = replace(outcome.draft, results=tuple(results))

    def dress(self, plain: Document) -> Document:
        escalations = sum(len(section.lines) for section in plain.sections if section.key == "escalations")
        keys = {section.key for section in plain.sections} | {LETTERHEAD, PREFACE}
        own = (key for it in self.lessons if isinstance(it.rule, Sentence) for key in it.sections if key not in keys)
        extra = [Section(key, key.capitalize()) for key in dict.fromkeys(own)]
        sections = [self.section(it, escalations) for it in (*plain.sections[:-1], *extra, *plain.sections[-1:])]
        for lesson in self.lessons:
            if isinstance(lesson.rule, Order) and lesson.rule.of == "sections":
                self.used.add(lesson.id)
                sections = arranged(sections, lesson.rule.names, lambda section: section.key)
        return replace(
            plain,
            title=self.settings(HEADING).get("title", plain.title),
            patient=reword(plain.patient, self.of(HEADING), self.case, HEADING, self.used),
            letterhead=tuple(line.text for _, line in self.added(LETTERHEAD)),
            preface=tuple(line.text for _, line in self.added(PREFACE)),
            sections=tuple(sections),
        )

    def of(self, section: str) -> list[Lesson]:
        return [lesson for lesson in self.lessons if lesson.applies(section)]

    def settings(self, section: str) -> dict[str, str]:
        """Of rival lessons, the one with most weight in this section wins, and then the newest."""
        lessons = sorted(self.of(section), key=lambda it: it.sections[section].weight if section in it.sections else 0)
        rules = ((it.rule, it) for it in lessons if isinstance(it.rule, Setting))
        chosen = {rule.of: (rule.value, it) for rule, it in rules if layout.allowed(rule, section)}
        self.used.update(lesson.id for _, lesson in chosen.values())
        return {of: value for of, (value, _) in chosen.items()}

    def section(self, section: Section, escalations: int) -> Section:
        added = list(self.added(section.key))
        if not section.lines and not added:
            return section
        lessons, chosen = self.of(section.key), self.settings(section.key)
        lines = self.unfolded(section, lessons, escalations)
        for lesson in lessons:
            if isinstance(rule := lesson.rule, Order) and section.key not in layout.UNSORTED:
                self.used.add(lesson.id)
                named = {
                    line: line.group if rule.of == "subheadings" else layout.name_of(line, section.key)
                    for line in lines
                }
                lines = arranged(lines, rule.names, named.__getitem__)
        lines = [self.line(line, lessons, section.key) for line in lines]
        if chosen.get("sort"):
            groups = [line.group for line in lines]
            lines.sort(key=lambda line: (groups.index(line.group), line_text(line).lower()))
        if chosen.get("joiner") == " " and len(lines) > 1:
            lines = list(map(_as_sentence, lines))
        renamed = {line.group: chosen.get(f"under {line.group}", line.group) for line in lines}
        if len({name.casefold() for name in renamed.values()}) == len(renamed) or section.key != "medications":
            lines = [replace(line, group=renamed[line.group]) for line in lines]
        form = Form(
            heading=chosen.get("heading", "{}"),
            capitals=bool(chosen.get("capitals", True)),
            underline=chosen.get("underline", "="),
            bullet=chosen.get("bullet"),
            joiner=chosen.get("joiner", "\n"),
        )
        opening, closing = ([line for first, line in added if first == wanted] for wanted in (True, False))
        return replace(section, title=chosen.get("title", section.title), lines=(*opening, *lines, *closing), form=form)

    def unfolded(self, section: Section, lessons: Sequence[Lesson], escalations: int) -> list[Line]:
        """A day's date stands on its first line. If that is folded away, the date passes to the next."""
        plain = replace(section, lines=tuple(line for line in section.lines if not _is_included(line)))
        folded: set[Line] = set()
        for lesson in lessons:
            if isinstance(lesson.rule, Fold) and (places := lesson.rule.folded(plain, escalations)):
                folded.update(plain.lines[at] for at in places)
                self.used.add(lesson.id)
        kept, owed = [], ""
        for line in section.lines:
            day, colon, _ = line.text.partition(": ")
            stamp = day + colon if colon and section.key == "hospital_course" and find_dates(day[:12]) else ""
            if line in folded:
                owed = stamp or owed
            else:
                kept.append(replace(line, text=owed + line.text) if owed and not stamp else line)
                owed = ""
        return kept

    def line(self, line: Line, lessons: Sequence[Lesson], section: str) -> Line:
        if section in AS_CHARTED or (line.statement and line.statement.basis == "clinician"):
            return line
        if _is_included(line):
            lessons = [lesson for lesson in lessons if isinstance(lesson.rule, Dates)]
        plain = line_text(line)
        text = reword(plain, lessons, self.case, section, self.used)
        if text == plain:
            return line
        words, _, note = text.partition(NOTE) if line.note else (text, "", "")
        label, colon, rest = words.partition(": ")
        if line.label and colon and (line.field or len(label.split()) <= len(line.label.split()) + 2):
            return replace(line, label=label, text=rest, note=note)
        if line.label and line.field:  # an edit to a field is read back by its label
            return line
        named = line.label and not line.text and re.fullmatch(r"[\w -]+", words)
        return replace(line, label=words if named else "", text="" if named else words, note=note)

    def added(self, section: str) -> Iterator[tuple[bool, Line]]:
        """Each line, and whether it opens the section."""
        dates = [lesson for lesson in self.of(section) if isinstance(lesson.rule, Dates)]
        for key, first, result in self.elsewhere:
            if key == section:
                yield first, Line(text=reword(result.text, dates, self.case, key, self.used), statement=result)
        for lesson in self.lessons:
            rule = lesson.rule
            fits = section in lesson.sections and set(lesson.when) <= self.marks
            if isinstance(rule, Sentence) and fits and (text := rule.filled(self.case, section)):
                self.used.add(lesson.id)
                yield rule.first, Line(text=text)


def _as_sentence(line: Line) -> Line:
    if line_text(line).endswith((".", "?", "!")) or "CONFLICT" in line.note:
        return line
    return replace(line, note=f"{line.note}.") if line.note else replace(line, text=f"{line.text}.")


def _is_included(line: Line) -> bool:
    return bool(line.statement and line.statement.rule == INCLUDED)
