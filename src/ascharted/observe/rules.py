"""The rule-based observers, by what they extract."""

from collections.abc import Callable, Sequence

from ascharted.clinical.facts import Fact
from ascharted.observe import allergies, awaited, details, diagnoses, events, follow_up, orders, procedures, results
from ascharted.observe.passage import Passage

Observer = Callable[[Sequence[Passage]], Sequence[Fact]]

OBSERVERS: dict[str, Observer] = {
    "dates and condition": details.observe,
    "drug orders": orders.observe,
    "allergies": allergies.observe,
    "results": results.observe,
    "awaited tests": awaited.observe,
    "diagnoses": diagnoses.observe,
    "procedures": procedures.observe,
    "follow-up": follow_up.observe,
    "events": events.observe,
}
READS_STRUCK_TEXT = ("drug orders",)
