"""Prints the table in docs/learning.md: each reviewer, on several sets of generated patients.

    python evaluation/learning/curves.py [SEED...]
"""

import sys
import tempfile
from pathlib import Path
from statistics import fmean

from ascharted.api.learn import simulate

seeds = [int(seed) for seed in sys.argv[1:]] or [1, 2, 3]
print("| reviewer | distance before | after 10 reviews | fall (lowest) | reward | fact recall | critical flags |")
print("|---|---|---|---|---|---|---|")
for reviewer in (None, *sorted(Path(__file__).with_name("reviewers").glob("*.py"))):
    with tempfile.TemporaryDirectory() as out:
        runs = [simulate(Path(out), reviewer, reviews=10, held_out=20, seed=seed) for seed in seeds]
    before, after = [run.curve[0] for run in runs], [run.headline for run in runs]
    falls = [run.fall(run.headline) for run in runs]
    cells = (
        reviewer.stem if reviewer else "built-in",
        *(f"{fmean(point.distance for point in points):.3f}" for points in (before, after)),
        f"{fmean(falls):.1%} ({min(falls):.1%})",
        " to ".join(f"{fmean(point.reward for point in points):.2f}" for points in (before, after)),
        " to ".join(f"{fmean(point.fact_recall for point in points):.1%}" for points in (before, after)),
        f"{min(point.critical_flags for point in after):.0%}",
    )
    print(f"| {' | '.join(cells)} |", flush=True)
