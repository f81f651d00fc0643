"""The hazard checks, run again on a draft that a clinician has edited."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from ascharted.clinical import hazards
from ascharted.clinical.assertion import assertion
from ascharted.clinical.dosing import parse_dosing
from ascharted.clinical.drugs import drug, find_classes, find_drugs
from ascharted.clinical.facts import Allergy, AnyFact, Context, Detail, Diagnosis, FieldName, Order, Result
from ascharted.clinical.lexicon import words
from ascharted.clinical.terms import find_terms
from ascharted.core.source import Source, Span
from ascharted.core.statement import MISSING, Flag, Statement
from ascharted.discharge.draft import TAKEN_HOME, Draft, Field, Medication
from ascharted.discharge.safety import hazard_flags
from ascharted.discharge.settle import believed, settle

DOSED_BY: tuple[FieldName, ...] = ("date_of_birth", "age", "sex")


def recheck(edited: Draft, before: Draft, facts: Sequence[AnyFact]) -> Draft:
    """`edited`, with the flags that its differences from `before` raise or settle, and without those that they end."""
    edited = settle(edited, before)
    if at_stake(edited) == at_stake(before):
        return edited
    old, new = flags(before, facts), flags(edited, facts)
    ended = old.keys() - new.keys()
    kept = {flag.id: flag for flag in edited.flags if gist(flag) not in ended}
    raised = {flag.id: flag for key, flag in new.items() if key not in old}
    return replace(
        edited,
        flags=tuple((kept | raised).values()),
        acknowledged={id: reason for id, reason in edited.acknowledged.items() if id in kept},
        unchecked_drugs=tuple(hazards.unchecked(orders(edited, facts))),
    )


def gist(flag: Flag) -> str:
    """The same for one hazard, in whatever order its drugs are listed."""
    return " ".join([flag.kind, flag.severity, *sorted(words(flag.text))])


def at_stake(draft: Draft) -> set[Statement]:
    values = (value for field in draft.fields.values() for value in field.values)
    return {*draft.medications, *draft.allergies, *diagnoses(draft), *values, *typed_measures(draft), *draft.set_aside}


def typed_measures(draft: Draft) -> list[Statement]:
    return [statement for statement in (*draft.results, *draft.notes) if statement.basis == "clinician"]


def diagnoses(draft: Draft) -> tuple[Statement, ...]:
    return draft.fields.get("principal_diagnosis", Field()).values + draft.secondary_diagnoses


def flags(draft: Draft, facts: Sequence[AnyFact]) -> dict[str, Flag]:
    """A typed result or weight can raise a flag. It never ends one that the chart raises, as it may be misread."""
    listed = {statement.text for statement in draft.allergies}
    shown = [name for name in DOSED_BY if draft.fields.get(name, Field()).values]
    replaced = (*shown, "name", "mrn")  # no check needs the last two, and a long chart has them on every page
    known = [
        fact
        for fact in believed(facts, draft)
        if (not isinstance(fact, Allergy) or fact.text in listed)
        and not (isinstance(fact, Detail) and fact.field in replaced)
    ]
    known += [
        Detail(text=v.text, evidence=evidence(v), field=name) for name in shown for v in draft.fields[name].values[:1]
    ]
    known += typed_facts(draft)
    taken = orders(draft, facts)
    found = hazard_flags(taken, known)
    if measured := list(measures(draft, known)):
        found += hazard_flags(taken, [*known, *measured])
    return {gist(flag): flag for flag in found}


def measures(draft: Draft, known: Sequence[AnyFact]) -> Iterator[AnyFact]:
    """The weights and results that were typed and are not in the chart. They count as the latest."""
    from ascharted.observe import details, results
    from ascharted.observe.structure import passages

    charted = {(fact.test, fact.value) for fact in known if isinstance(fact, Result)}
    for statement in typed_measures(draft):
        read = passages([Source.of_text("typed", f"Results:\n{statement.text}")])
        for fact in (*results.observe(read), *details.observe(read)):
            if isinstance(fact, Result) and (fact.test, fact.value) not in charted:
                yield replace(fact, evidence=evidence(statement), context=Context(kind="addendum"))
            elif isinstance(fact, Detail) and fact.field == "weight":
                yield replace(fact, evidence=evidence(statement))


def evidence(statement: Statement) -> tuple[Span, ...]:
    """A flag on what a clinician typed quotes their words, under their name."""
    return statement.evidence or (Span(f"entered by {statement.author}", statement.text),)


def orders(draft: Draft, facts: Sequence[AnyFact]) -> list[Order]:
    return [order(m, facts) for m in draft.medications if m.change in TAKEN_HOME and m.name]


def order(medication: Medication, facts: Sequence[AnyFact]) -> Order:
    wanted = (medication.name, medication.dose, medication.timing)
    for charted in (fact for fact in facts if isinstance(fact, Order) and fact.stage == "discharge"):
        same = (charted.drug.name, charted.dosing.dose, charted.dosing.timing) == wanted
        if same and medication.basis != "clinician":
            return charted
    dosing = parse_dosing(medication.text.replace(medication.name, "", 1).replace(MISSING, ""))
    return Order(
        text=medication.text,
        evidence=evidence(medication),
        drug=drug(medication.name),
        dosing=dosing,
        stage="discharge",
    )


def typed_facts(draft: Draft) -> Iterator[AnyFact]:
    for allergy in (statement for statement in draft.allergies if statement.basis == "clinician"):
        for hit in (*find_drugs(allergy.text), *find_classes(allergy.text)):
            if assertion(allergy.text, hit.start, hit.end) != "absent":
                yield Allergy(text=allergy.text, evidence=evidence(allergy), substance=hit.value)
    for diagnosis in (statement for statement in diagnoses(draft) if statement.basis == "clinician"):
        for term in find_terms(diagnosis.text):
            yield Diagnosis(
                text=diagnosis.text,
                evidence=evidence(diagnosis),
                assertion=assertion(diagnosis.text, term.start, term.end),
                concept=term.value.name,
                role="listed",
            )
