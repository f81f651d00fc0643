import subprocess
import sys

import pytest
from msgspec.structs import replace

from ascharted.api.signing import approve
from ascharted.core.errors import InputError
from ascharted.discharge import folder
from tests.output.stay import DRAFT, INTERACTION, all_said, edit, save, with_fields

EDITED = replace(DRAFT, advice=all_said("Drink plenty."))


def test_what_is_saved_is_private_and_loads_again(tmp_path):
    run = save(tmp_path)
    assert run.name == "marit-ødegård_h-20417_2026-05-03"
    assert {"summary.draft.json", "summary.draft.txt", "summary.draft.html", "trace.jsonl", "trace.txt"} <= {
        path.name for path in run.iterdir()
    }
    assert all(path.stat().st_mode & 0o077 == 0 for path in (run, *run.iterdir()))
    outcome = folder.load(run)
    assert (outcome.draft, outcome.sources[0].text, len(outcome.steps)) == (DRAFT, "the chart", 1)


@pytest.mark.parametrize("name", ["../../up", "A" * 900, "王" * 300, "..", "a/b\\c:d\0"])
def test_any_name_gives_a_folder_directly_under_out(tmp_path, name):
    assert save(tmp_path, with_fields(name=name, mrn=name)).parent == tmp_path / "out"


def test_two_patients_or_stays_never_share_a_folder(tmp_path):
    nameless = with_fields(name=None, mrn=None)
    drafts = [DRAFT, with_fields(mrn="H 20417"), with_fields(admission_date="2026-08-01"), nameless, nameless]
    runs = [save(tmp_path, draft, chart=f"chart {number}") for number, draft in enumerate(drafts)]
    assert len(set(runs)) == len(drafts)
    assert not any(map(folder.notice, runs))


def test_an_untouched_draft_is_replaced(tmp_path):
    run = save(tmp_path)
    assert save(tmp_path) == save(tmp_path, EDITED) == run
    assert folder.load(run).draft == EDITED


@pytest.mark.parametrize(
    "work",
    [
        lambda run: edit(run, "Osteoarthritis", "Gout"),
        lambda run: folder.update(run, EDITED, folder.current(run).hash),
        lambda run: approve(run, "Dr Lind", {INTERACTION.id: "INR booked"}),
        lambda run: (run / "summary.draft.html").write_text("mine"),
    ],
)
def test_a_new_run_goes_beside_anyones_work(tmp_path, work):
    run = save(tmp_path)
    work(run)
    before = {path: path.read_bytes() for path in run.glob("[!.]*.*")}
    second = save(tmp_path)
    assert second != run
    assert str(run) in folder.notice(second)
    assert before == {path: path.read_bytes() for path in run.glob("[!.]*.*")}
    assert save(tmp_path) == second


def test_the_second_of_two_tabs_cannot_save(tmp_path):
    run = save(tmp_path)
    seen = folder.current(run).hash
    saved = folder.update(run, EDITED, seen)
    with pytest.raises(folder.StaleError):
        folder.update(run, DRAFT, seen)
    now = folder.current(run)
    assert (now.hash, now.draft, now.state.original) == (saved, EDITED, DRAFT)


def test_a_tab_cannot_overwrite_a_hand_edit_that_it_has_not_seen(tmp_path):
    run = save(tmp_path)
    seen = folder.current(run).hash
    edit(run, "Osteoarthritis", "Gout")
    with pytest.raises(folder.StaleError):
        folder.update(run, EDITED, seen)


def test_an_edit_to_the_json_is_refused_not_ignored(tmp_path):
    path = save(tmp_path) / "summary.draft.json"
    path.write_text(path.read_text().replace("500 mg", "250 mg"))
    with pytest.raises(InputError, match="was edited"):
        folder.current(path.parent)
    path.unlink()
    assert folder.current(path.parent).draft == DRAFT


def test_saving_loads_no_heavy_library():
    code = "import sys, ascharted.discharge.folder; print({'jinja2', 'PIL', 'filelock', 'docx'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
