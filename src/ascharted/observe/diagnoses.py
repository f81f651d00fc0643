"""Finds diagnoses, and how firmly and in what role each is stated."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Literal

from msgspec.structs import replace

from ascharted.clinical.assertion import assertion, cue
from ascharted.clinical.cues import cues, meanings
from ascharted.clinical.facts import Assertion, Diagnosis, Fact, Section
from ascharted.clinical.phrases import Phrase, find_phrases, is_active, only_qualifies
from ascharted.clinical.terms import find_terms, term
from ascharted.core.source import Range
from ascharted.observe.diagnosis_lists import could_be_a_diagnosis, items, unticked, without_plan
from ascharted.observe.passage import Passage

Role = Literal["principal", "listed", "provisional", "history", "mentioned"]

LISTS: dict[Section, Role] = {
    "principal_diagnosis": "listed",
    "diagnoses": "listed",
    "secondary_diagnoses": "listed",
    "provisional_diagnosis": "provisional",
    "past_history": "history",
}
PROSE: tuple[Section, ...] = (
    "", "complaint", "history", "assessment", "plan", "course", "imaging", "indication", "procedures", "social",
    "past_surgery", "results", "microbiology", "examination", "condition",
)  # fmt: skip
ROLES: dict[str, Role] = {
    "principal": "principal", "listed": "listed", "provisional": "provisional", "history": "history",
    "presenting": "mentioned", "complication": "mentioned",
}  # fmt: skip
SENTENCE = re.compile(r"\b(?:he|she|they|we|you|patient|pt) (?:is|was|has|had|have|were|also|[a-z]+(?:s|ed))\b", re.I)
INTRODUCTION = re.compile(
    r"\b(?:\d\d? ?(?:y/?o|y\.o\.|yrs?|years?)?[ -]?(?-i:[MF])|male|female|man|woman|lady|gentleman|boy|girl|child|old)"
    r",? (?:with|w/)", re.IGNORECASE,
)  # fmt: skip
NOTHING_YET = re.compile(
    r"[\W\d_]*(?:(?:an?|likely|probable|possible|suspected|presumed|query|problem \d)\b\W*)*", re.I
)
BETWEEN = re.compile(r"(?i)(?:\W|\b(?:is|was|are|of|an?|the|that|therefore|now|remains|likely|probable|most|one)\b)*")
DENIED_ROW = re.compile(r"\| ?(?:no|n|nil|-)\s*(?:\||$)", re.IGNORECASE)
ADMITTED = re.compile(r"(?i)\b(?:admitted|presented|hospitali[sz]ed)\b[^.;]{,90} (?:with|for|because of) (?:an? )?$")
YEAR = re.compile(r"\W{1,3}(?:in |since )?(?:19|20)\d\d\b(?![-/])\)?")


def observe(passages: Sequence[Passage]) -> list[Fact]:
    found: list[Fact] = []
    for _, block in groupby(passages, lambda it: (it.context.note, it.context.section, it.heading)):
        group = list(block)
        facts = [fact for passage in group for fact in _read(passage)]
        found += _with_principal(group[0], facts) if facts else ()
    return found


def _read(passage: Passage) -> Iterator[Diagnosis]:
    section = passage.context.section
    if section in LISTS and not SENTENCE.search(passage.text):
        yield from _listed(passage, LISTS[section])
    elif section in LISTS or (section in PROSE and passage.context.kind != "administration"):
        yield from _prose(passage)


def _with_principal(opening: Passage, facts: list[Diagnosis]) -> list[Diagnosis]:
    """The first entry under "Principal diagnosis" or "Final diagnoses". On admission, it is only a working one."""
    section = opening.context.section
    final = opening.heading is not None and "final" in meanings("diagnosis_links", opening.heading.quote)
    early = opening.context.kind in ("emergency", "admission")
    if section == "diagnoses":
        final = final or opening.context.kind == "discharge"
    if not (section == "diagnoses" and final or section == "principal_diagnosis" and (final or not early)):
        return facts
    stated = [fact for fact in facts if fact.role == "listed" and fact.assertion in ("present", "possible", "past")]
    foremost = [fact for fact in stated if section == "principal_diagnosis" or not _is_background(fact)] or stated
    if not foremost or any(fact.role == "principal" for fact in facts):
        return facts
    return [replace(fact, role="principal") if fact is foremost[0] else fact for fact in facts]


def _is_background(fact: Diagnosis) -> bool:
    alone = len(find_phrases(fact.text)) == 1
    return alone and cues("diagnosis_links").get(fact.concept) == "background" and not is_active(fact.text)


def _listed(passage: Passage, role: Role) -> Iterator[Diagnosis]:
    text = passage.text
    denied_row = bool(DENIED_ROW.search(text)) and not re.search(r"(?i)\byes\b", text)
    pairs = role == "history" or passage.context.section == "secondary_diagnoses"
    for number, (start, end) in enumerate(items(text, pairs)):
        if text[start:end].lower().startswith("last "):
            continue  # "last seizure in May" says more of the item before it
        stop = without_plan(text, start, end)
        inside = [it for it in find_phrases(text) if start <= it.head.start < end and not it.topic]
        named = [it for it in inside if _is_diagnosis(it) or (role == "history" and it.term.nature == "lasting")]
        facts = [fact for phrase in named if (fact := _entry(passage, role, phrase, named[0], (start, stop)))]
        if (not named or named[0].head.end > stop) and not (number and (passage.columns or role == "provisional")):
            facts[:0] = _unknown_entry(passage, role, inside, (start, stop))
        yield from (replace(it, assertion="absent") if denied_row or unticked(text, start) else it for it in facts)


def _entry(passage: Passage, role: Role, phrase: Phrase, first: Phrase, item: Range) -> Diagnosis | None:
    """The first name of an item stands for all of it."""
    text, (start, stop) = passage.text, item
    label = _cue_before(text, phrase)
    problem_list = passage.heading is not None and "list" in passage.heading.quote.lower()
    lasting = phrase.term.nature in ("chronic", "minor") and not is_active(text[start:stop])
    if label == "taught":
        return None
    if label == "principal":
        role, start = "principal", phrase.start
    elif label == "history" or (problem_list and lasting):
        role = "history"
    elif phrase.head.end > stop and role != "history":
        role = "mentioned"
    if phrase is not first or phrase.head.end > stop:
        start, stop = phrase.start, phrase.end
    return _fact(passage, start, stop, phrase.concept, role, assertion(text, phrase.head.start, phrase.head.end))


def _unknown_entry(passage: Passage, role: Role, inside: Sequence[Phrase], item: Range) -> list[Diagnosis]:
    """An item with no full name of a condition: a symptom, a short form, or words that no table knows."""
    text = passage.text[slice(*item)]
    if {hit.value.kind for hit in find_terms(text)} - {"condition", "symptom"}:
        return []
    hint = next((it for it in inside if it.head.end <= item[1]), None)
    short = term(text)
    if not ((hint and len(text.split()) < 12) or (short and short.kind == "condition") or could_be_a_diagnosis(text)):
        return []
    stated = assertion(passage.text, *((hint.head.start, hint.head.end) if hint else item))
    alone = hint and hint.concept and only_qualifies(passage.text[item[0] : hint.start])
    return [_fact(passage, *item, hint.concept if hint and alone else text.lower(), role, stated)]


def _prose(passage: Passage) -> Iterator[Diagnosis]:
    text, context = passage.text, passage.context
    phrases = [it for it in find_phrases(text) if not it.topic]
    named = [it for it in phrases if _is_diagnosis(it)]
    if context.section == "social":
        named = [it for it in named if it.term.system == "mind"]
    judged = context.section == "assessment" or text.startswith("#")
    if not named and judged and phrases and phrases[0].term.kind == "symptom":
        if NOTHING_YET.fullmatch(text, 0, phrases[0].start):
            named = phrases[:1]
    for number, phrase in enumerate(named):
        stated = assertion(text, phrase.head.start, phrase.head.end)
        role = _role(passage, phrase, number, judged)
        if role is None or (stated == "absent" and "gone" in meanings("diagnosis_links", text)):
            continue
        start, end = phrase.start, phrase.end
        if role in ("principal", "listed", "provisional"):
            end = _chain(text, phrase, phrases)
        reason = cue(text, phrase.head.start, phrase.head.end) if stated in ("past", "possible") else None
        if reason and stated == "past":
            over = (
                "resol" in text[reason.start : reason.end].lower() or text[reason.start : reason.end].lower() == "s/p"
            )
            role = role if over else "history"
        if (
            reason
            and text[reason.end : start].strip() in ("", "a", "an")
            and reason.end <= start
            and (stated == "possible" or phrase.term.nature != "chronic")
        ):
            start = reason.start
        if earlier := re.search(r"(?i)\b(?:previous|prior|old|remote) $", text[max(0, start - 10) : start]):
            start -= len(earlier[0])
        if year := YEAR.match(text, end):
            past = passage.calendar.near is not None and str(passage.calendar.near.year) not in year[0]
            end, role = (year.end(), "history") if past else (end, role)
        yield _fact(passage, start, end, phrase.concept, role, stated)


def _role(passage: Passage, phrase: Phrase, number: int, judged: bool) -> Role | None:
    """None for an illness that is only spoken of."""
    text, section = passage.text, passage.context.section
    label = _cue_before(text, phrase)
    later = {hit.value for hit in cues("diagnoses").find(text) if hit.start >= phrase.end}
    if label == "taught" or ("explained" in later and not label and not judged):
        return None
    if section == "indication":
        return "provisional" if passage.context.kind == "procedure" else None
    if label in (None, "presenting") and ADMITTED.search(text[max(0, phrase.start - 130) : phrase.start]):
        return "listed"
    if label:
        return ROLES[label]
    introduced = INTRODUCTION.search(text, 0, phrase.start)
    if introduced and (later & {"presenting", "listed"} or phrase.term.nature == "chronic"):
        return "listed" if is_active(text[phrase.start : phrase.end]) and judged else "history"
    if section in ("past_history", "past_surgery", "social"):
        return "history"
    opens = not number and (introduced or NOTHING_YET.fullmatch(text, 0, phrase.start))
    if section in LISTS or (opens and (judged or section == "complaint")):
        return "provisional" if section == "complaint" else LISTS.get(section, "listed")
    return "mentioned"


def _cue_before(text: str, phrase: Phrase) -> str | None:
    """A history runs on through its list. A judgement must stand next to the name."""
    for hit in reversed(cues("diagnoses").find(text)):
        if hit.end > phrase.start or hit.value not in (*ROLES, "taught"):
            continue
        if BETWEEN.fullmatch(text, hit.end, phrase.start):
            return (
                "listed"
                if hit.value == "presenting" and text[hit.start : hit.end].endswith(("with", "w"))
                else hit.value
            )
        if hit.value in ("presenting", "complication"):
            return hit.value
        between = [it for it in find_phrases(text) if hit.end <= it.start < phrase.start]
        if hit.value in ("history", "taught") and (between or phrase.start - hit.end < 16):
            return (
                hit.value if phrase.term.nature != "acute" or not is_active(text[phrase.start : phrase.end]) else None
            )
        if hit.value in ("principal", "provisional") and not between and phrase.start - hit.end < 50:
            return hit.value
        return "presenting" if hit.value == "listed" else None
    return None


def _chain(text: str, first: Phrase, phrases: Sequence[Phrase]) -> int:
    """The end of "sepsis due to pyelonephritis"."""
    end = first.end
    for phrase in phrases[phrases.index(first) + 1 :]:
        gap = text[end : phrase.start].strip(" ,").removesuffix(" a").removesuffix(" an")
        joined = cues("diagnosis_links").get(gap) == "link" or text[end : phrase.start] in (" ", " - ")
        if not joined or not phrase.concept or assertion(text, phrase.head.start, phrase.head.end) != "present":
            break
        end = phrase.end
    return end


def _is_diagnosis(phrase: Phrase) -> bool:
    return phrase.term.kind == "condition" and bool(phrase.concept)


def _fact(passage: Passage, start: int, end: int, concept: str, role: Role, stated: Assertion) -> Diagnosis:
    text = passage.text[start:end]
    known = term(text)
    return Diagnosis(
        text=text,
        evidence=(passage.span,),
        context=passage.context,
        assertion=stated,
        concept=known.name if known and known.nature != "vague" else concept,
        role=role,
    )
