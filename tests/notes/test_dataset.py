import csv
import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascharted.api import notes
from ascharted.core.errors import InputError
from ascharted.notes.case import Entry, Turn
from ascharted.notes.transcript import parse_transcript


def test_show_gives_tags_then_weighted_criteria(cli, folder):
    status, out, _ = cli("notes", "show", "--data-dir", folder, "--case-id", 2)
    assert status == 0
    assert "Case 2: twisted_knee" in out and "sports medicine" in out
    assert "Rubric 21 (llm): 4 criteria, total weight 100" in out and "0. [25] Reward for documenting a twisting" in out
    assert "football" not in out


def test_show_adds_transcript_and_chart_on_request(cli, folder):
    out = cli("notes", "show", "--data-dir", folder, "--case-id", 2, "--transcript", "--chart")[1]
    assert "T3 Clinician: Does it lock?" in out and "Already noted, reasonForVisit: Knee injury" in out


def test_what_only_the_real_set_has(folder, edit):
    for at, id in ((14, "32"), (15, "33")):
        edit("rubrics.csv", at, rubric_id=id, author_type="Clinician")
    edit("cases.csv", 2, clinician_rubric_ids="32, 33")
    data = notes.load(folder)
    assert [(it.id, it.author_type) for it in data.rubrics_of(3)] == [(31, "llm"), (32, "clinician"), (33, "clinician")]
    assert data.case(3).tags["specialty"] == ("primary care", "endocrinology")
    assert data.case(2).chart["condition_history"] == (Entry("Fracture of clavicle", "S42.0"),)


def test_criteria_come_in_index_order(folder, edit):
    edit("rubrics.csv", 0, criterion_index="10")
    assert [it.index for it in notes.load(folder).rubric(11).criteria] == [1, 2, 3, 4, 5, 10]


def test_list_filters_by_whole_tags(cli, folder):
    def ids(*options):
        return [it["case_id"] for it in json.loads(cli("notes", "list", "--data-dir", folder, "--json", *options)[1])]

    assert ids("--specialty", "Primary_Care") == [1, 3]
    assert ids("--specialty", "respiratory,sports medicine", "--acuity", "low") == [2]
    assert ids("--specialty", "care") == []


def test_export_holds_no_rubric(cli, folder, tmp_path):
    assert cli("notes", "export", "--data-dir", folder, "--acuity", "moderate", "-o", tmp_path / "out")[0] == 0
    (path,) = (tmp_path / "out").iterdir()
    assert json.loads(path.read_text())["current_allergies"] == [{"label": "Penicillin", "code": ""}]
    assert "Reward" not in path.read_text() and "rubric" not in path.read_text()


@pytest.mark.parametrize(
    ("name", "cells", "message"),
    [
        ("rubrics.csv", {"weight": "-5"}, "row 3: the weight -5 is negative"),
        ("rubrics.csv", {"weight": "nan"}, "row 3: the weight 'nan' is not a number"),
        ("rubrics.csv", {"criterion_index": "0"}, "row 3: rubric 11 already has a criterion of index 0"),
        ("rubrics.csv", {"case_id": "9"}, "row 3: cases.csv has no case 9"),
        ("cases.csv", {"case_id": "1"}, "row 3: case 1 appears twice"),
        ("cases.csv", {"clinician_rubric_ids": "21,77"}, "row 3: rubrics.csv has no rubric 77"),
        ("cases.csv", {"transcript": '[{"speaker": "x", "text": "'.ljust(32767, "a")}, "row 3: .* Excel cuts"),
    ],
)
def test_faults_are_named_with_their_row(folder, edit, name, cells, message):
    edit(name, 1, **cells)
    with pytest.raises(InputError, match=message):
        notes.load(folder)


def test_missing_column_and_unknown_id(cli, folder):
    assert cli("notes", "show", "--data-dir", folder, "--case-id", 8)[::2] == (
        2,
        "ascharted: cases.csv has no case 8. `ascharted notes list` shows the cases.\n",
    )
    (folder / "rubrics.csv").write_text("rubric_id,case_id,author_type,criterion_index,criterion\n")
    assert "no column named weight" in cli("notes", "list", "--data-dir", folder)[2]


def test_files_saved_by_excel(folder):
    clean = notes.load(folder)
    for path in folder.glob("*.csv"):
        rows = list(csv.reader(path.open(newline="", encoding="utf-8")))
        rows = [[f"{cell},0" if cell.isdigit() and path.stem == "rubrics" else cell for cell in row] for row in rows]
        with path.open("w", newline="", encoding="utf-8-sig") as file:
            csv.writer(file, delimiter=";").writerows([*rows, [""] * len(rows[0])])
    assert notes.load(folder) == clean


def test_a_cell_of_a_megabyte(folder, edit):
    edit("cases.csv", 0, transcript=json.dumps([{"speaker": "Patient", "text": "It aches. " * 110_000}]))
    assert len(notes.load(folder).case(1).transcript[0].text) > 10**6


def test_cycles_are_in_numeric_order():
    cycles = {f"cycle_{number}": [{"speaker": "A", "text": str(number), "start": 0}] for number in (10, 9)}
    assert [turn.text for turn in parse_transcript(json.dumps(cycles), "")] == ["9", "10"]


@pytest.mark.parametrize(
    "label", ["Dr Okafor:", "[Dr Okafor]", "**Dr Okafor:**", "[00:12] Dr Okafor:", "Dr Okafor (0:12):"]
)
def test_speaker_labels(label):
    assert parse_transcript(f"{label} Sit down.\nSee you at 10:30.", "") == (
        Turn("Dr Okafor", "Sit down."),
        Turn("Dr Okafor", "See you at 10:30."),
    )


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["Doctor", "Patient"]), st.from_regex(r"[a-z]{1,8}( [a-z]{1,8}){0,4}", fullmatch=True)
        )
    )
)
def test_text_and_json_agree(turns):
    as_json = json.dumps([{"speaker": speaker, "text": text} for speaker, text in turns])
    assert parse_transcript("\n".join(map(": ".join, turns)), "") == parse_transcript(as_json, "")


def test_showing_and_rating_import_nothing_heavy(folder):
    code = """
import sys
from ascharted.cli.main import run
run(["notes", "show", "--case-id", "1"])
run(["notes", "score", "--rubric-id", "11", "--note", "careful/1.txt", "--interactive", "--rater", "A"])
print({"numpy", "jinja2", "rich", "httpx", "onnxruntime"} & set(sys.modules))"""
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=folder, input="y\n", capture_output=True, text=True, check=True
    )
    assert done.stdout.endswith("set()\n")
