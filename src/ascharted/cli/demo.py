"""ascharted demo"""

import argparse
from pathlib import Path

from ascharted.cli.progress import bars


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--out", type=Path, default=Path("outputs"), metavar="DIR", help="default: outputs")


def run(args: argparse.Namespace) -> None:
    from ascharted.api.demo import demo

    with bars() as progress:
        shown = demo(args.out, progress)
    for what, path in shown.items():
        print(f"{what}:\n  {path}")
    print(f"\nTo check, edit and sign the drafts: ascharted review {args.out}")
