"""ascharted audit"""

import argparse
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ascharted.cli.discharge import configure_reading
from ascharted.cli.progress import bars

if TYPE_CHECKING:
    from ascharted.core.source import Span
    from ascharted.discharge.audit.model import Audit

QUOTES = 2


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("summary", type=Path, metavar="SUMMARY", help="a discharge summary, in any format that a chart may have")
    add("--chart", type=Path, nargs="+", required=True, metavar="PATH", help="the files and folders of its chart")
    add("--json", action="store_true", help="print every sentence's verdict and evidence as JSON")
    configure_reading(parser)


def run(args: argparse.Namespace) -> int:
    from ascharted.api.audit import audit
    from ascharted.api.discharge import Options
    from ascharted.api.settings import use_settings
    from ascharted.core.files import to_json
    from ascharted.discharge.render.model import clean

    use_settings(args.settings)
    with bars() as progress:
        found = audit(args.summary, args.chart, Options(date_order=args.date_order, admission=args.admission), progress)
    if args.json:
        print(to_json(found).decode(), end="")
    else:
        for depth, text in _report(found):
            print("  " * depth + clean(text))
    return int(not found.clean)


def _report(audit: "Audit") -> Iterator[tuple[int, str]]:
    """Lines, each with its indent."""
    yield 0, audit.patient
    yield from _heading("NOT READ, SO NOT AUDITED", audit.unread)
    yield from ((0, f"- {flag.text}") for flag in audit.unread)
    for verdict, title, label in (
        ("contradicted", "CONTRADICTED BY THE CHART", "Chart"),
        ("not_found", "NOT FOUND IN THE CHART", "Nearest"),
        ("supported", "SUPPORTED, BUT FOR SOME WORDS", "Chart"),
    ):
        shown = [it for it in audit.sentences if it.verdict == verdict and it.reasons]
        yield from _heading(title, shown)
        for sentence in shown:
            yield 0, f"- {sentence.text}"
            yield from ((1, reason) for reason in sentence.reasons)
            yield from _quotes(label, sentence.evidence if verdict != "supported" else ())
    yield from _heading("LEFT OUT", audit.omissions)
    for omission in audit.omissions:
        yield 0, f"- {omission.kind.replace('_', ' ').capitalize()}. {omission.text}"
        yield from _quotes("Chart", omission.evidence)
    count = Counter(sentence.verdict for sentence in audit.sentences)
    yield 0, ""
    tally = f"{count['supported']} supported, {count['contradicted']} contradicted, {count['not_found']} not found"
    yield 0, f"Sentences: {tally}. Left out: {len(audit.omissions)}."


def _heading(title: str, items: Sequence[object]) -> list[tuple[int, str]]:
    return [(0, ""), (0, title)] if items else []


def _quotes(label: str, evidence: "Sequence[Span]") -> list[tuple[int, str]]:
    return [(1, f'{label}: "{span.quote}" ({span.place})') for span in evidence[:QUOTES]]
