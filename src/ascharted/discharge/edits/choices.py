"""The ways in which a flag can be settled with one click."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from ascharted.clinical.facts import AnyFact, Detail, Order, Result
from ascharted.core.source import Span
from ascharted.core.statement import Flag, Statement
from ascharted.discharge.draft import TAKEN_HOME, Change, Draft, Medication
from ascharted.discharge.edits.parts import aside, swap
from ascharted.discharge.edits.typed import medication
from ascharted.discharge.orders import TAKING, differs, wording
from ascharted.discharge.results import result_line
from ascharted.discharge.settle import RULED_OUT, believed, disputes, is_for


class Choice(NamedTuple):
    text: str
    evidence: tuple[Span, ...]
    draft: Draft  # once this is chosen


def choices(flag: Flag, draft: Draft, facts: Sequence[AnyFact], author: str) -> list[Choice]:
    if flag.kind == "omitted_medication":
        return _omitted(flag, draft, author)
    if flag.kind != "conflict" or flag.severity == "info":
        return []
    cited = [fact for fact in believed(facts, draft) if set(fact.evidence) & set(flag.evidence)]
    found = _values(flag, draft, author) or _doses(flag, draft, cited, author) or _measures(draft, cited, facts, author)
    return [
        it._replace(draft=replace(it.draft, acknowledged=draft.acknowledged | {flag.id: f"Chose {it.text}"}))
        for it in found
    ]


def _values(flag: Flag, draft: Draft, author: str) -> list[Choice]:
    return [
        Choice(value.text, value.evidence, swap(draft, name, field.values, value, f"Not chosen by {author}"))
        for name, field in draft.fields.items()
        if disputes(flag, field)
        for value in field.values
    ]


def _overlap(some: Iterable[Span], others: Sequence[Span]) -> bool:
    return any(span.overlaps(other) for span in some for other in others)


def _ordered(draft: Draft, old: Medication, text: str, name: str, change: Change, author: str) -> Draft:
    new = medication(text, name, change, author, None, old.before)
    return swap(draft, "medications", [old], new, f"Reworded by {author}")


def _omitted(flag: Flag, draft: Draft, author: str) -> list[Choice]:
    found = []
    for old in draft.medications:
        home = old.before or old
        if old.change == "unaccounted" and _overlap(home.evidence, flag.evidence):
            going_on, ended = (_ordered(draft, old, text, old.name, change, author) for text, change in _fates(old))
            found += [Choice(f"Continue {home.text}", home.evidence, going_on), Choice(f"Stop {old.name}", (), ended)]
    return found


def _fates(old: Medication) -> tuple[tuple[str, Change], ...]:
    return ((old.before or old).text, "continued"), (old.name, "stopped")


def _doses(flag: Flag, draft: Draft, cited: Sequence[AnyFact], author: str) -> list[Choice]:
    """Only where one of the disputed orders is the one that the draft shows."""
    for old in draft.medications:
        orders = [
            f for f in cited if isinstance(f, Order) and f.act in TAKING and f.dosing.dose and is_for(old, f.drug)
        ]
        rivals = [order for at, order in enumerate(orders) if all(differs(order.dosing, o.dosing) for o in orders[:at])]
        shown = next((order for order in rivals if _overlap(order.evidence[:1], old.evidence)), None)
        if shown and len(rivals) > 1 and old.change in TAKEN_HOME:
            return [
                Choice(wording(o), o.evidence, draft if o is shown else _reordered(draft, old, o, author))
                for o in rivals
            ]
    return []


def _reordered(draft: Draft, old: Medication, order: Order, author: str) -> Draft:
    text = wording(order)
    change: Change = "continued" if order.stage == "home" else "changed" if old.change == "continued" else old.change
    return _ordered(draft, old, text, text[: len(order.drug.name)], change, author)


def _measures(draft: Draft, cited: Sequence[AnyFact], facts: Sequence[AnyFact], author: str) -> list[Choice]:
    """Two weights, or two values of one test. The one not chosen no longer counts in any check."""
    weights: list[Result | Detail] = [f for f in cited if isinstance(f, Detail) and f.field == "weight"]
    results = [f for f in cited if isinstance(f, Result) and f.value is not None]
    rivals = list(results) if len({result.test for result in results}) == 1 else weights
    distinct = {_figure(fact): fact for fact in rivals}
    found = []
    for figure, chosen in distinct.items() if len(distinct) > 1 else ():
        wrong = [Statement(text=f.text, evidence=f.evidence) for f in rivals if _figure(f) != figure]
        after = replace(draft, set_aside=(*draft.set_aside, *(aside(it, f"{RULED_OUT} {author}") for it in wrong)))
        if isinstance(chosen, Result):
            lines = [line for line in draft.results if line.test == chosen.test and line.basis != "clinician"]
            line = result_line(believed(facts, after), chosen.test)
            after = swap(after, "results", lines, line, f"Replaced when {author} chose a value")
        found.append(Choice(chosen.text, chosen.evidence, after))
    return found


def _figure(fact: Result | Detail) -> object:
    return fact.value if isinstance(fact, Result) else fact.text
