import argparse
from pathlib import Path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="JSON with `sources` and `claims`")
    parser.add_argument("--json", action="store_true", help="print the verdicts as JSON")


def run(args: argparse.Namespace) -> int:
    from ascharted.api.check import check
    from ascharted.core.files import to_json

    verdicts = check(args.file)
    passed = sum(verdict.passed for verdict in verdicts.values())
    if args.json:
        rows = [{"id": id, "verdict": it.verdict, "reasons": it.reasons} for id, it in verdicts.items()]
        print(to_json({"verdicts": rows}).decode(), end="")
    else:
        for id, verdict in verdicts.items():
            print(f"{id}: {verdict.verdict}", *verdict.reasons, sep="\n    ")
        print(f"\n{passed} of {len(verdicts)} claims supported.")
    return int(passed < len(verdicts))
