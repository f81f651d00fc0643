"""Candidates for the single-valued fields: identity, the dates of the stay, condition, disposition and weight."""

import datetime
import re
from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from ascharted.clinical.assertion import assertion
from ascharted.clinical.cues import cues, meanings
from ascharted.clinical.dates import Calendar, Written, find_dates
from ascharted.clinical.facts import Detail, Fact, FieldName
from ascharted.clinical.lexicon import Hit
from ascharted.core.source import Span
from ascharted.observe.identity import Mark
from ascharted.observe.passage import Passage

LABEL_GAP = re.compile(
    r"(?i)\W*(?:(?:date|time|on|at|of|and|is|was|patient|mon|tue|wed|thu|fri|sat|sun|\w+day)\W+|\d\d:?\d\d\W+)*"
)
RANGE_GAP = re.compile(r"(?i)(?: \d\d:\d\d)? ?(?:-|–|—|to|until|till|through|thru|and|→) ?")
WEIGHT = re.compile(
    r"(?i)(?:\b(?:weight|wt|weighs|weighing|weighed|bw)\b\.?(?: ?\(kg\))?[ :|=-]*(?:(?:is|of|today|was|on admission)[ :]+)?)"
    r"(\d{1,3}(?:\.\d{1,2})?) ?(?:kgs?|kilo\w*)\b"
)
NOT_THE_WEIGHT = re.compile(
    r"(?i)\b(?:birth|baby|infant|ideal|target|goal|dry|fetal|foetal|usual|previous|lost|gain\w*|boy|girl|apgars?|delivered)\b"
)
BACKGROUND = ("past_history", "past_surgery", "family", "social", "follow_up", "advice", "home_medications")
STATE_AT_LEAVING = re.compile(
    r"(?i)\b(?:at|on|by) (?:the )?(?:(?:time|day) of )?(?:discharge|transfer|leaving),? (?:he|she|they|the patient|patient|pt) "
    r"(?:was|is|were|remained|appeared) (?!taking|on\b|given|prescribed|advised|told|started|to\b|referred|provided)([^.;]{3,90}?)(?=, and|[.;]|$)"
)
LEAVES = {"leaving", "left"}
LONGEST_STAY = 200  # days either side of the chart's middle
UNSURE_ORDER = "Nothing in the chart shows whether the day or the month comes first."


def identity(marks: Sequence[Mark], calendars: Mapping[str, Calendar]) -> list[Fact]:
    found: list[Fact] = []
    for what, value, span, weight in marks:
        field: FieldName = "mrn" if what == "other_id" else what
        doubt = None
        if what == "date_of_birth":
            dates = calendars[span.source].find(value)
            near = calendars[span.source].near
            born = dates[0].value if dates else None
            if born and near and born > near + datetime.timedelta(LONGEST_STAY):
                born = born.replace(year=born.year - 100)
            value, doubt = (born.isoformat(), None) if born else (value, UNSURE_ORDER)
        weight = weight - 1.5 if what == "other_id" else weight
        found.append(Detail(text=value, evidence=(span,), field=field, weight=weight, doubt=doubt))
    return found


def observe(passages: Sequence[Passage]) -> list[Fact]:
    found: list[Detail] = []
    dated: dict[int, Span] = {}  # where each note gives its own date
    for passage in passages:
        for date in passage.calendar.find(passage.text):
            if date.value == passage.context.day:
                dated.setdefault(passage.context.note, passage.span.part(date.start, date.end))
    for passage in passages:
        found += _stated_dates(passage)
        found += _weights(passage)
        if passage.context.note in dated:
            found += _dates_by_note(passage, dated[passage.context.note])
    last = max((fact.text for fact in found if fact.field == "discharge_date" and not fact.doubt), default=None)
    leaving = leaving_notes(passages)
    opened: set[Span | None] = set()
    for passage in passages:
        context = passage.context
        if context.section in ("condition", "disposition") and passage.heading not in opened:
            opened.add(passage.heading)
            found += _labelled_state(passage, context.note in leaving or str(context.day) == last)
        elif context.section not in (*BACKGROUND, "identity") and (context.note in leaving or str(context.day) == last):
            found += _state_in_prose(passage)
    return [*dict.fromkeys(found)]


def leaving_notes(passages: Sequence[Passage]) -> set[int]:
    """The notes that are written as the patient leaves."""
    last = max(
        (p.context.day for p in passages if p.context.day and p.context.kind in ("progress", "consult")),
        default=datetime.date.min,
    )
    return {
        p.context.note
        for p in passages
        if p.context.kind == "discharge"
        or _dates_the_discharge(p)
        or ((p.context.day or last) >= last and (p.context.kind == "addendum" or _leaves(p)))
    }


def _dates_the_discharge(passage: Passage) -> bool:
    """A note of no telling kind that states the discharge date, outside its running header."""
    plain = passage.context.kind == "other" and passage.context.section != "identity"
    return plain and any(fact.field == "discharge_date" for fact in _stated_dates(passage))


def _leaves(passage: Passage) -> bool:
    if passage.context.section in BACKGROUND or passage.context.kind in ("admission", "emergency", "procedure"):
        return False
    hits = cues("stay").find(passage.text)
    return any(
        hit.value in LEAVES
        and (
            assertion(passage.text, hit.start, hit.end) not in ("absent", "possible")
            or passage.text[: hit.start].endswith("may ")
        )
        and not any(
            o.value == "not_yet"
            and (o.start < hit.start or re.match(r"(?i)t|if|when|once|icu|physio", passage.text[o.start :]))
            for o in hits
            if abs(o.start - hit.start) < 40
        )
        for hit in hits
    )


def _detail(passage: Passage, field: FieldName, text: str, weight: float, *evidence: Span) -> Detail:
    return Detail(text=text, evidence=evidence or (passage.span,), context=passage.context, field=field, weight=weight)


def _stated_dates(passage: Passage) -> Iterator[Detail]:
    """Dates with a word before them, or a header above them, that says what they are."""
    if passage.context.section in BACKGROUND and not re.search(r"(?i)date|\bd\.?o\.?[ad]\b", passage.text):
        return
    if passage.columns:
        for header, cell in zip(passage.columns, passage.cells, strict=False):
            if (meaning := cues("stay").get(header.quote)) and (dates := find_dates(cell.quote)):
                yield from _date(passage, meaning, cell, dates[0], 3, header, cell)
    text, dates = passage.text, find_dates(passage.text)
    hits = cues("stay").find(text) if dates else []
    for number, date in enumerate(dates):
        floor = dates[number - 1].end if number else 0
        before = [hit for hit in hits if floor <= hit.start and hit.end <= date.start]
        cue = next((hit for hit in reversed(before) if hit.value in MEANS), None)
        if cue is None and (cue := next((hit for hit in reversed(before) if hit.value == "leaving"), None)):
            cue = cue._replace(value="left")
        if cue is None:
            continue
        gap = text[cue.end : date.start]
        labelled = bool(LABEL_GAP.fullmatch(gap))
        if not labelled and (
            len(gap) > 70 or not re.search(r"(?i)\b(?:on|on the|today,?|home|of) $", gap) or re.search(r"[:|;]|  ", gap)
        ):
            continue
        if any(
            hit.value == "not_yet" and hit.end > cue.start - 14 and not re.search(r":|\||  ", text[hit.end : cue.start])
            for hit in before
        ):
            continue
        if not labelled and re.search(
            r"(?i)\b(?:review|follow|clinic|appointment|underwent|had|and|cultures?|summary|signed|dictated)\b", gap
        ):
            continue
        word = text[cue.start : cue.end].lower()
        if (
            word in ("admission", "discharge", "d/c", "dc", "admit", "stay", "episode")
            and re.search(r"[a-z] $", text[: cue.start])
            and not text[cue.start].isupper()
        ):
            continue
        if word in ("d/c", "dc") and passage.context.section.endswith("medications"):
            continue
        weight = (3 if labelled else 2) - 1.2 * (cue.value == "arrival")
        second = dates[number + 1] if number + 1 < len(dates) else None
        if second and RANGE_GAP.fullmatch(text[date.end : second.start]) and MEANS[cue.value] == "admission_date":
            span = passage.span.part(cue.start, second.end)
            yield from _date(passage, "admission_date", passage.span, date, weight, span)
            yield from _date(passage, "discharge_date", passage.span, second, weight, span)
        elif cue.value != "stay" or word == "admitted from":
            yield from _date(passage, cue.value, passage.span, date, weight, passage.span.part(cue.start, date.end))


MEANS: dict[str, FieldName] = {
    "admission_date": "admission_date",
    "arrival": "admission_date",
    "stay": "admission_date",
    "discharge_date": "discharge_date",
    "left": "discharge_date",
}


def _date(
    passage: Passage, meaning: str, within: Span, date: Hit[Written], weight: float, *evidence: Span
) -> Iterator[Detail]:
    day, near = passage.calendar.read(date.value), passage.calendar.near
    if meaning not in MEANS or (day and near and abs(day - near).days > LONGEST_STAY):
        return
    if day:
        yield _detail(passage, MEANS[meaning], day.isoformat(), weight, *evidence)
    elif date.value.year or not date.value.swappable:
        charted = _detail(passage, MEANS[meaning], within.quote[date.start : date.end], weight - 0.5, *evidence)
        yield replace(charted, doubt=UNSURE_ORDER if date.value.year else "The chart gives no year.")


def _dates_by_note(passage: Passage, date: Span) -> Iterator[Detail]:
    """The date of the admission note, and of the note that says "home today"."""
    context, day = passage.context, str(passage.context.day)
    titled = context.section == "identity" and meanings("note_kinds", passage.text)
    if titled and context.kind == "admission" and "admission" in titled:
        if not re.search(r"(?i)\bpre\W?(?:ad|as|op)|\bgp\b|referral|\b[ihp]?[ci][tc]?u\b", passage.text):
            yield _detail(passage, "admission_date", day, 1.5, passage.span, date)
    elif context.kind in ("admission", "emergency", "other", "progress") and re.match(
        r"(?i)admit(?:ted)?\b(?! date)", passage.text
    ):
        yield _detail(passage, "admission_date", day, 1.2, passage.span, date)
    if titled and context.kind == "discharge" and "discharge" in titled:
        yield _detail(passage, "discharge_date", day, 1, passage.span, date)
    elif _leaves(passage) and not find_dates(passage.text.replace(date.quote, "")):
        today = re.search(r"(?i)\btoday|\bthis (?:after|morn|even)|\bleft\b|\bagainst\b", passage.text)
        yield _detail(passage, "discharge_date", day, 1.5 if today else 0.8, passage.span, date)


def _weights(passage: Passage) -> Iterator[Detail]:
    for match in WEIGHT.finditer(passage.text):
        if not NOT_THE_WEIGHT.search(passage.text[max(0, match.start() - 50) : match.end() + 12]):
            span = passage.span.part(*match.span())
            yield Detail(text=f"{match[1]} kg", evidence=(span,), context=passage.context, field="weight")


def _labelled_state(passage: Passage, at_leaving: bool) -> Iterator[Detail]:
    label = passage.heading.quote if passage.heading else ""
    explicit = bool(re.search(r"(?i)disch|leav|transf|separat", label))
    value = passage.span.part(0, len(re.split(r" {3}| \|", passage.text)[0])).strip(" .,")
    field: FieldName = "discharge_condition" if passage.context.section == "condition" else "disposition"
    planned = field == "disposition" and re.match(
        r"(?i)admit|pending|tbd|remain|continue|likely|anticipat", value.quote
    )
    if re.search(r"[^\W\d_]{3}", value.quote) and (explicit or at_leaving) and not planned:
        yield _detail(
            passage,
            field,
            _ticked(value).quote,
            3 if explicit or passage.context.kind == "discharge" else 2.5,
            _ticked(value),
        )
    if field == "disposition" and at_leaving:
        yield from _state_in_prose(passage)


def _ticked(value: Span) -> Span:
    tick = re.search(r"(?:[☒☑✓✔]|\[[xX✓]\]|\([xX]\)) ?([^☐☒☑\[(]+)", value.quote)
    return value.part(*tick.span(1)).strip() if tick else value


def _state_in_prose(passage: Passage) -> Iterator[Detail]:
    text = passage.text
    hits = cues("stay").find(text)
    departs = bool(re.search(r"(?i)discharg|\bhome\b|transfer|\bd/?c\b|mffd|mofd|\bleav", text))
    if passage.context.section in ("history", "complaint", "results", "imaging") and not departs:
        return
    if state := STATE_AT_LEAVING.search(text):
        yield _detail(passage, "discharge_condition", state[1], 2, passage.span.part(*state.span(1)))
    for hit in hits:
        if hit.value != "condition" or assertion(text, hit.start, hit.end) == "absent":
            continue
        start = max((m.end() for m in re.finditer(r"[,;:] ", text[: hit.start])), default=0)
        clause = passage.span.part(start, hit.end + len(re.split(r"[,;.(]", text[hit.end :])[0])).strip()
        general = re.search(
            r"(?i)condition|\b(?:patient|pt|he|she|clinically|medically|\w+dynamically)\b", clause.quote
        )
        opens = len(text[start : hit.start].split()) == 0 and not (start and text[start - 2] == ":")
        if not (opens or general or departs) or re.search(
            r"(?i)\b(?:if|when|once|until|on (?:arrival|admission))\b", clause.quote
        ):
            continue
        if passage.context.section == "course" and not departs and passage.context.kind == "discharge":
            weight = 0.5
        else:
            weight = 1 + 0.5 * departs + 0.4 * bool(re.search(r"(?i)stable|condition", clause.quote))
        if len(clause.quote.split()) > 8:
            clause = passage.span.part(hit.start, hit.end)
        yield _detail(
            passage, "discharge_condition", clause.quote, weight - 0.3 * (passage.context.kind == "nursing"), clause
        )
    going = re.search(
        r"(?i)(?:\b(?:discharg\w+|d/?c(?:'d|ed)?|transferr?\w*|go(?:es|ing)?|went|sent|return\w*|for) (?:\w+ ){0,2}?(?:back )?(?:to )?|^)"
        r"((?:home|to [^,.;]{0,40}?(?:rehab\w*|facility|hospice|snf|home|hospital))\b(?: today)?(?: (?:with|to|under) (?!oral|a |tto)[^,.;\d]{3,40})?)",
        text,
    )
    if (
        going
        and assertion(text, *going.span(1)) not in ("absent", "possible")
        and (going.start(1) or LEAVES & meanings("stay", text))
    ):
        place = passage.span.part(*going.span(1))
        place = place.part(0, len(re.split(r" (?:in|on|and|after) ", place.quote)[0])).strip()
        yield _detail(passage, "disposition", place.quote, 1 + 0.01 * len(place.quote.split()), place)
