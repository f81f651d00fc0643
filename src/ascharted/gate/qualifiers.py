"""The claim keeps the limits that the evidence sets: "as needed", "in mice", "in a subgroup", "only if"."""

from collections.abc import Iterator

from ascharted.clinical.lexicon import words
from ascharted.gate.case import Case
from ascharted.gate.verdict import Objection
from ascharted.gate.vocabulary import vocabulary


def check_qualifiers(case: Case) -> Iterator[Objection]:
    limits = {sense for sense, weight in vocabulary().weights.items() if weight == "limit"} - case.claim.senses
    if "ONLY" in case.evidence.senses - case.claim.senses and "any" in words(case.claim.text) and not case.claim.cues:
        yield Objection("The evidence says 'only', and the claim 'any'.", True)
    if "SOME" in limits and case.claim.values:
        limits.remove("SOME")
    for said in case.evidence.words:
        if said.senses & limits and not said.has("denied"):
            start = max(case.evidence.text.rfind(mark, 0, said.start) for mark in (";", "\n", ". ", ", ", " and "))
            ends = [
                at for mark in (";", "\n", ". ", ", ", " and ") if (at := case.evidence.text.find(mark, said.end)) > 0
            ]
            clause = case.evidence.between(start, min(ends, default=len(case.evidence.text)))
            opens = not case.evidence.text[:start].strip() and said.senses & limits != {"SOME"}
            kept = [word for word in clause if case.echoes(word)]
            dosed = any(start < value.start < said.start for value in case.evidence.values) and case.claim.values
            drugs = [word for word in case.evidence.between(0, said.start) if word.kind == "drug"]
            if "AS NEEDED" in said.senses and (not case.claim.values or (drugs and not case.echoes(drugs[-1]))):
                continue
            if opens or dosed or 2 * len(kept) >= len(clause) > 0:
                yield Objection(f"The claim leaves out a limit that the evidence sets: '{said.text}'.")
                return
