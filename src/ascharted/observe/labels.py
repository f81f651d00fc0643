"""Cuts a line at the labels that name a section: "Disposition: home   Condition: stable"."""

import re
from functools import lru_cache
from typing import NamedTuple

from ascharted.clinical.cues import cues
from ascharted.clinical.sentences import sentences
from ascharted.core.source import Span
from ascharted.observe.headings import Heading, section_named

GAP = re.compile(r" {3,}|\t| ?\| ?")
COLON = re.compile(r"(?<!\d):-?|:(?!\d)")
OTHER_MARKS = re.compile(r"(?<=[A-Z])/(?= |$)| [-–—=] |[–—]|(?<=[a-zA-Z])- ")
# Within a line, these are too often something else: a pulse, a therapist, a problem's name.
NOT_INLINE = re.compile(r"(?i)p|pe|a|s|o|all|op|mar|home|inpatient|rec|surgery")
# Forms filled in by hand put no mark between a label and its value, and nor does OCR always see one.
UNMARKED = (
    "diagnoses", "principal_diagnosis", "provisional_diagnosis", "secondary_diagnoses", "past_history", "family",
    "social", "allergies", "home_medications", "discharge_medications", "complaint", "examination", "condition",
)  # fmt: skip


class Part(NamedTuple):
    section: Heading | None
    label: Span | None
    body: Span


@lru_cache(maxsize=64)
def labelled_parts(line: Span) -> list[Part]:
    """A part with no section is text that stands before any label, or apart from the last one."""
    fields: list[Span] = []
    at = 0
    for gap in (*GAP.finditer(line.quote), None):
        if (piece := line.part(at, gap.start() if gap else None).strip()).quote:
            fields.append(piece)
        at = gap.end() if gap else at
    parts: list[Part] = []
    for number, piece in enumerate(fields):
        waiting = parts[-1] if parts and parts[-1].section and not parts[-1].body.quote else None
        named = section_named(piece.quote.rstrip(" :")) if len(fields) > 1 and not waiting else None
        if named and (number % 2 == 0 or piece.quote.endswith(":")) and not NOT_INLINE.fullmatch(piece.quote):
            parts.append(Part(named, piece.strip(" :"), piece.part(0, 0)))
            continue
        first, *others = _cut(piece, opens_line=number == 0)
        new_label = bool(COLON.search(first.body.quote[:30])) or (
            "|" in line.quote and number % 2 == 0 and len(fields) > 3
        )
        apart = new_label or bool(parts and parts[-1].body.quote.endswith("."))
        if first.section or not parts or (parts[-1].section and not waiting and apart):
            parts.append(first)
        else:
            last = parts[-1]
            start = (last.body if last.body.quote else first.body).start or 0
            end = (first.body.start or 0) + len(first.body.quote)
            parts[-1] = last._replace(body=line.part(start - (line.start or 0), end - (line.start or 0)))
        parts += others
    return parts or [Part(None, None, line)]


def _cut(piece: Span, opens_line: bool) -> list[Part]:
    text = piece.quote
    starts = [start for start, _ in sentences(text)] if ":" in text else [0]
    labels: list[tuple[int, int, int, Heading]] = []
    floor = 0
    for colon in COLON.finditer(text):
        opening = max([floor, *(start for start in starts if start <= colon.start())])
        if found := _label_before(text, opening, colon.start(), opens_line):
            labels.append((found[0], colon.start(), colon.end(), found[1]))
        floor = colon.end()
    if not (labels and labels[0][0] == 0) and (first := _opening_label(text)):
        labels = [first, *(label for label in labels if label[0] >= first[2])]
    parts = [Part(None, None, piece.part(0, labels[0][0] if labels else None).strip())]
    for (start, end, body, named), following in zip(labels, [*labels[1:], None], strict=False):
        value = piece.part(body, following[0] if following else None).strip()
        parts.append(Part(named, piece.part(start, end).strip(" #"), value))
    return parts if parts[0].body.quote or not labels else parts[1:]


def _label_before(text: str, start: int, end: int, opens_line: bool) -> tuple[int, Heading] | None:
    """The label that ends at a colon: the sentence so far, or else its last few words if they are capitalised."""
    label = text[start:end].strip(" #")
    named = section_named(label)
    if (
        named is None
        and (loose := section_named(label, 2))
        and loose.endswith(("medications", "diagnosis", "allergies"))
    ):
        named = loose if not re.search(r"\d|,", label) and (start == 0 or text[start - 1] != ":") else None
    if named:
        doubtful = NOT_INLINE.fullmatch(label) and (start > 0 or not opens_line or len(label) > 3)
        pulse = label == "P" and re.match(r": ?\d\d", text[end:])
        return None if doubtful or pulse or (named in ("other", "report") and start > 0) else (start, named)
    for word in re.finditer(r"(?<= )[A-Z]", text[max(start, end - 40) : end]):
        at = max(start, end - 40) + word.start()
        if (named := section_named(text[at:end])) in (*UNMARKED, "disposition", "assessment", "plan", "follow_up"):
            after_value = start > 0 or re.search(r"[\d,;)] $", text[:at])
            return (at, named) if named and after_value and not NOT_INLINE.fullmatch(text[at:end].strip()) else None
    return None


def _opening_label(text: str) -> tuple[int, int, int, Heading] | None:
    if (mark := OTHER_MARKS.search(text[:50])) and (named := section_named(text[: mark.start()])):
        if named not in ("other", "report") and (
            mark[0] == "/" or not NOT_INLINE.fullmatch(text[: mark.start()].strip())
        ):
            return 0, mark.start(), mark.end(), named
    ends = [hit.end for hit in cues("sections").find(text[:45])]
    for end in reversed(ends):
        label, rest = text[:end], text[end:]
        if re.match(r" [A-Z?\d]", rest) and label[0].isupper() and (named := section_named(label)):
            sure = named in UNMARKED and (len(label.split()) > 1 or named in ("allergies", "past_history", "diagnoses"))
            sure = sure and not re.search(r"(?i)\b(?:of|to|with|on|for|the|and|is|was|in|o)$", label)
            if sure or (
                named in ("follow_up", "advice")
                and not label.isupper()
                and not rest[1].isdigit()
                and len(label.split()) < 3
                and not re.match(r"(?i)review|follow|f/u|.* (?:with|in|at|on)$", label)
            ):
                return 0, end, end, named
    return None
