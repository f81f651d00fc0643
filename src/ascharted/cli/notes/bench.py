"""`notes bench`."""

import argparse
import sys
from pathlib import Path

from ascharted.api import notes
from ascharted.cli.notes.options import add_data_dir, add_model, chosen_model, say
from ascharted.cli.progress import bars
from ascharted.core.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    add_data_dir(parser)
    parser.add_argument(
        "systems", nargs="+", metavar="[NAME=]FOLDER", help="a system's notes, named by case id: 12.txt"
    )
    parser.add_argument("-o", "--out", type=Path, default=Path("outputs"), metavar="DIR", help="default: outputs")
    parser.add_argument("--ratings", type=Path, action="append", default=[], metavar="FILE", help="scores made by hand")
    parser.add_argument("--workers", type=int, metavar="N", help="default: one for each core")
    parser.add_argument(
        "--scheduler", metavar="ADDRESS", help="a Dask scheduler, to which cases and notes are then sent"
    )
    add_model(parser, grades=True)


def run(args: argparse.Namespace) -> int:
    from ascharted.core.batch import Workers
    from ascharted.notes.bench.report import text

    systems: dict[str, Path] = {}
    for given in args.systems:
        name, _, folder = ("", "", given) if Path(given).is_dir() else given.rpartition("=")
        if (name := name or Path(folder).resolve().name) in systems:
            raise InputError(f"Two systems are called '{name}'. Name them as NAME=FOLDER.")
        systems[name] = Path(folder)
    data, workers = notes.load(args.data_dir), Workers(args.workers, args.scheduler)
    with chosen_model(args) as model, bars() as progress:
        summary = notes.bench(
            data,
            systems,
            args.out,
            ratings=args.ratings,
            workers=workers,
            progress=progress,
            model=model,
            trust_model=args.trust_model,
        )
    say(f"{text(summary)}\nReport: {args.out / 'report.html'}")
    if summary.run.resumed:
        print(f"Reused the scores of {summary.run.resumed} notes from an earlier run.", file=sys.stderr)
    if strays := summary.run.strays:
        print(f"Files named for no case: {len(strays)}, such as {strays[0]}.", file=sys.stderr)
    for failure in summary.run.failures:
        print(f"ascharted: not scored: {failure}", file=sys.stderr)
    return int(bool(summary.run.failures))
