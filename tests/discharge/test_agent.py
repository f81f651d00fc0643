import re
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascharted import gate
from ascharted.api.discharge import discharge
from ascharted.core.errors import InputError
from ascharted.core.source import Ledger
from ascharted.discharge import diagnoses, safety, tools
from ascharted.observe import rules
from ascharted.reading import read_chart
from tests.charts import BANNER, chart, draft_of, flags_of, run, source, texts

NOTES = [
    """Admission note
Date of admission: 14 May 2026
History: Three days of a hot swollen left calf after a coach trip, with no chest pain and no breathlessness at \
any time, and she came in when walking became hard. She had rested it at home, and had tried cold packs and a \
bandage, but the swelling spread to the knee.
Past medical history: hypothyroidism, hypertension
Allergies: cefalexin (hives)
Home medications
Levothyroxine 75 mcg daily
Ramipril 5 mg daily
Principal diagnosis: Deep vein thrombosis of the left leg""",
    """Laboratory report
Collected 17 May 2026 07:00
Potassium 6.6 mmol/L
Creatinine 92 umol/L
Thrombophilia screen: result awaited""",
    """Discharge prescription
Date of discharge: 18 May 2026
Discharge medications
Apixaban 5 mg twice daily
Naproxen 500 mg twice daily for 5 days
Ramipril 5 mg daily
Follow-up
Thrombosis clinic in 6 weeks""",
]


def said(draft):
    return sorted(texts(draft.statements())), sorted((flag.kind, flag.severity) for flag in draft.flags)


def broken(*_):
    raise RuntimeError("Odalys Brennagh")


def test_an_ordinary_run():
    (outcome,) = run(chart(*NOTES))
    kinds = {flag.kind for flag in outcome.draft.flags}
    assert {"interaction", "critical_result", "omitted_medication"} <= kinds
    assert outcome.draft.flags[0].severity == "critical"
    assert all(step.reasoning and step.result and step.next_plan for step in outcome.steps)
    assert outcome.steps[-1].action == "escalate"
    assert "6.6" in outcome.steps[-1].result


def test_another_chart_gives_another_plan():
    def searches(notes):
        return [step.inputs["for"] for step in run(chart(*notes))[0].steps if step.action == "search_chart"]

    assert searches(NOTES) == ["later results"]
    assert searches(NOTES[:1]) == ["drug orders"]


def test_a_budget_of_three_steps_still_checks_safety():
    (outcome,) = run(chart(*NOTES), max_steps=3)
    draft = outcome.draft
    assert len(outcome.steps) == 3
    assert (draft.fields["principal_diagnosis"].state, draft.hospital_course) == ("missing", ())
    assert any("budget of 3 steps" in flag.text and flag.severity == "critical" for flag in draft.flags)
    assert flags_of(draft, "interaction")


@pytest.mark.parametrize(
    ("module", "name", "part"),
    [
        (safety, "hazard_flags", "interactions"),
        (tools, "reconcile", "reconciliation"),
        (diagnoses, "secondary", "diagnoses"),
    ],
)
def test_a_failing_tool_is_retried_and_reported(monkeypatch, module, name, part):
    monkeypatch.setattr(module, name, broken)
    (outcome,) = run(chart(*NOTES))
    (failed,) = [step for step in outcome.steps if step.status == "failed"]
    assert failed.result == "Failed 2 times: RuntimeError"
    assert any(part in flag.text and flag.severity == "critical" for flag in outcome.draft.flags)
    assert texts(outcome.draft.allergies) == ["cefalexin (hives)"]


def test_drugs_still_show_when_reconciliation_fails(monkeypatch):
    monkeypatch.setattr(tools, "reconcile", broken)
    draft = draft_of(*NOTES, failing=True)
    assert any("Apixaban" in text for text in texts(draft.unplaced))
    assert not any("has no discharge medication list" in flag.text for flag in draft.flags)


def test_a_tool_that_fails_once_succeeds_on_the_retry(monkeypatch):
    calls = iter([broken, safety.hazard_flags])
    monkeypatch.setattr(safety, "hazard_flags", lambda *args: next(calls)(*args))
    assert flags_of(draft_of(*NOTES), "interaction")


def test_without_the_gate_nothing_is_stated(monkeypatch):
    monkeypatch.setattr(gate, "check", broken)
    draft = draft_of(*NOTES, failing=True)
    assert not list(draft.statements())
    assert any("Apixaban" in text for text in texts(draft.unplaced))


@pytest.mark.parametrize("off", [lambda passages: [], broken])
@pytest.mark.parametrize(
    ("extractor", "words"),
    [
        ("drug orders", ["Apixaban", "Levothyroxine"]),
        ("allergies", ["cefalexin"]),
        ("results", ["6.6"]),
        ("awaited tests", ["Thrombophilia"]),
    ],
)
def test_what_an_extractor_would_have_found_still_shows(monkeypatch, extractor, words, off):
    monkeypatch.setitem(rules.OBSERVERS, extractor, off)
    unplaced = " ".join(texts(draft_of(*NOTES, failing=True).unplaced))
    assert all(word in unplaced for word in words)


def test_nothing_is_unplaced_in_a_plain_chart():
    assert texts(draft_of(*NOTES).unplaced) == []


@given(st.permutations(NOTES), st.sampled_from(NOTES), st.booleans())
def test_order_and_a_duplicated_page_change_no_fact(notes, twice, one_file):
    pages = [*notes, twice]
    sources = [source("all.txt", "\f".join(BANNER + page for page in pages))] if one_file else chart(*pages)
    assert said(run(sources)[0].draft) == said(draft_of(*NOTES))


@pytest.mark.parametrize("width", [64, 72, 80, 100])
def test_line_wrapping_changes_no_fact(tmp_path, width):
    for number, note in enumerate(NOTES):
        lines = [textwrap.fill(line, width) for line in (BANNER + note).split("\n")]
        (tmp_path / f"doc{number}.txt").write_text("\n".join(lines))
    assert said(run(read_chart([tmp_path]))[0].draft) == said(draft_of(*NOTES))


LINES = [line for note in NOTES for line in note.split("\n")]


@given(st.sets(st.sampled_from(LINES), max_size=6))
def test_every_number_is_quoted_or_derived_by_a_named_rule(removed):
    sources = chart(*("\n".join(line for line in note.split("\n") if line not in removed) for note in NOTES))
    for statement in run(sources)[0].draft.statements():
        assert all(gate.locate(span, Ledger(sources)) for span in statement.evidence)
        quoted = set(re.findall(r"\d+", " ".join(span.quote for span in statement.evidence)))
        assert statement.rule or set(re.findall(r"\d+", statement.text)) <= quoted


@pytest.mark.parametrize(
    "word", ["cefalexin", "Apixaban", "Date of admission", "6.6", "Thrombophilia", "Thrombosis clinic"]
)
def test_a_fact_goes_with_its_only_source(word):
    notes = ["\n".join(line for line in note.split("\n") if word not in line) for note in NOTES]
    whole, cut = (set(texts(draft_of(*given).statements())) for given in (NOTES, notes))
    assert whole - cut
    assert not any(word in text for text in cut)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "chart").mkdir()
    for number, note in enumerate(NOTES):
        (tmp_path / "chart" / f"doc{number}.txt").write_text(BANNER + note)
    return tmp_path / "chart"


def test_a_bad_file_is_named_and_the_rest_is_read(cli, folder, tmp_path):
    (folder / "torn.pdf").write_bytes(b"%PDF-1.4 torn")
    status, out, err = cli("discharge", folder, "-o", tmp_path / "out")
    assert (status, "torn.pdf could not be read" in err, "summary.draft.html" in out) == (0, True, True)
    text = next((tmp_path / "out").glob("*/summary.draft.txt")).read_text()
    assert "torn.pdf could not be read" in text
    assert "Apixaban" in text


@pytest.mark.parametrize("text", ["", "Minutes of the allotment society. The shed needs a new roof.\nCarried."])
def test_files_with_nothing_clinical_are_an_error(tmp_path, text):
    (tmp_path / "minutes.txt").write_text(text)
    with pytest.raises(InputError, match=r"No text|no clinical content"):
        discharge(tmp_path / "minutes.txt", tmp_path / "out")
    assert not list(tmp_path.glob("out/*/summary*"))
