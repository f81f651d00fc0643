"""The one shape in which every job speaks."""

import hashlib
from typing import Literal

from msgspec import Struct

from ascharted.core.source import Span

MISSING = "[MISSING — FLAG FOR CLINICIAN REVIEW]"
PENDING = "[PENDING — RESULT NOT YET AVAILABLE]"

Severity = Literal["critical", "warning", "info"]
SEVERITIES: tuple[Severity, ...] = ("critical", "warning", "info")


class Statement(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A sentence and its evidence.

    `quoted` says what a source says. `derived` is computed by the named `rule` from the quoted inputs.
    `clinician` was typed by `author`.
    """

    text: str
    evidence: tuple[Span, ...]
    basis: Literal["quoted", "derived", "clinician"] = "quoted"
    rule: str | None = None
    author: str | None = None

    @property
    def id(self) -> str:
        """Short, and the same in every run that makes this statement."""
        return hashlib.sha256(f"{type(self).__name__}:{self.text}".encode()).hexdigest()[:8]


class Flag(Statement, frozen=True, kw_only=True):
    """Something that a person must look at. `critical` is kept for what could harm a patient."""

    kind: str
    severity: Severity
    reference: str | None = None  # where the clinical rule behind the flag comes from


def flag(
    kind: str, severity: Severity, text: str, *evidence: Span, rule: str | None = None, reference: str | None = None
) -> Flag:
    return Flag(
        text=text,
        evidence=tuple(dict.fromkeys(evidence)),
        basis="derived",
        rule=rule or kind,
        kind=kind,
        severity=severity,
        reference=reference,
    )
