"""`notes score`."""

import argparse
import getpass
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from ascharted.api import notes
from ascharted.cli.notes.by_hand import rate
from ascharted.cli.notes.options import add_data_dir, add_model, chosen_model, say
from ascharted.cli.progress import bars
from ascharted.core.errors import InputError

if TYPE_CHECKING:
    from ascharted.llm import Model


def configure(parser: argparse.ArgumentParser) -> None:
    add_data_dir(parser)
    parser.add_argument("--rubric-id", type=int, metavar="N")
    parser.add_argument("--note", type=Path, metavar="FILE")
    parser.add_argument(
        "--batch", type=Path, metavar="PAIRS.csv", help="a table of rubric_id and note, in place of both"
    )
    parser.add_argument("--json", action="store_true", help="print a line of JSON for each note")
    how = parser.add_mutually_exclusive_group()
    how.add_argument("--prompt", action="store_true", help="print a prompt for a language model, and score nothing")
    how.add_argument("--interactive", action="store_true", help="score by hand")
    hand = parser.add_argument_group("scoring by hand")
    hand.add_argument("--rater", metavar="NAME", help="default: your login name")
    hand.add_argument(
        "--ratings", type=Path, default=Path("outputs/ratings.json"), metavar="FILE", help="default: %(default)s"
    )
    hand.add_argument(
        "--sample", type=int, metavar="N", help="take N pairs of the batch, shuffled, with file names hidden"
    )
    hand.add_argument("--seed", type=int, default=0, help="picks the sample")
    add_model(parser, grades=True)


def run(args: argparse.Namespace) -> int:
    with chosen_model(args) as model:
        return _run(args, model)


def _run(args: argparse.Namespace, model: "Model | None") -> int:
    if (args.batch is None) == (args.rubric_id is None) or (args.rubric_id is None) != (args.note is None):
        raise InputError("Give either --rubric-id and --note, or --batch.")
    if args.sample is not None and not (args.batch and args.interactive):
        raise InputError("--sample goes with --batch and --interactive.")
    if args.prompt and args.batch:
        raise InputError("--prompt takes one note: give --rubric-id and --note.")
    data = notes.load(args.data_dir)
    if args.batch:
        tasks, problems = notes.read_pairs(data, args.batch)
    else:
        tasks, problems = [notes.Task(data.rubric(args.rubric_id), str(args.note), notes.read_note(args.note))], []
    for problem in problems:
        print(f"ascharted: not scored: {problem}", file=sys.stderr)
    if args.prompt:
        say(notes.score_prompt(data.case(tasks[0].rubric.case_id), tasks[0].rubric, tasks[0].note))
        return 0
    scores: Iterable[notes.Score]
    if args.interactive:
        blind = args.sample is not None
        tasks = notes.blinded_sample(tasks, args.sample, args.seed) if blind else tasks
        sheet = notes.Sheet(args.ratings, args.rater or getpass.getuser())
        finished = rate(data, tasks, sheet, blind)
        scores = map(sheet.score, tasks) if finished or not blind else ()
    else:
        with bars() as progress:
            scores = notes.score_all(data, tasks, progress=progress, model=model, trust_model=args.trust_model)
    for score in scores:
        if args.json:
            print(msgspec.json.encode(score).decode())
        else:
            _print(score, data.rubric(score.rubric_id), detail=not args.batch)
    return int(bool(problems))


def _print(score: notes.Score, rubric: notes.Rubric, detail: bool) -> None:
    for criterion, got in zip(rubric.criteria, score.criteria, strict=True) if detail else ():
        say(f"{got.verdict.replace('_', ' ').upper():9}[{criterion.weight:g}] {criterion.text}\n{'':9}{got.reason}")
        say(f"{'':9}Note: “{got.evidence}”\n" if got.evidence else "")
    result = f"{score.low:.1f} to {score.high:.1f}" if score.score is None else f"{score.score:.1f}"
    unscored = sum(it.verdict == "unscored" for it in score.criteria)
    say(f"Score: {result} of 100{f', {unscored} unscored' if unscored else ''} (rubric {rubric.id}, {score.note})")
