"""Finds diagnoses, and how firmly and in what role each is stated."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Literal

from msgspec.structs import replace

from ascharted.clinical.assertion import assertion, cue
from ascharted.clinical.cues import cues, meanings
from ascharted.clinical.facts import Assertion, Diagnosis, Fact, Section
from ascharted.clinical.phrases import Phrase, find_phrases, is_active
from ascharted.clinical.terms import term
from ascharted.observe.diagnosis_lists import could_be_a_diagnosis, items, without_plan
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
    final = opening.heading is not None and "final" in _heading_words(opening.heading.quote)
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


def _heading_words(heading: str) -> set[str]:
    return {meaning for word in heading.split() for meaning in meanings("diagnoses", word)} | (
        {"final"} if "responsible" in heading.lower() else set()
    )


def _is_background(fact: Diagnosis) -> bool:
    alone = len(find_phrases(fact.text)) == 1
    return alone and cues("diagnoses").get(fact.concept) == "background" and not is_active(fact.text)


def _listed(passage: Passage, role: Role) -> Iterator[Diagnosis]:
    text = passage.text
    problem_list = passage.heading is not None and "list" in passage.heading.quote.lower()
    ticks = re.search(r"(?i)(?:^|[|:] ?)(?:no|n|nil|-)\s*(?:\||$)", text) and not re.search(r"(?i)\byes\b", text)
    for number, (start, end) in enumerate(items(text)):
        inside = [it for it in find_phrases(text) if start <= it.head.start < end and not it.topic]
        named = [it for it in inside if _is_diagnosis(it) or (role == "history" and it.term.nature == "lasting")]
        stop = without_plan(text, start, end)
        if not named or named[0].head.end > stop:
            symptom = next((it for it in inside if it.term.kind == "symptom"), None)
            unknown = not (number and passage.columns) and not any(it.term.kind == "procedure" for it in inside)
            if unknown and (symptom and stop - start < 80 or could_be_a_diagnosis(text[start:stop])):
                stated = assertion(text, *(symptom.head[:2] if symptom else (start, stop)))
                concept = symptom.concept if symptom else text[start:stop].lower()
                yield _fact(passage, start, stop, concept, role, stated)
        for phrase in named:
            first = phrase is named[0] and phrase.head.end <= stop
            span = (start, stop) if first else (phrase.start, phrase.end)
            known = problem_list and phrase.term.nature in ("chronic", "minor") and not is_active(text[start:stop])
            label = _cue_before(text, phrase)
            own = "history" if known or label == "history" else "principal" if label == "principal" else role
            stated = "absent" if ticks else assertion(text, phrase.head.start, phrase.head.end)
            if first and label == "principal":
                span = (phrase.start, stop)
            if phrase.head.end > stop and stated == "present" and not text[stop : phrase.start].strip().startswith("("):
                own = "history" if role == "history" else "mentioned"
            if label != "taught":
                yield _fact(passage, *span, phrase.concept, own, stated)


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
        if role is None or (stated == "absent" and "gone" in meanings("diagnoses", text)):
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
        if reason and 0 <= start - reason.end <= 1 and (stated == "possible" or phrase.term.nature != "chronic"):
            start = reason.start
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
        if BETWEEN.fullmatch(text, hit.end, phrase.start) or hit.value in ("presenting", "complication"):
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
        joined = cues("diagnoses").get(gap) == "link" or text[end : phrase.start] in (" ", " - ")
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
