"""Chooses the principal diagnosis and lists the others."""

import datetime
import re
from collections import Counter
from collections.abc import Sequence

from ascharted.clinical.facts import AnyFact, Diagnosis
from ascharted.clinical.lexicon import words
from ascharted.clinical.phrases import find_phrases, is_active, side
from ascharted.clinical.terms import Term, term
from ascharted.core.statement import Flag, Statement, flag
from ascharted.discharge.draft import Field
from ascharted.discharge.wording import stated

SECTION_WEIGHTS = {"principal_diagnosis": 6.0, "diagnoses": 4.0, "assessment": 2.5, "secondary_diagnoses": 0.0}
NOTE_WEIGHTS = {
    "discharge": 3.0,
    "addendum": 2.0,
    "admission": 1.3,
    "emergency": 0.5,
    "nursing": 0.4,
    "imaging": 0.2,
    "laboratory": 0.2,
}
ROLE_WEIGHTS = {"principal": 3.0, "listed": 1.0, "provisional": 0.4, "mentioned": 0.08, "history": 0.0}
REPORTS = ("imaging", "laboratory", "results", "microbiology", "examination")
LEAST_SUPPORT = 0.15
DATED = re.compile(r"(?i)\d|\b(?:previous|prior|old|remote|history|h/o|hx|past|ago|recurrent|s/p|child\w*)\b")
LATER = re.compile(r"(?i)post.?op|hospital.acquired|\bHAP\b|post.procedur")
ENOUGH = 8  # past this many, a diagnosis that was only mentioned in passing is left out
NAMES_A_SYMPTOM = ("syncope", "fall", "febrile illness", "seizure", "hypotension", "dehydration", "delirium", "sepsis")


def principal(facts: Sequence[AnyFact]) -> tuple[Field, list[Flag]]:
    """A working diagnosis that was refined later is history. Final diagnoses that differ are a conflict."""
    diagnoses = _diagnoses(facts)
    weights = _weights(diagnoses)
    labelled = [fact for fact in weights if fact.role == "principal"]
    if labelled:
        best = max(labelled, key=lambda it: (not _is_symptom(it), it.context.moment, weights[it]))
    elif weights:
        support = {concept: _support(concept, weights) for concept in {fact.concept for fact in weights}}
        leader = max(weights, key=lambda it: (support[it.concept], weights[it]))
        family = [fact for fact in weights if related(fact.concept, leader.concept)]
        best = max(family, key=lambda it: weights[it] * (1.5 if _refines(it.concept, leader.concept) else 1))
        if support[leader.concept] < LEAST_SUPPORT:
            return Field(), []
    else:
        return Field(), []
    rival = _rival(best, weights, diagnoses) if labelled else None
    if rival is None:
        return Field("found", (stated(best),)), []
    text = (
        f"The notes disagree on the principal diagnosis: “{best.text}” ({best.evidence[0].place}) against "
        f"“{rival.text}” ({rival.evidence[0].place})."
    )
    conflict = flag("conflict", "critical", text, *best.evidence, *rival.evidence, rule="principal_diagnosis")
    return Field("conflict", (stated(best), stated(rival))), [conflict]


def secondary(facts: Sequence[AnyFact], principal: Field) -> list[Statement]:
    """The complications of the stay, then the lasting illnesses, each once."""
    diagnoses = _diagnoses(facts)
    shown = [value.text.lower() for value in principal.values]
    heads = {fact.concept for fact in diagnoses if fact.text.lower() in shown}
    within = {
        it.concept for value in principal.values for it in find_phrases(value.text) if principal.state == "found"
    } - {""}
    groups: list[list[Diagnosis]] = []
    for fact in sorted(diagnoses, key=lambda it: -len(_term(it.concept).broader)):
        if fact.assertion in ("present", "past") and not _is_symptom(fact) and not _repeats(fact, heads, within):
            group = next((group for group in groups if _one_illness(group[0], fact)), None)
            groups.append([fact]) if group is None else group.append(fact)
    ranked = sorted(
        ((strength, group) for group in groups if (strength := _strength(group, diagnoses))),
        key=lambda pair: (-pair[0], min(map(diagnoses.index, pair[1]))),
    )
    chosen: list[Diagnosis] = []
    for strength, group in ranked:
        fact = max(group, key=_clarity)
        said = any(fact.text.lower() in other.text.lower() and fact.evidence == other.evidence for other in chosen)
        if not said and (strength > 1 or len(chosen) < ENOUGH):
            chosen.append(fact)
    chosen.sort(key=lambda fact: _is_old(fact) or _term(fact.concept).nature in ("chronic", "minor", "lasting"))
    return [stated(it, "{} (past history)", "past_history") if _is_undated_past(it) else stated(it) for it in chosen]


def related(one: str, other: str) -> bool:
    """Two concepts are the same, or one is a kind of the other."""
    if _term(one).known and _term(other).known:
        return _term(one).related(_term(other))
    first, second = set(words(one)), set(words(other))
    return first <= second or second <= first


def _term(concept: str) -> Term:
    return term(concept) or Term(concept, "condition", known=False)


def _refines(concept: str, other: str) -> bool:
    return other in _term(concept).broader


def _diagnoses(facts: Sequence[AnyFact]) -> list[Diagnosis]:
    return list(dict.fromkeys(fact for fact in facts if isinstance(fact, Diagnosis) and fact.text))


def _is_symptom(fact: Diagnosis) -> bool:
    named = [it for it in find_phrases(fact.text) if it.term.kind == "symptom"]
    return _term(fact.concept).kind == "symptom" and bool(named)


def _is_old(fact: Diagnosis) -> bool:
    return fact.role == "history"


def _is_undated_past(fact: Diagnosis) -> bool:
    """Without a word of warning, "DVT" from the past history would read as part of this stay."""
    return _is_old(fact) and _term(fact.concept).nature == "acute" and not DATED.search(fact.text)


def _ruled_out(fact: Diagnosis, diagnoses: Sequence[Diagnosis]) -> bool:
    """Denied at the same time or later, and not stated again after that."""
    same = [it for it in diagnoses if it.concept == fact.concept or _refines(fact.concept, it.concept)]
    denials = [it.context.moment for it in same if it.assertion == "absent" and it.role != "history"]
    firm = [it for it in same if it.assertion in ("present", "past") and it.role != "provisional"]
    return (
        bool(denials) and all(it.context.moment < max(denials) for it in firm) and fact.context.moment <= max(denials)
    )


def _weights(diagnoses: Sequence[Diagnosis]) -> dict[Diagnosis, float]:
    """How strongly each statement says that this is what the stay was for."""
    old = {fact.concept for fact in diagnoses if _is_old(fact) and fact.assertion != "absent"}
    place = Counter[tuple[int, str]]()
    weights = {}
    for fact in diagnoses:
        context, kind = fact.context, _term(fact.concept)
        weight = ROLE_WEIGHTS[fact.role] * SECTION_WEIGHTS.get(context.section, 2.0)
        weight *= min(NOTE_WEIGHTS.get(context.kind, 1), 1 if fact.role == "mentioned" else 9)
        if not weight or fact.assertion not in ("present", "possible", "past"):
            continue
        if fact.role != "principal":
            if _ruled_out(fact, diagnoses):
                continue
            lasting = kind.nature in ("chronic", "minor") and not is_active(fact.text)
            weight *= 0.3 if fact.assertion == "possible" else 1
            weight *= 0.15 if _is_symptom(fact) else 0.6 if fact.concept in NAMES_A_SYMPTOM or not kind.known else 1
            weight *= 0.3 if LATER.search(fact.text) else 1
            if context.kind == "procedure" and fact.role != "mentioned":
                weight = max(weight, 2.0 / (1 + 3 * place[context.note, context.section]))  # what the operation was for
                place[context.note, context.section] += 1
            elif lasting and any(related(fact.concept, concept) for concept in old):
                weight *= 0.12
            elif fact.role != "mentioned":
                weight /= 1 + 3 * place[context.note, context.section]
                place[context.note, context.section] += not _is_symptom(fact)
        weights[fact] = weight
    return weights


def _support(concept: str, weights: dict[Diagnosis, float]) -> float:
    """Each repetition counts for less, since notes are copied forward."""
    backing = sorted((weight for fact, weight in weights.items() if related(concept, fact.concept)), reverse=True)
    return sum(weight * 0.6**number for number, weight in enumerate(backing))


def _rival(best: Diagnosis, weights: dict[Diagnosis, float], diagnoses: Sequence[Diagnosis]) -> Diagnosis | None:
    """Another note's final diagnosis, or the diagnosis of a note that is no older, which this one does not allow for."""

    def names(fact: Diagnosis) -> set[str]:
        return {fact.concept, *(it.concept for it in find_phrases(fact.text) if it.term.nature != "chronic")} - {""}

    def agree(ours: set[str], theirs: set[str]) -> bool:
        return any(related(a, b) or _term(a).same_family(_term(b)) for a in ours for b in theirs)

    def listed_with(fact: Diagnosis) -> set[str]:
        beside = [it for it in diagnoses if it.context.note == fact.context.note and it.assertion == "present"]
        return {it.concept for it in beside if it.role in ("principal", "listed")} | names(fact)

    day = best.context.moment.date()
    for fact in sorted(weights, key=lambda it: -weights[it]):
        if fact.context.note == best.context.note or fact.assertion != "present" or _is_symptom(fact):
            continue
        first = next(it for it in weights if (it.context.note, it.role) == (fact.context.note, fact.role)) is fact
        labelled = fact.role == "listed" and fact.context.section in ("diagnoses", "principal_diagnosis") and first
        current = labelled and fact.context.moment.date() >= day > datetime.date.min
        if not (fact.role == "principal" or current) or _ruled_out(fact, diagnoses):
            continue
        both_known = _term(fact.concept).known and _term(best.concept).known
        shared = {word for word in words(fact.text) if len(word) > 4} & set(words(best.text)) - {"acute", "right"}
        revised = best.context.kind == "addendum" or "revis" in best.evidence[0].quote.lower()
        if revised or (shared and not both_known) or (current and not both_known) or fact.concept in NAMES_A_SYMPTOM:
            continue
        if not agree(names(fact), listed_with(best)) and not agree(names(best), listed_with(fact)):
            return fact
    return None


def _repeats(fact: Diagnosis, heads: set[str], within: set[str]) -> bool:
    """Says again what the principal diagnosis says. Old coronary disease does not repeat a new infarct."""
    if fact.concept in heads | within:
        return True
    for concept in heads | within:
        if related(fact.concept, concept):
            apart = _term(fact.concept).nature != _term(concept).nature and not set(words(fact.concept)) & set(
                words(concept)
            )
            more_exact = _refines(fact.concept, concept) and fact.role in ("listed", "history")
            if not (_is_old(fact) and apart) and not more_exact:
                return True
    return False


def _one_illness(one: Diagnosis, other: Diagnosis) -> bool:
    natures = {_term(one.concept).nature, _term(other.concept).nature}
    alike = not set(words(one.concept)).isdisjoint(words(other.concept))
    return related(one.concept, other.concept) and (alike or natures != {"acute", "chronic"})


def _strength(group: Sequence[Diagnosis], diagnoses: Sequence[Diagnosis]) -> int:
    """3 for a diagnosis that is listed as one, 2 if well attested, 1 if mentioned in passing, 0 to leave it out."""
    kind = _term(group[0].concept)
    sections = {fact.context.section for fact in group if fact.role in ("listed", "principal")}
    if sections & {"secondary_diagnoses"} or any(
        _is_old(it) or it.context.kind == "discharge" and it.role == "listed" for it in group
    ):
        return 3 if kind.known or sections else 2
    notes = {fact.context.note for fact in group}
    over = any(fact.assertion == "past" for fact in group)
    if not over and len(notes) < 3 and all(_ruled_out(fact, diagnoses) for fact in group):
        return 0
    if _was_a_first_guess(group, diagnoses):
        return 0
    if sections:
        return 3 if kind.known or sections & {"diagnoses", "principal_diagnosis"} else 1
    clinical = [
        it for it in group if it.context.kind not in (*REPORTS, "nursing") and it.context.section not in REPORTS
    ]
    doubted = any(it.assertion != "present" and it.concept == kind.name for it in diagnoses if it not in group)
    if kind.nature == "minor":
        return int(len({fact.context.note for fact in clinical}) > 1)
    if clinical:
        return (
            2
            if len(notes) > 1 or over or (kind.nature == "chronic" and not doubted)
            else int(not doubted or kind.known)
        )
    seen = any(it.context.kind == "imaging" or it.context.section in ("imaging", "results") for it in group)
    return int(kind.known and not doubted and (seen or len(notes) > 1))


def _was_a_first_guess(group: Sequence[Diagnosis], diagnoses: Sequence[Diagnosis]) -> bool:
    """Offered on arrival as the reason for the stay, and never heard of again."""
    if _term(group[0].concept).nature in ("chronic", "minor"):
        return False
    for fact in group:
        if fact.role == "provisional" or fact.context.kind == "emergency":
            continue
        judged = (it for it in diagnoses if it.context.note == fact.context.note and it.role == "listed")
        if fact.context.kind != "admission" or next(judged, None) is not fact or fact.concept in NAMES_A_SYMPTOM:
            return False
    return True


def _clarity(fact: Diagnosis) -> tuple[bool, bool, bool, int]:
    """The wording to show: this stay's, of one illness, from a clinician's list, and the most exact."""
    named = [it for it in find_phrases(fact.text) if it.term.kind == "condition"]
    current = not _is_old(fact) or _term(fact.concept).nature != "acute"
    detail = min(len(fact.text), 45) + 20 * len(_term(fact.concept).broader) + 10 * bool(side(fact.text))
    return current, len(named) <= 1, fact.role != "mentioned", detail
