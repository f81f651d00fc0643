"""`notes rubric` and `notes draft`."""

import argparse
import sys
from pathlib import Path

from ascharted.api import notes
from ascharted.cli.notes.options import add_data_dir, add_model, chosen_model, say
from ascharted.core.errors import InputError
from ascharted.core.files import to_json


def _configure(parser: argparse.ArgumentParser) -> None:
    add_data_dir(parser)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--case-id", type=int, metavar="N")
    source.add_argument("--transcript", type=Path, metavar="FILE", help="text with a speaker before each turn, or JSON")
    parser.add_argument("--prompt", action="store_true", help="print a prompt for a language model instead")
    add_model(parser)


def configure_rubric(parser: argparse.ArgumentParser) -> None:
    _configure(parser)
    parser.add_argument("--rubric-id", type=int, metavar="N", help="default: the next that is free")


def rubric(args: argparse.Namespace) -> None:
    data = notes.Dataset({}, {}) if args.transcript else notes.load(args.data_dir)
    case = notes.read_visit(args.transcript) if args.transcript else data.case(args.case_id)
    id = max(data.rubrics, default=0) + 1 if args.rubric_id is None else args.rubric_id
    if id in data.rubrics:
        raise InputError(f"rubrics.csv already has a rubric {id}.")
    with chosen_model(args) as model:
        text = (
            notes.rubric_prompt(case) if args.prompt else notes.rubrics_csv([notes.write_rubric(case, id, model=model)])
        )
    say(text.rstrip())


def configure_draft(parser: argparse.ArgumentParser) -> None:
    _configure(parser)
    parser.add_argument("--json", action="store_true", help="print each statement with its evidence")
    parser.add_argument("--no-citations", action="store_true", help="leave out the turn numbers")


def draft(args: argparse.Namespace) -> None:
    case = notes.read_visit(args.transcript) if args.transcript else notes.load(args.data_dir).case(args.case_id)
    with chosen_model(args) as model:
        if args.prompt:
            say(notes.draft_prompt(case).rstrip())
            return
        note = notes.draft(case, model=model)
    say((to_json(note).decode() if args.json else note.text(citations=not args.no_citations)).rstrip())
    closing = (
        "A draft, for the clinician to review." if note.statements else "Nothing clinical was found in the transcript."
    )
    print(closing, file=sys.stderr)
