"""Finds procedures, and tells those done in this stay from those planned, declined or long past."""

import datetime
import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from msgspec.structs import replace

from ascharted.clinical.assertion import assertion, cue
from ascharted.clinical.cues import cues, meanings
from ascharted.clinical.facts import Assertion, Fact, Procedure
from ascharted.clinical.phrases import Phrase, find_phrases, sites
from ascharted.clinical.terms import find_terms, term
from ascharted.observe.diagnosis_lists import could_be_a_diagnosis
from ascharted.observe.passage import Passage

# `bare` is a name with no verb, and `since` is "s/p" or "day 2 after": the rest of the chart decides these.
Reading = Assertion | Literal["bare", "since"]

UNREAD = ("identity", "family", "social", "allergies", "advice", "pending", "indication")
OLD = ("past_history", "past_surgery")
CLAUSE = re.compile(r"[;]|\b(?:but|so|however|because|although)\b", re.IGNORECASE)
YEAR = re.compile(r"(?<![\d/.-])(?:19|20)\d\d\b(?![-/.]\w| ?(?:ml|cc|mg|g|hrs?|h|units)\b)", re.IGNORECASE)
NOTHING_YET = re.compile(r"[\W\d]*(?:(?:an?|the|s/p|status post)\b\W*)?", re.IGNORECASE)
NEAR = 40  # characters
MOST_WORDS = 30


class Mention(NamedTuple):
    fact: Procedure
    reading: Reading


def observe(passages: Sequence[Passage]) -> list[Fact]:
    mentions = [
        mention
        for passage in passages
        if passage.context.section not in UNREAD and not passage.context.section.endswith("medications")
        for mention in _mentions(passage)
    ]
    others: dict[Reading, dict[str, datetime.datetime]] = {"past": {}, "absent": {}, "planned": {}}
    for fact, reading in sorted(mentions, key=lambda mention: mention.fact.context.moment):
        others.get(reading, {})[fact.concept] = fact.context.moment
    return [_settled(mention, others) for mention in mentions]


def _settled(mention: Mention, latest: dict[Reading, dict[str, datetime.datetime]]) -> Procedure:
    fact, reading = mention
    if reading not in ("bare", "since"):
        return fact
    if any(same_procedure(fact.concept, concept) for concept in latest["past"]):
        return replace(fact, assertion="past")
    for stated in ("absent", "planned"):
        when = latest[stated].get(fact.concept)
        if reading == "bare" and when and when >= fact.context.moment:
            return replace(fact, assertion="planned")
    # A note says only that it had been done by then.
    return replace(fact, context=replace(fact.context, day=None)) if reading == "since" else fact


def same_procedure(one: str, other: str) -> bool:
    first, second = term(one), term(other)
    return one == other or bool(first and second and first.related(second))


def _mentions(passage: Passage) -> Iterator[Mention]:
    text, context = passage.text, passage.context
    named = [it for it in find_phrases(text) if it.term.kind == "procedure" and it.concept and not it.topic]
    listed = context.section == "procedures" and len(text.split()) <= MOST_WORDS
    if listed and (whole := _entry(passage, named)):
        yield whole
        return
    for phrase in named:
        if phrase.term.nature == "routine":
            continue
        reading = _reading(passage, phrase, named[0])
        end = _end(text, phrase)
        day = _day(passage, phrase)
        fact = Procedure(
            text=text[phrase.start : end],
            evidence=(passage.span,),
            context=replace(context, day=day) if reading == "present" else context,
            assertion="present" if reading == "bare" or reading == "since" else reading,
            concept=phrase.concept,
        )
        yield Mention(fact, reading)


def _entry(passage: Passage, named: Sequence[Phrase]) -> Mention | None:
    """An entry under "Procedures" counts whole, even if no table knows it."""
    text, heading = passage.text, passage.heading.quote.lower() if passage.heading else ""
    if re.search(r"plan|propos|schedul|intend", heading):
        return None
    if named:
        if len(text[: named[0].start].split()) > 4 or any(_stated(passage, it) != "present" for it in named):
            return None
        if all(it.term.nature == "routine" for it in named):
            return None
    elif find_terms(text) and not sites(text) or not (passage.item or passage.text[0].isupper()):
        return None
    elif not could_be_a_diagnosis(re.sub(r"[\d/.|-]{6,}", "", text)) or any(
        hit.value.kind != "symptom" and hit.value.kind != "condition" for hit in find_terms(text)
    ):
        return None
    elif not sites(text) or passage.context.kind == "procedure" and passage.span.start != _after(passage):
        return None
    dates = passage.calendar.find(text)
    day = dates[0].value if dates else passage.context.day if passage.context.kind == "procedure" else None
    fact = Procedure(
        text=", ".join(cell.quote for cell in passage.cells if cell.quote).rstrip("."),
        evidence=(passage.span,),
        context=replace(passage.context, day=day),
        concept=named[0].concept if named else text.lower(),
    )
    return Mention(fact, "present")


def _after(passage: Passage) -> int | None:
    """The passage's offset, if it is the first thing under its heading."""
    heading, start = passage.heading, passage.span.start
    close = heading and heading.start is not None and start and start - heading.start - len(heading.quote) < 6
    return start if close else None


def _clause(text: str, phrase: Phrase) -> tuple[str, str]:
    """The words before and after the name."""
    return CLAUSE.split(text[max(0, phrase.start - 200) : phrase.start])[-1], CLAUSE.split(text[phrase.end :][:200])[0]


def _stated(passage: Passage, phrase: Phrase) -> Assertion:
    stated = assertion(passage.text, phrase.head.start, phrase.head.end)
    near = passage.calendar.near
    years = YEAR.findall(_clause(passage.text, phrase)[1].split(",")[0][:NEAR])
    if stated in ("present", "past") and near and years and int(years[0]) != near.year and len(passage.text) > 0:
        return (
            "present" if any(abs(hit.value - near).days < 60 for hit in passage.calendar.find(passage.text)) else "past"
        )
    return "planned" if stated == "possible" else stated


def _reading(passage: Passage, phrase: Phrase, first: Phrase) -> Reading:
    text, context = passage.text, passage.context
    stated = _stated(passage, phrase)
    before, after = _clause(text, phrase)
    leading = [hit for hit in cues("procedures").find(before) if len(before) - hit.end < NEAR]
    next_to = leading[-1].value if leading and NOTHING_YET.fullmatch(before, leading[-1].end) else None
    ahead = {hit.value for hit in leading} | meanings("procedures", text[phrase.start : phrase.head.start])
    behind = meanings("procedures", after[: 2 * NEAR])
    reason = cue(text, phrase.head.start, phrase.head.end)
    since = "since" in ahead and (next_to == "since" or bool(re.search(r"(?i)\b(?:pod|post.?op|s/p)", before[-NEAR:])))
    since = since or "since" in meanings("procedures", text[phrase.start : phrase.head.start])
    if stated == "past" and reason and cues("procedures").get(text[reason.start : reason.end]) == "since":
        stated, since = "present", True
    if context.section in OLD and stated == "present":
        return "past"
    if stated != "present":
        return stated
    on_arrival = context.kind in ("admission", "emergency") and context.section in ("", "history", "complaint")
    past_tense = text[phrase.head.start : phrase.head.end].lower().endswith("ed")
    done = past_tense or "done before" in ahead or "done after" in meanings("procedures", after[:NEAR].split(",")[0])
    if "old" in ahead | meanings("procedures", after[:25]) or (since and on_arrival):
        return "past" if phrase.term.nature == "lasting" or not done or "ago" in after else "bare"
    if context.section == "follow_up" or (next_to == "intended before" and "done before" not in ahead):
        return "planned"
    if since:
        return "since"
    if "intended" in ahead | behind and not (past_tense or next_to == "done before" or "done after" in behind):
        return "planned"
    if done:
        return "present"
    opens = NOTHING_YET.fullmatch(text, 0, first.start) or passage.calendar.find(text[: first.start])
    if context.kind == "procedure" and context.section != "plan":
        return "present" if opens else "bare"
    told = context.section in ("", "course", "procedures", "results", "imaging") and not on_arrival
    return "bare" if told and (opens or context.section == "course") and len(after.split()) > 1 else "planned"


def _end(text: str, phrase: Phrase) -> int:
    """Takes in what was treated: "drainage of a left forearm abscess"."""
    for other in find_phrases(text):
        joined = other.start >= phrase.head.end and re.fullmatch(
            r" of (?:an? |the )?", text[phrase.head.end : other.start]
        )
        if joined and other.term.kind == "condition":
            return other.end
    return phrase.end


def _day(passage: Passage, phrase: Phrase) -> datetime.date | None:
    """A date beside the name, or else the note's if the note is of that day."""
    text, context = passage.text, passage.context
    dates = [hit for hit in passage.calendar.find(text) if -NEAR < hit.start - phrase.end < NEAR or not hit.start]
    if len(dates) == 1:
        return dates[0].value
    same_day = context.kind in ("procedure", "progress") and "another day" not in meanings("procedures", text)
    return context.day if same_day and not dates and context.section != "course" else None
