import argparse
import sys
from pathlib import Path

from ascharted.api.signing import amend


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="RUN", help="a patient's folder, or a folder with one")
    parser.add_argument("--reason", default="", help="why; it heads the new version, and can be given at signing")


def run(args: argparse.Namespace) -> None:
    print(amend(args.folder, args.reason))
    print("The signed version is kept under versions/. Edit this draft, then approve it.", file=sys.stderr)
