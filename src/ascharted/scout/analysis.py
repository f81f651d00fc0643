"""The analysis as claims, before vetting. Rules write it here; a model could write the same shape."""

from typing import Literal

from msgspec import Struct

from ascharted.scout.claims import Claim


class Gap(Struct, frozen=True, kw_only=True):
    """`finding`, `supporting` and `against` are claims. The rest is judgement, and the report says so."""

    title: str
    finding: Claim
    supporting: tuple[Claim, ...] = ()
    against: tuple[Claim, ...] = ()
    why: str
    closing: str
    confidence: Literal["low", "moderate"] = "moderate"
    caveat: str = ""
    score: float = 0.0


class Analysis(Struct, frozen=True, kw_only=True):
    """The first claim of each section is its line in the summary. Gaps come most important first."""

    predicates: tuple[Claim, ...] = ()
    evidence: tuple[Claim, ...] = ()
    results: tuple[Claim, ...] = ()  # reported performance, one claim a study
    safety: tuple[Claim, ...] = ()
    trials: tuple[Claim, ...] = ()
    advisers: tuple[Claim, ...] = ()
    gaps: tuple[Gap, ...] = ()
    covered: tuple[Claim, ...] = ()  # looked for as gaps, and found to be studied
