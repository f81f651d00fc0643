"""What the notes commands share."""

import argparse
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from ascharted.api.notes import Case, Dataset
from ascharted.cli import model
from ascharted.core.errors import InputError
from ascharted.notes.case import TAGS

if TYPE_CHECKING:
    from ascharted.llm import Model

CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def add_data_dir(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data-dir", type=Path, default=Path(), metavar="D", help="the folder of cases.csv and rubrics.csv"
    )


def add_model(parser: argparse.ArgumentParser, grades: bool = False) -> None:
    trust = {"trust_model": "let the model's verdicts overrule the rules' on a checked quote alone"} if grades else {}
    model.configure(parser, send_text="confirm that the set's terms let a hosted model have its text", **trust)


@contextmanager
def chosen_model(args: argparse.Namespace) -> "Iterator[Model | None]":
    """The text of a set goes to a hosted model only once the user has confirmed that it may."""
    if args.model and any(getattr(args, name, None) for name in ("prompt", "interactive", "scheduler")):
        raise InputError("--model does not go with --prompt, --interactive or --scheduler.")
    with model.chosen(args) as chosen:
        if chosen and not (chosen.provider.local or args.send_text or getattr(args, "transcript", None)):
            warning = "The set's data use agreement may forbid sending its text to a hosted model."
            if not sys.stdin.isatty():
                raise InputError(f"{warning} If it allows this, add --send-text.")
            print(f"{warning} Send it? [y/N] ", end="", file=sys.stderr, flush=True)
            if sys.stdin.readline().strip().lower() not in ("y", "yes"):
                raise InputError("Nothing was sent.")
        yield chosen


def add_tags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("keep the cases with these tags (commas separate alternatives)")
    for tag in TAGS:
        group.add_argument(f"--{tag.replace('_', '-')}", metavar="VALUE")


def selected(data: Dataset, args: argparse.Namespace) -> list[Case]:
    return data.select({tag: value for tag in TAGS if (value := getattr(args, tag))})


def say(text: str = "") -> None:
    """Print, without the control codes by which a note could redraw the terminal."""
    print(CONTROL.sub("", text))
