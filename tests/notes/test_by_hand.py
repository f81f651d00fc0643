import io
import json
from pathlib import Path

import pytest

from ascharted.notes import ratings


@pytest.fixture
def rate(cli, folder, monkeypatch):
    def call(keys, *options, rater="Asha"):
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{key}\n" for key in keys)))
        options = options or ("--rubric-id", 21, "--note", folder / "careful/2.txt")
        return cli("notes", "score", "--data-dir", folder, "--interactive", "--json", "--rater", rater, *options)[1:]

    return call


def test_going_back_replaces_a_verdict(rate):
    out, err = rate("yb?nyyy")
    assert json.loads(out)["score"] == 75
    assert "Likeliest passage: “Twisted his left knee" in err
    assert [(it.rater, it.index, it.met) for it in ratings.load(Path("outputs/ratings.json"))][:2] == [
        ("Asha", 0, False),
        ("Asha", 1, True),
    ]


def test_resumes_after_an_interruption_for_the_same_rater_only(rate):
    first = json.loads(rate("yn")[0])
    assert [first[key] for key in ("score", "low", "high")] == [None, 25, 75]
    assert "0 of 4 criteria done" in rate("q", rater="Bo")[1]
    assert json.loads(rate("yy")[0])["score"] == 75


def test_verdicts_lapse_when_the_note_changes(rate, folder):
    rate("yyyy")
    (folder / "careful/2.txt").write_text("Knee sprain.")
    assert "0 of 4 criteria done" in rate("q")[1]


def test_a_sample_is_blind_and_repeatable(rate, folder):
    rows = [f"{case}1,{system}/{case}.txt" for case in (1, 2, 3) for system in ("careful", "careless")]
    (folder / "pairs.csv").write_text("\n".join(["rubric_id,note", *rows]))
    options = ("--batch", folder / "pairs.csv", "--sample", 2)
    out, err = rate("y", *options)
    assert out == "" and "care" not in err.replace("care.", "") and "Note 1 of 2" in err
    out, err = rate("y" * 12, *options)
    assert ": 1 of" in err and len(out.splitlines()) == 2


def test_a_file_of_another_format_is_left_alone(rate):
    path = Path("outputs/ratings.json")
    path.parent.mkdir()
    path.write_text('{"format": "ascharted.ratings/2", "ratings": []}')
    assert "ascharted.ratings/2" in rate("y")[1] and "ratings/2" in path.read_text()
