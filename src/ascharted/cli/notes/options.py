"""What the notes commands share."""

import argparse
import re
from pathlib import Path

from ascharted.api.notes import Case, Dataset
from ascharted.notes.case import TAGS

CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def add_data_dir(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data-dir", type=Path, default=Path(), metavar="D", help="the folder of cases.csv and rubrics.csv"
    )


def add_tags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("keep the cases with these tags (commas separate alternatives)")
    for tag in TAGS:
        group.add_argument(f"--{tag.replace('_', '-')}", metavar="VALUE")


def selected(data: Dataset, args: argparse.Namespace) -> list[Case]:
    return data.select({tag: value for tag in TAGS if (value := getattr(args, tag))})


def say(text: str = "") -> None:
    """Print, without the control codes by which a note could redraw the terminal."""
    print(CONTROL.sub("", text))
