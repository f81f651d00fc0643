import io
import json
import shutil
from itertools import count

import pytest
from msgspec.structs import replace

from ascharted.api.signing import amend, approve, propose, verify
from ascharted.core import runs
from ascharted.discharge import folder
from ascharted.discharge.render.model import SIGNER, Line
from tests.interruptions import disk_full, killed
from tests.output.stay import INTERACTION, edit, save, with_fields

BY = ("--by", "Dr Lind")
SIGN = (*BY, "--acknowledge-all", "INR booked")


@pytest.fixture
def run(tmp_path):
    return save(tmp_path)


def sign(run):
    return approve(run, "Dr Lind", {INTERACTION.id: "INR booked"})


def contents(run):
    return {str(p.relative_to(run)): p.read_bytes() for p in run.rglob("*") if p.is_file() and p.name != ".lock"}


def test_the_signed_copy_is_for_the_family_doctor(cli, run):
    assert cli("approve", run.parent, *BY, "--acknowledge", f"{INTERACTION.id}=INR booked")[0] == 0
    assert cli("verify", run)[0] == 0
    text, page, audit = ((run / f"summary.{ending}").read_text() for ending in ("txt", "html", "audit.html"))
    assert text.split("\n\n")[1].splitlines()[:4:3] == [
        "WHAT YOU NEED TO DO, AND BY WHEN",
        "- Within 3 days: GP to check INR and kidney function within 3 days",
    ]
    assert "DRAFT" not in text + page
    for words in ("INR booked", INTERACTION.text, "charted: Penicillin", "Enoxaparin"):
        assert words in audit
        assert words not in text + page
    assert json.loads((run / "summary.json").read_text())["status"] == "approved"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (BY, INTERACTION.id),
        ((*BY, "--acknowledge-all", " "), INTERACTION.id),
        ((*BY, "--acknowledge", INTERACTION.id), "no reason"),
        ((*SIGN, "--acknowledge", "abc=fine"), "no flag abc"),
        (("--by", " ", "--acknowledge-all", "fine"), "name"),
    ],
)
def test_a_refusal_says_why_and_changes_nothing(cli, run, options, message):
    before = contents(run)
    status, _, error = cli("approve", run, *options)
    assert status != 0
    assert message in error
    assert contents(run) == before


@pytest.mark.parametrize(("answer", "status"), [("INR on Monday\n", 0), ("\n", 1)])
def test_a_terminal_is_asked_about_each_critical_flag(cli, run, monkeypatch, answer, status):
    terminal = type("Terminal", (io.StringIO,), {"isatty": lambda self: True})
    monkeypatch.setattr("sys.stdin", terminal(answer))
    result = cli("approve", run, *BY)
    assert (result[0], INTERACTION.text in result[2]) == (status, True)
    assert folder.current(run).draft.acknowledged == ({} if status else {INTERACTION.id: "INR on Monday"})


def test_a_folder_of_several_patients_is_not_guessed_at(cli, run, tmp_path):
    other = save(tmp_path, with_fields(mrn="H-9"))
    status, _, error = cli("approve", run.parent, *SIGN)
    assert (status, str(run) in error, str(other) in error) == (2, True, True)


def test_a_scout_report_beside_a_patient_is_not_signed_in_their_place(cli, run):
    (run.parent / "gap_analysis.draft.json").write_text("{}")
    status, _, error = cli("approve", run.parent, *SIGN)
    assert (status, "two kinds" in error) == (2, True)


def test_a_deeper_draft_is_not_passed_over(cli, run):
    shutil.copytree(run, run.parent / "ward" / "other")
    status, _, error = cli("approve", run.parent, *SIGN)
    assert (status, "holds 2 drafts" in error) == (2, True)


def test_a_file_outside_a_draft_does_not_stand_for_a_draft_nearby(cli, run):
    (stray := run.parent / "another patient.txt").write_text("Name: Ivo Tarn")
    status, _, error = cli("approve", stray, *SIGN)
    assert (status, "holds no draft" in error, (run / "approval.json").exists()) == (2, True, False)


def test_changed_sources_stop_signing_and_moved_ones_can_be_named(cli, run, tmp_path):
    (tmp_path / "filed").mkdir()
    shutil.copy(tmp_path / "ward.txt", tmp_path / "filed")
    (tmp_path / "ward.txt").write_text("another chart")
    assert "ward.txt has changed" in cli("approve", run, *SIGN)[2]
    assert cli("approve", run, *SIGN, "--chart", tmp_path / "filed")[0] == 0
    assert cli("verify", run, "--chart", tmp_path / "filed")[0] == 0


def test_verify_detects_a_change_to_any_file(cli, run, tmp_path):
    assert cli("verify", run)[0] == 1
    seal = sign(run).seal
    for path in (tmp_path / "ward.txt", *(run / name for name in contents(run))):
        data = path.read_bytes()
        path.write_bytes(data + b" ")
        assert cli("verify", run)[0] == 1, path
        path.unlink()
        assert cli("verify", run)[0] == 1, path
        path.write_bytes(data)
    assert cli("verify", run, "--seal", seal)[0] == 0
    assert cli("verify", run, "--seal", seal[::-1])[0] == 1


def test_hand_edits_are_in_every_signed_form_and_kept_as_typed(cli, run):
    edit(run, "Osteoarthritis", "Gout")
    edit(run, f"- Interaction: {INTERACTION.text}\n", "")
    typed = (run / "summary.draft.txt").read_text()
    status, _, error = cli("approve", run, *SIGN)
    assert (status, 'added "Gout"' in error, "but kept" in error) == (0, True, True)
    assert all("Gout" in (run / f"summary.{ending}").read_text() for ending in ("txt", "html", "json"))
    assert "Osteoarthritis" not in (run / "summary.txt").read_text()
    assert [path.read_text() for path in run.glob("edits/*")] == [typed]
    assert not verify(run).problems


def test_a_drug_typed_by_hand_is_checked_before_signing(cli, run):
    edit(run, "New:\n", "New:\n- Amoxicillin 500 mg three times daily\n")
    edit(run, "Penicillin (hives)", "Penicillin (anaphylaxis)")
    status, _, error = cli("approve", run, *BY, "--acknowledge", f"{INTERACTION.id}=INR booked")
    assert (status, "Raised by these" in error) == (1, True)
    assert "allergy" in {flag.kind for flag in propose(run, "Dr Lind").critical}


def test_a_draft_changed_after_it_was_shown_is_not_signed(run):
    seen = propose(run, "Dr Lind")
    edit(run, "Osteoarthritis", "Gout")
    with pytest.raises(folder.StaleError):
        approve(run, "Dr Lind", {INTERACTION.id: "fine"}, expected_hash=seen.hash)


def test_a_style_survives_edits_and_signing(tmp_path):
    def style(document):
        def restyle(section):
            lines = [replace(line, text=line.text.replace("twice daily", "BD")) for line in section.lines]
            lines += [Line(text=f"Yours sincerely, {SIGNER}")] * (section.key == "signature")
            return replace(section, title=section.title.replace("Key results", "Bloods"), lines=tuple(lines))

        return replace(document, sections=tuple(map(restyle, document.sections)))

    run = save(tmp_path, style=style)
    edit(run, "Osteoarthritis", "Gout")
    sign(run)
    text = (run / "summary.txt").read_text()
    assert all(words in text for words in ("500 mg BD", "BLOODS", "Gout", "Yours sincerely, Dr Lind"))
    assert [s.text for s in folder.current(run).draft.statements() if s.basis == "clinician"] == ["Gout"]


def test_an_amendment_is_numbered_and_says_what_changed_and_why(cli, run):
    assert cli("amend", run)[0] == 2
    sign(run)
    first = contents(run)
    assert "amend" in cli("approve", run, *SIGN)[2]
    assert cli("amend", run)[0] == 0
    assert contents(run / "versions/1") == first
    assert "NOT signed" in cli("verify", run)[1]
    edit(run, "Bisoprolol: 5 mg", "Bisoprolol: 7.5 mg")
    assert "--reason" in cli("approve", run, *SIGN)[2]
    assert cli("approve", run, *SIGN, "--reason", "Dose was wrong")[0] == 0
    title, heading = (run / "summary.txt").read_text().split("\n\n")[:2]
    assert "VERSION 2" in title
    assert all(words in heading for words in ("Dose was wrong", "Bisoprolol: 5 mg", "Bisoprolol: 7.5 mg"))
    amend(run, "Again")
    sign(run)
    assert (folder.current(run).draft.version, verify(run).problems) == (3, ())
    (run / "versions/1/summary.txt").write_text("rewritten")
    assert verify(run).problems == ("version 1: summary.txt has changed",)
    shutil.rmtree(run / "versions")
    assert verify(run).problems


def test_what_is_typed_after_signing_opens_the_amendment(run):
    sign(run)
    edit(run, "Osteoarthritis", "Gout")
    assert verify(run).problems
    assert "Gout" in amend(run, "Missed diagnosis").read_text()
    assert not verify(run).problems


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("interrupted", [killed, disk_full])
@pytest.mark.parametrize("step", [sign, amend])
def test_an_interruption_at_any_moment_leaves_the_old_state_or_the_new(run, tmp_path, monkeypatch, step, interrupted):
    edit(run, "Osteoarthritis", "Gout")
    propose(run, "Dr Lind")
    if step is amend:
        sign(run)
    before = contents(run)
    for moment in count():
        copy = shutil.copytree(run, tmp_path / str(moment))
        stopped = interrupted(monkeypatch, moment, lambda copy=copy: step(copy))
        assert (copy / "approval.json").exists() or not (copy / "summary.txt").exists()
        with runs.locked(copy):
            done = contents(copy) != before
        if done:
            result = verify(copy)
            assert (result.problems, result.amending) == ((), step is amend)
            assert "Gout" in (copy / "summary.draft.txt").read_text()
        if not stopped:
            break
    assert done
    assert moment > 8
