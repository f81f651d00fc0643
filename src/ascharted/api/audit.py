"""Auditing a summary that a person or another product wrote."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from msgspec.structs import replace

from ascharted.api.discharge import DEFAULTS, Options, outcomes
from ascharted.core.errors import InputError
from ascharted.core.progress import Progress, silent
from ascharted.discharge import audit as auditing
from ascharted.discharge.audit.model import Audit
from ascharted.discharge.case import Case
from ascharted.discharge.intake import Intake
from ascharted.discharge.patients import Patient, Person, sort_pages
from ascharted.discharge.tools import extract_facts
from ascharted.observe.calendars import calendars
from ascharted.observe.structure import passages
from ascharted.reading import chart_files, read_file

MOST_SENTENCES = 2000
TITLE = "discharge summary"  # as a file's name, it has the observers read the file as one


def audit(
    summary: str | PathLike[str],
    chart: str | PathLike[str] | Sequence[str | PathLike[str]],
    options: Options = DEFAULTS,
    progress: Progress = silent,
) -> Audit:
    """Check each sentence of a summary against a chart, and list what the summary leaves out. Writes nothing."""
    path = Path(summary)
    source = read_file(path, TITLE, progress=progress, workers=options.workers)
    if problem := source.problem or next((page.problem for page in source.pages if page.problem), None):
        raise InputError(f"{path}: {problem}")
    found = chart_files([Path(it) for it in ([chart] if isinstance(chart, str | PathLike) else chart)])
    # A summary that is filed in its chart would be its own evidence.
    files = {id: file for id, file in found.items() if not _is_copy(file, path)}
    intake = Intake(files, options.max_steps, progress, None, options.workers, admission=options.admission)
    drafted = outcomes(intake, options)
    written = replace(sort_pages([source])[0], sources=(source,))
    outcome = drafted[_which(written, intake.patients)]
    order = options.date_order or next(iter(calendars(outcome.sources).values())).order
    case = Case(written, order)
    extract_facts(case)
    if len(case.passages) > MOST_SENTENCES:
        raise InputError(f"{path}: more than {MOST_SENTENCES:,} sentences. Give the summary first, then --chart.")
    return auditing.audit(case, outcome, passages(outcome.sources, options.date_order))


def _is_copy(file: Path, summary: Path) -> bool:
    alike = file.is_file() and file.stat().st_size == summary.stat().st_size
    return alike and file.read_bytes() == summary.read_bytes()


def _which(written: Patient, patients: Sequence[Patient]) -> int:
    """With one patient in the chart, a summary that names another is contradicted, not refused."""
    subject = Person().add(written.marks)
    matches = [at for at, patient in enumerate(patients) if subject.is_also(Person().add(patient.marks), ocr=False)]
    if len(patients) > 1 and len(matches) != 1:
        raise InputError(f"The chart holds {len(patients)} patients, and the summary does not name just one of them.")
    return matches[0] if matches else 0
