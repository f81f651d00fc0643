import argparse
import sys
from functools import partial
from pathlib import Path

from ascharted.api.signing import approve, propose
from ascharted.core.errors import AschartedError, InputError
from ascharted.discharge.render.model import clean


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", type=Path, metavar="RUN", help="a patient's folder, a folder with one, or a scout run"
    )
    parser.add_argument("--by", required=True, metavar="NAME", help="who signs")
    parser.add_argument(
        "--acknowledge", action="append", default=[], metavar="ID=REASON", help="settle a flag; may be repeated"
    )
    parser.add_argument("--acknowledge-all", metavar="REASON", help="one reason for every other critical flag")
    parser.add_argument("--reason", default="", help="why an amended summary was changed")
    parser.add_argument("--chart", type=Path, metavar="DIR", help="where the sources are now, if they were moved")


def run(args: argparse.Namespace) -> None:
    reasons = dict(map(acknowledgement, args.acknowledge))
    proposal = propose(args.folder, args.by)
    for title, lines in (
        ("Your edits to the text, which will be signed", proposal.edits),
        ("Deleted or reworded in the text, but kept, because a summary must show them", proposal.kept),
    ):
        if lines:
            print(f"{title}:", *lines, sep="\n  ", file=sys.stderr)
    asking = sys.stdin.isatty()
    for flag in proposal.critical:
        if flag.id not in reasons and args.acknowledge_all is not None:
            reasons[flag.id] = args.acknowledge_all
        elif flag.id not in reasons and asking:
            reasons[flag.id] = ask(f"\nCritical flag {flag.id}: {clean(flag.text)}\nWhy is it safe to sign?")
    reason = args.reason or (ask("Why was the summary amended?") if proposal.needs_reason and asking else "")
    record = approve(
        args.folder,
        args.by,
        reasons,
        reason=reason,
        chart=args.chart,
        expected_hash=proposal.hash,
        tell=partial(print, file=sys.stderr),
    )
    print(f"Signed by {record.signature.by} on {record.signature.when}: {proposal.folder}\nSeal: {record.seal}")


def acknowledgement(given: str) -> tuple[str, str]:
    id, _, reason = given.partition("=")
    if not reason.strip():
        raise InputError(f"--acknowledge takes ID=REASON, and {given!r} has no reason.")
    return id.strip().lower(), reason


def ask(question: str) -> str:
    print(f"{question} (Leave empty to stop.) ", end="", file=sys.stderr, flush=True)
    if answer := sys.stdin.readline().strip():
        return answer
    raise AschartedError("Not signed.")
