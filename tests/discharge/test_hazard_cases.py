"""Small whole charts, each with one hazard or with none."""

import re
from pathlib import Path

import pytest

from ascharted.api.discharge import Options, outcomes
from ascharted.core.source import Source
from ascharted.discharge.intake import Intake
from ascharted.discharge.safety import hazard_flags

LINES = (Path(__file__).parent / "hazard_cases.txt").read_text().splitlines()[1:]
OF_THE_LIST = ("unexplained_change", "missing", "unreadable", "omitted_medication")


def chart(drugs, rest):
    said = {"Age": "58", "Allergies": "none known", "Diagnosis": "viral illness"}
    said |= dict(part.split(": ", 1) for part in re.split(r"; (?=[A-Z][a-z ]+: )", rest) if part)
    lines = ["DISCHARGE SUMMARY", "Name: Robin Tarrant", "MRN: 448210", *(f"{k}: {v}" for k, v in said.items())]
    return "\n\n".join([*lines, "Discharge medications:\n" + "\n".join(f"- {it}" for it in drugs.split("; "))])


@pytest.mark.parametrize("line", LINES)
def test_case(line):
    drugs, rest, expected = map(str.strip, line.split("|"))
    source = Source.of_text("summary.txt", chart(drugs, rest))
    (outcome,) = outcomes(Intake({}, 30, sources={source.id: source}), Options())
    loud = [flag for flag in outcome.draft.flags if flag.severity != "info"]
    if expected == "-":
        assert [flag.text for flag in loud if flag.kind not in OF_THE_LIST or flag.severity == "critical"] == []
    else:
        texts = [flag.text.lower() for flag in loud]
        assert any(all(word in text for word in expected.split()) for text in texts), texts


def test_with_no_discharge_list_the_last_orders_are_checked():
    text = "ADMISSION NOTE\n\nHome medications:\n- lithium 400 mg BD\n\nPlan:\nStart indapamide 2.5 mg daily."
    source = Source.of_text("note.txt", text)
    (outcome,) = outcomes(Intake({}, 30, sources={source.id: source}), Options())
    (found,) = hazard_flags([], outcome.facts)
    assert (found.severity, found.text[:40]) == ("warning", "If the last orders stand: lithium and in")
