"""Prints the table in docs/learning.md: each reviewer, on several sets of generated patients.

python evaluation/learning/curves.py [SEED...]
"""

import sys
from pathlib import Path
from statistics import fmean

from ascharted.learning.memory import Memory
from ascharted.learning.simulation.reviewer import from_file, review
from ascharted.learning.simulation.run import measure, stays, teach

REVIEWS, HELD_OUT = 10, 30


def before_and_after(reviewer, reviewed, held_out):
    memory = Memory(clinician="Simulated reviewer")
    reviewed, held_out = (
        [stay._replace(wanted=reviewer(stay.plain, stay.patient)) for stay in group] for group in (reviewed, held_out)
    )
    before = measure(memory, held_out, 0)
    for stay in reviewed:
        teach(memory, stay)
    return before, measure(memory, held_out, REVIEWS)


seeds = [int(seed) for seed in sys.argv[1:]] or [1, 2, 3]
wards = [(list(stays(review, it, "reviewed", REVIEWS)), list(stays(review, it, "held out", HELD_OUT))) for it in seeds]
files = sorted(Path(__file__).with_name("reviewers").glob("*.py"))
print("| reviewer | distance | mean fall (lowest) | reward | fact recall | critical flags shown |")
print("|---|---|---|---|---|---|")
for name, reviewer in {"built-in": review, **{file.stem: from_file(file) for file in files}}.items():
    runs = [before_and_after(reviewer, *ward) for ward in wards]
    falls = [1 - after.distance / before.distance for before, after in runs]
    distance, reward, recall = (
        " to ".join(format(fmean(getattr(run[at], figure) for run in runs), form) for at in (0, 1))
        for figure, form in (("distance", ".3f"), ("reward", ".2f"), ("fact_recall", ".1%"))
    )
    flags = min(after.critical_flags for _, after in runs)
    print(f"| {name} | {distance} | {fmean(falls):.1%} ({min(falls):.1%}) | {reward} | {recall} | {flags:.0%} |")
