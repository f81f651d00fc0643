"""Fit the judge's weights on labelled folders, by ridge logistic regression, and write data/notes/weights.csv.

python -m evaluation.notes.fit FOLDER...
"""

import sys
from collections import Counter
from functools import reduce
from pathlib import Path

import numpy as np

from ascharted.clinical.tables import DATA, table
from ascharted.core.tables import to_csv
from ascharted.notes.judge import findings
from ascharted.notes.judge.content import measure
from ascharted.notes.judge.criteria import Demand, demands
from ascharted.notes.judge.examiner import Examiner
from ascharted.notes.visit import visit_of
from evaluation.notes.labelled import labelled

RIDGE = 1.0
Example = tuple[dict[str, float], bool, Path]
WEIGHTS = DATA / "notes" / "weights.csv"


def examples(folders: list[Path], kind: str) -> list[Example]:
    """The criteria whose verdict rests on one weighed demand."""
    found = []
    for folder in folders:
        for case, rubric, _, note, key in labelled(folder):
            results = findings(Examiner(visit_of(case), note), rubric)
            for criterion in rubric.criteria:
                asked = demands(criterion.text)
                weighed = [results[it] for it in asked if it.kind == kind and results[it].features]
                if len(weighed) == 1 and all(results[it].verdict == "met" for it in asked if it.kind != kind):
                    found.append((weighed[0].features, key[criterion.index], folder))
    return found


def without_their_facts(folders: list[Path]) -> list[Example]:
    """Short criteria, which the sets lack: a fact of a met criterion is met, and is not once its sentences are cut."""
    found = []
    for folder in folders:
        for case, rubric, _, note, key in labelled(folder):
            examiner = Examiner(visit_of(case), note)
            met = [it for criterion in rubric.criteria if key[criterion.index] for it in demands(criterion.text)]
            facts = [
                it
                for one in met
                if one.kind == "states"
                for it in measure(one.text, examiner.reading, examiner.visit).asked[1:]
            ]
            for fact in [it for it in facts if it.weight >= 1.5 and not examiner.note.pasted][:2]:
                homes = {examiner.note.quote(at) for at, share in examiner.reading.ranked(fact.ideas) if share >= 0.3}
                cut = Examiner(examiner.visit, reduce(lambda text, home: text.replace(home, ""), sorted(homes), note))
                for reader, label in ((examiner, True), (cut, False)) if homes else ():
                    if features := reader.examine(Demand("states", fact.text)).features:
                        found.append((features, label, Path("derived")))
    return found


def fit(rows: list[Example]) -> dict[str, float]:
    x = np.array([[1.0, *features.values()] for features, _, _ in rows])
    y = np.array([met for _, met, _ in rows], dtype=float)
    sizes = Counter(folder for _, _, folder in rows)  # so that one large set does not drown the others
    counts = np.array([(max(sizes.values()) / sizes[folder]) ** 0.5 for _, _, folder in rows])
    penalty = RIDGE * np.diag([0.0] + [1.0] * (x.shape[1] - 1))
    weights = np.zeros(x.shape[1])
    for _ in range(30):
        p = 1 / (1 + np.exp(-x @ weights))
        weights -= np.linalg.solve(
            (x.T * (counts * p * (1 - p))) @ x + penalty, x.T @ (counts * (p - y)) + penalty @ weights
        )
    return dict(zip(["constant", *rows[0][0]], weights.round(2).tolist(), strict=True))


def main() -> None:
    folders = [Path(name) for name in sys.argv[1:]]
    fitted = {(row["demand"], row["feature"]): float(row["weight"]) for row in table("notes/weights", "demand")}
    for kind in ("states", "complete"):  # completeness depends on the verdicts of the first
        weights = fit(examples(folders, kind) + (without_their_facts(folders) if kind == "states" else []))
        fitted = {key: weight for key, weight in fitted.items() if key[0] != kind}
        fitted |= {(kind, name): weight for name, weight in weights.items()}
        WEIGHTS.write_text(to_csv(("demand", "feature", "weight"), [(*key, weight) for key, weight in fitted.items()]))
        table.cache_clear()
    print(WEIGHTS.read_text())


if __name__ == "__main__":
    main()
