"""`notes show`, `notes list` and `notes export`."""

import argparse
import sys
from collections import Counter
from pathlib import Path

from ascharted.api import notes
from ascharted.cli.notes.options import add_data_dir, add_tags, say, selected
from ascharted.core.errors import InputError
from ascharted.core.files import to_json
from ascharted.notes.case import TAGS


def configure_show(parser: argparse.ArgumentParser) -> None:
    add_data_dir(parser)
    parser.add_argument("--case-id", type=int, required=True, metavar="N")
    parser.add_argument("--transcript", action="store_true", help="print the transcript too")
    parser.add_argument("--chart", action="store_true", help="print the chart too")
    parser.add_argument("--json", action="store_true", help="print everything as JSON")


def show(args: argparse.Namespace) -> None:
    data = notes.load(args.data_dir)
    case, rubrics = data.case(args.case_id), data.rubrics_of(args.case_id)
    if args.json:
        sys.stdout.write(to_json({"case": case, "rubrics": rubrics}).decode())
        return
    say(f"Case {case.id}: {case.name}")
    for tag in TAGS:
        say(f"  {tag.replace('_', ' ').capitalize() + ':':18}{', '.join(case.tags[tag]) or 'not given'}")
    for rubric in rubrics:
        say(
            f"\nRubric {rubric.id} ({rubric.author_type}): {len(rubric.criteria)} criteria, total weight "
            f"{rubric.total_weight:g}"
        )
        for criterion in rubric.criteria:
            say(f"  {criterion.index:2}. [{criterion.weight:g}] {criterion.text}")
    if args.chart:
        say(f"\nChart\n{case.record or 'Empty.'}")
    if args.transcript:
        say("\nTranscript")
        for number, turn in enumerate(case.transcript, 1):
            say(f"T{number} {turn.speaker}: {turn.text}")


def configure_list(parser: argparse.ArgumentParser) -> None:
    add_data_dir(parser)
    parser.add_argument("--json", action="store_true")
    add_tags(parser)


def list_cases(args: argparse.Namespace) -> None:
    data = notes.load(args.data_dir)
    cases, counts = selected(data, args), Counter(rubric.case_id for rubric in data.rubrics.values())
    if args.json:
        listed = [{"case_id": it.id, "name": it.name, **it.tags, "rubrics": counts[it.id]} for it in cases]
        sys.stdout.write(to_json(listed).decode())
        return
    tags = [tag for tag in TAGS if any(case.tags[tag] for case in cases)]
    rows = [["case_id", "name", *tags, "rubrics"]]
    rows += [[str(it.id), it.name, *(", ".join(it.tags[tag]) for tag in tags), str(counts[it.id])] for it in cases]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows if cases else ():
        say("  ".join(map(str.ljust, row, widths)).rstrip())
    print(f"{len(cases)} of {len(data.cases)} cases.", file=sys.stderr)


def configure_export(parser: argparse.ArgumentParser) -> None:
    add_data_dir(parser)
    parser.add_argument("--case-id", type=int, action="append", metavar="N", help="only this case; may be repeated")
    parser.add_argument("-o", "--out", type=Path, default=Path("outputs"), metavar="DIR", help="default: outputs")
    add_tags(parser)


def export(args: argparse.Namespace) -> None:
    data = notes.load(args.data_dir)
    named = {data.case(id).id for id in args.case_id or data.cases}
    if not (cases := [case for case in selected(data, args) if case.id in named]):
        raise InputError("No case has those tags. `ascharted notes list` shows the tags in use.")
    notes.export(cases, args.out)
    say(f"Wrote {len(cases)} of {len(data.cases)} cases to {args.out}")
