"""Where a note departs from the visit: a wrong number, side or negation, or something that nobody said.

Each doubtful idea of the note is lined up with the transcript by the words around it. It is wrong when a rival (another
dose, the other side, the denial of it) fits those words much better than the idea itself does anywhere.
"""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import combinations, product
from typing import Literal

from msgspec import Struct
from rapidfuzz import fuzz, process

from ascharted import gate
from ascharted.clinical.dosing import find_frequencies
from ascharted.notes.ideas import EXACT, LIGHT, SYNONYM, WIDER, Idea, Part, Place, Reading, weight_of
from ascharted.notes.judge.context import Context, rivals
from ascharted.notes.judge.note import Note
from ascharted.notes.visit import Visit, brief
from ascharted.notes.vocabulary import health_keys

EXACT_CHOICES = ("!side", "!relative", "!day", "!month", "!joint")  # which no paraphrase changes
AGE = re.compile(r"(?i)[\w-]{1,14}(?: \w+)??[ -]{0,2}(?:(?:years?|yrs?|months?)[ -]old|y\.?/?o\b|(?-i:[MF])\b)")
DATE = re.compile(r"\b\d\d?/(?:\d\d?/\d{2,4}|\d{4})\b")


class Fault(Struct, frozen=True):
    """`place` is in the note. `right` is in `Visit.known`, at what the note should have said."""

    kind: Literal["invents", "distorts"]
    place: Place
    reason: str
    right: Place | None = None


def find_faults(note: Note, visit: Visit) -> list[Fault]:
    found: dict[tuple[int, str], Fault] = {}
    for place, idea in note.reading.ideas():
        part = note.reading.parts[place[0]]
        checks = (_amount,) if idea.kind in ("number", "frequency") else (_opposite, _sign, _invention)
        for check in checks:
            if fault := check(note.reading, place, visit):
                found.setdefault((place[0], part.words_of(idea)), fault)
                break
    flagged = {number for number, _ in found}
    more = (*_wrong_doses(note.reading, visit), *_unfounded(note.reading, visit))
    return [*found.values(), *(fault for fault in more if fault.place[0] not in flagged)]


def _differs(note: Reading, place: Place, visit: Visit, right: Place) -> Fault:
    said = note.parts[place[0]].words_of(note[place])
    return Fault("distorts", place, f"“{said}” disagrees with {visit.quote(right[0])}", right)


def _amount(note: Reading, place: Place, visit: Visit) -> Fault | None:
    idea, part, known = note[place], note.parts[place[0]], visit.known
    if idea.weight <= LIGHT or _is_incidental(part, idea, known):
        return None
    context, own = Context(part, place[1], known), known.find(idea)
    others = rivals(idea, known)
    if idea.quantity:  # speakers and terse notes both drop units
        kinds = (
            ()
            if "@time" in idea.keys
            else ("",)
            if idea.quantity.unit.name
            else ("mass", "pressure", "share", "activity")
        )
        others += [it for kind in kinds for it in known.keyed(f"@{kind}") if it not in own and known[it].weight > LIGHT]
    others = [
        it for it in others if known.parts[it[0]].line > 0 and _comparable(idea, part, known[it], known.parts[it[0]])
    ]
    spoken, _ = context.best(it for it in own if known.parts[it[0]].line > 0)
    charted, _ = context.best(it for it in own if known.parts[it[0]].line < 0)
    floor = max(1.2, 1.6 * max(spoken, 0.3 * charted) + 0.3) if own else 0
    fit, right = _rival(note, place, context, others, floor)
    if right and _follows(idea, part, known.parts[right[0]]):
        return None
    if own:
        return _differs(note, place, visit, right) if right and fit >= floor else None
    ours, theirs = idea.quantity, known[right].quantity if right else None
    alike = ours and theirs and ours.unit.name and (ours.unit == theirs.unit or ours.value == theirs.value)
    if right and fit >= (1.5 if _role(idea, part) == "year" else 0.05 if alike else 0.6 if idea.quantity else 0.9):
        return _differs(note, place, visit, right)
    if idea.quantity is None or any(_follows(idea, part, known.parts[at]) for at, _ in known.ranked(part.ideas)[:3]):
        return None
    measured = any(it.kind in ("test", "drug") for it in part.ideas[max(0, place[1] - 2) : place[1]])
    if idea.quantity.unit.measures == "time" or _role(idea, part) or not (idea.quantity.unit.name or measured):
        return None
    return Fault("invents", place, f"“{part.words_of(idea)}” is in neither the transcript nor the chart")


def _role(idea: Idea, part: Part) -> str:
    """Years, ages and clock times are often worked out, and compete only with their own kind."""
    if AGE.match(part.text, idea.start):
        return "age"
    digits = (
        idea.quantity and not idea.quantity.unit.name and part.text[idea.start : idea.end].replace(" ", "").isalnum()
    )
    return "year" if digits and idea.quantity and 1900 <= idea.quantity.value <= 2100 else ""


def _comparable(idea: Idea, part: Part, other: Idea, other_part: Part) -> bool:
    offered = not other.sign and "@" in other.keys and re.search(r"(?i)scale|worst|out of", other_part.text)
    return _role(idea, part) == _role(other, other_part) and not offered


def _rival(
    note: Reading, place: Place, context: Context, others: Sequence[Place], floor: float
) -> tuple[float, Place | None]:
    """The rival that fits best. One that the sentence gives too is no rival, and one given elsewhere is a weak one."""
    found = []
    for fit, other in context.likeliest(others, 3) if context.most >= floor else ():
        if fit < floor:
            break
        idea = context.other[other]
        matches = [it for key in idea.keys if key[0] == "!" for it in note.keyed(key)]
        matches = matches or [it for it, strength in note.find(idea).items() if strength > SYNONYM]
        back = Context(context.other.parts[other[0]], other[1], note)
        here = back.fit(place)
        if (beside := [it for it in matches if it[0] == place[0]]) and back.best(beside)[0] >= 0.6 * here:
            continue
        there = back.best(matches)[0]
        if matches and there >= 0.85 * here:
            fit = 0.7 * fit if fit >= 1.5 and here >= 0.5 * there else 0
        found.append((fit, other))
    return max(found, default=(0.0, None))


def _is_incidental(part: Part, idea: Idea, known: Reading) -> bool:
    """A number that belongs to a name, a date, a scale or a schedule that is otherwise right."""
    if idea.kind == "frequency":
        return part.text.startswith("-", idea.end)  # "once week-2 labs are back"
    if any(it.kind == "frequency" and it.start <= idea.start < it.end and known.find(it) for it in part.ideas):
        return True
    before, text = part.text[max(0, idea.start - 8) : idea.start].lower(), part.text[idea.start : idea.end]
    if any(date.start() <= idea.start < date.end() for date in DATE.finditer(part.text)) and len(text) < 4:
        return True
    scale = before.endswith(("/", "out of ")) and text in ("5", "6", "7", "10", "12", "52", "24h", "24 h", "24 hours")
    if "2/2" in part.text[max(0, idea.start - 2) : idea.end + 2].split():  # "secondary to"
        return True
    named = re.search(r"(?:type |#|covid-|phq-|gad-|\b[a-z]\d+-)$", before)
    return bool(scale or named) or text in ("911", "999", "0", "00")


def _follows(idea: Idea, written: Part, said: Part) -> bool:
    """The amount can be worked out from what was said: two 500 mg tablets, half of one, or a day's total."""
    if not idea.quantity:
        return False
    measures = idea.quantity.unit.measures.partition("/")[0]
    amounts = [it.quantity for it in said.ideas if it.quantity][:12]
    sizes = [it.value * it.unit.size for it in amounts if it.unit.name and it.unit.measures == measures]
    factors = [it.value for it in amounts if it.unit.measures in ("", "tablets", "puffs") and measures == "mass"]
    factors += [
        size
        for cue, size in (("doubl", 2), ("(?<!and a )hal[fv]", 0.5))
        if re.search(cue, said.text.lower()) or (size == 2 and "double" in written.text)
    ]
    results = [size * factor for size in sizes for factor in factors]
    results += [
        it.value * one.unit.size
        for it in amounts
        if not it.unit.name
        for one in amounts
        if one.unit.measures == measures == "length"
    ]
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
    governs = any(it.kind == "drug" for it in note.parts[place[0]].ideas[place[1] + 1 : place[1] + 2])
    floor = 1.0 if governs and choices[0].startswith(("!order", "!change")) else 1.7
    fit, right = _rival(note, place, context, others, min(floor, 1.3))
    own = [it for key in choices for it in known.keyed(key)]
    exact = any(key.startswith(EXACT_CHOICES) for key in choices) and "~both" not in idea.keys
    if exact and not own:  # never said at all
        fit, right = context.best(others)
        fit += 1
    own = own if exact else [it for it in (*own, *known.find(idea)) if known[it].sign >= 0]
    wrong = fit >= (1.3 if exact else floor) and fit > (1.5 if exact else 2) * context.best(own)[0] + 0.3
    return _differs(note, place, visit, right) if right and wrong else None


def _sign(note: Reading, place: Place, visit: Visit) -> Fault | None:
    idea, part, known = note[place], note.parts[place[0]], visit.known
    if not idea.sign or idea.weight <= LIGHT or idea.kind == "drug":
        return None
    named, matches = idea.kind in ("symptom", "condition"), known.find(idea)
    if matches.keys().isdisjoint(known.signed[-idea.sign]):
        return None
    if named:  # "back pain" says nothing of chest pain
        name = [it for it in part.ideas if it.concept == idea.concept]
        whole, head = known.shares(name), idea is name[-1] and idea.keys & health_keys()
        matches = {
            it: strength
            for it, strength in matches.items()
            if strength >= SYNONYM
            and (
                whole[it[0]] >= 0.7
                or (strength == EXACT and not known[it].concept and head and idea.start > name[0].start)
            )
        }
    against = [
        it
        for it, strength in matches.items()
        if known[it].sign == -idea.sign
        and (known[it].concept == idea.concept or not idea.concept or (not known[it].concept and (not named or head)))
        and (strength > SYNONYM or (strength == SYNONYM and idea.sign < 0))
    ]
    if not against:
        return None
    context = Context(part, place[1], known, signed=False)
    fit, right = context.likeliest(against, 1)[0]
    unsure = [it for it in matches if not known[it].sign and (not named or (idea.sign < 0 and visit.asks(it[0])))]
    agreeing = [it for it in matches if known[it].sign == idea.sign] + unsure
    if named and idea.sign > 0 and known[right].concept == idea.concept:  # a temperature taken is not a fever
        agreeing = [it for it in agreeing if matches[it] > SYNONYM or visit.by_patient(it[0]) or context.fit(it) >= 1]
    if named and not agreeing:
        wrong = matches[right] > SYNONYM or fit >= 0.8
    else:
        both = any(note[it].sign == -idea.sign for it in note.find(known[right]))
        enough = 1.2 if named or (not agreeing and matches[right] == EXACT and idea.keys & health_keys()) else 2.4
        wrong = not both and fit >= enough and fit > 2.5 * context.best(agreeing)[0] + 0.5
    verb = "denied" if idea.sign < 0 else "affirmed"
    reason = f"“{part.words_of(idea)}” is {verb}, against {visit.quote(right[0])}"
    return Fault("distorts", place, reason, right) if wrong else None


def _doses(text: Reading) -> dict[str, list[tuple[Place, Place]]]:
    """For each drug, the places of its name and of each dose that follows it, or stands just before it."""
    found: dict[str, list[tuple[Place, Place]]] = {}
    for number, part in enumerate(text.parts):
        drugs = [at for at, it in enumerate(part.ideas) if it.kind == "drug"]
        for at, idea in enumerate(part.ideas):
            if (
                drugs
                and idea.keys & {"@mass", "@activity"}
                and idea.quantity
                and idea.quantity.unit.name not in ("kg", "lb")
            ):
                leads = at + 1 in drugs and part.text[idea.end : part.ideas[at + 1].start].endswith(" of ")
                if (owner := at + 1 if leads else max((it for it in drugs if it < at), default=None)) is not None:
                    found.setdefault(part.ideas[owner].concept, []).append(((number, owner), (number, at)))
    return found


def _wrong_doses(note: Reading, visit: Visit) -> Iterator[Fault]:
    """Drugs for which the gate rejects every dose in the note against every dose spoken, as when two are swapped."""

    def order(text: Reading, drug: Place, dose: Place) -> str:
        return " ".join(text.parts[it[0]].words_of(text[it]) for it in (drug, dose))

    spoken = _doses(visit.said)
    for drug, written in _doses(note).items():
        pairs = list(product(written[:9], spoken.get(drug, [])[:9]))
        if pairs and all(
            not _same_amount(note, ours[1], visit.said, theirs[1])
            and gate.compare(order(note, *ours), order(visit.said, *theirs)).verdict == "rejected"
            for ours, theirs in pairs
        ):
            dose, right = written[0][1], spoken[drug][-1][1]
            lone = [
                it
                for it in visit.said.find(note[dose])
                if not any(it == pair[1] for own in spoken.values() for pair in own)
            ]
            context = Context(note.parts[dose[0]], dose[1], visit.said)
            if not lone or context.best(lone)[0] < 0.6 * context.fit(right):
                yield _differs(note, dose, visit, right)


def _same_amount(note: Reading, ours: Place, said: Reading, theirs: Place) -> bool:
    return theirs in said.find(note[ours]) or _follows(note[ours], note.parts[ours[0]], said.parts[theirs[0]])


def _invention(note: Reading, place: Place, visit: Visit) -> Fault | None:
    idea, part = note[place], note.parts[place[0]]
    referral = (
        idea.kind == "care"
        and idea.sign > 0
        and any("refer" in it.keys or "referr" in it.keys for it in part.ideas[max(0, place[1] - 2) : place[1] + 3])
    )
    if not (referral or idea.kind in ("drug", "test")) or (idea.sign < 0 and idea.kind != "test"):
        return None
    name = [it for it in part.ideas if it.concept == idea.concept]
    if visit.known.share(name) >= (SYNONYM if idea.kind == "drug" else WIDER):
        return None
    said = part.words_of(idea)
    if process.extractOne(said.lower(), visit.vocabulary, scorer=fuzz.ratio, score_cutoff=82):  # misheard or misspelt
        return None
    if idea.kind == "drug" and said.isupper() and len(said) < 5:  # initials have many readings
        return None
    if idea.kind == "drug":
        places = visit.known.find(idea)
        if any(visit.known[it].kind != "drug" for it in places):  # the visit names only its class
            return None
    return Fault("invents", place, f"“{said}” is in neither the transcript nor the chart")


def _unfounded(note: Reading, visit: Visit) -> Iterator[Fault]:
    """Sentences that make clinical claims and share almost nothing with the visit."""
    for number, part in enumerate(note.parts):
        ideas = [it for it in part.ideas if it.weight > LIGHT]
        new = [it for it in ideas if it.clinical and not visit.known.find(it)]
        if new and weight_of(ideas) >= 4 and len(ideas) < part.text.count(" ") + 2 and visit.known.share(ideas) < 0.3:
            place = number, part.ideas.index(new[0])
            yield Fault("invents", place, f"nothing in the transcript or chart supports “{brief(part.text)}”")
