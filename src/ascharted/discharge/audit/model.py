"""What an audit finds."""

from typing import Literal

from msgspec import Struct

from ascharted.core.source import Span
from ascharted.core.statement import Flag, Statement

Verdict = Literal["supported", "contradicted", "not_found"]
Kind = Literal["principal_diagnosis", "medication", "allergy", "critical_result", "pending_result", "follow_up"]
WORST_FIRST: tuple[Verdict, ...] = ("contradicted", "not_found", "supported")


class Finding(Struct, frozen=True):
    verdict: Verdict
    reasons: tuple[str, ...] = ()
    evidence: tuple[Span, ...] = ()  # for `not_found`, the nearest that the chart comes


class Sentence(Finding, frozen=True, kw_only=True):
    text: str
    page: int | None = None  # of the summary


class Omission(Statement, frozen=True, kw_only=True):
    kind: Kind


class Audit(Struct, frozen=True, kw_only=True):
    format: Literal["ascharted.audit/1"] = "ascharted.audit/1"
    patient: str
    sentences: tuple[Sentence, ...]
    omissions: tuple[Omission, ...]
    unread: tuple[Flag, ...]  # parts of the chart that the audit could not see

    @property
    def clean(self) -> bool:
        return not self.omissions and not self.unread and all(it.verdict == "supported" for it in self.sentences)


def worst(findings: list[Finding]) -> Finding:
    """The gravest verdict, with all that speaks for it."""
    verdict = min((finding.verdict for finding in findings), key=WORST_FIRST.index)
    alike = [finding for finding in findings if finding.verdict == verdict]
    return Finding(
        verdict,
        tuple(dict.fromkeys(reason for finding in alike for reason in finding.reasons)),
        tuple(dict.fromkeys(span for finding in alike for span in finding.evidence)),
    )
