"""The agent's working state for one patient."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from msgspec.structs import replace

from ascharted.clinical.dates import DateOrder
from ascharted.clinical.facts import AnyFact, FieldName, Order
from ascharted.core.statement import Flag
from ascharted.discharge.draft import Draft, Field
from ascharted.discharge.fields import LABELS
from ascharted.discharge.patients import Patient
from ascharted.observe.passage import Passage

T = TypeVar("T")


@dataclass
class Case:
    """The draft starts with every field missing. A tool adds to it only once its own work has succeeded."""

    patient: Patient
    date_order: DateOrder | None = None
    passages: list[Passage] = field(default_factory=list)
    facts: list[AnyFact] = field(default_factory=list)
    proposed: list[AnyFact] = field(default_factory=list)  # a model's facts, kept apart from the rules'
    observed: dict[str, bool] = field(default_factory=dict)  # whether each extractor that has run succeeded
    judged: set[type] = field(default_factory=set)  # kinds of fact that a tool has placed or set aside
    earlier: list[Passage] = field(default_factory=list)  # of stays before this one
    taken_home: list[Order] = field(default_factory=list)
    has_discharge_list: bool | None = None  # not known until the drugs are reconciled
    draft: Draft = field(default_factory=lambda: Draft(fields=dict.fromkeys(LABELS, Field())))

    def all(self, kind: type[T]) -> list[T]:
        return [fact for fact in self.facts if isinstance(fact, kind)]

    def add(self, **parts: Iterable[Any]) -> None:
        """Append to lists of the draft, by name."""
        self.draft = replace(self.draft, **{name: (*getattr(self.draft, name), *more) for name, more in parts.items()})

    def flag(self, *flags: Flag) -> None:
        self.add(flags=flags)

    def fill(self, fields: dict[FieldName, Field]) -> None:
        self.draft = replace(self.draft, fields=self.draft.fields | fields)
