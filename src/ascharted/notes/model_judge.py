"""A language model as a second grader. It changes a verdict only where the note bears it out."""

from collections import Counter

from msgspec import Struct
from msgspec.structs import replace

from ascharted import gate
from ascharted.core.source import Ledger, Source, Span
from ascharted.llm import Model, ModelError, Tool, for_a_machine
from ascharted.notes.case import Case, Criterion, Judgement, Rubric, Verdict
from ascharted.notes.ideas import read
from ascharted.notes.judge import judge
from ascharted.notes.judge.criteria import demands, specifics
from ascharted.notes.judge.examiner import WRONGLY
from ascharted.notes.judge.note import Note
from ascharted.notes.prompts import score_prompt
from ascharted.notes.visit import visit_of

LEAST_SHARED = 0.3  # of a criterion's own words, in a quote that is said to meet it
MOST_ABSENT = 0.5  # of its plain words, from the whole note


class ProposedVerdict(Struct, frozen=True):
    index: int
    reason: str  # helps the model to think, and is never shown, since nothing checks it
    evidence: str
    verdict: Verdict


class Verdicts(Struct, frozen=True):
    criteria: list[ProposedVerdict]


SUBMIT = Tool("submit_verdicts", "Give one verdict for each criterion.", Verdicts)


def judge_with(model: Model, case: Case, rubric: Rubric, note: str, trusted: bool = False) -> list[Judgement]:
    """Verdicts are matched by index. A criterion with none, or with two, keeps the rules' verdict."""
    by_rules = judge(case, rubric, note)
    try:
        proposed = model.ask(SUBMIT, score_prompt(case, rubric, note)).criteria
    except ModelError:
        return by_rules
    counts = Counter(it.index for it in proposed)
    given = {it.index: it for it in proposed if counts[it.index] == 1 and it.verdict != "unscored"}
    reading, judgements = Note(note, visit_of(case)), []
    for criterion, ruled in zip(rubric.criteria, by_rules, strict=True):
        verdict = given.get(criterion.index)
        if verdict is None or verdict.verdict == ruled.verdict:
            judgements.append(ruled)
            model.tally(passed=int(verdict is not None))
        elif _stands(
            verdict.verdict, quote := _sentences(verdict.evidence, reading), criterion, ruled, reading, trusted
        ):
            reason = f"The model's verdict. By the rules it was {ruled.verdict.replace('_', ' ')}."
            judgements.append(Judgement(criterion.index, verdict.verdict, reason, quote))
            model.tally(passed=1)
        else:
            doubt = f"The model said {verdict.verdict.replace('_', ' ')}, which the note does not bear out."
            judgements.append(replace(ruled, reason=f"{ruled.reason} {doubt}"))
            model.tally(stopped=1)
    return judgements


def _sentences(quote: str, note: Note) -> str:
    """The whole sentences in which a quote stands. Empty if it is not there, or is where nothing earns credit."""
    span = gate.locate(Span("note", quote[: gate.LONGEST]), Ledger([Source.of_text("note", note.text)]))
    if span is None or span.start is None:
        return ""
    start, end = span.start, span.start + len(span.quote)
    parts = [
        it
        for it in (*note.reading.parts, *note.orders, *note.pasted)
        if it.start < end and start < it.start + len(it.text)
    ]
    if not parts or any(part in (*note.orders, *note.pasted) or for_a_machine(part.text) for part in parts):
        return ""
    return note.text[min(start, parts[0].start) : max(end, parts[-1].start + len(parts[-1].text))]


def _stands(verdict: Verdict, quote: str, criterion: Criterion, ruled: Judgement, note: Note, trusted: bool) -> bool:
    """No model passes a fact that is recorded wrongly, or one for which it has no quote.

    Unless it is trusted, a note that it passes must have all the criterion's names and numbers, and one that it fails
    must lack a drug or a number.
    """
    asked = demands(criterion.text)
    facts = [demand.text for demand in asked if demand.kind == "states"]
    if verdict == "met" and (ruled.reason.startswith(WRONGLY) or (not quote and (facts or not trusted))):
        return False
    if trusted or ruled.verdict == "unscored":
        return True
    wanted = [idea for fact in facts for idea in specifics(fact)]
    absent = [idea.kind for idea in wanted if not note.reading.find(idea)]
    if verdict == "not_met":
        return not {"drug", "number", "frequency"}.isdisjoint(absent)
    said = {key for idea in read(quote) for key in (*idea.keys, *idea.wider)}
    on_subject = sum(not idea.keys.isdisjoint(said) for idea in wanted) >= max(1, LEAST_SHARED * len(wanted))
    whole = set(absent) <= {"word"} and len(absent) < MOST_ABSENT * len(wanted) and len(facts) == len(asked)
    return on_subject and whole and all(gate.compare(fact, quote).verdict != "rejected" for fact in facts)
