"""What the chart holds that a summary must not lose, held against the summary."""

import re
from collections.abc import Iterator, Sequence

from ascharted.clinical.assertion import assertion
from ascharted.clinical.cues import meanings
from ascharted.clinical.drugs import drug
from ascharted.clinical.facts import Allergy, AwaitedTest, Drug, FollowUp, ListRule, Order, Result
from ascharted.clinical.labs import find_tests, known_test
from ascharted.clinical.quantities import find_quantities
from ascharted.clinical.terms import find_terms
from ascharted.core.statement import Statement
from ascharted.discharge.audit.model import Kind, Omission
from ascharted.discharge.case import Case
from ascharted.discharge.draft import TAKEN_HOME, Medication
from ascharted.discharge.orders import TAKING, same_product, share_an_ingredient
from ascharted.discharge.outcome import Outcome
from ascharted.gate.wording import Word, read

LOOKING_AHEAD = ("follow_up", "plan", "advice", "pending", "disposition")
AHEAD = re.compile(
    r"(?i)\b(?:will|should|please|pls|needs?|arranged?|booked|refer\w*|in (?:\w+ ){1,3}(?:day|week|month))"
)


def omissions(summary: Case, outcome: Outcome) -> Iterator[Omission]:
    draft, said = outcome.draft, [passage for passage in summary.passages if not passage.struck]
    principal = draft.fields["principal_diagnosis"].values
    current = [it.text for it in said if it.context.section not in ("family", "past_history")]
    if principal and not any(same_condition(value.text, text) for value in principal for text in current):
        yield _omitted("principal_diagnosis", principal[0])
    for medication in draft.medications:
        if why := _lost_drug(medication, summary):
            yield _omitted("medication", medication, why)
    named = [it.substance for it in summary.all(Allergy) if it.substance]
    for fact in outcome.facts:
        if isinstance(fact, Allergy) and (it := fact.substance) and any(fact.text == a.text for a in draft.allergies):  # noqa: SIM102
            if not any(same_drug(other, it.name, it.ingredients, loosely=True) for other in named):
                named.append(it)
                yield _omitted("allergy", Statement(text=fact.text, evidence=fact.evidence))
    for flag in draft.flags:
        grave = (flag.kind, flag.severity) == ("critical_result", "critical")
        if grave and not _tells_of_result(flag, outcome, summary):
            yield _omitted("critical_result", flag)
    waiting = [
        it.text for it in said if it.context.section == "pending" or "pending" in meanings("result_status", it.text)
    ]
    tests = [it.test for it in summary.all(AwaitedTest)]
    tests += [hit.value.name for text in waiting for hit in find_tests(text, loose=True)]
    for pending in draft.pending_results:
        asked = {it.test for it in outcome.facts if isinstance(it, AwaitedTest) and it.evidence[0] in pending.evidence}
        asked = {hit.value.name for hit in find_tests(pending.text, loose=True)} & asked or asked
        if not any(same_test(a, b) for a in asked for b in tests) and not _covered(pending.text, waiting):
            yield _omitted("pending_result", pending)
    ahead = [it.text for it in said if it.context.section in LOOKING_AHEAD or AHEAD.search(it.text)]
    ahead += [*waiting, *(it.text for it in summary.all(FollowUp))]
    ahead += [it.text for it in draft.pending_results]  # a task that only chases one of these is not a second loss
    yield from (_omitted("follow_up", task) for task in draft.follow_up if not _covered(task.text, ahead))


def _omitted(kind: Kind, statement: Statement, text: str = "") -> Omission:
    return Omission(kind=kind, text=text or statement.text, evidence=statement.evidence, basis="derived", rule="audit")


def same_drug(one: Drug, name: str, ingredients: tuple[str, ...], loosely: bool = False) -> bool:
    """`loosely` is for allergies, where "penicillins" stands for amoxicillin."""
    other = Drug(name, ingredients)
    if same_product(one, other) or (len(one.ingredients) == len(ingredients) and share_an_ingredient(one, other)):
        return True
    return loosely and (
        one.name[:5].lower() == name[:5].lower()
        or share_an_ingredient(one, other)
        or (not one.ingredients and bool(one.classes & drug(name).classes))
    )


def same_test(one: str, other: str) -> bool:
    panels = [(name, known_test(part)) for name, part in ((one, other), (other, one))]
    return one == other or any(test and name in test.panels for name, test in panels)


def same_condition(charted: str, text: str) -> bool:
    """The text affirms the first condition that the chart's words name, or a narrower one."""
    wanted = next((hit.value.name for hit in find_terms(charted) if hit.value.kind == "condition"), None)
    if wanted is None:
        return _covered(charted, [text])
    family = next(hit.value.family for hit in find_terms(charted) if hit.value.name == wanted)
    return any(
        (wanted in (hit.value.name, *hit.value.broader) or hit.value.name in family)
        and assertion(text, hit.start, hit.end) not in ("absent", "relative")
        for hit in find_terms(text)
    )


def _lost_drug(medication: Medication, summary: Case) -> str | None:
    orders = [it for it in summary.all(Order) if same_drug(it.drug, medication.name, medication.ingredients)]
    final = [it for it in orders if it.stage == "discharge"]
    if medication.change in TAKEN_HOME:
        carries_on = any((it.stage, it.says) == ("discharge", "continue") for it in summary.all(ListRule))
        if not final:
            return None if carries_on and medication.change == "continued" else f"To take at home: {medication.text}"
        needs_dose = medication.dose and medication.change != "continued" and all(it.act in TAKING for it in final)
        undosed = needs_dose and not any(it.dosing.dose or find_quantities(it.text) for it in final)
        return f"The dose of {medication.text}" if undosed else None
    if medication.change == "unaccounted":
        unnamed = not orders and not _covered(medication.name, [it.text for it in summary.passages])
        return f"Taken before admission, and neither continued nor stopped: {medication.name}" if unnamed else None
    told = final or any(it.act in ("stop", "hold") for it in orders)
    return None if told else f"{medication.change.capitalize()}: {medication.text}"


def _tells_of_result(flag: Statement, outcome: Outcome, summary: Case) -> bool:
    """The value itself must be there, on a line that names the test or in a table's row."""
    figures = {hit.value.value for hit in find_quantities(flag.text)[:1]}
    for result in outcome.facts:
        if isinstance(result, Result) and result.value in figures and result.evidence[0] in flag.evidence:
            return any(it.test == result.test and it.value == result.value for it in summary.all(Result)) or any(
                any(hit.value.name == result.test for hit in find_tests(passage.text, loose=True))
                and any(hit.value.value == result.value for hit in find_quantities(passage.text))
                for passage in summary.passages
            )
    return _covered(flag.evidence[0].quote, [passage.text for passage in summary.passages])


def _covered(text: str, among: Sequence[str]) -> bool:
    """Half of the services, tests and procedures that a text names are there, or else half of its words."""
    theirs = [word for other in among for word in read(other).words]
    content = read(text).content
    named: dict[str, list[Word]] = {}
    for word in content:
        if word.kind in ("service", "test", "investigation", "procedure"):
            named.setdefault(max((it for it in word.senses if ":" in it), default=word.text), []).append(word)
    groups = list(named.values()) or [[word] for word in content]
    found = sum(all(any(other.supports(word) for other in theirs) for word in group) for group in groups)
    alike = (sum(any(it.supports(word) for it in read(other).words) for word in content) for other in among)
    return 2 * found >= len(groups) or max(alike, default=0) >= max(3, len(content) / 2)
