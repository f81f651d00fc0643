"""What each utterance is about, which says what a broad criterion ("all key symptoms") means in one case."""

from functools import cache

from ascharted.clinical.lexicon import Lexicon
from ascharted.clinical.tables import table
from ascharted.notes.dialogue import Utterance
from ascharted.notes.ideas import Part
from ascharted.notes.vocabulary import lexicon

CLINICIANS_OWN = frozenset({"follow-up", "precautions", "vitals", "results", "examination", "diagnosis", "plan"})


def topics_of(said: Utterance, part: Part) -> set[str]:
    found = {hit.value for hit in lexicon("topics").find(said.text)}
    kinds = {idea.kind for idea in part.ideas}
    if said.role == "clinician" and not said.asks:
        found -= {"concerns", "social"}
    else:
        found -= CLINICIANS_OWN
        signs = {idea.sign for idea in part.ideas if idea.kind == "symptom"}
        found |= {name for sign, name in ((1, "symptoms"), (-1, "negatives")) if sign in signs}
        if said.asks and said.role != "clinician":
            found.add("concerns")
    if "plan" in found:
        found -= {"vitals", "results", "examination"}
    if "condition" not in kinds:
        found.discard("diagnosis")
    return found | ({"medications"} if "drug" in kinds else set())


@cache
def topic_names() -> Lexicon[str]:
    """The words by which a criterion asks for a whole topic."""
    rows = table("notes/topics", "meaning", "asked_as")
    return Lexicon((phrase, row["meaning"]) for row in rows for phrase in row.items_of("asked_as"))
