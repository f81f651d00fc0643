"""Finds what is to happen after discharge, and what the patient was told."""

import datetime
import re
from collections.abc import Iterator, Sequence

from ascharted.clinical.assertion import assertion
from ascharted.clinical.cues import cues, meanings
from ascharted.clinical.dates import find_dates
from ascharted.clinical.drugs import find_drugs, is_ambiguous
from ascharted.clinical.facts import Advice, Fact, FollowUp
from ascharted.clinical.labs import find_tests
from ascharted.clinical.terms import find_terms
from ascharted.core.source import Span
from ascharted.observe.headings import is_header_row
from ascharted.observe.passage import Passage
from ascharted.observe.procedures import follows_heading

UNREAD = (
    "identity", "complaint", "past_history", "past_surgery", "family", "social", "allergies", "home_medications",
    "ward_medications", "examination", "indication", "procedures", "principal_diagnosis", "provisional_diagnosis",
)  # fmt: skip
COUNT = r"(?:\d+|an?|one|two|three|four|five|six|seven|eight|nine|ten|twelve|fourteen|a\sfew|a\scouple\sof)"
WEEKDAY = r"(?:mon|tues|wednes|thurs|fri|satur)day"
INTERVAL = re.compile(
    rf"""(?<![\w/.])(?:(?P<lead>in|after|within|at|every|for|x|next|past|last|over|of)\s)?
        (?:(?:about|around|approx\w*\.?|the\snext)\s)?(?:{COUNT}\s?(?:-|–|to|or)\s?)?
        (?:(?P<count>{COUNT})(?:[ -]|(?<=\d))(?P<unit>d(?:ays?)?|w(?:ee)?ks?|w|mo(?:nth)?s?|mths?|y(?:ea)?rs?|h(?:ou)?rs?|h)
          |\d\d?/(?P<per>7|52|12)(?![/\d]))\b
        (?P<trail>[ -](?:ago|old|back|before|prior|earlier|pregnant|gestation|out|into|history|hx|course|total|more
          |of(?!\sdischarge))\b)?
      | \b(?:next\s(?:week|wk|month|{WEEKDAY})|fortnight(?:ly)?|annually|yearly|monthly|(?<=visit\s)weekly
          |interval(?=\s[a-z]+(?:omy|opy)))\b""",
    re.IGNORECASE | re.VERBOSE,
)
DAY = re.compile(rf"(?i)\b(?:on|this|by) (?:{WEEKDAY}|(?:post.?op )?(?:day|POD) ?\d+)\b")
PAST = re.compile(r"(?i)\b(?:seen by|was|were|had|underwent|showed|developed)\b")
ASKED = re.compile(r"(?i)\b(?:please|pls|kindly|grateful)\b")
DOCTOR = re.compile(r"\b(?:Dr|Prof|Mr|Ms|Miss)\b\.? ?[A-Z]")
FORM_FIELD = re.compile(
    r"(?i)\W*(?:dr\b|prof\b|sign|prepared|completed by|written|dictated|printed|page\b|author|name\b|date\b|tel\b|phone"
    r"|fax\b|address|contact|bleep|yours|cc\b|nil\b|none\b|n/a\b)"
)
NO_APPOINTMENTS = ("emergency department", "intensive care", "pharmacy")
CONDITION = re.compile(r"\b(?:if|in case|should (?:he|she|you))\b", re.IGNORECASE)
ARRANGED = re.compile(
    r"(?i)recommend|advis|suggest(?!ive|s|ing)|should|repeat|follow.?up|f/u|clinic\b|opd|\bwill\b|referr|arrang|book"
    r"|schedul|\bto (?:see|be|have|review|return)\b"
)
COMMUNITY = ("primary care", "community nursing", "cardiac rehabilitation", "pulmonary rehabilitation")
REQUESTED = re.compile(
    r"(?i)\b(?:been|be|is) (?:requested|arranged|booked|ordered|scheduled|repeated|rechecked)|\bneeds?\b|should have"
)
A_RESULT = re.compile(
    r"(?i)\b(?:no growth|negative|positive|final|normal|detected|sent|collected)\b|: |\d, \d|\d [HL]\b"
)
WEEK = 7


def observe(passages: Sequence[Passage]) -> list[Fact]:
    days = [it.context.day for it in passages if it.context.day and it.context.kind in ("discharge", "progress")]
    last_day = max(days, default=None)
    found: list[Fact] = []
    for passage, spans in _joined(passages):
        context = passage.context
        if context.section in UNREAD or (context.section == "history" and context.kind in ("admission", "emergency")):
            continue
        text = " ".join(", ".join(cell.strip() for cell in span.quote.split("|") if cell.strip()) for span in spans)
        text = text.removeprefix("[ ]").strip()
        leaving = context.kind in ("discharge", "addendum") or (context.day is not None and context.day == last_day)
        leaving = leaving or context.section in ("follow_up", "advice", "disposition", "discharge_medications")
        if _is_follow_up(passage, text, leaving):
            label = _label(passage, text)
            text = f"{label.quote}: {text}" if label else text
            found.append(
                FollowUp(text=text, evidence=(label, *spans) if label else spans, context=context, assertion="planned")
            )
        elif leaving and _is_advice(passage, text):
            heading = passage.heading if context.section == "advice" and follows_heading(passage) else None
            label = heading if heading and "living" in meanings("follow_up", heading.quote) else None
            text = f"{label.quote}: {text}" if label else text
            found.append(Advice(text=text, evidence=(label, *spans) if label else spans, context=context))
    return found


def _joined(passages: Sequence[Passage]) -> Iterator[tuple[Passage, tuple[Span, ...]]]:
    """An appointment's time often stands on the line below its name."""
    held: tuple[Passage, tuple[Span, ...]] | None = None
    for passage in passages:
        if held and passage.context == held[0].context and passage.context.section == "follow_up":
            last = held[1][-1].quote
            only_time = _when(passage, passage.text) and not _subject(passage.text) and len(passage.text.split()) < 10
            if len(held[1]) < 3 and (last.endswith(":") or (only_time and not _when(passage, last))):
                held = (held[0], (*held[1], passage.span))
                continue
        if held:
            yield held
        held = (passage, (passage.span,))
    if held:
        yield held


def _when(passage: Passage, text: str) -> int:
    """About how many days ahead the text points. Nought if it does not."""
    ahead = [0]
    for match in INTERVAL.finditer(text):
        lead = (match["lead"] or "").lower()
        if match["trail"] or lead in ("for", "x", "past", "last", "over", "of"):
            continue
        unit = (match["unit"] or {"7": "d", "52": "w", "12": "m"}.get(match["per"], "w"))[0].lower()
        count = int(match["count"]) if (match["count"] or "").isdigit() else 3
        if not (unit == "h" and (count < 24 or lead == "every")):
            ahead.append({"h": 1, "d": count}.get(unit, WEEK))
    ahead += [3 for _ in DAY.finditer(text)]
    today = passage.context.day or passage.calendar.near or datetime.date.max
    dates = [hit for hit in passage.calendar.find(text) if hit.start or passage.context.section == "follow_up"]
    return max(ahead + [(hit.value - today).days for hit in dates])


def _subject(text: str) -> set[str]:
    """Whether the text names a `service` to attend, or a `test` or procedure to have."""
    terms = [hit.value for hit in find_terms(text)]
    found = {"test"} if find_tests(text) or any(it.kind in ("investigation", "procedure") for it in terms) else set()
    if DOCTOR.search(text) or any(it.kind == "service" and it.name not in NO_APPOINTMENTS for it in terms):
        found.add("service")
    return found


def _is_follow_up(passage: Passage, text: str, leaving: bool) -> bool:
    """Away from a heading and from the day of leaving, it must be plainly for after discharge."""
    context, said = passage.context, meanings("follow_up", text)
    listed = context.section == "follow_up"
    if not (listed or said - {"living", "ward"} or INTERVAL.search(text) or DAY.search(text) or find_dates(text)):
        return False
    when, subject = _when(passage, text), _subject(text)
    acts = said & {"visit", "referral", "task"}
    if "return" in said and not (said & {"visit", "outside"} and _when(passage, CONDITION.split(text)[0])):
        return False
    if "waiting" in said and not (when or "service" in subject or acts):
        return False
    drugs = [hit for hit in find_drugs(text) if not is_ambiguous(hit.value)]
    if listed:
        header = len(passage.cells) > 1 and is_header_row([cell.quote for cell in passage.cells], emphasised=False)
        if header or (FORM_FIELD.match(text) and not (when or acts - {"task"})):
            return False
        told = (
            "living" not in said
            and "waiting" not in said
            and any(it.value.kind == "condition" for it in find_terms(text))
        )
        return bool(subject or acts or (not drugs and (when or "outside" in said or told)))
    an_order = drugs and (drugs[0].start < 12 or passage.columns) and "outside" not in said
    an_order = an_order or (drugs and re.search(r"(?i)\b(?:until|till)\b", text) and not when)
    if said & {"over", "needless"} or (an_order and not ("visit" in said and when)) or _is_denied(text):
        return False
    if PAST.search(text) and not (acts and ARRANGED.search(text)):
        return False
    reported = context.section in ("results", "microbiology", "imaging") or context.kind in ("imaging", "laboratory")
    if reported and not ARRANGED.search(text):
        return False
    outside = "outside" in said or any(hit.value.name in COMMUNITY for hit in find_terms(text))
    short = len(text.split()) <= 10 and ("service" in subject or not A_RESULT.search(text))
    if outside and "ward" not in said and (when or (acts and subject)):
        return bool(when) or leaving or context.kind not in ("nursing", "pharmacy", "admission", "emergency")
    if when >= WEEK and (subject or "visit" in said):
        return bool(acts) or short
    if not leaving or ("ward" in said and when < 2):
        return False
    if when and (subject or acts - {"task"} or re.search(r"(?i)sutur|stapl|stitch|clips|dressing", text)):
        return bool(acts) or short
    if when >= WEEK and not drugs and "living" not in said and context.section in ("advice", "plan"):
        return True
    asked = context.kind == "discharge" and "task" in said and context.section not in ("advice", "pending")
    asked = asked and bool(ASKED.search(text) or (subject and REQUESTED.search(text)))
    return asked or ("service" in subject and bool(acts - {"task"}))


def _is_denied(text: str) -> bool:
    named = [hit for hit in find_terms(text) if hit.value.kind in ("service", "investigation", "procedure")]
    return bool(named) and all(assertion(text, hit.start, hit.end) in ("absent", "relative") for hit in named)


def _label(passage: Passage, text: str) -> Span | None:
    """A heading such as "For GP" or "Referred to" says who is to act."""
    heading = passage.heading
    if heading is None or passage.context.section != "follow_up" or heading.quote in text or len(heading.quote) > 40:
        return None
    named = any(hit.value.kind == "service" for hit in find_terms(heading.quote))
    refers = any(hit.value == "referral" for hit in cues("follow_up").find(heading.quote))
    reviews = not _subject(text) and not passage.columns and follows_heading(passage) and len(text.split()) < 8
    return heading if named or refers or reviews else None


def _is_advice(passage: Passage, text: str) -> bool:
    said, section = meanings("follow_up", text), passage.context.section
    if "return" in said and section not in ("course", "history"):
        return bool(re.search(r"(?i)\b(?:if|for|case|should|any|sos)\b", text))
    if passage.columns or FORM_FIELD.match(text) or len(text.split()) > 40 or "__" in text:
        return False
    if section == "advice":
        return not find_drugs(text) or ("living" in said and ":" not in text)
    opens = (first := cues("follow_up").first(text)) is not None and first.value == "living" and first.start < 25
    told = section in ("follow_up", "discharge_medications", "disposition") or passage.context.kind == "discharge"
    return opens and told and section not in ("course", "history") and not re.search(r"(?i)\b(?:is|was|were)\b", text)
