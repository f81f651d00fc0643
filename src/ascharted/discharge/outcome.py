"""All that a run knows about one patient: what is stored in that patient's folder."""

from msgspec import Struct

from ascharted.clinical.facts import AnyFact
from ascharted.core.loop import Step
from ascharted.core.source import Source
from ascharted.discharge.draft import Draft


class Outcome(Struct, frozen=True):
    draft: Draft
    steps: tuple[Step, ...]
    facts: tuple[AnyFact, ...]
    sources: tuple[Source, ...]  # with this patient's pages only
