"""Tells the stay in the chart's own sentences: those that together cover the most of what mattered."""

import datetime
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ascharted.clinical.assertion import assertion
from ascharted.clinical.cues import cues, meanings
from ascharted.clinical.dates import find_dates
from ascharted.clinical.drugs import find_drugs, is_ambiguous
from ascharted.clinical.facts import Advice, Allergy, AnyFact, Departure, Event, FollowUp, Order
from ascharted.clinical.labs import find_tests
from ascharted.clinical.phrases import find_phrases
from ascharted.clinical.terms import find_terms
from ascharted.core.statement import Statement
from ascharted.discharge import diagnoses
from ascharted.discharge.procedures import done
from ascharted.discharge.wording import short_date, stated, stay_day

MOST_WORDS = 270
WORTH_SAYING = 0.06  # importance for each word
VITALS = re.compile(r"\b(?:BP|HR|RR|SpO2|sats?|Temp|Tmax|T|P|PR|pulse|NEWS|Wt)\b:? ?\d", re.IGNORECASE)
EJECTION_FRACTION = re.compile(r"\b(?:LV)?EF\b|ejection fraction")
NOTE_ORDER = {"emergency": 0, "admission": 1, "imaging": 3, "laboratory": 3, "discharge": 4, "addendum": 5}
NOTE_WEIGHTS = {"nursing": 0.45, "laboratory": 0.6, "imaging": 0.7}
SECTION_WEIGHTS = {"course": 2.0, "plan": 0.8, "examination": 0.4, "ward_medications": 0.7, "medications": 0.5}
LABELS = {
    "complaint": "Presented with", "provisional_diagnosis": "Working diagnosis", "diagnoses": "Diagnosis",
    "principal_diagnosis": "Diagnosis", "procedures": "Procedure", "plan": "Plan", "ward_medications": "Treatment",
}  # fmt: skip


class Stay(NamedTuple):
    """What the rest of the draft has found, which says what the story is about."""

    illnesses: dict[str, float]
    procedures: set[str]
    home_drugs: set[str]


def course(facts: Sequence[AnyFact]) -> list[Statement]:
    events = _in_order(facts)
    stay = _stay(facts)
    opening, closing = _arrival(events), _leaving(events, facts)
    elsewhere = {span for fact in facts if _is_told_elsewhere(fact) for span in fact.evidence}
    written = sum(len(it.text.split()) for it in events if it.context.section == "course") > 50
    topics: dict[Event, dict[str, float]] = {}
    first_told: dict[str, datetime.date | None] = {}
    for event in events:
        if event in (*opening, *closing) or event.context.section == "course" or elsewhere.isdisjoint(event.evidence):
            found = _topics(event, stay, written)
            first_told = {name: event.context.day for name, worth in found.items() if worth > 1.5} | first_told
            late = {name for name in found if first_told.get(name, event.context.day) != event.context.day}
            topics[event] = {name: worth * (0.6 if name in late else 1) for name, worth in found.items()}
    middle = _chosen(topics, [*opening, *closing])
    return list(_told([*opening, *(event for event in events if event in middle), *closing]))


def _is_told_elsewhere(fact: AnyFact) -> bool:
    at_home = isinstance(fact, Order) and fact.stage == "home" and fact.context.kind in ("admission", "emergency")
    return isinstance(fact, FollowUp | Advice | Allergy) or (at_home and fact.context.section in ("", "history"))


def _in_order(facts: Sequence[AnyFact]) -> list[Event]:
    """The events of this stay by time, with copied-forward text only where it first stands.

    An undated note follows the note before it. Within a day, arrival comes first and discharge last.
    """
    admitted = stay_day(facts, "admission_date") or datetime.date.min
    day, times = admitted, {}
    for event in (fact for fact in facts if isinstance(fact, Event)):
        context = event.context
        day = context.day or day
        own = context.day or (admitted if context.kind in ("emergency", "admission", "laboratory", "imaging") else day)
        if (admitted - own).days <= 2:
            times[event] = (own, NOTE_ORDER.get(context.kind, 2), context.time or datetime.time(12))
    first: dict[str, Event] = {}
    for event in sorted(times, key=times.__getitem__):
        first.setdefault(event.text.lower(), event)
    return list(first.values())


def _stay(facts: Sequence[AnyFact]) -> Stay:
    principal, _ = diagnoses.principal(facts)
    illnesses: dict[str, float] = {}
    for weight, statements in ((3.0, diagnoses.secondary(facts, principal)), (4.0, principal.values)):
        for statement in statements:
            for phrase in find_phrases(statement.text) if statement.rule is None else ():
                lasting = phrase.term.nature in ("chronic", "minor", "lasting") and weight < 4
                if phrase.concept and phrase.term.kind == "condition":
                    illnesses[phrase.concept] = 0.3 if lasting and "new" not in statement.text.lower() else weight
    home = {name for it in facts if isinstance(it, Order) and it.stage == "home" for name in it.drug.ingredients}
    return Stay(illnesses, {fact.concept for fact in done(facts)}, home)


def _arrival(events: Sequence[Event]) -> list[Event]:
    """The sentence that best says why the patient came."""

    def fitness(event: Event) -> float:
        text, context = event.text, event.context
        terms = [hit for hit in find_terms(text) if assertion(text, hit.start, hit.end) == "present"]
        symptoms = sum(hit.value.kind == "symptom" for hit in terms)
        arrives = "arrival" in meanings("story", text)
        if not (symptoms or context.section == "complaint" or (arrives and terms)):
            return 0
        place = {"course": 5 * arrives, "complaint": 2, "history": 1.5}.get(context.section, 0)
        early = context.kind in ("emergency", "admission") or context.note == events[0].context.note
        return min(symptoms, 3) + 2 * arrives + place + 2 * early - len(VITALS.findall(text)) - len(text) / 200

    best = max(events, key=fitness, default=None)
    return [best] if best and fitness(best) >= 3 else []


def _leaving(events: Sequence[Event], facts: Sequence[AnyFact]) -> list[Event]:
    departures = {fact.evidence for fact in facts if isinstance(fact, Departure)}
    if irregular := [event for event in events if event.evidence in departures]:
        return [max(irregular, key=lambda it: ("against" in it.text.lower(), len(it.text)))]
    last_day = stay_day(facts, "discharge_date") or max(
        (it.context.day for it in events if it.context.day), default=None
    )
    leaving = [
        event
        for event in events
        if (event.context.day in (last_day, None) or event.context.section == "course")
        and event.context.kind not in ("nursing", "emergency", "admission")
        and "leaving" in meanings("story", event.text)
        and not find_drugs(event.text)
        and not re.match(r"(?i)(?:date|discharged?(?: \w+)?\W+\d)", event.text)
    ]
    return (
        [max(reversed(leaving), key=lambda it: (it.context.section == "course", min(len(it.text), 30)))]
        if leaving
        else []
    )


def _topics(event: Event, stay: Stay, written: bool) -> dict[str, float]:
    """The things that a sentence tells of, and how much each matters."""
    text, context = event.text, event.context
    said = meanings("story", text)
    found = dict(_named(event, stay, said))
    if context.section == "course":
        found[text] = 1.0
    weight = NOTE_WEIGHTS.get(context.kind, 1.0) * SECTION_WEIGHTS.get(context.section, 0.5 if written else 1.0)
    weight *= 0.35 if "chatter" in said and context.section != "course" else 1
    weight *= 0.4 if len(VITALS.findall(text)) > 1 or "?" in text else 1
    weight *= 0.6 if re.match(r"(?i)cont(?:inue|\b)", text) else 1
    weight *= 1.25 if said & {"action", "finding", "change", "response"} else 1
    weight *= 0.3 if context.section == "history" and context.kind in ("admission", "emergency") else 1
    weight *= 0.3 if context.kind == "discharge" and context.section != "course" else 1
    return {name: weight * worth for name, worth in found.items()}


def _named(event: Event, stay: Stay, said: set[str]) -> Iterator[tuple[str, float]]:
    text = event.text

    def happened(start: int, end: int) -> float:
        return {"present": 1.0, "past": 0.8, "planned": 0.5, "possible": 0.4}.get(assertion(text, start, end), 0.0)

    findings = 0.0
    for phrase in find_phrases(text):
        real = 0 if phrase.topic or not phrase.concept else happened(phrase.head.start, phrase.head.end)
        if real and phrase.term.kind == "procedure":
            known = next((it for it in stay.procedures if diagnoses.related(it, phrase.concept)), None)
            yield known or phrase.concept, real * (5 if known else 0.8 * (real == 1))
        elif real and phrase.term.kind == "condition":
            known = next((it for it in stay.illnesses if diagnoses.related(it, phrase.concept)), None)
            findings += real
            yield known or phrase.concept, real * (stay.illnesses[known] if known else 0.4)
            if known and "response" in said and stay.illnesses[known] > 1:
                yield f"end of {known}", 1.5
            elif known and real == 1 and stay.illnesses[known] > 1:
                yield f"start of {known}", stay.illnesses[known] / 2
    for hit in find_terms(text):
        if hit.value.kind == "therapy" or hit.value.name == "intensive care":
            yield hit.value.name, 1.8 * happened(hit.start, hit.end)
        elif hit.value.kind == "investigation" and len(text.split()) > 3 and happened(hit.start, hit.end) == 1:
            yield hit.value.name, 2.5 if findings else 1.2 if "finding" in said else 0.3
    for start, end, drug in find_drugs(text):
        if drug.ingredients and ("action" in said or not is_ambiguous(drug)):
            rank = {cues("story").get(name) for name in drug.classes}
            worth = 3.5 if "key drug" in rank else 0.5 if "minor drug" in rank else 2.2
            usual = stay.home_drugs.issuperset(drug.ingredients)
            changed = "action" in said
            yield drug.ingredients[0], worth * happened(start, end) * ((0.6 if changed else 0.1) if usual else 1)
    for mark in cues("modifiers").find(text):
        if mark.value == "organism":
            yield text[mark.start : mark.end].lower()[-4:], 3.5 * happened(mark.start, mark.end)
    if EJECTION_FRACTION.search(text):
        yield "ejection fraction", 3.0
    if said & {"finding", "change"}:
        yield from ((test.value.name, 1.2) for test in find_tests(text)[:2])
    for mark in cues("story").find(text):
        if mark.value in ("response", "change") and happened(mark.start, mark.end):
            yield text[mark.start : mark.end].lower(), 1.3


def _chosen(topics: dict[Event, dict[str, float]], fixed: Sequence[Event]) -> set[Event]:
    """Takes the sentence that adds most for its length, until the words run out."""
    covered = {name: worth for event in fixed for name, worth in topics[event].items()}
    words = MOST_WORDS - sum(map(_length, fixed))
    left = {event: found for event, found in topics.items() if found and event not in fixed}
    chosen = set()

    def gain(event: Event) -> float:
        new = sum(worth for name, worth in left[event].items() if covered.get(name, 0) < 0.45 * worth)
        return new / (_length(event) + 6)

    while left := {
        event: found for event, found in left.items() if _length(event) <= words and gain(event) >= WORTH_SAYING
    }:
        best = max(left, key=gain)
        chosen.add(best)
        words -= _length(best)
        for name, worth in left.pop(best).items():
            covered[name] = max(worth, covered.get(name, 0))
    for event in sorted(chosen, key=lambda it: (sum(topics[it].values()), it.text)):  # later choices may say it all
        others = [topics[other] for other in (*chosen, *fixed) if other != event]
        if all(any(found.get(name, 0) >= 0.7 * worth for found in others) for name, worth in topics[event].items()):
            chosen.remove(event)
    return chosen


def _length(event: Event) -> int:
    """With room for a date or a label before it."""
    return len(event.text.split()) + 1


def _told(events: Sequence[Event]) -> Iterator[Statement]:
    """Dates the first sentence of each day, and says what a fragment is, where only its heading did."""
    day, section = None, ""
    for event in events:
        context, lead = event.context, ""
        dated = context.section == "course" and context.kind == "discharge" or find_dates(event.text[:14])
        if context.day and not dated and (day is None or context.day > day):
            day, lead, section = context.day, f"{short_date(context.day)}: ", ""
        whole = (
            re.search(r"(?i)\b(?:was|were|is|given|started|done|[a-z]{4,}ed)\b", event.text)
            and context.section == "plan"
        )
        if (
            context.section in LABELS
            and context.section != section
            and not whole
            and "arrival" not in meanings("story", event.text)
        ):
            lead += f"{LABELS[context.section]}: "
        section = context.section if not whole else section
        stop = "" if event.text.endswith((".", "?", "!")) else "."
        yield stated(event, f"{lead}{{}}{stop}", "place_in_chart") if lead else stated(event, f"{{}}{stop}")
