"""`ascharted notes`: explore a set of cases, and grade, write and compare notes."""

import argparse

from ascharted.cli.notes import bench, explore, score, write

COMMANDS = {
    "show": ("print a case and its rubrics", explore.configure_show, explore.show),
    "list": ("list the cases, by any tag", explore.configure_list, explore.list_cases),
    "export": ("write a scribe's inputs, without the rubrics", explore.configure_export, explore.export),
    "score": ("score notes against rubrics, automatically or by hand", score.configure, score.run),
    "rubric": ("write a rubric for a case", write.configure_rubric, write.rubric),
    "draft": ("write a SOAP note that cites its turns", write.configure_draft, write.draft),
    "bench": ("compare folders of notes from several systems", bench.configure, bench.run),
}


def configure(parser: argparse.ArgumentParser) -> None:
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, (purpose, add_options, action) in COMMANDS.items():
        command = commands.add_parser(name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}.")
        add_options(command)
        command.set_defaults(action=action)


def run(args: argparse.Namespace) -> int | None:
    status: int | None = args.action(args)
    return status
