"""Lessons that add a line: a standard sentence, a sign-off, or a result from this patient's own chart."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from ascharted import gate
from ascharted.clinical.dates import Calendar, find_dates
from ascharted.clinical.drugs import find_drugs
from ascharted.clinical.labs import find_tests
from ascharted.clinical.lexicon import Hit, words
from ascharted.clinical.quantities import find_quantities
from ascharted.clinical.terms import find_terms
from ascharted.core.source import Ledger
from ascharted.discharge.draft import KeyResult
from ascharted.discharge.outcome import Outcome
from ascharted.discharge.render.model import SIGNER
from ascharted.discharge.results import result_line
from ascharted.discharge.series import series_of
from ascharted.gate.wording import NEGATIONS, read
from ascharted.learning import dates
from ascharted.learning.case import AGAINST_ADVICE, Case
from ascharted.learning.meaning import MARKER, phrases, spliced, without

SLOT = re.compile(r"\{(\w+)(?::([^}]+))?\}")
BLANK = re.compile(r"_{3,}|\.{5,}")
DOCTOR = re.compile(r"\b(?:Dr|Prof|Doctor)\.?(?: [A-Z][\w.'’-]*){1,3}")
NUMBERED = {
    "nights": r"(?i)((?:length of stay|\bLOS)\W+)#(?= (?:day|night))",
    "days": r"(?i)((?:length of stay|\bLOS)\W+)#(?= day)",
    "age": r"()\b#(?=[ -]year[ -]old)",
    "sex": r"(year[ -]old )#\b",
}
LISTS_OF_FACTS = (
    "patient", "principal_diagnosis", "secondary_diagnoses", "allergies", "procedures", "results", "pending_results",
    "discharge", "heading", "unplaced", "unchecked_drugs",
)  # fmt: skip
REPORTING = (*LISTS_OF_FACTS, "hospital_course", "escalations", "flags")
NO_RESULTS = ("medications", "allergies", "follow_up", "advice", "pending_results", "escalations", "flags", "heading")
INCLUDED = "result_always_given"
LONGEST_SENTENCE = 500


class Sentence(Struct, frozen=True, omit_defaults=True, tag="sentence", tag_field="kind"):
    text: str  # may hold slots for the patient's own fields
    first: bool = False  # opens its section; otherwise it ends it

    def __str__(self) -> str:
        return f'{"Open" if self.first else "End"} with "{self.text}"'

    def filled(self, case: Case, section: str) -> str | None:
        """The sentence for this case, unless it would say what the draft does not."""
        if any(slot[1] not in case.fields for slot in SLOT.finditer(self.text)):
            return None
        if not is_standard(self.text, section) or not claims(self.text) <= case.features:
            return None

        def value(slot: re.Match[str]) -> str:
            days = Calendar().find(case.fields[slot[1]]) if slot[2] else []
            return dates.write(days[0].value, slot[2]) if days else case.fields[slot[1]]

        return SLOT.sub(value, self.text)


class Include(Struct, frozen=True, omit_defaults=True, tag="result", tag_field="kind"):
    """A test to show whenever the chart has it. With no `wording`, it is shown as any key result is."""

    test: str
    wording: str = ""  # with {value}, {unit} and {date}
    again: bool = False  # even where the key results already give it
    first: bool = False

    def __str__(self) -> str:
        return f"Always give the {self.test}" + (f', as "{self.wording}"' if self.wording else "")

    def result(self, outcome: Outcome) -> KeyResult | None:
        line = result_line(outcome.facts, self.test)
        if line is None or not (self.again or all(result.test != self.test for result in outcome.draft.results)):
            return None
        if series := series_of(outcome.facts).get(self.test):
            sound = [reading for reading in series.readings if not reading.spoiled]
            if not sound:
                return None
            on_admission = bool(phrases("first value").find(self.wording))
            reading = sound[0 if on_admission else -1]
            conflicts = (flag.evidence for flag in outcome.draft.flags if flag.kind == "conflict")
            disputed = {span for spans in conflicts if set(spans) & set(reading.evidence) for span in spans}
            rivals = [it for it in series.readings if it.day == reading.day and disputed & set(it.evidence)]
            if len(rivals) > 1:
                text = f"{series.name} {' or '.join(it.charted for it in rivals)}{reading.when}: the chart gives both"
                line = replace(line, text=text, evidence=tuple(span for it in rivals for span in it.evidence))
            elif self.wording and wording_of(self.wording.format(value=1, unit="", date=""), self.test) is not None:
                field = outcome.draft.fields["admission_date" if on_admission else "discharge_date"]
                timely = any(day and abs((day - hit.value).days) < 2 for value in field.values
                             for hit in Calendar().find(value.text) for day in [reading.day])  # fmt: skip
                text = self.wording.format(
                    value=reading.number, unit=reading.result.unit or "", date=reading.when.strip(" ()") or "undated"
                )
                dated = "" if timely or "{date}" in self.wording else reading.when or " (undated)"
                line = replace(line, text=" ".join(f"{text}{dated}".split()), evidence=reading.evidence)
        line = replace(line, rule=INCLUDED) if line.basis == "derived" and self.wording else line
        return line if gate.check(line, Ledger(outcome.sources)).passed else None


def wording_of(text: str, test: str) -> str | None:
    """How a line words one value of a test, if its other words claim no more than first or last."""
    named = [Hit(start, end, "") for start, end, found in find_tests(text) if found.name == test]
    slots = [Hit(start, end, "{date}") for start, end, written in find_dates(text) if not _is_ratio(text, end)]
    covered = {at for hit in (*named, *slots) for at in range(hit.start, hit.end)}
    value = next((it for it in re.finditer(r"[<>]?\d+(?:[.,]\d+)*", text) if it.start() not in covered), None)
    if not value or len(named) != 1 or len(slots) > 1 or "{" in text or "}" in text:
        return None
    unit = re.compile(r" ?(%|[\w^µμ×*]+(?:/[\w.]*\w)+|(?:fL|pg|s|sec|ratio)\b)").match(text, value.end())
    slots += [Hit(*value.span(), "{value}"), *([Hit(*unit.span(1), "{unit}")] if unit else [])]
    rest = spliced(text, sorted([*named, *(hit._replace(value=" ") for hit in slots)]))
    if words(without(without(without(rest, "filler"), "last value"), "first value")) or re.search("[↑↓<>+]", rest):
        return None
    return spliced(text, sorted(slots)).replace("{value}", "{value}" if unit else "{value} {unit}")


def _is_ratio(text: str, end: int) -> bool:
    return text[end : end + 1] == "/"


def include_of(text: str, listed: Sequence[str], first: bool) -> Include | None:
    """The lesson in an added line that gives the value of one test."""
    tests = {test.name for _, _, test in find_tests(text)}
    if len(tests) != 1 or len(words(text)) > 24 or phrases("instruction").find(text) or len(find_drugs(text)) > 1:
        return None
    test = tests.pop()
    wording = wording_of(text, test)
    values = (hit.value for hit in find_quantities(text) if hit.value.unit.measures != "time")
    if wording is None and (test in listed or find_drugs(text) or not find_tests(text[:30]) or not any(values)):
        return None
    stamped = any(phrases(cue).find(wording or "") for cue in ("first value", "last value"))
    return Include(test, wording or "", test in listed or stamped, first)


def sentence_of(text: str, case: Case, first: bool) -> Sentence:
    """An added line, with slots in place of the patient's own fields."""
    text = text.replace("{", "(").replace("}", ")")
    for name in ("name", "mrn", "principal_diagnosis"):
        if len(value := case.fields.get(name, "")) > 3 and (name != "principal_diagnosis" or ":" in text):
            text = text.replace(value, f"{{{name}}}")
    for name, pattern in NUMBERED.items():
        if value := case.fields.get(name, ""):
            text = re.sub(pattern.replace("#", re.escape(value)), rf"\g<1>{{{name}}}", text, count=1)
    hits = {}
    for name in ("date_of_birth", "admission_date", "discharge_date"):
        for _, _, day in Calendar().find(case.fields.get(name, "")):
            for start, end, _ in find_dates(text):
                if format := next(dates.formats_of(day, text[start:end]), None):
                    hits[start] = Hit(start, end, f"{{{name}:{format}}}")
    return Sentence(spliced(text, sorted(hits.values())), first)


def is_sign_off(text: str, section: str, clinician: str) -> bool:
    signs, blank = phrases("sign-off").find(text), BLANK.search(text)
    if section not in ("signature", "notes"):
        return bool(signs and (DOCTOR.search(text) or clinician.casefold() in text.casefold()))
    name = DOCTOR.fullmatch(text.partition(",")[0]) or text.casefold() == clinician.casefold()
    short = len(words(text)) < 16 and not find_terms(text)
    return bool(blank or (short and (signs or name or phrases("valediction").find(text))))


def sign_off(text: str, clinician: str) -> Sentence:
    """Blanks stand for the signer's name and for any date, so that a draft never looks signed."""
    text = spliced(text, [Hit(start, end, "_" * 10) for start, end, _ in find_dates(text)])
    text = re.sub(r"\b\d\d?:\d\d\b", "_" * 5, text.replace("{", "(").replace("}", ")"))
    text = BLANK.sub(lambda blank: blank[0][: len(SIGNER) - 1], text)
    signs = phrases("sign-off").first(text)
    name = DOCTOR.search(text) or re.search(rf"\b{re.escape(clinician)}\b", text, re.IGNORECASE)
    blank = BLANK.search(text)
    dated = blank and re.search(r"(?i)\b(?:date|time|on|bleep|pager|gmc|grade|role|number)\W*$", text[: blank.start()])
    if place := name or (None if dated else blank):
        return Sentence(text[: place.start()] + SIGNER + text[place.end() :])
    return Sentence(f"{text.rstrip('.:')}: {SIGNER}" if signs and not blank else text)


def is_bare(text: str) -> bool:
    """A sign-off with nothing in it but its own cue words, blanks and labels."""
    rest = without(without(without(text, "sign-off"), "valediction"), "filler")
    return not words(without(rest, "signer"))


@lru_cache(maxsize=1024)
def claims(text: str) -> frozenset[str]:
    """What must be true of a case for the sentence to be said of it."""
    return frozenset(_claims(text))


def _claims(text: str) -> Iterator[str]:
    text = SLOT.sub("it", text)
    if any("AGAINST ADVICE" in word.senses for word in read(text).words) or re.search(
        r"(?i)against\b.{,9}advice", text
    ):
        yield AGAINST_ADVICE
    instruction = phrases("instruction").first(text)
    for start, _, drug in find_drugs(text):
        if not (instruction and instruction.start < start and re.search(r"(?i)avoid|do not take", text[:start])):
            yield from (f"drug: {name}" for name in drug.ingredients or [drug.name.lower()])
    for start, end, term in find_terms(text):
        warned = instruction or any(cue.kind == "conditional" for cue in read(text).cues) or "risk" in text.lower()
        topic = re.match(r" (?:prophylaxis|risk|clinic|assessment|screening|team|nurse|relief)", text[end:])
        if term.kind in ("condition", "procedure", "symptom") and not (warned or topic):
            denied = any(cue.kind in NEGATIONS and cue.scope_start <= start < cue.scope_end for cue in read(text).cues)
            yield f"{'denied' if denied else 'has'}: {term.name}"


def is_standard(text: str, section: str) -> bool:
    """Whether a sentence could be house wording: it gives no date, dose or result, and fills no gap in a list."""
    bare = SLOT.sub("it", text)
    wording = read(bare)
    if len(text) > LONGEST_SENTENCE or MARKER.search(text) or any(it.value.year for it in find_dates(bare)):
        return False
    if any(not it.value.swappable for it in find_dates(bare)):
        return False
    labelled = re.match(r"[^.:]{1,30}: (?!it\b)", bare) and AGAINST_ADVICE not in claims(text)
    if section in REPORTING and (find_quantities(bare) or labelled):
        return False  # a count, or a field of the clinician's own, is about one patient however many share it
    field = re.fullmatch(r"[^.:]{1,30}: (?!it\b|_)\S+(?: \S+){0,2}", bare)
    if field and section not in ("signature", "letterhead", "preface") and not phrases("instruction").find(bare):
        return False
    amounts = [hit.value for hit in find_quantities(bare) if hit.value.unit.measures != "time"]
    threshold = phrases("instruction").find(bare) and not find_drugs(bare)
    measured = find_tests(bare) or find_drugs(bare) or any(amount.unit.name for amount in amounts)
    if amounts and measured and not threshold:
        return False
    denied = any(cue.kind in NEGATIONS for cue in wording.cues) or bool({"none", "nil", "nkda"} & set(words(bare)))
    if denied and ("ALLERGY" in wording.senses or "nkda" in words(bare)):
        return False
    if section == "medications" and find_drugs(bare[:25]) and not phrases("instruction").find(bare):
        return False
    return section not in LISTS_OF_FACTS or (
        (len(words(bare)) > 3 or bare != text) and not denied and not find_tests(bare)
    )
