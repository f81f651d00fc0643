"""Who a line says that the patient is: name, record number, date of birth, age and sex."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from ascharted.clinical.cues import cues
from ascharted.clinical.dates import find_dates
from ascharted.clinical.lexicon import Hit
from ascharted.core.source import Page, Span
from ascharted.observe.headings import kind_named, section_named
from ascharted.observe.passage import cells

What = Literal["name", "mrn", "other_id", "date_of_birth", "age", "sex"]

TITLE = r"(?:(?i:mr|mrs|ms|miss|mx|master|mstr|mast|smt|shri|sri|mdm|madam|baby of|baby|b/o)\b\.? ?)"
_PART = r"(?:[A-ZÀ-Þ][^\W\d_]*(?:['’-][^\W\d_]+)*\.?)"
_LINK = r"(?:van|von|der|den|de|del|dela|la|da|di|du|dos|bin|binti|binte|bint|al|el|s/o|d/o|w/o|a/l|a/p)"
NAME = re.compile(rf"{TITLE}?(?:{_LINK}[ -])*{_PART}(?:(?:, ?| )(?:{_LINK}[ -])*{_PART}){{0,5}}")
NUMBER = re.compile(
    r"(?:[A-Z]{1,5}[-/. ]?){0,2}\d(?:[\dA-Z]|[-/.](?=[\dA-Z])|(?<=\d) (?=\d{2,4}\b(?![/:.-]\d| ?[yY])))*"
)
UNLABELLED_NUMBER = re.compile(
    r"(?<![\w/.:-])(?:[A-Z]{1,4}-?\d{4,10}[A-Z]?|\d{6,10}|(?<=[A-Z]{2} )\d{3,6}-\d{3,6})(?![\w/.:-])"
)
SEPARATOR = re.compile(
    r"(?: ?/ ?(?i:age|sex|gender))*\.?(?: (?i:no|number)\b\.?)?(?: ?\([\w ]{1,10}\))?[ .]*(?:[:#|=–-]+ *)*"
)
FIELD_END = re.compile(r" {2,}| ?[|(\[•·;]| [-–—/] ")
AGE = re.compile(
    r"(?<![\w./-])(\d{1,3})[ -]?(?:(years?|yrs?|y|months?|mos?|mths?|weeks?|wks?|days?)[ -]?(?:old|o\b\.?|/o\b|\.o\b\.?)"
    r"|(?:years?|yrs?|y)?\.? ?[/,]? ?(?=(?-i:[MF])\b(?![.:/]\w)|(?:[a-z]+/)?(?:fe)?male))",
    re.IGNORECASE,
)
SEX_AFTER_AGE = re.compile(
    r"[ ,/-]*(?:[\w-]+(?:,? |/)){0,3}?(?i:(female|woman|lady|girl|widow|primi\w+|multi[gp]\w+)|(male|man|gentleman|boy|widower))\b|[ ,/]*(?:(F)|(M))\b"
)
SEX_ALONE = re.compile(
    r"(?<![\w.'-])(?:((?i:female)|F)|((?i:male)|M))(?![\w.'/-]|:| (?i:ward|medical|surgical|general))"
)
SOMEONE_ELSE = re.compile(
    r"(?i)\b(?:kin|nok|contact|guardian|spouse|wife|husband|son|daughter|father|mother|brother|sister|carer|caregiver"
    r"|witness|baby|infant|newborn|neonate|donor|partner|child|friend|grand\w+)\b"
)
INTRODUCED = re.compile(rf"(?:\b(?i:dictating on|summary (?:for|on|of)|your patient,?|note (?:for|on)) |^(?={TITLE}))")
EDGE = 8
LONGEST_BANNER = 240


class Mark(NamedTuple):
    what: What
    value: str
    span: Span
    weight: float  # 3 with a label, 2 in a banner, 1 in prose


def marks(source: str, page: Page) -> list[Mark]:
    lines = [Span(source, m[0], page.number, m.start()) for m in re.finditer(r"[^\n]*\w[^\n]*", page.live_text)]
    found: list[Mark] = []
    for number, line in enumerate(lines):
        if re.search(
            r"(?i)^\W*(?:next of kin|nok|emergency contact|guardian|baby|infant|newborn|donor)\b(?! of)", line.quote
        ):
            continue
        labelled = list(_labelled(line))
        if "|" in line.quote and not labelled and number + 1 < len(lines):
            labelled = list(_under_headers(line, lines[number + 1]))
        found += labelled
        identified = any(mark.what in ("mrn", "other_id", "date_of_birth") for mark in labelled)
        at_edge = number < EDGE or number >= len(lines) - 2
        if (identified or at_edge) and len(line.quote) < LONGEST_BANNER and not _is_prose(line.quote):
            following = lines[number + 1].quote if number + 1 < len(lines) else ""
            found += _banner(line, labelled, following)
        elif not SOMEONE_ELSE.search(line.quote[:40]):
            found += _introduced(line)
        found += _age_and_sex(line)
    return found


def _is_prose(text: str) -> bool:
    return len(re.findall(r"\b[a-z]{2,}\b", text)) > 7


def _labelled(line: Span) -> Iterator[Mark]:
    text = line.quote
    labels = [hit for hit in cues("identity").find(text) if hit.value != "not_a_name"]
    names: dict[str, Span] = {}
    for label in labels:
        at = match.end() if (match := SEPARATOR.match(text, label.end)) else label.end
        before = text[max(0, label.start - 24) : label.start]
        if label.value in ("other", "visit_id") or SOMEONE_ELSE.search(re.split(r" {2,}|\||\. ", before)[-1]):
            continue
        if label.value in ("name", "surname", "given"):
            opens_field = not before.strip() or re.search(r"(?:  |[|\d,;)-] ?)$", before)
            marked = bool(text[label.end : at].strip(" .")) or "name" in text[label.start : label.end].lower()
            if (opens_field or (marked and names)) and (name := _name_at(line, at, alone=label.value != "name")):
                if label.value != "name":
                    names[label.value] = name
                elif marked or (len(text) < 80 and not _is_prose(text)):
                    yield Mark("name", name.quote, name, 3 if marked else 2)
        elif mark := _value(label, line, at):
            yield mark
    if len(names) == 2:
        first, last = sorted(names.values(), key=lambda span: span.start or 0)
        whole = line.part(
            (first.start or 0) - (line.start or 0), (last.start or 0) - (line.start or 0) + len(last.quote)
        )
        yield Mark("name", f"{names['given'].quote} {names['surname'].quote}", whole, 3)
    elif names:
        yield from (Mark("name", name.quote, name, 2.5) for name in names.values())


def _value(label: Hit[str], line: Span, at: int) -> Mark | None:
    text = line.quote
    if label.value in ("mrn", "other_id"):
        number = NUMBER.match(text, at)
        dated = any(date.start == at and date.end - at > 7 for date in find_dates(text))
        if number and not dated and sum(map(str.isdigit, number[0])) >= 4:
            what: What = "mrn" if label.value == "mrn" else "other_id"
            return Mark(what, number[0], line.part(label.start, number.end()), 3)
    elif label.value == "date_of_birth":
        for date in find_dates(text):
            if 0 <= date.start - at <= 8 and date.value.year is not None:
                return Mark("date_of_birth", text[date.start : date.end], line.part(label.start, date.end), 3)
    elif label.value == "age":
        if age := re.compile(
            r"(?:[MF] ?/ ?)?(\d{1,3}(?: ?(?:years?|yrs?|y|months?|mos?|weeks?|days?)\b)?)(?![\d/.]\d)", re.I
        ).match(text, at):
            stands_alone = text[label.start].isupper() and (label.start == 0 or not text[label.start - 1].isalpha())
            return Mark("age", age[1], line.part(label.start, age.end()), 3) if stands_alone else None
    elif label.value == "sex" and (sex := re.compile(r"(f)(?:emale)?\b|m(?:ale)?\b", re.I).match(text, at)):
        return Mark("sex", "female" if sex[1] else "male", line.part(label.start, sex.end()), 3)
    return None


def _under_headers(header: Span, row: Span) -> Iterator[Mark]:
    """A table with labels in one row and values in the next."""
    labels, values = cells(header), cells(row)
    meanings = [cues("identity").get(label.quote) for label in labels]
    if len(labels) == len(values) and {"mrn", "other_id", "date_of_birth"} & set(meanings):
        for meaning, value in zip(meanings, values, strict=True):
            if meaning == "name" and (name := _name_at(value, 0)):
                yield Mark("name", name.quote, name, 3)
            elif meaning and value.quote and (mark := _value(Hit(0, 0, meaning), value, 0)):
                yield mark


def _name_at(line: Span, at: int, alone: bool = False) -> Span | None:
    """The name that starts here. It ends at a gap, at the next label, or where the capitals do."""
    text = line.quote
    end = gap.start() if (gap := FIELD_END.search(text, at)) else len(text)
    hits = [hit for hit in cues("identity").find(text) if at <= hit.start < end]
    end = min(
        [end, *(hit.start for hit in hits if hit.value != "not_a_name" and hit.start > at and _is_label(text, hit))]
    )
    if not (match := NAME.match(text[:end], at)):
        return None
    name = re.sub(r"(?<=[a-z]{4})\. .*|(?:, [MF]|,? (?i:male|female))$|[,. ]+$", "", match[0])
    if re.match(r" ?[/\d]", text[match.end() :]):  # "Ann Lee F 62", where a last letter is no initial
        name = re.sub(r" [MF]$", "", name)
    if re.match(r" (?:of|the|and|&) ", text[match.end() :]) and any(
        hit.value == "not_a_name" and hit.end - hit.start > 5 for hit in hits
    ):
        return None  # the start of an institution's name
    spoiled = any(hit.start < at + len(name) and (hit.value == "not_a_name" or hit.start == at) for hit in hits)
    words = re.findall(r"[^\W\d_]{2,}", name)
    a_clinician = re.match(r",? ?(?:M\.?D|D\.?O\b(?!\.?[BAD])|RN|NP|PA-C|MBBS|PharmD)\b", text[at + len(name) :])
    if (
        spoiled
        or a_clinician
        or len(words) < (1 if alone or re.search(r"\b[A-Z]\b", name) else 2)
        or section_named(name)
    ):
        return None
    return line.part(at, at + len(name))


def _is_label(text: str, hit: Hit[str]) -> bool:
    """ "Ward" and "Born" are surnames too, so a plain word is a label only with a mark or a number after it."""
    return hit.value not in ("other", "name") or bool(re.match(r"[\w ]{0,12}?[:#]| ?\d", text[hit.end :]))


def _banner(line: Span, labelled: list[Mark], following: str) -> Iterator[Mark]:
    """A patient's label: a name with no word before it, beside a number or a date of birth."""
    text = line.quote
    keys = [mark for mark in labelled if mark.what in ("mrn", "other_id", "date_of_birth")]
    bare = (
        None
        if keys or re.search(r"(?i)\b(?:fax|tel|ph|phone|job|acc\w*|pin|box)\b", text)
        else UNLABELLED_NUMBER.search(text)
    )
    name = next((mark.span for mark in labelled if mark.what == "name"), None)
    beside_key = bool(keys or bare or AGE.search(text))
    if name is None:
        starts = [0, *(gap.end() for gap in re.finditer(r" {2,}|[|•·] ?| [-–—/] |(?<=\d),? (?=[A-Z])", text))]
        starts += [m.start() for m in re.finditer(rf"(?<= )(?:[A-Z'’-]{{3,}}, ?[A-Z]|{TITLE}[A-Z])", text)]
        names = [
            found for at in sorted(set(starts)) if (found := _name_at(line, at)) and not _is_anothers(text, line, found)
        ]
        shaped = [
            found
            for found in names
            if re.match(rf"{TITLE}|[^ ]+(?: [A-Z]+)?, ?[A-Z]|.*\b[A-Z]{{3}}.*[a-z]|.*[a-z].*\b[A-Z]{{3}}", found.quote)
        ]
        if whole := [
            found
            for found in shaped
            if re.search(r"(?:^|  |[|•·] ?| [-–—/] )$", text[: (found.start or 0) - (line.start or 0)])
        ]:
            shaped = sorted(whole, key=lambda found: not re.match(TITLE, found.quote))
        names = [
            found
            for found in names
            if found in shaped
            or not re.search(r"(?i) (?:ward|unit|room)$", found.quote)
            and not kind_named(found.quote)
        ]
        above_key = len(text) < (120 if shaped else 50) and any(
            mark.what in ("mrn", "date_of_birth") for mark in _labelled(Span("", following))
        )
        if (
            name := next(iter(shaped + names), None)
            if beside_key
            else next(iter(shaped or names), None)
            if above_key
            else None
        ):
            yield Mark("name", name.quote, name, 2 if beside_key or shaped else 1.5)
    if name and (title := re.match(r"(?i)(mrs|ms|miss|smt|mdm|madam)\b|(?:mr|master|shri)\b", name.quote)):
        yield Mark("sex", "female" if title[1] else "male", name, 1)
    if name and bare:
        yield Mark("other_id", bare[0], line.part(*bare.span()), 2)
    if name and (keys or bare) and not any(mark.what == "date_of_birth" for mark in keys):
        dates = [date for date in find_dates(text) if date.value.year and 1900 < date.value.year < 2012]
        if dates:
            born = line.part(dates[0].start, dates[0].end)
            yield Mark("date_of_birth", born.quote, born, 2)
    if (keys or (name and beside_key)) and not any(mark.what == "sex" for mark in labelled):
        for sex in SEX_ALONE.finditer(text):
            if not (name and name.overlaps(line.part(*sex.span()))):
                yield Mark("sex", "female" if sex[1] else "male", line.part(*sex.span()), 2)
                break


def _is_anothers(text: str, line: Span, name: Span) -> bool:
    """After "Consultant:" or the like."""
    before = text[: (name.start or 0) - (line.start or 0)]
    return bool(re.search(r"(?i)(?:: *|\b(?:by|dr\.?|consultant|attending|doctor|gp)(?: \|)? )$", before))


def _introduced(line: Span) -> Iterator[Mark]:
    for cue in INTRODUCED.finditer(line.quote[:200]):
        if name := _name_at(line, cue.end()):
            yield Mark("name", name.quote, name, 1)


def _age_and_sex(line: Span) -> Iterator[Mark]:
    """ "76 y.o. female", "81F", "34 Y / M"."""
    text = line.quote
    age = AGE.search(text, 0, 260)
    if not age or int(age[1]) > 115 or SOMEONE_ELSE.search(text[max(0, age.start() - 30) : age.end() + 10]):
        return
    if (
        not age[2]
        and re.search(
            r"(?i)(?:temp\w*|\bt|tmax|fever|spike|bed|room|ward|catheter|foley|size|of|to|\d)\W{0,3}$",
            text[: age.start()][-16:],
        )
        and not re.search(r"\d{4}\W+$", text[: age.start()])
    ):
        return
    sex = SEX_AFTER_AGE.match(text, age.end())
    if not age[2] and (
        not sex or re.match(r" ?(?i:foley|cath|drain|sheath|tube)", text[sex.end() :]) or (int(age[1]) > 96 and sex[3])
    ):
        return
    if not sex and age[2][0].lower() != "y":
        return
    span = line.part(age.start(), sex.end() if sex else age.end())
    unit = {"m": " months", "w": " weeks", "d": " days"}.get((age[2] or "y")[0].lower(), "")
    yield Mark("age", age[1] + unit, span, 2 if sex else 1)
    if sex:
        yield Mark("sex", "female" if sex[1] or sex[3] else "male", span, 2)
