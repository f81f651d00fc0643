"""Claims, the counts that they may quote, and the vetting that each must pass, whoever wrote it."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal

from ascharted import gate
from ascharted.core.source import Ledger, Span
from ascharted.core.statement import Statement
from ascharted.scout.library import Library, Search
from ascharted.scout.select import Selection
from ascharted.services.record import Record

ClaimType = Literal["regulatory", "evidence", "safety", "trial", "opinion", "gap"]
COUNTS = frozenset({"search", "tally"})
SOURCE_KINDS: dict[ClaimType, frozenset[str]] = {
    "regulatory": COUNTS | {"clearance", "classification", "fda_summary"},
    "evidence": COUNTS | {"article", "fda_summary"},
    "safety": COUNTS | {"adverse_event", "recall"},
    "trial": COUNTS | {"trial"},
    "opinion": COUNTS | {"advisory_note"},
    "gap": COUNTS | {"clearance", "classification", "fda_summary", "article", "adverse_event", "recall", "trial"},
}
RATE = re.compile(r"\d ?%|\b(per ?cent|rates?|incidence|safer|safest|per \d+)\b", re.IGNORECASE)
NONE_FOUND = re.compile(r"^(no|none|nothing)\b|\b(found|returned|has|have|are|is) (no|none)\b", re.IGNORECASE)


class Claim(Statement, frozen=True, kw_only=True):
    type: ClaimType


def quoting(record: Record, sentence: str, type: ClaimType) -> Claim:
    """A source's own sentence."""
    return Claim(text=sentence, evidence=(Span(record.id, sentence),), type=type)


def tally(
    library: Library, type: ClaimType, rule: str, text: str, counted: Iterable[Record], searches: Sequence[Search]
) -> Claim:
    """A count. It enters the ledger, marked as computed and with what was counted, so anyone can count again."""
    fields = {
        "origin": f"computed by ascharted from the ledger, by the rule '{rule}'",
        "finding": text,
        "counted": [record.id for record in counted],
        "searches": [search.id for search in searches],
    }
    record = Record.of(f"TALLY:{len(library.of_kind('tally')) + 1}", "tally", text, fields)
    library.add(record)
    evidence = (Span(record.id, text), *(Span(search.id, f"status: {search.status}") for search in searches))
    return Claim(text=text, evidence=evidence, basis="derived", rule=rule, type=type)


class Vetter:
    def __init__(self, library: Library, selection: Selection) -> None:
        self._ledger: Ledger = library.ledger
        self._incomplete = {search.id for search in library.searches if not search.complete}
        self._excluded = {id for id, judgement in selection.judgements.items() if not judgement.relevant}

    def objections(self, claim: Claim) -> list[str]:
        """Why a claim may not stand. Even a count is checked as quoted, as `ascharted check` would check it."""
        verdict = gate.check(Statement(text=claim.text, evidence=claim.evidence), self._ledger)
        reasons = [] if verdict.verdict == "supported" else list(verdict.reasons)
        kinds = {span.source: self._ledger[span.source].kind for span in claim.evidence if span.source in self._ledger}
        for id, kind in kinds.items():
            if kind not in SOURCE_KINDS[claim.type]:
                reasons.append(
                    f"{id} is of the kind '{kind}', which cannot support a claim of the type '{claim.type}'."
                )
            if id in self._excluded:
                reasons.append(f"{id} was judged irrelevant.")
            if id in self._incomplete and (claim.type == "gap" or NONE_FOUND.search(claim.text)):
                reasons.append(f"{id} failed or was cut short, so it shows no absence.")
        verbatim = any(claim.text in span.quote for span in claim.evidence)
        if "adverse_event" in kinds.values() and RATE.search(claim.text) and not verbatim:
            reasons.append("MAUDE has no denominator, so it gives no rates or comparisons of safety.")
        if NONE_FOUND.search(claim.text) and claim.type == "gap" and "search" not in kinds.values():
            reasons.append("A claim that nothing was found must cite the search that found nothing.")
        return reasons
