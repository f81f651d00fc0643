"""What the gate answers."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from msgspec import Struct


class Objection(NamedTuple):
    reason: str
    contradiction: bool = False  # the evidence says otherwise, and is not merely silent


class Verdict(Struct, frozen=True):
    """`rejected`: the evidence is not there, or says otherwise. `doubtful`: it leaves content unaccounted for."""

    verdict: Literal["supported", "doubtful", "rejected"]
    reasons: tuple[str, ...] = ()

    @classmethod
    def of(cls, objections: Iterable[Objection]) -> "Verdict":
        found = sorted(dict.fromkeys(objections), key=lambda objection: not objection.contradiction)
        if not found:
            return cls("supported")
        return cls("rejected" if found[0].contradiction else "doubtful", tuple(item.reason for item in found))

    @property
    def passed(self) -> bool:
        return self.verdict == "supported"
