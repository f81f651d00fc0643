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
from ascharted.observe.pieces import bounded, follows_heading

UNREAD = (
    "identity", "complaint", "past_history", "past_surgery", "family", "social", "allergies", "home_medications",
    "ward_medications", "examination", "indication", "procedures", "principal_diagnosis", "provisional_diagnosis",
)  # fmt: skip
COUNT = r"(?:\d+|an?|one|two|three|four|five|six|seven|eight|nine|ten|twelve|fourteen|a\sfew|a\scouple\sof)"
WEEKDAY = r"(?:mon|tues|wednes|thurs|fri|satur)day"
INTERVAL = re.compile(
    rf"""(?<![\w/.])(?:(?P<lead>in|after|within|at|every|for|x|next|past|last|over|of)\s)?
        (?:(?:about|around|approx\w*\.?|the\snext)\s)?(?:{COUNT}\s?(?:-|–|to|or)\s?)?
        (?:(?P<count>{COUNT})(?:[ -]|(?<=\d))
            (?P<unit>d(?:ays?)?|w(?:ee)?ks?|w|mo(?:nth)?s?|mths?|y(?:ea)?rs?|h(?:ou)?rs?|h)
          |\d\d?/(?P<per>7|52|12)(?![/\d]))\b
        (?P<trail>[ -](?:ago|old|back|before|prior|earlier|pregnant|gestation|out|into|history|hx
          |course|total|more|IV|abx|antibiotics|of(?!\sdischarge))\b)?
      | \b(?:next\s(?:week|wk|month|{WEEKDAY})|fortnight(?:ly)?(?!\sago)|annually|yearly|monthly|(?<=visit\s)weekly
          |interval(?=\s[a-z]+(?:omy|opy)))\b""",
    re.IGNORECASE | re.VERBOSE,
)
DAY = re.compile(rf"(?i)(?<!last )(?<!since )\b{WEEKDAY}\b|\b(?:on|by) (?:post.?op )?(?:day|POD) ?\d+\b")
PAST = re.compile(r"(?i)\b(?:seen by|was|were|had|underwent|showed|developed|given|done(?<!referral done))\b")
ASKED = re.compile(r"(?i)\b(?:please|pls|kindly|grateful)\b")
DOCTOR = re.compile(r"\b(?:Dr|Prof|Mr|Ms|Miss)\b\.? ?[A-Z]")
FORM_FIELD = re.compile(
    r"(?i)\W*(?:dr\b|prof\b|sign|prepared|completed by|written|dictated|printed|page\b|author"
    r"|(?:patient )?name\b|date\b|tel\b|phone|fax\b|address|contact|bleep|yours|cc\b|nil\b|none\b|n/a\b)"
)
NO_APPOINTMENTS = ("emergency department", "intensive care", "pharmacy")
CONDITION = re.compile(r"\b(?:if|in case|should (?:he|she|you))\b", re.IGNORECASE)
ARRANGED = re.compile(
    r"(?i)recommend|advis|suggest(?!ive|s|ing)|should|repeat|follow.?up|f/u|clinic\b|opd|\bwill\b|referr|arrang|book"
    r"|schedul|\bto (?:see|be|have|review|return)\b"
)
COMMUNITY = ("primary care", "midwifery", "community nursing", "cardiac rehabilitation", "pulmonary rehabilitation")
REQUESTED = re.compile(
    r"(?i)\b(?:been|be|is) (?:requested|arranged|booked|ordered|scheduled|repeated|rechecked)|\bneeds?\b|should have"
    r"|as (?:scheduled|booked)"
)
A_RESULT = re.compile(
    r"(?i)\b(?:no growth|negative|positive|final|normal|detected|sent|collected)\b|: |\d, \d|\d [HL]\b"
)
OUTPATIENT = re.compile(r"(?i)\b(?:out-?patients?|outpt|o/p)\b")
FUTURE = re.compile(r"(?i)\b(?:will|to be|should|needs?|please)\b")
WOUND = re.compile(r"(?i)sutur|stapl|stitch|clips|dressing")
AT_HOME = re.compile(r"(?i)\bhome (?:physio|nurs|health)|\b(?:midwife|nurse) day \d")
MONTH = re.compile(r"\bin (?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)(?:[a-z]*(?:ary|ber)|ch|il|e|y|ust|t)?\b")
BOOKED = re.compile(r"(?i)(?:booked|scheduled|arranged|planned|listed|made) $")
WEEK = 7


def observe(passages: Sequence[Passage]) -> list[Fact]:
    days = [it.context.day for it in passages if it.context.day and it.context.kind in ("discharge", "progress")]
    last_day = max(days, default=None)
    found: list[Fact] = []
    for passage, spans in _joined(bounded(passages)):
        context = passage.context
        if context.section in UNREAD or (context.section == "history" and not FUTURE.search(passage.text)):
            continue
        text = " ".join(", ".join(cell.strip() for cell in span.quote.split("|") if cell.strip()) for span in spans)
        text = re.sub(r"^(?:\[ \]|#(?! clinic))\s*", "", text)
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
        lead = "in" if lead == "for" and BOOKED.search(text[: match.start()][-12:]) else lead
        if match["trail"] or lead in ("for", "x", "past", "last", "over", "of"):
            continue
        unit = (match["unit"] or {"7": "d", "52": "w", "12": "m"}.get(match["per"], "w"))[0].lower()
        count = int(match["count"]) if (match["count"] or "").isdigit() else 3
        if not (unit == "h" and (count < 24 or lead == "every")) and (lead or unit not in "hy"):
            ahead.append({"h": 1, "d": count}.get(unit, WEEK))
    ahead += [3] * bool(DAY.search(text)) + [WEEK] * bool(MONTH.search(text) and "task" in meanings("follow_up", text))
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


class _Sentence:
    """What a sentence says that bears on whether it is for after discharge."""

    def __init__(self, passage: Passage, text: str, leaving: bool) -> None:
        self.passage, self.context, self.text, self.leaving = passage, passage.context, text, leaving
        self.said = meanings("follow_up", text)
        self.acts = self.said & {"visit", "referral", "task"}
        self.meets = bool(self.acts - {"task"})
        self.when, self.subject = _when(passage, text), _subject(text)
        self.service = "service" in self.subject
        self.drugs = [hit for hit in find_drugs(text) if not is_ambiguous(hit.value)]

    def is_follow_up(self) -> bool:
        firm = CONDITION.split(self.text)[0]
        appointed = self.said & {"visit", "outside"} and (_when(self.passage, firm) or "appointment" in firm)
        if ("return" in self.said and not appointed) or (
            "waiting" in self.said and not (self.when or self.service or self.acts)
        ):
            return False
        if self.context.section == "follow_up":
            return self.is_an_entry()
        return not self.is_something_else() and (self.is_plainly_later() or (self.leaving and self.is_a_last_order()))

    def is_an_entry(self) -> bool:
        """Under a heading, all counts but a table's header, a signature, advice and drugs."""
        cells = [cell.quote for cell in self.passage.cells]
        if len(cells) > 1 and is_header_row(cells, emphasised=False):
            return False
        if FORM_FIELD.match(self.text) and not (self.when or self.meets):
            return False
        issue = "living" not in self.said and any(it.value.kind == "condition" for it in find_terms(self.text))
        issue = issue or bool(ASKED.search(self.text))
        return bool(self.subject or self.acts or (not self.drugs and (self.when or "outside" in self.said or issue)))

    def is_something_else(self) -> bool:
        """A drug order, a result, or a visit that is over or not needed."""
        text, said, context = self.text, self.said, self.context
        if self.drugs and not (self.meets and self.when):
            opens = (self.drugs[0].start < 12 or self.passage.columns) and "outside" not in said
            if opens or (not self.when and re.search(r"(?i)\b(?:until|till)\b", text)):
                return True
        if "needless" in said or ("over" in said and not (self.acts and (self.when or FUTURE.search(text)))):
            return True
        reported = context.section in ("results", "microbiology", "imaging") or context.kind in (
            "imaging",
            "laboratory",
        )
        arranged = ARRANGED.search(text)
        return bool(
            (reported and not arranged) or (PAST.search(text) and not (self.acts and arranged)) or _is_denied(text)
        )

    def is_short(self) -> bool:
        return len(self.text.split()) <= 10 and (self.service or not A_RESULT.search(self.text))

    def is_plainly_later(self) -> bool:
        """It names a place outside the hospital, or a time a week or more ahead."""
        here = "ward" in self.said
        community = any(hit.value.name in COMMUNITY for hit in find_terms(self.text)) and (self.leaving or not here)
        if community or ("outside" in self.said and not here):
            asked = ((self.acts or ASKED.search(self.text) or AT_HOME.search(self.text)) and self.subject) or (
                self.subject and OUTPATIENT.search(self.text)
            )
            in_passing = self.context.kind in ("nursing", "pharmacy", "admission", "emergency") and not self.leaving
            if self.when or (asked and not in_passing):
                return True
        return self.when >= WEEK and bool(self.subject or self.meets) and bool(self.acts or self.is_short())

    def is_a_last_order(self) -> bool:
        """On the day of leaving, whatever is still to be done is for afterwards."""
        text, section = self.text, self.context.section
        if "ward" in self.said and self.when < 2:
            return False
        if self.when and (self.subject or self.meets or WOUND.search(text)):
            return bool(self.acts or self.is_short() or self.service)
        if self.when >= WEEK and not self.drugs and "living" not in self.said and section in ("advice", "plan"):
            return True
        final = (self.context.kind == "discharge" or "scheduled" in text) and section not in ("advice", "pending")
        asked = final and "task" in self.said and (ASKED.search(text) or (self.subject and REQUESTED.search(text)))
        return bool(asked or (self.service and self.meets) or re.search(r"(?i)\breferral\b", text))


def _is_follow_up(passage: Passage, text: str, leaving: bool) -> bool:
    cued = (
        passage.context.section == "follow_up"
        or AT_HOME.search(text)
        or meanings("follow_up", text) - {"living", "ward"}
    )
    timed = cued or find_dates(text) or INTERVAL.search(text) or DAY.search(text)
    return bool(timed) and _Sentence(passage, text, leaving).is_follow_up()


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
