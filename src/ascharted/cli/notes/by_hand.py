"""The terminal dialogue of `notes score --interactive`. It speaks on standard error, and saves after every answer."""

import sys
from collections.abc import Sequence
from contextlib import redirect_stdout, suppress

from ascharted.api import notes
from ascharted.cli.notes.options import say
from ascharted.notes.case import Criterion

ANSWERS = {"y": True, "yes": True, "met": True, "1": True, "n": False, "no": False, "not met": False, "0": False}
KEYS = "y met, n not met, s skip, b back, v view note, t transcript, q quit"


def rate(data: notes.Dataset, tasks: Sequence[notes.Task], sheet: notes.Sheet, blind: bool) -> bool:
    """Ask for verdicts from the first that is lacking, or go through all again if none is. True if all are given."""
    steps = [(number, it) for number, task in enumerate(tasks) if task.note.strip() for it in task.rubric.criteria]

    def lacking() -> list[int]:
        return [at for at, (number, it) in enumerate(steps) if sheet.verdict(tasks[number], it) is None]

    with redirect_stdout(sys.stderr):
        say(f"Rating as {sheet.rater}: {len(steps) - len(lacking())} of {len(steps)} criteria done.\n{KEYS}")
        at, shown = next(iter(lacking()), 0), None
        with suppress(EOFError, KeyboardInterrupt):
            while at < len(steps):
                number, criterion = steps[at]
                if number != shown:
                    name = "" if blind else f": {tasks[number].name}"
                    say(f"\n===== Note {number + 1} of {len(tasks)}{name} =====\n{tasks[number].note.strip()}")
                    shown = number
                if (move := _ask(data, tasks[number], criterion, sheet)) is None:
                    break
                at = max(0, at + move)
        left = len(lacking())
        say(f"\nSaved in {sheet.path}." + (f" {left} left: run the same command to resume." if left else ""))
    return not left


def _ask(data: notes.Dataset, task: notes.Task, criterion: Criterion, sheet: notes.Sheet) -> int | None:
    """How many criteria to move by, or None to stop."""
    criteria, earlier = task.rubric.criteria, sheet.verdict(task, criterion)
    say(f"\nCriterion {criteria.index(criterion) + 1} of {len(criteria)}, weight {criterion.weight:g}")
    say(f"  {criterion.text}")
    if criterion.text.lower().startswith("penal"):
        say("  (Met means that the note is free of this.)")
    if passage := notes.passage(data, task, criterion):
        say(f"  Likeliest passage: “{passage}”")
    kept = "" if earlier is None else f", Enter keeps {'met' if earlier else 'not met'}"
    while True:
        print(f"Met? [y/n{kept}] ", end="", flush=True)
        answer = input().strip().lower()
        if answer in ANSWERS:
            sheet.record(task, criterion, ANSWERS[answer])
            return 1
        if answer in ("s", "skip") or (kept and not answer):
            return 1
        if answer in ("b", "back"):
            return -1
        if answer in ("q", "quit"):
            return None
        case = data.case(task.rubric.case_id)
        say({"v": task.note, "t": f"{case.record}\n\n{case.dialogue}"}.get(answer, KEYS))
