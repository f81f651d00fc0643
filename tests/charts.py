"""Runs the agent on charts given as text."""

from textwrap import dedent

from ascharted.api.discharge import Options, outcomes
from ascharted.core.source import Page, Source
from ascharted.discharge.intake import Intake

BANNER = "Patient: Odalys Brennagh   MRN: 4410276   DOB: 1957-03-28   Sex: F\n"


def source(id, text):
    pages = dedent(text).strip("\n").split("\f")
    return Source(id, tuple(Page(page, number) for number, page in enumerate(pages, 1)))


def run(sources, **options):
    options = Options(**options)
    return outcomes(Intake({}, options.max_steps, sources={source.id: source for source in sources}), options)


def chart(*notes):
    """One file a note, each under the same patient's banner."""
    return [source(f"doc{number}.txt", BANNER + dedent(note).strip("\n")) for number, note in enumerate(notes)]


def draft_of(*notes, failing=False, **options):
    (outcome,) = run(chart(*notes), **options)
    assert failing or all(step.status == "ok" for step in outcome.steps), outcome.steps
    return outcome.draft


def texts(statements):
    return [statement.text for statement in statements]


def flags_of(draft, kind):
    return [flag for flag in draft.flags if flag.kind == kind]
