"""The built-in simulated reviewer, and reviewers from a file. The learner sees only the texts that they return."""

import datetime
import inspect
import re
import runpy
from collections.abc import Callable
from pathlib import Path

from ascharted.core.errors import InputError
from ascharted.core.statement import MISSING
from ascharted.learning.simulation.patients import Patient

Reviewer = Callable[[str, Patient], str]

AGAINST_ADVICE = "- The patient left against medical advice. The risks of leaving were explained and documented."
SIGN_OFF = "Reviewed and approved by: ________________"


def review(text: str, patient: Patient) -> str:
    blocks = {block.partition("\n")[0]: block.split("\n") for block in text.strip().split("\n\n")}
    course = blocks["HOSPITAL COURSE"]
    course[2:] = course[2:12] + [AGAINST_ADVICE] * patient.against_advice
    if flags := blocks.get("FLAGS FOR REVIEW"):
        room = 5 - len(blocks.get("ESCALATIONS", [])[2:])
        bullets = [row for row in flags if row.startswith("- ")]
        flags[:] = [row for row in flags if row not in bullets[max(room, 0) :] or row.startswith("- Conflict")]
        if flags[-1].endswith(":"):
            flags.pop()
    blocks["KEY RESULTS"].append(f"- Discharge sodium: {patient.results['sodium']}")
    blocks["SIGNATURE"].append(SIGN_OFF)
    text = "\n\n".join("\n".join(rows) for rows in blocks.values() if len(rows) > 2) + "\n"
    text = text.replace(f"dose {MISSING}", f"dose not specified, confirm with the prescriber {MISSING}")
    text = re.sub(r"\b\d\d? [A-Z][a-z]{2}\b", lambda day: _within_stay(day[0], patient), text)
    return re.sub(r"\d{4}-\d\d-\d\d", lambda day: f"{datetime.date.fromisoformat(day[0]):%d-%b-%Y}", text)


def _within_stay(written: str, patient: Patient) -> str:
    days = (patient.admitted + datetime.timedelta(n) for n in range((patient.discharged - patient.admitted).days + 1))
    return next((day.isoformat() for day in days if f"{day.day} {day:%b}" == written), written)


def from_file(path: Path) -> Reviewer:
    """Runs the file, which defines `review(text)` or `review(text, patient)`."""
    if not path.is_file():
        raise InputError(f"{path}: no such file.")
    try:
        function = runpy.run_path(str(path)).get("review")
    except Exception as error:
        raise InputError(f"{path} could not be run: {error!r}") from error
    if not callable(function) or (takes := len(inspect.signature(function).parameters)) not in (1, 2):
        raise InputError(f"{path} must define review(text) or review(text, patient).")

    def reviewer(text: str, patient: Patient) -> str:
        try:
            edited = function(*(text, patient)[:takes])
        except Exception as error:
            raise InputError(f"{path}: review() failed on {patient.name}: {error!r}") from error
        if not isinstance(edited, str):
            raise InputError(f"{path}: review() must return the edited text, not {type(edited).__name__}.")
        return edited

    return reviewer
