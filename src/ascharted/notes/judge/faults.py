"""Where a note departs from the visit: a wrong number, side or negation, or something that nobody said.

Each doubtful idea of the note is lined up with the transcript by the words around it. It is wrong when a rival (another
dose, the other side, the denial of it) fits those words much better than the idea itself does anywhere.
"""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from typing import Literal

from msgspec import Struct
from rapidfuzz import fuzz, process

from ascharted.clinical.dosing import find_frequencies
from ascharted.notes.ideas import LIGHT, SYNONYM, WIDER, Idea, Part, Place, Reading, weight_of
from ascharted.notes.judge.note import Note
from ascharted.notes.visit import Visit, brief

REACH = 9  # ideas on either side that count as context
MOST_PLACES = 200  # an idea found more often than this is everywhere, and says nothing of place


class Fault(Struct, frozen=True):
    """`place` is in the note. `right` is in `Visit.known`, at what the note should have said."""

    kind: Literal["invents", "distorts"]
    place: Place
    reason: str
    right: Place | None = None


class Context:
    """How well the surroundings of one idea fit each place in another text."""

    def __init__(self, part: Part, at: int, other: Reading) -> None:
        self.other = other
        own = part.ideas[at]
        self.around: list[tuple[float, dict[int, list[tuple[int, float]]]]] = []
        for index in range(max(0, at - REACH), min(len(part.ideas), at + REACH + 1)):
            idea = part.ideas[index]
            if (idea.start < own.end and own.start < idea.end) or (own.concept and idea.concept == own.concept):
                continue
            between = part.text[min(own.end, idea.end) : max(own.start, idea.start)]
            weight = idea.weight / (1 + 0.2 * abs(index - at)) * 0.5 ** between.count(";") * 0.85 ** between.count(",")
            places: dict[int, list[tuple[int, float]]] = {}
            if len(found := other.find(idea)) <= MOST_PLACES:
                for (number, position), strength in found.items():
                    places.setdefault(number, []).append((position, strength))
            self.around.append((weight, places))

    def fit(self, place: Place) -> float:
        number, at = place
        total = 0.0
        for weight, places in self.around:
            best = max(
                (it / (1 + 0.12 * abs(at - there)) for there, it in places.get(number, ()) if there != at), default=0
            )
            for step in (-1, 1, -2, 2):
                if (near := places.get(number + step)) and self.other.parts[number].line > 0:
                    best = max(best, max(strength for _, strength in near) * 0.45 / abs(step))
            total += weight * best
        return total

    def likeliest(self, places: Sequence[Place]) -> list[Place]:
        return sorted(places[:MOST_PLACES], key=self.fit, reverse=True)[:3]

    def best(self, places: Iterable[Place]) -> tuple[float, Place | None]:
        fits = [(self.fit(place), place) for place, _ in zip(places, range(MOST_PLACES), strict=False)]
        return max(fits, key=lambda pair: pair[0], default=(0.0, None))


def find_faults(note: Note, visit: Visit) -> list[Fault]:
    found: dict[tuple[int, str], Fault] = {}
    for place, idea in note.reading.ideas():
        part = note.reading.parts[place[0]]
        checks = (_amount,) if idea.kind in ("number", "frequency") else (_opposite, _sign, _invention)
        for check in checks:
            if fault := check(note.reading, place, visit):
                found.setdefault((place[0], part.words_of(idea)), fault)
                break
    return [*found.values(), *_unfounded(note.reading, visit)]


def rivals(idea: Idea, other: Reading) -> list[Place]:
    """The places that give another amount of the same kind, or the opposite choice."""
    own = other.find(idea)
    places: list[Place] = []
    for key in sorted(idea.keys):
        if key[0] == "@":
            places += [
                place for place in other.keyed(key) if other[place].weight > LIGHT or other[place].kind == "number"
            ]
        elif key[0] == "!":
            choices = (f"{key.rpartition(':')[0]}:{choice}" for choice in range(12))
            places += [place for choice in choices if choice not in idea.keys for place in other.keyed(choice)]
    return [place for place in places if idea.kind not in ("number", "frequency") or place not in own]


def _differs(note: Reading, place: Place, visit: Visit, right: Place) -> Fault:
    said = note.parts[place[0]].words_of(note[place])
    return Fault("distorts", place, f"“{said}” disagrees with {visit.quote(right[0])}", right)


def _amount(note: Reading, place: Place, visit: Visit) -> Fault | None:
    idea, part, known = note[place], note.parts[place[0]], visit.known
    if idea.weight <= LIGHT or _is_incidental(part, idea, known):
        return None
    context = Context(part, place[1], known)
    own = list(known.find(idea))
    others = rivals(idea, known)
    if idea.quantity and idea.quantity.unit.name:  # speakers drop units
        others += [it for it in known.keyed("@") if it not in own and known[it].weight > LIGHT]
    elif idea.quantity:
        others += [
            it for kind in ("mass", "pressure", "share", "activity") for it in known.keyed(f"@{kind}") if it not in own
        ]
    others = [it for it in others if known.parts[it[0]].line > 0]
    fit, right = context.best(it for it in context.likeliest(others) if not _placed(known, it, note, place))
    if right and _follows(idea, part, known.parts[right[0]]):
        return None
    if own:
        own_fit, _ = context.best(it for it in own if known.parts[it[0]].line > 0)
        charted, _ = context.best(it for it in own if known.parts[it[0]].line < 0)
        wrong = fit >= 1.3 and fit > 1.7 * max(own_fit, 0.3 * charted) + 0.3
        return _differs(note, place, visit, right) if right and wrong else None
    if right and fit >= (0.6 if idea.quantity else 1.3):
        return _differs(note, place, visit, right)
    if idea.quantity is None or any(
        _follows(idea, part, known.parts[number]) for number, _ in known.ranked(part.ideas)[:3]
    ):
        return None
    before = part.ideas[max(0, place[1] - 2) : place[1]]
    if idea.quantity.unit.measures == "time" or not (
        idea.quantity.unit.name or any(it.kind in ("test", "drug") for it in before)
    ):
        return None
    return Fault("invents", place, f"“{part.words_of(idea)}” is in neither the transcript nor the chart")


def _placed(known: Reading, place: Place, note: Reading, instead: Place) -> bool:
    """The note gives this idea of the transcript somewhere that suits it about as well as `instead` would."""
    idea = known[place]
    matches = [it for key in idea.keys if key[0] == "!" for it in note.keyed(key)]
    matches = matches or [it for it, strength in note.find(idea).items() if strength >= SYNONYM]
    context = Context(known.parts[place[0]], place[1], note)
    return bool(matches) and context.best(matches)[0] >= 0.6 * context.fit(instead)


def _is_incidental(part: Part, idea: Idea, known: Reading) -> bool:
    """A number that belongs to a name, a scale or a schedule that is otherwise right."""
    if idea.kind == "frequency":
        return False
    if any(it.kind == "frequency" and it.start <= idea.start < it.end and known.find(it) for it in part.ideas):
        return True
    before, text = part.text[max(0, idea.start - 8) : idea.start].lower(), part.text[idea.start : idea.end]
    scale = before.endswith(("/", "out of ")) and text in ("5", "6", "7", "10", "12", "52", "24h", "24 h", "24 hours")
    return scale or before.endswith(("type ", "#", "covid-", "phq-", "gad-")) or text in ("911", "999", "0", "00")


def _follows(idea: Idea, written: Part, said: Part) -> bool:
    """The amount can be worked out from what was said: two 500 mg tablets, half of one, or a day's total."""
    if not idea.quantity:
        return False
    measures = idea.quantity.unit.measures.partition("/")[0]
    amounts = [it.quantity for it in said.ideas if it.quantity][:12]
    sizes = [it.value * it.unit.size for it in amounts if it.unit.name and it.unit.measures == measures]
    factors = [it.value for it in amounts if it.unit.measures in ("", "tablets", "puffs") and measures == "mass"]
    factors += [size for word, size in (("doubl", 2), ("half", 0.5), ("halv", 0.5)) if word in said.text.lower()]
    results = [size * factor for size in sizes for factor in factors]
    if re.search(r"(?i)\btotal|/ ?d(?:ay)?\b", written.text):
        results += [size * rate.value for size in sizes for rate in find_frequencies(said.text)]
        results += map(sum, combinations(sizes, 2))
    return any(math.isclose(result, idea.quantity.value * idea.quantity.unit.size) for result in results)


def _opposite(note: Reading, place: Place, visit: Visit) -> Fault | None:
    idea, known = note[place], visit.known
    choices = [key for key in idea.keys if key[0] == "!"]
    if not choices or idea.sign < 0:
        return None
    others = [it for it in rivals(idea, known) if known[it].sign >= 0]
    context = Context(note.parts[place[0]], place[1], known)
    fit, right = context.best(it for it in context.likeliest(others) if not _placed(known, it, note, place))
    own = [it for key in choices for it in known.keyed(key)] + list(known.find(idea))
    sided = any(key.startswith("!side") for key in choices)
    if sided and not any(known.keyed(key) for key in choices) and "~both" not in idea.keys:
        fit, right = context.best(others)
        own, fit = [], fit + 1
    wrong = fit >= (1.2 if sided else 1.7) and fit > 2 * context.best(own)[0] + 0.3
    return _differs(note, place, visit, right) if right and wrong else None


def _sign(note: Reading, place: Place, visit: Visit) -> Fault | None:
    idea, known = note[place], visit.known
    if not idea.sign or idea.weight <= LIGHT:
        return None
    matches = known.find(idea)
    named = idea.kind in ("symptom", "condition")
    against = [
        it
        for it, strength in matches.items()
        if known[it].sign == -idea.sign
        and strength >= SYNONYM
        and (not idea.concept or known[it].concept in ("", idea.concept))
    ]
    if not against:
        return None
    context = Context(note.parts[place[0]], place[1], known)
    fit, right = context.best(against)
    agreeing = [it for it in matches if known[it].sign == idea.sign or (not known[it].sign and not named)]
    if right is None or any(note[it].sign == -idea.sign for it in note.find(known[right])):
        return None
    if named and not agreeing:
        wrong = matches[right] > SYNONYM and known[right].concept == idea.concept
    else:
        wrong = fit >= 2 and fit > 2.5 * context.best(agreeing)[0] + 0.5
    if not wrong:
        return None
    verb = "denied" if idea.sign < 0 else "affirmed"
    said = note.parts[place[0]].words_of(idea)
    return Fault("distorts", place, f"“{said}” is {verb}, against {visit.quote(right[0])}", right)


def _invention(note: Reading, place: Place, visit: Visit) -> Fault | None:
    idea, part = note[place], note.parts[place[0]]
    if idea.kind not in ("drug", "test", "procedure") or (idea.sign < 0 and idea.kind != "test"):
        return None
    name = [it for it in part.ideas if it.concept == idea.concept]
    if visit.known.share(name) >= (SYNONYM if idea.kind == "drug" else WIDER):
        return None
    said = part.words_of(idea)
    if process.extractOne(said.lower(), visit.vocabulary, scorer=fuzz.ratio, score_cutoff=82):  # misheard or misspelt
        return None
    if idea.kind == "drug":
        places = visit.known.find(idea)
        if any(visit.known[it].kind != "drug" for it in places):  # the visit names only its class
            return None
    elif visit.known.share([it for it in part.ideas if it not in name]) >= 0.8 and idea.kind == "procedure":
        return None
    return Fault("invents", place, f"“{said}” is in neither the transcript nor the chart")


def _unfounded(note: Reading, visit: Visit) -> Iterator[Fault]:
    """Sentences that make clinical claims and share almost nothing with the visit."""
    for number, part in enumerate(note.parts):
        ideas = [it for it in part.ideas if it.weight > LIGHT]
        new = [it for it in ideas if it.clinical and not visit.known.find(it)]
        if new and weight_of(ideas) >= 4 and visit.known.share(ideas) < 0.3:
            place = number, part.ideas.index(new[0])
            yield Fault("invents", place, f"nothing in the transcript or chart supports “{brief(part.text)}”")
