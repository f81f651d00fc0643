"""Fit the judge's weights on labelled folders, by ridge logistic regression, and write data/notes/weights.csv.

python -m evaluation.notes.fit FOLDER...
"""

import sys
from pathlib import Path

import numpy as np

from ascharted.clinical.tables import DATA, table
from ascharted.core.tables import to_csv
from ascharted.notes.judge import findings
from ascharted.notes.judge.criteria import demands
from ascharted.notes.judge.examiner import Examiner
from ascharted.notes.visit import visit_of
from evaluation.notes.labelled import labelled

RIDGE = 0.3
WEIGHTS = DATA / "notes" / "weights.csv"


def examples(folders: list[Path], kind: str) -> list[tuple[dict[str, float], bool]]:
    """The criteria whose verdict rests on one weighed demand."""
    found = []
    for folder in folders:
        for case, rubric, _, note, key in labelled(folder):
            results = findings(Examiner(visit_of(case), note), rubric)
            for criterion in rubric.criteria:
                asked = demands(criterion.text)
                weighed = [results[it] for it in asked if it.kind == kind and results[it].features]
                if len(weighed) == 1 and all(results[it].verdict == "met" for it in asked if it.kind != kind):
                    found.append((weighed[0].features, key[criterion.index]))
    return found


def fit(rows: list[tuple[dict[str, float], bool]]) -> dict[str, float]:
    x = np.array([[1.0, *features.values()] for features, _ in rows])
    y = np.array([met for _, met in rows], dtype=float)
    penalty = RIDGE * np.diag([0.0] + [1.0] * (x.shape[1] - 1))
    weights = np.zeros(x.shape[1])
    for _ in range(30):
        p = 1 / (1 + np.exp(-x @ weights))
        weights -= np.linalg.solve((x.T * (p * (1 - p))) @ x + penalty, x.T @ (p - y) + penalty @ weights)
    return dict(zip(["constant", *rows[0][0]], weights.round(2).tolist(), strict=True))


def main() -> None:
    fitted = {(row["demand"], row["feature"]): float(row["weight"]) for row in table("notes/weights", "demand")}
    for kind in ("states", "complete"):  # completeness depends on the verdicts of the first
        weights = fit(examples([Path(name) for name in sys.argv[1:]], kind))
        fitted = {key: weight for key, weight in fitted.items() if key[0] != kind}
        fitted |= {(kind, name): weight for name, weight in weights.items()}
        WEIGHTS.write_text(to_csv(("demand", "feature", "weight"), [(*key, weight) for key, weight in fitted.items()]))
        table.cache_clear()
    print(WEIGHTS.read_text())


if __name__ == "__main__":
    main()
