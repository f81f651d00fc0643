"""ascharted discharge"""

import argparse
import sys
from collections import Counter
from pathlib import Path

from ascharted.cli.progress import bars


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", type=Path, metavar="PATH", help="files and folders that make up one chart")
    add("-o", "--out", type=Path, default=Path("outputs"), metavar="DIR", help="where drafts go (default: outputs)")
    add("--max-steps", type=int, default=30, metavar="N", help="the agent's budget for each patient (default: 30)")
    add("--date-order", choices=("dmy", "mdy"), help="for documents whose own dates do not show it")
    add("--fda", action="store_true", help="also quote openFDA's labels; sends drug names only")
    add("--workers", type=int, metavar="N", help="cores to use (default: all)")


def run(args: argparse.Namespace) -> None:
    from ascharted.api.discharge import Options, discharge

    options = Options(max_steps=args.max_steps, date_order=args.date_order, workers=args.workers, fda=args.fda)
    with bars() as progress:
        summaries = discharge(args.paths, args.out, options, progress)
    unread = [f.text for summary in summaries for f in summary.draft.flags if f.rule == "unread file"]
    for notice in dict.fromkeys([*unread, *(summary.notice for summary in summaries if summary.notice)]):
        print(notice, file=sys.stderr)
    for summary in summaries:
        flags = Counter(flag.severity for flag in summary.draft.flags)
        print(f"{summary.folder / 'summary.draft.html'}  ({flags['critical']} critical, {flags['warning']} warnings)")
