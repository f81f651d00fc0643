"""Cuts one patient's pages into notes, sections and passages."""

import datetime
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count

from msgspec.structs import replace

from ascharted.clinical.dates import Calendar, DateOrder, time_at
from ascharted.clinical.drugs import find_drugs
from ascharted.clinical.facts import Context, NoteKind, Section
from ascharted.clinical.sentences import sentences
from ascharted.core.source import Source, Span
from ascharted.observe.calendars import calendars
from ascharted.observe.headings import Heading, column_named, is_header_row, kind_named, list_of_drugs, section_named
from ascharted.observe.labels import Part, labelled_parts
from ascharted.observe.lines import DOSE, Line, lines_of
from ascharted.observe.passage import Passage, cells

MEDICATION_LISTS = ("medications", "home_medications", "ward_medications", "discharge_medications")
# A label such as "Allergies: none" speaks for its own line only, unless a list follows it.
ONE_LINE = (
    "allergies", "principal_diagnosis", "provisional_diagnosis", "condition", "disposition", "family", "social",
    "indication", "procedures", "pending", "complaint",
)  # fmt: skip
# These have sub-headings of their own: problems, kinds of drug, clinics.
NESTING = (*MEDICATION_LISTS, "assessment", "plan", "course", "follow_up", "results", "microbiology", "imaging")
# In these, a date that opens a line dates that line, and starts no new note.
DATED_LISTS = (
    "course", "follow_up", "procedures", "past_history", "past_surgery", "pending", "results", "microbiology", "imaging",
)  # fmt: skip
WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
BEFORE_ENTRY_DATE = re.compile(
    rf"\W*(?:(?:date(?:\W+time| of (?:service|entry|note|visit))?|dos|entered|dated?|(?:hospital |post.?op )?"
    rf"(?:day|pod|hd|d) ?#?\d+)\W+)?{WEEKDAY}(?:\d\d:?\d\d )?",
    re.IGNORECASE,
)
BEFORE_SPECIMEN_DATE = re.compile(r"(?:collect|sampl|drawn|specimen|date of (?:study|exam|coll))[\w /]{0,16}\W+", re.I)
DATES_THE_NOTE = re.compile(
    r"(?:\b(?:date[a-z/ ]{0,24}|admit\w*|adm|d\.?o\.?[ads]|discharged?(?: home)?|signed\b.{0,50}|performed|entered|"
    r"dictated|written|seen|d|reported)\b\W*(?:on |at )?)$",
    re.IGNORECASE,
)
NOT_THE_NOTES_DATE = re.compile(r"birth|born|\bd\.?o\.?b|print|expected|estimated|planned|review|follow|next", re.I)
AUTHORED = re.compile(r"\b(?:dr|round|wr|author|md|rn)\b", re.IGNORECASE)
ADDENDUM = re.compile(r"(?:addendum|amendment|correction)\b ?(?:[:.–—-] ?|(?=\(?\d))", re.IGNORECASE)
LEAVING = re.compile(r"disch|d\.?o\.?d|\bout\b|transfer", re.IGNORECASE)


@dataclass
class Note:
    """Filled in as it is read: its date may stand in its last line."""

    number: int
    kind: NoteKind
    day: datetime.date | None = None
    time: datetime.time | None = None
    stated: list[tuple[bool, datetime.date, datetime.time | None]] = field(default_factory=list)

    def dated(self) -> tuple[datetime.date | None, datetime.time | None]:
        """Failing a date of its own, a note is as late as the discharge that it records, or else its first date."""
        if self.day or not self.stated:
            return self.day, self.time
        if self.kind == "discharge":
            _, day, time = max(self.stated, key=lambda stated: stated[:2])
            return day, time
        return next(((day, time) for leaving, day, time in self.stated if not leaving), self.stated[0][1:])


def passages(sources: Sequence[Source], order: DateOrder | None = None) -> list[Passage]:
    dates, numbers = calendars(sources, order), count(1)
    found: list[Passage] = []
    for source, lines in lines_of(sources):
        reader = _Reader(source, dates[source.id], numbers)
        for line in lines:
            reader.read(line)
        found += reader.finish()
    return found


class _Reader:
    """Walks down one document, keeping track of the note, the section and the table that it is in."""

    def __init__(self, source: Source, calendar: Calendar, numbers: Iterator[int]) -> None:
        self.calendar, self.numbers = calendar, numbers
        self.kind: NoteKind = kind_named(re.sub(r"[\W_]+", " ", source.id.rsplit("/")[-1]), 9) or "other"
        self.note = Note(next(numbers), self.kind)
        self.section: Section = ""
        self.heading: Span | None = None
        self.outer: tuple[Section, Span | None] | None = None  # where to return when an inline label's scope ends
        self.columns: tuple[Span, ...] = ()
        self.filled = False  # has the section had any text yet?
        self.begun = False  # has the note?
        self.page_begun: int | None = 0  # the last page that has had any
        self.line_number = 0
        self.found: list[tuple[Note, Passage]] = []

    def finish(self) -> list[Passage]:
        done = []
        # A letter has no title, and is known for a summary by telling of both ends of the stay in one breath.
        for note in {id(note): note for note, _ in self.found}.values():
            if self.kind == "other" and {leaving for leaving, *_ in note.stated} == {True, False}:
                note.kind = "discharge"
        for note, passage in self.found:
            day, time = (passage.context.day, passage.context.time) if passage.context.day else note.dated()
            context = Context(note.number, note.kind, passage.context.section, day, time, passage.context.ocr)
            done.append(replace(passage, context=context))
        return done

    def read(self, line: Line) -> None:
        self.line, self.line_number = line, next(self.numbers)
        self.line_day: datetime.date | None = None
        self.line_time: datetime.time | None = None
        if line.struck:
            return self.emit(line.span, columns=self.columns)
        if self.read_title() or self.read_heading():
            return None
        if addendum := ADDENDUM.match(line.span.quote):
            day = self.note.dated()[0]
            self.start_note("addendum")
            self.note.stated += [(True, day, None)] if day else []
            return self.read_text(self.after_date(line.span.part(addendum.end())))
        self.note_dates()
        if line.running and not any(part.section == "allergies" for part in labelled_parts(line.span)):
            return self.emit(line.span, section="identity")
        if "|" in line.span.quote and self.read_row():
            return None
        return self.read_text(self.after_date(line.span))

    def start_note(self, kind: NoteKind) -> None:
        if self.begun:
            self.note = Note(next(self.numbers), kind)
        self.note.kind, self.begun = kind, False
        self.enter("", None)

    def enter(self, section: Section, heading: Span | None) -> None:
        self.section, self.heading, self.outer, self.columns, self.filled = section, heading, None, (), False

    def read_title(self) -> bool:
        line, text = self.line, self.line.span.quote
        name, _, value = text.partition(":")
        titled = bool(re.search(r"(?i)\b(?:title|type|document)\s*$", name) and value)
        text = value if titled else text
        if line.bullet or len(text) > 130 or DOSE.search(text) or text.count("|") > 2:
            return False
        dates = self.calendar.find(text)
        first_cell = text.split("|")[0]
        if (dates and BEFORE_ENTRY_DATE.fullmatch(text[: dates[0].start])) or not (
            kind := kind_named(first_cell) or ("progress" if titled else None)
        ):
            return False
        opens = line.top and self.page_begun != line.span.page
        section = section_named(first_cell.strip(" :"))
        a_field = re.search(r"(?i)\bdate\b|\bdiagnos|\bdx\b", re.split(r"\s{3}|[:\d]", text)[0])
        has_value = re.match(r"[^:\d]*:\s*[^\W\d]", text) or ("|" in text and not line.emphasised)
        signed = bool(dates) and (line.after_gap or bool(re.search(r"\bby\b|(?i:\bnotes?\b)", text)))
        a_sentence = bool(re.search(r"[a-z]{3}\.(?: |$)", text)) and not line.emphasised
        stands_out = line.emphasised or first_cell.isupper() or titled or signed or opens or (line.top and line.running)
        stands_out |= line.after_gap and bool(
            re.search(r"(?i)\b(?:notes?|summary|report|addendum|record|letter)\b", text)
        )
        if a_field or has_value or a_sentence or not stands_out:
            return False
        if section and not opens:
            return False
        if not (opens or titled or len(first_cell.split()) > 1 or kind == "addendum" or dates):
            return False
        if not self.begun and self.note.kind == "discharge" and kind != "addendum" and self.found:
            kind = "discharge"  # a department's name under the title
        self.start_note(kind)
        self.kind = kind
        if dates:
            self.note.day, self.note.time = dates[0].value, _time(text, dates[0].end)
        self.emit(line.span, section="identity")
        lists = kind in ("discharge", "pharmacy", "administration") and section in MEDICATION_LISTS
        self.enter(self.resolve(section) if section and (lists or kind in ("laboratory", "imaging")) else "", line.span)
        return True

    def read_heading(self) -> bool:
        line = self.line
        text = line.span.quote.strip(" |")
        label = text.lstrip("# ").rstrip(" :/-–")
        marked = line.emphasised or text.endswith(":")
        if "|" in text or re.search(r":\s*\S", re.sub(r"\([^()]*\)|\d:\d", "", label)) or DOSE.search(text):
            return False
        if text.endswith(".") or (line.bullet and not marked and not text.isupper()):
            return False
        if (dates := self.calendar.find(text)) and BEFORE_ENTRY_DATE.fullmatch(text[: dates[0].start]):
            return False
        named = section_named(label)
        if named is None and (marked or text.isupper() or (line.after_gap and not self.section)):
            named = section_named(label, 2 if marked else 1)
        named = named or (None if line.bullet else list_of_drugs(label))
        if named in ("procedures", "condition", "other") and self.section in NESTING and not (marked or line.after_gap):
            named = named if text[0].isupper() else None
        if named and not (text.startswith("#") and self.section in ("assessment", "plan")):
            self.enter(self.resolve(named), line.span.strip(" :|"))
            self.line_day = None
            return True
        if marked and len(label.split()) <= 8 and not line.running and not self.calendar.find(text):
            if self.section in NESTING:
                self.emit(line.span)
                self.heading = line.span.strip(" :") if self.section not in MEDICATION_LISTS else self.heading
                return True
            if self.filled and not line.bullet:
                self.enter("", line.span.strip(" :"))
        return False

    def resolve(self, named: Heading) -> Section:
        """What a heading means here: "Impression" in an X-ray report, or "Stopped" under a list of drugs."""
        reporting = self.note.kind in ("imaging", "laboratory") or self.section == "imaging"
        if named == "act" or (named == "medications" and self.section == "discharge_medications"):
            return self.section if self.section in MEDICATION_LISTS else "medications"
        if named == "report" or (reporting and named == "assessment" and self.note.kind != "discharge"):
            if not reporting:
                return ""
            return "imaging" if self.note.kind == "imaging" or self.section == "imaging" else "results"
        if named == "allergies" and (self.note.kind == "laboratory" or self.section in ("microbiology", "results")):
            return self.section if "sensitiv" in self.line.span.quote[:30].lower() else named
        if named == "history" and self.note.kind == "imaging":
            return "indication"
        return "" if named == "other" else named

    def note_dates(self) -> None:
        text = self.line.span.quote
        for date in self.calendar.find(text):
            before = re.split(r"\s{3}|\d{4}\W", text[max(0, date.start - 60) : date.start])[-1]
            label = DATES_THE_NOTE.search(before)
            heads = (
                self.line.top
                and not (self.begun or self.line.running)
                and re.fullmatch(r"[^\W\d][\w &/,-]{8,60}", before)
            )
            near = self.calendar.near and abs(date.value - self.calendar.near).days < 365
            if (
                (label or (heads and near))
                and not NOT_THE_NOTES_DATE.search(before)
                and (self.note.kind != "laboratory" or self.line.top)
            ):
                self.note.stated.append((bool(label and LEAVING.search(label[0])), date.value, _time(text, date.end)))

    def after_date(self, span: Span) -> Span:
        """Takes the date off the front of an entry, and starts a note there."""
        text = span.quote
        dates = self.calendar.find(text[:80])
        if not dates:
            return span
        date, before = dates[0], text[: dates[0].start]
        time = time_at(text, date.end)
        end = time.end if time else date.end
        role = kind_named(before, 3) if len(text) < 80 and not text.endswith(".") and ":" not in before else None
        specimen = BEFORE_SPECIMEN_DATE.fullmatch(before)
        if self.kind in ("imaging", "laboratory") and not specimen and self.names_a_study(text, before):
            self.start_note(self.kind)
            self.note.day, self.note.time = date.value, time.value if time else None
            return span
        if not (BEFORE_ENTRY_DATE.fullmatch(before) or specimen or role in ("nursing", "progress", "pharmacy")):
            return span
        bare = date.end - date.start <= 5 and "/" in text[date.start : date.end]
        if self.calendar.near and abs(date.value - self.calendar.near).days > 365:
            return span
        if (
            bare
            and re.match(r"/7|/52|/12 (?:h/o|hist|ago)|/10 pain", text[text.index("/", date.start) :])
            and self.note.day
        ):
            if not 0 <= (date.value - self.note.day).days <= 7:
                return span
        listed = self.section in DATED_LISTS and not (self.outer and self.note.kind not in ("discharge", "laboratory"))
        listed = listed and not (
            self.line.emphasised or (self.line.after_gap and self.note.kind in ("nursing", "procedure"))
        )
        if listed and self.section == "follow_up" and not (self.line.after_gap and time):
            return span
        if listed and self.note.kind != "progress" and not time and self.section != "follow_up" and not specimen:
            self.line_day = date.value
            return span if self.section != "course" else span.part(end).strip(" :,.-–—|)")
        rest = span.part(len(text) - len(text[end:].lstrip(" :,.-–—|)]")))
        is_header = len(rest.quote.split()) <= 10 and not rest.quote.endswith(".") and ":" not in rest.quote
        author = rest.quote if is_header else re.split(r"[.:]", rest.quote)[0]
        kind = role or kind_named(author, 5 if is_header else 1)
        if kind in ("laboratory", "imaging", "emergency", "admission", "discharge") and not is_header:
            kind = None
        later = self.kind in ("admission", "emergency", "other") and self.begun
        section = self.section if specimen or (not self.begun and not self.filled) else ""
        heading = self.heading if section else None
        self.start_note(kind or ("progress" if later else self.kind if self.begun else self.note.kind))
        self.enter(section, heading)
        self.note.day, self.note.time = date.value, time.value if time else None
        self.emit(span.part(0, end), section="identity")
        if is_header and ((kind and len(rest.quote.split()) < 4) or AUTHORED.search(rest.quote)):
            self.emit(rest, section="identity")
            return rest.part(0, 0)
        return rest

    def names_a_study(self, text: str, before_date: str) -> bool:
        """A line such as "XR Chest 6 May 2026" heads one report among several."""
        heads = self.line.after_gap or self.line.emphasised
        plain = re.fullmatch(r"[^\W\d][^\d|:]{1,60}", before_date) and not NOT_THE_NOTES_DATE.search(before_date)
        return bool((heads and plain and not self.line.top) or (plain and self.line.after_gap)) and not text.endswith(
            "."
        )

    def read_row(self) -> bool:
        """A row of a table. A row of labels and their values is left to be read as text."""
        span, row = self.line.span, cells(self.line.span)
        texts = [cell.quote for cell in row]
        same_table = bool(self.columns) and len(self.columns) - 2 <= len(row) <= len(self.columns) + 1
        if is_header_row(texts, self.line.emphasised) and not (same_table and not self.filled and len(row) > 2):
            if self.outer:
                self.enter(*self.outer)
            holds = set(map(column_named, texts))
            if "drug" in holds and holds & {"dose", "frequency", "strength"} and self.section not in MEDICATION_LISTS:
                self.enter("medications", None)
            self.columns, self.filled = tuple(row), False
            return True
        of_drugs = same_table and any(column_named(cell.quote) == "drug" for cell in self.columns)
        of_drugs = of_drugs and not section_named(texts[0]) and bool(DOSE.search(span.quote) or find_drugs(span.quote))
        if (
            (not same_table or len(self.columns) == 2)
            and not of_drugs
            and any(part.section for part in labelled_parts(span))
        ):
            self.columns = () if len(self.columns) != 2 else self.columns
            return False
        columns = self.columns if same_table else ()
        if self.outer and self.filled and not columns and self.section not in MEDICATION_LISTS:
            self.enter(*self.outer)
        dates = self.calendar.find(texts[0])
        prose = [cell for cell in row[1:] if len(cell.quote.split()) >= 6 or cell.quote.endswith(".")]
        if dates and BEFORE_ENTRY_DATE.fullmatch(texts[0][: dates[0].start]) and self.section != "follow_up":
            self.line_day, self.line_time = dates[0].value, _time(span.quote.replace("|", " "), dates[0].end)
            if prose and self.section not in (*MEDICATION_LISTS, "results", "microbiology", "imaging", "procedures"):
                kept = self.columns
                self.start_note("progress" if self.kind in ("other", "admission") else self.kind)
                self.note.day, self.note.time, self.columns = self.line_day, self.line_time, kept
                self.emit(span.part(0, (prose[0].start or 0) - (span.start or 0)).strip(" |"), columns=columns)
                for cell in row[row.index(prose[0]) :]:
                    self.read_text(cell)
                self.columns = kept
                return True
        self.emit(span, columns=columns)
        return True

    def read_text(self, span: Span) -> None:
        if not span.quote:
            return
        parts = labelled_parts(span)
        if not parts[0].section:
            self.leave_scope(parts[0])
        for part in parts:
            if part.section and part.label:
                outer, columns = self.outer or (self.section, self.heading), self.columns
                self.enter(self.resolve(part.section), part.label)
                self.columns = columns if len(columns) == 2 else ()
                # A label with nothing after it is a heading for the lines below.
                self.outer = outer if part.body.quote and self.section not in ("assessment", "plan", "course") else None
            elif part is not parts[0] and self.outer:
                self.enter(*self.outer)
            if part.body.quote.startswith("#") and self.section in ("assessment", "plan", ""):
                self.heading = part.body.part(0, len(part.body.quote.split(":")[0])).strip("# ")
            body = part.body
            if part.section == "other" and part.label and body.quote:
                body = span.part(
                    (part.label.start or 0) - (span.start or 0), (body.start or 0) - (span.start or 0) + len(body.quote)
                )
            for start, end in sentences(body.quote):
                self.emit(body.part(start, end))
                # In the middle of a paragraph, "Allergies: none." speaks for one sentence.
                if part is not parts[0] and not parts[0].section and self.section in ONE_LINE and self.outer:
                    self.enter(*self.outer)
        if parts[-1].section and not parts[-1].body.quote and len(parts) > 1 and self.section in ONE_LINE:
            self.outer = ("", None)

    def leave_scope(self, part: Part) -> None:
        """Ends the section where a line no longer reads as a part of it."""
        line, text = self.line, part.body.quote
        has_label = bool(re.match(r"[^\W\d][\w /.'&-]{1,30}:", text))
        prose = len(text.split()) > 25
        if text.startswith("#") and self.section not in ("assessment", "plan", "course", "diagnoses", "past_history"):
            if not self.section.endswith(("diagnosis", "diagnoses")):
                self.enter("assessment", None)
        elif line.bullet or not self.filled:
            return
        elif self.outer and (self.section in ONE_LINE or line.after_gap or prose or has_label):
            if self.section not in NESTING or line.after_gap or (prose and self.section in MEDICATION_LISTS):
                self.enter(*self.outer)
        elif (self.section in ONE_LINE and self.section not in ("family", "social") and (line.after_gap or prose)) or (
            self.section not in NESTING and line.after_gap and prose and self.section != "history"
        ):
            self.enter("", None)

    def emit(self, span: Span, section: Section | None = None, columns: tuple[Span, ...] = ()) -> None:
        line = self.line
        if section is None:
            self.filled = True
            if not line.top or span.quote.endswith(".") or self.section or DOSE.search(span.quote):
                self.begun, self.page_begun = True, span.page
        context = Context(
            section=self.section if section is None else section, day=self.line_day, time=self.line_time, ocr=line.ocr
        )
        item = line.bullet or (len(line.span.quote.split()) <= 14 and span.quote == line.span.quote)
        heading = self.heading if section is None else None
        passage = Passage(span, context, self.calendar, self.line_number, heading, columns, item, line.struck)
        self.found.append((self.note, passage))


def _time(text: str, at: int) -> datetime.time | None:
    return hit.value if (hit := time_at(text, at)) else None
