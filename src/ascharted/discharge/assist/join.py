"""Joins a model's facts to the rules' draft. What is new is added, what differs is flagged, and nothing is lost."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from ascharted import gate
from ascharted.clinical.drugs import drug, is_high_risk
from ascharted.clinical.facts import Advice, Allergy, AnyFact, AwaitedTest, Detail, Diagnosis, FollowUp, Order
from ascharted.clinical.terms import find_terms
from ascharted.core.source import Span
from ascharted.core.statement import Flag, Severity, Statement, flag
from ascharted.discharge.case import Case
from ascharted.discharge.draft import LISTS, TAKEN_HOME, Medication
from ascharted.discharge.fields import LABELS
from ascharted.discharge.orders import same_product
from ascharted.discharge.tools import TOOLS

RULE = "model"


def not_done(work: str, problem: str) -> Flag:
    return flag("missing", "warning", f"The model did not {work}: {problem}. The rules' result stands.", rule=RULE)


def join(case: Case, facts: Sequence[AnyFact], author: str) -> str:
    """Every tool runs again on the facts of both observers, and that second draft is held against the first."""
    before = case.draft
    new: list[AnyFact] = []
    for fact in facts:
        if not any(_repeats(fact, known) for known in (*case.facts, *case.proposed, *new)):
            new.append(fact)
    case.flag(*(item for fact in new if isinstance(fact, Detail) for item in _suggestion(case, fact)))
    new = [fact for fact in new if not isinstance(fact, Detail)]
    if not new:
        return f"No new fact, {len(case.draft.flags) - len(before.flags)} new flags."
    joint = Case(case.patient, case.date_order, case.passages, [*case.facts, *case.proposed, *new])
    for tool in TOOLS:
        if tool.reason(joint):
            tool.run(joint)
    spans = [fact.evidence[0] for fact in new]

    def is_new(statement: Statement, old: Sequence[Statement]) -> bool:
        return _cites(statement, spans) and all(statement.text != it.text for it in old)

    added: list[Statement] = []
    for name in (name for name in LISTS if name != "hospital_course"):
        old = getattr(before, name)
        more = [it for it in getattr(joint.draft, name) if is_new(it, [] if name == "medications" else old)]
        if name == "medications":
            case.flag(*(_conflict(rival, it) for it in more if (rival := _rival(it, old)) and _disagree(rival, it)))
            more = [it for it in more if not _rival(it, old)]
        case.add(**{name: [replace(it, author=author) for it in more]})
        added += more
    case.add(unchecked_drugs=[name for name in joint.draft.unchecked_drugs if name not in before.unchecked_drugs])
    case.flag(*(it for it in joint.draft.flags if is_new(it, before.flags)), *_to_check(case, added))
    case.proposed += new
    return f"{len(new)} new facts gave {len(added)} lines and {len(case.draft.flags) - len(before.flags)} flags."


def _cites(statement: Statement, spans: Sequence[Span]) -> bool:
    return any(own.overlaps(span) for own in statement.evidence for span in spans)


def _repeats(fact: AnyFact, known: AnyFact) -> bool:
    """The rules have read the same thing from the same words, and have already weighed it."""
    if isinstance(fact, Allergy) and isinstance(known, Allergy) and fact.substance and known.substance:
        return same_product(fact.substance, known.substance)
    if isinstance(fact, AwaitedTest) and isinstance(known, AwaitedTest):
        return fact.test == known.test or fact.evidence[0].overlaps(known.evidence[0])
    alike = type(fact) is type(known) or {type(fact), type(known)} == {FollowUp, Advice}
    if not alike or not any(span.overlaps(fact.evidence[0]) for span in known.evidence):
        return False
    if isinstance(fact, Order) and isinstance(known, Order):
        return (known.listed or same_product(fact.drug, known.drug)) and fact.stage in (known.stage, "ward")
    if isinstance(fact, Diagnosis) and isinstance(known, Diagnosis):
        return fact.concept == known.concept or fact.text.lower() in known.text.lower()
    return all(getattr(fact, name, None) == getattr(known, name, None) for name in ("field", "test"))


def _suggestion(case: Case, fact: Detail) -> Iterator[Flag]:
    """A field keeps its value or its marker. The flag shows the chart's words, and none of the model's.

    A diagnosis from before the day of discharge has a weight of 1: it is history, and no rival.
    """
    if fact.field not in ("principal_diagnosis", "discharge_condition", "disposition"):
        return
    span, values, label = fact.evidence[0], case.draft.fields[fact.field].values, LABELS[fact.field]
    points = f'the model points to "{span.quote}" ({span.place})'
    if not values:
        yield flag("missing", "warning", f"The rules found no {label}, and {points}.", span, rule=RULE)
    elif fact.field == "principal_diagnosis" and fact.weight > 1 and not any(_one_diagnosis(it, fact) for it in values):
        text = f'The {label} is shown as "{values[0].text}", but {points}. Confirm which is meant.'
        yield flag("conflict", "warning", text, *values[0].evidence, span, rule=RULE)


def _one_diagnosis(shown: Statement, fact: Detail) -> bool:
    related = any(a.value.related(b.value) for a in find_terms(shown.text) for b in find_terms(fact.text))
    return related or _cites(shown, fact.evidence) or gate.compare(fact.text, shown.text).passed


def _rival(medication: Medication, listed: Sequence[Medication]) -> Medication | None:
    """The rules' line for the same product: the one that agrees, if there are several."""
    same = [it for it in listed if same_product(drug(it.name), drug(medication.name))]
    return min(same, key=lambda it: _disagree(it, medication), default=None)


def _disagree(a: Medication, b: Medication) -> bool:
    return (a.dose, a.timing, _outcome(a)) != (b.dose, b.timing, _outcome(b))


def _outcome(medication: Medication) -> str:
    return "to take home" if medication.change in TAKEN_HOME else medication.change


def _gravity(medication: Medication) -> Severity:
    return "critical" if is_high_risk(drug(medication.name)) else "warning"


def _conflict(shown: Medication, joint: Medication) -> Flag:
    text = (
        f"The draft has {shown.text} ({_outcome(shown)}), but with what the model found it would be "
        f"{joint.text} ({_outcome(joint)}). Confirm which is meant."
    )
    return flag("conflict", _gravity(shown), text, *shown.evidence, *joint.evidence, rule=RULE)


def _to_check(case: Case, added: Sequence[Statement]) -> Iterator[Flag]:
    """A transcription cannot be held against the page, so a dose that rests on one is flagged by itself."""
    transcribed = {source.id for source in case.patient.sources if any(it.origin == "model" for it in source.pages)}
    rest = []
    for line in added:
        if isinstance(line, Medication) and line.evidence[0].source in transcribed:
            text = (
                f"Only the model has read this order, from a picture: {line.text}. Read it on the page before signing."
            )
            yield flag("unreadable", "critical", text, *line.evidence, rule=RULE)
        else:
            rest.append(line)
    if rest:
        text = f"Found by the model and not by the rules: {'; '.join(it.text.rstrip('.') for it in rest)}. Check each."
        yield flag("model_found", "warning", text, *(it.evidence[0] for it in rest), rule=RULE)
