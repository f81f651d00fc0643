from pathlib import Path

import pytest
from msgspec.structs import replace

from ascharted.api import notes
from ascharted.core.batch import Workers
from ascharted.notes.bench import report
from ascharted.notes.bench.scoring import Run, Scored
from ascharted.notes.bench.statistics import cohen_kappa, kendall_tau
from ascharted.notes.bench.summary import summarise
from ascharted.notes.case import Case, Criterion, Judgement, Rubric, Score

EXAMPLES = Path(__file__).parents[2] / "examples" / "notes"


def summary_of(systems):
    """Each system gives, for each case, how many of four criteria it meets under a clinician's and a model's rubric."""
    count = max(map(len, systems.values()))
    criteria = tuple(Criterion(index, f"<i>{index}</i>", 1) for index in range(4))
    cases = {id: Case(id=id, tags={"acuity": ("low" if id % 2 else "high",)}) for id in range(count)}
    rubrics = {
        2 * id + at: Rubric(2 * id + at, id, by, criteria) for id in cases for at, by in enumerate(("clinician", "llm"))
    }

    def scores(id, met):
        given = [Judgement(index, "met" if index < met else "not_met", "") for index in range(4)]
        return tuple(Score.of(rubrics[2 * id + at], "", given) for at in (0, 1))

    scored = [
        Scored(name, id, Path(), "", 9, scores(id, met))
        for name, mets in systems.items()
        for id, met in enumerate(mets)
    ]
    return summarise(notes.Dataset(cases, rubrics), Run(tuple(systems), tuple(scored), (), (), 0))


def test_pairing_finds_a_steady_gap_and_not_noise():
    summary = summary_of({"a": [4, 1] * 6, "b": [3, 0] * 6, "c": [1, 4] * 6})
    assert {(it.first, it.second): it.distinct for it in summary.comparisons} == {
        ("a", "c"): False,
        ("a", "b"): True,
        ("c", "b"): False,
    }
    assert "a and c cannot be told apart" in report.text(summary)


def test_a_system_gains_nothing_by_skipping_hard_cases():
    summary = summary_of({"all": [4, 4, 0, 0], "easy": [3, 3]})
    assert [(it.system, it.score, it.missing) for it in summary.standings] == [("all", 100, ()), ("easy", 75, (2, 3))]
    assert not summary.comparisons[0].distinct


def test_slices_misses_and_agreement():
    summary = summary_of({"a": [4, 2], "b": [3, 1]})
    assert [(it.value, it.scores) for it in summary.slices] == [
        ("high", {"a": 100, "b": 75}),
        ("low", {"a": 50, "b": 25}),
    ]
    assert (summary.missed[0].case_id, summary.missed[0].by) == (1, ("a", "b"))
    assert [(it.between, it.value) for it in summary.agreements] == [("clinician and llm rubrics", 1)] * 2


def test_the_page_escapes_text():
    page = report.html(summary_of({"<b>x": [1]}))
    assert "<b>x" not in page and "&lt;i&gt;3" in page


def test_measures_of_agreement():
    assert kendall_tau(list(zip([12, 2, 1, 12, 2], [1, 4, 7, 1, 0], strict=True))) == pytest.approx(-0.4714, abs=1e-4)
    assert kendall_tau([(1, 1), (1, 2)]) is None
    counts = {(True, True): 20, (True, False): 5, (False, True): 10, (False, False): 15}
    assert cohen_kappa([pair for pair, count in counts.items() for _ in range(count)]) == pytest.approx(0.4)


def test_bench_resumes_rescores_changes_and_compares_with_a_rater(cli, folder):
    command = (
        "notes",
        "bench",
        "--data-dir",
        folder,
        f"good={folder / 'careful'}",
        folder / "careless",
        "--workers",
        1,
    )
    assert cli(*command)[0] == 0
    data = notes.load(folder)
    tasks, _ = notes.read_pairs(data, Path("outputs/scores.csv"))
    sheet = notes.Sheet(Path("ratings.json"), "Asha")
    for criterion, met in zip(tasks[1].rubric.criteria, (False, True, True, True), strict=True):
        sheet.record(tasks[1], criterion, met)
    (folder / "careful/3.txt").write_text("")
    (folder / "careful/readme.txt").write_text("")
    _, out, err = cli(*command, "--ratings", "ratings.json")
    assert "Reused the scores of 5 notes" in err and "good/readme.txt" in err
    assert "good,66.667," in Path("outputs/leaderboard.csv").read_text()
    assert "the judge and Asha, share of verdicts alike: 0.75 (4 criteria)" in out


def test_two_notes_for_one_case_are_refused(cli, folder):
    (folder / "careful/twisted_knee.md").write_text("")
    assert "both notes for case 2" in cli("notes", "bench", "--data-dir", folder, folder / "careful")[2]


def test_a_pool_gives_the_same_scores_in_order():
    data = notes.load(notes.SAMPLE)
    tasks = [
        notes.Task(data.rubric(id), "n", notes.read_note(notes.SAMPLE / f"careless/{id // 10}.txt")) for id in (31, 11)
    ]
    tasks.append(replace(tasks[0], name="again"))
    assert notes.score_all(data, tasks, workers=Workers(1)) == notes.score_all(data, tasks)


def test_the_examples_are_current(tmp_path):
    """Remake them by calling `notes.demo(EXAMPLES)`."""
    notes.demo(tmp_path)

    def contents(root):
        return {path.relative_to(root): path.read_text("utf-8") for path in root.rglob("*") if path.is_file()}

    assert contents(tmp_path) == contents(EXAMPLES)
