"""The judge against human ratings, beside ROUGE-1.

python -m evaluation.notes.humans MTS-DIALOG PRIMOCK57

MTS-Dialog: each clause of the reference summary becomes a criterion, and the score of a machine summary is correlated
with its raters' factual recall and F1. For F1, the score is joined with the share of the summary that is supported.
PriMock57: clinicians marked each statement of a machine note correct or incorrect against their checklist; the area
under the ROC curve says how well a measure tells these apart.
Last comes how much of each checklist our rubrics and drafts hold.
"""

import json
import re
import sys
from collections import defaultdict
from pathlib import Path
from statistics import correlation, fmean

from ascharted.core.files import read_text
from ascharted.core.tables import read_table
from ascharted.notes.bench.statistics import kendall_tau
from ascharted.notes.case import Case, Criterion, Rubric, Score, Turn
from ascharted.notes.judge import judge
from ascharted.notes.judge.criteria import Demand
from ascharted.notes.judge.examiner import Examiner
from ascharted.notes.judge.weights import chance
from ascharted.notes.rubrics import write_criteria
from ascharted.notes.transcript import parse_transcript
from ascharted.notes.visit import visit_of
from ascharted.notes.writer import write_note
from evaluation.notes.rouge import rouge_1


def share_met(case: Case, facts: list[str], note: str) -> float:
    """The score on a rubric of these facts, counting unscored weight as half."""
    criteria = tuple(Criterion(index, f"Reward for documenting: {fact}", 1) for index, fact in enumerate(facts))
    rubric = Rubric(0, 0, "rules", criteria)
    score = Score.of(rubric, "", judge(case, rubric, note))
    return (score.low + score.high) / 200


def chance_met(case: Case, fact: str, note: str) -> float:
    """The chance behind a verdict. One that a hard rule decided has none, and counts as 0."""
    features = Examiner(visit_of(case), note).examine(Demand("states", fact)).features
    return chance("states", features) if features else 0.0


def clauses(text: str) -> list[str]:
    return [part for part in re.split(r"(?<=[.;,])\s+|\s(?:and|with|who)\s", text) if re.search(r"\w", part)] or [text]


def mts_dialog(folder: Path) -> None:
    rows = read_table(folder / "correlation_summaries.csv", ("dialogue", "reference_summary", "automatic_summary"))
    human = read_table(folder / "correlation_scores.csv", ("factualrecall", "factualf1"))
    measures: dict[tuple[str, str], list[float]] = defaultdict(list)
    for row in rows:
        case = Case(transcript=parse_transcript(row["dialogue"], row.where))
        reference, summary = row["reference_summary"], row["automatic_summary"]
        recall, precision = share_met(case, clauses(reference), summary), share_met(case, clauses(summary), reference)
        rouge = rouge_1(summary, reference)
        measures["recall", "judge"].append(recall)
        measures["recall", "ROUGE-1"].append(rouge.recall)
        measures["f1", "judge"].append(2 * recall * precision / (recall + precision or 1))
        measures["f1", "ROUGE-1"].append(rouge.f1)
    print(f"MTS-Dialog, {len(rows)} summaries")
    for (target, name), values in measures.items():
        rated = [float(row[f"factual{target}"]) for row in human]
        tau = kendall_tau(list(zip(values, rated, strict=True)))
        print(f"  factual {target:6} {name:8} Pearson {correlation(values, rated):.3f}  Kendall {tau:.3f}")


def area_under_curve(pairs: list[tuple[float, bool]]) -> float:
    right, wrong = ([value for value, correct in pairs if correct is side] for side in (True, False))
    return fmean((one > other) + 0.5 * (one == other) for one in right for other in wrong)


def primock57(folder: Path) -> None:
    visits = [json.loads(line) for line in read_text(folder / "consultations.jsonl").splitlines()]
    cases = {it["id"]: Case(transcript=tuple(Turn(t["speaker"], t["text"]) for t in it["transcript"])) for it in visits}
    lists: dict[str, list[dict[str, str]]] = defaultdict(list)
    for row in read_table(folder / "checklists.csv", ("consultation", "clinician", "item", "importance")):
        if row["clinician"] == "1":
            lists[row["consultation"]].append(row)
    measures: dict[str, list[tuple[float, bool]]] = defaultdict(list)
    by_note: dict[tuple[str, str], list[tuple[float, float, bool]]] = defaultdict(list)
    for row in read_table(folder / "note_statements.csv", ("consultation", "note_number", "statement", "label")):
        if row["label"] and row["consultation"] in lists:
            checklist = "\n".join(it["item"] for it in lists[row["consultation"]]).replace("\n*", ", ").replace("*", "")
            statement, correct = row["statement"].lstrip("↳ "), row["label"] == "correct"
            ours, theirs = (
                chance_met(cases[row["consultation"]], statement, checklist),
                rouge_1(statement, checklist).precision,
            )
            measures["judge"].append((ours, correct))
            measures["ROUGE-1"].append((theirs, correct))
            by_note[row["consultation"], row["note_number"]].append((ours, theirs, correct))
    print(f"PriMock57, {len(measures['judge'])} statements in {len(by_note)} notes")
    for at, (name, pairs) in enumerate(measures.items()):
        notes = [(fmean(it[at] for it in found), fmean(it[2] for it in found)) for found in by_note.values()]
        print(
            f"  {name:8} area under curve {area_under_curve(pairs):.3f}  Pearson by note "
            f"{correlation(*zip(*notes, strict=True)):.3f}"
        )
    held: dict[str, list[float]] = defaultdict(list)
    for visit in (it for it in visits if it["id"] in lists):
        case = cases[visit["id"]]
        critical = [it["item"].lstrip("* ") for it in lists[visit["id"]] if it["importance"] == "critical"]
        rubric = "\n".join(it.text.partition(": ")[2] for it in write_criteria(case))
        for name, text in (
            ("our rubric", rubric),
            ("our draft", write_note(case).text()),
            ("the doctor's note", visit["note"]),
        ):
            held[name].append(share_met(case, critical, text))
    print("  critical items held, by the judge:", ", ".join(f"{name} {fmean(it):.0%}" for name, it in held.items()))


if __name__ == "__main__":
    mts_dialog(Path(sys.argv[1]))
    primock57(Path(sys.argv[2]))
