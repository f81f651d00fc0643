"""The signed copy is for the family doctor: what they must do comes first, and the drafting record is left out."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from ascharted.clinical.dates import find_dates
from ascharted.clinical.labs import find_tests
from ascharted.core.statement import Flag
from ascharted.discharge.draft import Medication
from ascharted.discharge.render.model import Document, Line, Section

UNDATED = "No date given"
_COUNT = r"(?:\d{1,3}|an?|one|two|three|four|five|six|seven|eight|nine|ten|twelve|a few)"
WHEN = re.compile(
    rf"""\b(?:
      (?:in|within|after|at|every)\ (?:about\ |the\ next\ )?(?:{_COUNT}(?:\ ?[-–]\ ?|\ to\ |\ or\ ))?{_COUNT}
      (?:[- ]?(?:hours?|hrs?|days?|weeks?|wks?|months?|years?|fortnight)|/(?:7|52|12)(?![/\d]))
      (?:\ (?:after|of|from|post|before)[- ](?:the\ )?\w+)?
    | tomorrow | next\ (?:week|month)
    )\b""",
    re.IGNORECASE | re.VERBOSE,
)
FAMILY_DOCTOR = re.compile(r"\b(?:GP|PCP|primary care|general practi\w+|(?:family|local) (?:doctor|physician))\b", re.I)


def for_family_doctor(document: Document) -> Document:
    by_key = {section.key: section for section in document.sections}
    flags = [line for key in ("escalations", "flags") for line in by_key[key].lines]
    moved = ("amendment", "escalations", "flags", "follow_up")
    sections = (
        by_key["amendment"],
        Section("actions", "What you need to do, and by when", tuple(actions(by_key)), "table"),
        Section("flags", "Points to note", tuple(filter(still_matters, flags))),
        *(section for section in document.sections if section.key not in moved),
    )
    if settled := sum(line.tone == "critical" and not still_matters(line) for line in flags):
        remark = Line(text=f"Critical flags acknowledged by the signer, with reasons in the audit copy: {settled}.")
        sections = tuple(replace(s, lines=(*s.lines, remark)) if s.key == "signature" else s for s in sections)
    return replace(document, sections=sections, appendix=())


def still_matters(line: Line) -> bool:
    """Warnings that nobody settled. Leaving against advice is a fact of the stay, so settling does not remove it."""
    return isinstance(line.statement, Flag) and (line.tone == "warning" or line.statement.kind == "against_advice")


def actions(sections: dict[str, Section]) -> Iterator[Line]:
    follow_up = sections["follow_up"].lines
    named = [line for line in follow_up if FAMILY_DOCTOR.search(line.text)]
    yield from (dated(line, "For you") for line in named)
    yield from (dated(line, "Other follow-up" if named else "Follow-up") for line in follow_up if line not in named)
    yield from (dated(line, "Results to chase") for line in sections["pending_results"].lines if line.statement)
    for line in sections["medications"].lines:
        if isinstance(line.statement, Medication) and line.statement.change in ("held", "unaccounted"):
            held = line.statement.change == "held"
            state = "is on hold" if held else "was taken before admission and is absent from the discharge orders"
            text = f"{line.label or line.text} {state}"
            note = line.note if held else ""
            yield Line(label=UNDATED, text=text, note=note, statement=line.statement, group="Medicines to review")


def dated(line: Line, group: str) -> Line:
    """Labelled with the line's own words for when. No date is worked out: "in 2 weeks" may not be from today."""
    found = [match.span() for match in WHEN.finditer(line.text)]
    dates = [(hit.start, hit.end) for hit in find_dates(line.text) if is_due(line.text[: hit.start])]
    when = "; ".join(line.text[start:end] for start, end in sorted(found + dates))
    return replace(line, label=when[:1].upper() + when[1:] or (UNDATED if line.statement else ""), group=group)


def is_due(before: str) -> bool:
    """Whether the words before a date make it a deadline, and not the day on which something was sent or started."""
    words = re.findall(r"[a-z]+", before[-40:].casefold())
    if before.endswith("(") and any(hit.end >= len(before) - 2 for hit in find_tests(before)):
        return False
    if words[-1:] in (["in"], ["from"], ["since"], ["of"], ["after"]):
        return False
    past = ("sent", "taken", "drawn", "collected", "done", "started", "dated", "inserted", "placed", "obtained", "was")
    return not any(word in past for word in words[-3:])
