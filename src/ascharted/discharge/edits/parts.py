"""A draft's fields and lists, read and replaced by name."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar, cast

from msgspec.structs import replace

from ascharted.core.errors import InputError
from ascharted.core.statement import Statement
from ascharted.discharge.draft import LISTS, Draft, Field, SetAside
from ascharted.discharge.fields import LABELS

S = TypeVar("S", bound=Statement)

EDITABLE = (*LISTS, "unplaced", "notes")


def statements(draft: Draft, part: str) -> tuple[Statement, ...]:
    if part in LABELS:
        return draft.fields.get(part, Field()).values
    if part not in EDITABLE:
        raise InputError("That part of the summary cannot be edited.")
    return cast(tuple[Statement, ...], getattr(draft, part))


def with_statements(draft: Draft, part: str, new: Iterable[Statement]) -> Draft:
    values = tuple(new)
    if part not in LABELS:
        return replace(draft, **cast(dict[str, Any], {part: values}))
    field = Field("conflict" if len(values) > 1 else "found" if values else "missing", values)
    return replace(draft, fields=draft.fields | {part: field})


def find(among: Sequence[S], id: str) -> S:
    if (found := next((statement for statement in among if statement.id == id), None)) is None:
        raise InputError("That line is no longer in the draft.")
    return found


def aside(statement: Statement, reason: str) -> SetAside:
    s = statement
    return SetAside(text=s.text, evidence=s.evidence, basis=s.basis, rule=s.rule, author=s.author, reason=reason)


def swap(draft: Draft, part: str, old: Sequence[Statement], new: Statement | None, reason: str) -> Draft:
    """Put `new` where the first of `old` stood, or last. What came from the chart is set aside, never lost."""
    now = statements(draft, part)
    at = now.index(old[0]) if old else len(now)
    kept = [statement for statement in now if statement not in old]
    if new and new not in kept:
        kept.insert(at, new)
    gone = [aside(statement, reason) for statement in old if statement != new and statement.basis != "clinician"]
    return replace(with_statements(draft, part, kept), set_aside=(*draft.set_aside, *gone))
