"""Learns and applies the lessons that reword a line. A guess is kept only if it holds on every line it touches."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from rapidfuzz.distance import Indel

from ascharted.clinical.cues import cues
from ascharted.clinical.lexicon import words
from ascharted.learning import dates, phrases, templates
from ascharted.learning.case import Case
from ascharted.learning.dates import Dates, redate
from ascharted.learning.meaning import judge
from ascharted.learning.memory import Lesson, Rule
from ascharted.learning.phrases import Phrase, Spelling, tokens
from ascharted.learning.templates import Capitals, Enclosure, Template

Rewording = Dates | Capitals | Phrase | Template | Enclosure | Spelling
STAGES = range(6)  # dates, case and spelling, words, brackets, what stands between words, and the shape of the line
MOST_NEW, MOST_GUESSES = 40, 3000  # in one stage of one review
ON_THE_WAY = 0.7  # the share of a rule's change that must lead to the edited line


@dataclass
class Pair:
    """A line of the draft, as the lessons so far have left it, and what the clinician made of it."""

    section: str
    text: str
    target: str


@dataclass
class Trial:
    """How a rule fared, by section."""

    right: dict[str, list[tuple[Pair, str]]] = field(default_factory=lambda: defaultdict(list))
    wrong: Counter[str] = field(default_factory=Counter)
    gains: Counter[str] = field(default_factory=Counter)

    def verdicts(self) -> dict[str, bool]:
        return {key: len(self.right.get(key, ())) >= 3 * self.wrong[key] for key in (*self.right, *self.wrong)}

    def changes(self) -> list[tuple[Pair, str]]:
        return [change for key, held in self.verdicts().items() if held for change in self.right[key]]

    @property
    def gain(self) -> int:
        return sum(self.gains[key] for key, held in self.verdicts().items() if held)


def stage(rule: Rule) -> int | None:
    if isinstance(rule, Phrase):
        return 2 if rule.worded else 4
    return {Dates: 0, Capitals: 1, Spelling: 1, Enclosure: 3, Template: 5}.get(type(rule))


def applied(rule: Rule, text: str, case: Case, section: str) -> str:
    if isinstance(rule, Dates):
        return redate(text, {rule.of: rule.format}, case, section)
    if isinstance(rule, Capitals):
        return rule.apply(text, case)
    return " ".join(rule.apply(text).split()) if isinstance(rule, Phrase | Template | Enclosure | Spelling) else text


def reword(text: str, lessons: Sequence[Lesson], case: Case, section: str, used: set[str]) -> str:
    """The line as these lessons would have it, and the ids of those that changed it. Each step meets the guardrail."""
    dated = {it.rule.of: it for it in sorted(lessons, key=lambda it: it.weight) if isinstance(it.rule, Dates)}
    used.update(it.id for it in dated.values() if applied(it.rule, text, case, section) != text)
    formats = {of: it.rule.format for of, it in dated.items() if isinstance(it.rule, Dates)}
    text = start = redate(text, {str(of): format for of, format in formats.items()}, case, section)
    for lesson in sorted((it for it in lessons if stage(it.rule)), key=lambda it: stage(it.rule) or 0):
        new = applied(lesson.rule, text, case, section)
        if new != text and new and passes(lesson, text, new, section) and judge(start, new, section) != "changed":
            text = new
            used.add(lesson.id)
    return text


def passes(lesson: Lesson, old: str, new: str, section: str) -> bool:
    verdict = judge(old, new, section)
    return verdict == "same" or (verdict == "reworded" and lesson.confirmed)


def trial(rule: Rule, pairs: Iterable[Pair], case: Case, guarded: bool, undoing: bool = False) -> Trial:
    """With `undoing`, a line that had the lesson's wording and lost it counts against the lesson."""
    found = Trial()
    for pair in pairs:
        new = applied(rule, pair.text, case, pair.section)
        if new == pair.text:
            if undoing and pair.text != pair.target:
                redone = applied(rule, pair.target, case, pair.section)
                found.wrong.update([pair.section] * bool(_gain(rule, pair.target, redone, pair.text)))
        elif guarded and not isinstance(rule, Dates) and judge(pair.text, new, pair.section) == "changed":
            continue
        elif gain := _gain(rule, pair.text, new, pair.target):
            found.right[pair.section].append((pair, new))
            found.gains[pair.section] += gain
        else:
            found.wrong[pair.section] += 1
    return found


def _gain(rule: Rule, old: str, new: str, target: str) -> int:
    """How many tokens nearer the change brings the line to its target, or nothing if it leads elsewhere."""
    before, after, wanted = ([token.text for token in tokens(text)] for text in (old, new, target))
    if stage(rule) == 2 and isinstance(rule, Phrase) and rule.old.lower() != rule.new.lower():
        before, after, wanted = ([token.lower() for token in line] for line in (before, after, wanted))
    measures: list[Callable[[list[str], list[str]], int]] = [Indel.distance]
    for distance in measures + ([_apart] if stage(rule) in (0, 1, 2) else []):
        gain, change = distance(before, wanted) - distance(after, wanted), distance(before, after)
        if gain > 0 and gain >= ON_THE_WAY * change:
            return gain
    return 0


def _apart(one: list[str], other: list[str]) -> int:
    """A distance that ignores order, for words in a line that is also rearranged."""
    counts = Counter(one)
    counts.subtract(other)
    return sum(abs(count) for token, count in counts.items() if token != " ")


def discover(number: int, pairs: Sequence[Pair], case: Case, known: set[Rule]) -> Iterator[tuple[Rewording, Trial]]:
    """New rules of one stage, the most useful first. The caller applies each before it asks for the next."""
    tried = set(known)
    for _ in range(MOST_NEW):
        guesses = dict.fromkeys(
            rule
            for pair in pairs
            if pair.text != pair.target
            for rule in _guesses(number, pair, case)
            if rule not in tried and stage(rule) == number and _is_impersonal(rule, case, pair.section)
        )
        trials = {rule: trial(rule, pairs, case, guarded=False) for rule in list(guesses)[:MOST_GUESSES]}
        ranked = sorted(trials, key=lambda it: _rank(it, trials[it]))
        touched: set[int] = set()
        for rule in ranked:
            if not trials[rule].gain:
                break
            if touched & {id(pair) for pair, _ in trials[rule].changes()}:
                continue
            tried.add(rule)
            if (found := trial(rule, pairs, case, guarded=True)).gain:
                touched.update(id(pair) for pair, _ in found.changes())
                yield rule, found
        if not touched:
            return


def _rank(rule: Rewording, found: Trial) -> tuple[float, ...]:
    """The most gained for the fewest mistakes, and then the simplest."""
    if isinstance(rule, Phrase):
        whole = any(cues(name).get(rule.old) for name in ("dosing", "same_wording"))
        slips = sum(found.wrong[key] for key, changes in found.right.items() if changes)
        return -found.gain, slips, len(rule.after + rule.before), found.wrong.total(), not whole, len(rule.old)
    if isinstance(rule, Capitals | Enclosure | Spelling):
        return -found.gain, found.wrong.total()
    if isinstance(rule, Dates):  # with nothing to tell them apart, 10 March suggests "4 March" and 10/03 "04/03"
        return -found.gain, found.wrong.total(), (" " in rule.format) == ("DD" in rule.format), -len(rule.format)
    return -found.gain, found.wrong.total(), rule.fineness


def _guesses(number: int, pair: Pair, case: Case) -> Iterable[Rewording]:
    if number == 0:
        return dates.propose(pair.text, pair.target, case, pair.section)
    if number == 1:
        return (Spelling(), *templates.capitals(pair.text, pair.target))
    proposers: dict[int, Callable[[str, str], Iterable[Rewording]]]
    proposers = {3: templates.enclosures, 5: templates.propose}
    return proposers.get(number, phrases.propose)(pair.text, pair.target)


def _is_impersonal(rule: Rewording, case: Case, section: str) -> bool:
    if isinstance(rule, Phrase):
        near = any(word.isalpha() and len(word) > 3 for word in (*rule.after, *rule.before))
        if section == "allergies" and (near or set(words(rule.old)) & set(words(rule.new))):
            return False  # an allergen may be any word
        return case.names.isdisjoint(
            word for word in words(" ".join((rule.old, rule.new, *rule.after, *rule.before))) if len(word) > 2
        )
    if isinstance(rule, Template | Enclosure):
        return "CONFLICT" not in rule.old and case.names.isdisjoint(word for word in words(rule.new) if word.isalpha())
    return True
