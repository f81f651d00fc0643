"""What a lesson may know of the case in hand. All of it is read from the draft, and none of it is stored."""

import datetime
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from ascharted.clinical.assertion import assertion
from ascharted.clinical.dates import Calendar, Written, find_dates, proven_order
from ascharted.clinical.drugs import find_drugs
from ascharted.clinical.lexicon import words
from ascharted.clinical.terms import find_terms
from ascharted.core.files import sha256
from ascharted.core.statement import MISSING
from ascharted.discharge.draft import TAKEN_HOME
from ascharted.discharge.render.lines import GROUPS, LABELS
from ascharted.discharge.render.model import Document, Line
from ascharted.discharge.render.text import line_text
from ascharted.learning.meaning import MARKER

ALWAYS, AGAINST_ADVICE = "always", "flag: against advice"
NOT_TAKEN = {group.casefold() for change, (group, _, _) in GROUPS.items() if change not in TAKEN_HOME}
OPTIONAL = ("escalations", "procedures", "pending_results", "advice", "allergies", "follow_up")
MARGIN = datetime.timedelta(2)


class Case(NamedTuple):
    fields: dict[str, str]  # those that have one value
    names: frozenset[str]  # the words that identify the patient
    features: frozenset[str]  # such as "drug: warfarin" and "flag: interaction"
    calendar: Calendar
    stay: tuple[datetime.date, datetime.date] | None

    @property
    def marks(self) -> frozenset[str]:
        """The features, both by name and as the memory hides them."""
        return self.features | set(map(hidden, self.features))

    @property
    def patient(self) -> str:
        """Tells one patient from the next, and is too short to tell who either is."""
        return fingerprint(" ".join(sorted(self.names or self.features)), 4)

    def has_day(self, day: datetime.date) -> bool:
        return self.stay is not None and "admission_date" in self.fields and self.stay[0] <= day <= self.stay[1]

    def day(self, written: Written, past: bool = True) -> datetime.date | None:
        """A date that lacks its year, or could be read two ways, is known only if it falls within the stay."""
        if (written.year or 0) > 99 and (day := self.calendar.read(written)):
            return day
        if not self.stay or (written.swappable and not (past and written.year)):
            return None
        first, last = self.stay
        days = {written.read(order, first) for order in ("dmy", "mdy")}
        within = [day for day in days if day and first - MARGIN <= day <= last + MARGIN]
        return within[0] if len(within) == 1 else None


def fingerprint(text: str, length: int = 8) -> str:
    return sha256(text.encode())[:length]


@lru_cache(maxsize=4096)
def hidden(feature: str) -> str:
    return f"#{fingerprint(feature, 5)}"


def case_of(document: Document) -> Case:
    lines = {section.key: section.lines for section in document.sections}
    labelled = [line_text(line).partition(": ") for key in ("patient", "discharge") for line in lines.get(key, ())]
    values = {name: [value for said, _, value in labelled if said == label] for name, label in LABELS.items()}
    values["principal_diagnosis"] = list(map(line_text, lines.get("principal_diagnosis", ())))
    fields = {str(name): said[0] for name, said in values.items() if len(said) == 1 and not MARKER.search(said[0])}
    identity = [document.patient, *(MARKER.sub("", value) for value in values["name"] + values["mrn"])]
    names = frozenset(words(" ".join(identity))) - {"mrn", "born", "name", "missing", "dob", "or"}
    written = (hit.value for part in lines.values() for line in part for hit in find_dates(line_text(line)))
    dates = [
        hit.value for name in ("admission_date", "discharge_date") for hit in Calendar().find(fields.get(name, ""))
    ]
    stay = (min(dates), max(dates)) if dates else None
    if stay and len(dates) == 2:
        nights = (stay[1] - stay[0]).days
        fields |= {"nights": str(nights), "days": str(nights + 1)}
    calendar = Calendar(proven_order(written) if not stay else None)
    return Case(fields, names, frozenset(_features(lines, fields)), calendar, stay)


def mentioned(text: str) -> Iterator[str]:
    """The drugs and illnesses that a text affirms, with the classes that they belong to."""
    for _, _, drug in find_drugs(text):
        yield from (f"drug: {name}" for name in (*drug.ingredients, *drug.classes))
    for start, end, term in find_terms(text):
        if term.kind in ("condition", "procedure", "symptom") and assertion(text, start, end) in ("present", "past"):
            yield from (f"has: {name}" for name in (term.name, *term.family) if term.known)


def _features(lines: dict[str, tuple[Line, ...]], fields: dict[str, str]) -> Iterator[str]:
    yield ALWAYS
    for key in OPTIONAL:
        said = [line_text(line) for line in lines.get(key, ())]
        yield f"{'section' if said and not said[0].startswith(MISSING) else 'nothing in'}: {key}"
    for line in (*lines.get("escalations", ()), *lines.get("flags", ())):
        label, colon, _ = line_text(line).partition(": ")
        if colon and len(label.split()) < 3 and not find_drugs(label):
            yield f"flag: {'on request' if 'on request:' in line_text(line) else label.lower()}"
    for line in lines.get("medications", ()):
        yield from (f"medicines: {change}" for change, (group, _, _) in GROUPS.items() if group == line.group)
        yield from ["medicines: dose missing"] if MISSING in line_text(line) else []
        if line.group.casefold() not in NOT_TAKEN:
            yield from mentioned(line_text(line).partition(": ")[0])
    for key in ("principal_diagnosis", "secondary_diagnoses", "procedures"):
        for line in lines.get(key, ()):
            yield from (feature for feature in mentioned(line_text(line)) if feature.startswith("has"))
    for line in lines.get("allergies", ()):
        if not line_text(line).lower().startswith(("no ", "nk", "nil", "none", "[")):
            yield "allergy: any"
            yield from (name.replace("drug", "allergy", 1) for name in mentioned(line_text(line)) if "drug:" in name)
    if fields.get("age", "").isdecimal():
        age = int(fields["age"][:3])
        yield from (f"age: {limit} or over" for limit in (65, 75, 80) if age >= limit)
        yield from (f"age: under {limit}" for limit in (18, 50, 65) if age < limit)
    if fields.get("sex") in ("female", "male"):
        yield f"sex: {fields['sex']}"
    place = words(fields.get("disposition", ""))
    yield from (f"goes to: {word}" for word in ("nursing", "rehabilitation", "hospice", "home") if word in place)
