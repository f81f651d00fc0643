"""The offline note writer. It rewords what was said and adds nothing, and the gate checks every statement."""

from ascharted import gate
from ascharted.core.source import Ledger
from ascharted.notes.case import Case
from ascharted.notes.draft import SECTIONS, TO_CHECK, Line, VisitNote
from ascharted.notes.ideas import LIGHT, read
from ascharted.notes.visit import visit_of
from ascharted.notes.writer.opening import opening
from ascharted.notes.writer.sections import essential, substance
from ascharted.notes.writer.wording import Wording

REMEMBERED = 200  # earlier statements against which a repeat is looked for


def write_note(case: Case) -> VisitNote:
    visit, ledger = visit_of(case), case.ledger
    kept: list[Line] = []
    for options in (*([line] for line in opening(case, visit)), *Wording(case, visit).lines()):
        if not _repeats(options[0], kept) and (line := _first_to_pass(options, ledger)):
            kept.append(line)
    return VisitNote(tuple(sorted(kept, key=lambda line: list(SECTIONS).index(line.section))))


def _first_to_pass(options: list[Line], ledger: Ledger) -> Line | None:
    """If no wording passes the gate, what matters is quoted, for the clinician to place."""
    for line in options:
        if line.section != TO_CHECK and gate.check(line, ledger).passed:
            return line
    line, ideas = options[0], read(options[0].text)
    minor = substance(ideas) < (1 if SECTIONS[line.section] == "Subjective" else 0.3) and line.section != "Allergies"
    if line.section != TO_CHECK and (line.section == "Chief complaint" or (minor and not essential(ideas))):
        return None
    quoted = " ".join(f"“{span.quote}”" for span in line.evidence)
    return Line(
        text=quoted, evidence=line.evidence, basis="derived", rule="quotation", section=TO_CHECK, turns=line.turns
    )


def _repeats(line: Line, kept: list[Line]) -> bool:
    ideas = [it for it in read(line.text) if it.weight > LIGHT or any(key[0] == "!" for key in it.keys)]
    for earlier in kept[-REMEMBERED:]:
        if SECTIONS[earlier.section] == SECTIONS[line.section] and earlier.section != "Chief complaint":
            said = {(key, it.sign) for it in read(earlier.text) for key in it.keys}
            if all(
                any((key, it.sign) in said for key in it.keys if key[0] != "@" and (key[0] != "~" or len(ideas) == 1))
                for it in ideas
            ):
                return True
    return False
