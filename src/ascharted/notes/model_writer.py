"""A note or a rubric in a language model's words, held against the visit and against what the rules wrote."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from ascharted import gate
from ascharted.clinical.cues import meanings
from ascharted.core.source import Span
from ascharted.core.statement import Statement
from ascharted.llm import Model, ModelError, Tool, for_a_machine, revised, wording
from ascharted.notes.case import Case, Criterion
from ascharted.notes.dialogue import utterances
from ascharted.notes.draft import SECTIONS, TO_CHECK, Line, VisitNote
from ascharted.notes.ideas import LIGHT, Idea, read
from ascharted.notes.judge.criteria import demands, specifics
from ascharted.notes.prompts import draft_prompt, rubric_prompt
from ascharted.notes.rubrics import FEWEST, MOST, hundred, write_criteria
from ascharted.notes.writer import write_note

MOST_STATEMENTS, MOST_TURNS, LONGEST_CRITERION = 150, 8, 600
IMPLIES_A_FACT = ("Allergies", "Family history", "Medications")  # the heading says something that the line does not
CITE = '\nAlso give each criterion "turns": the numbers of the turns that support it, or none if it is a general one.'


class ProposedLine(Struct, frozen=True):
    section: str
    text: str
    turns: tuple[int, ...]


class ProposedNote(Struct, frozen=True):
    statements: list[ProposedLine]


class ProposedCriterion(Struct, frozen=True):
    text: str
    weight: int
    turns: tuple[int, ...] = ()


class ProposedRubric(Struct, frozen=True):
    criteria: list[ProposedCriterion]


SUBMIT_NOTE = Tool("submit_note", "Give the note's statements, each with its turns.", ProposedNote)
SUBMIT_RUBRIC = Tool("submit_rubric", "Give the rubric's criteria.", ProposedRubric)


def write_with(model: Model, case: Case) -> VisitNote:
    """The model's statements that pass the gate, and each of the rules' that they do not fully restate."""
    by_rules, ledger = write_note(case), case.ledger

    def line(proposed: ProposedLine) -> Line:
        text, turns = " ".join(proposed.text.split()), tuple(sorted(set(proposed.turns)))
        evidence = _evidence(case, text, turns)
        return Line(text=text, evidence=evidence, section=proposed.section.capitalize(), turns=turns, author=model.name)

    def objections(proposed: ProposedLine) -> Sequence[str]:
        made = line(proposed)
        if made.section not in SECTIONS or made.section == TO_CHECK:
            return ["There is no such section."]
        return wording.objections(made, ledger, also=made.section) or _misplaced(made, by_rules.statements)

    try:
        kept, _ = revised(
            model, SUBMIT_NOTE, draft_prompt(case), lambda it: it.statements[:MOST_STATEMENTS], objections
        )
    except ModelError:
        return by_rules
    own = [line(proposed) for proposed in kept]
    staying = [it for it in by_rules.statements if it.section == TO_CHECK or not _restated(it, own)]
    needed = [it for it in own if not _restated(it, staying) or _replaces(it, set(by_rules.statements) - set(staying))]
    order = list(SECTIONS)
    return VisitNote(tuple(sorted((*needed, *staying), key=lambda it: (order.index(it.section), it.turns))))


def _keys(ideas: Iterable[Idea]) -> set[str]:
    return {key for idea in ideas if idea.weight > LIGHT for key in idea.keys}


def _evidence(case: Case, text: str, turns: Sequence[int]) -> tuple[Span, ...]:
    """The clauses of the cited turns that bear on the text. The less that is cited, the less can be rearranged."""
    cited = {turn for turn in turns[:MOST_TURNS] if 0 < turn <= len(case.transcript)}
    if len(cited) < len(turns) or any(for_a_machine(case.transcript[turn - 1].text) for turn in cited):
        return ()
    keys = _keys(read(text[: gate.LONGEST]))
    return tuple(it.span for it in utterances(case.transcript) if it.turn in cited and keys & _keys(read(it.text)))


def _misplaced(line: Line, by_rules: Sequence[Line]) -> list[str]:
    """ "Penicillin" is true of a prescription and false under Allergies, and the gate does not see the heading."""
    beside = {it.section for it in by_rules if _share_words(it, line)}
    quoted = " ".join(span.quote for span in line.evidence)
    if line.section in IMPLIES_A_FACT:
        allergic = line.section == "Allergies" and meanings("allergies", line.text) & {"allergic", "reaction", "none"}
        fits = line.section in beside or (allergic and meanings("allergies", quoted))
    else:
        fits = beside <= {TO_CHECK} or SECTIONS[line.section] in {SECTIONS[section] for section in beside}
    return [] if fits else [f"These turns do not show that it belongs under '{line.section}'."]


def _share_words(a: Line, b: Line) -> bool:
    return any(own.overlaps(other) for own in a.evidence for other in b.evidence)


def _restated(line: Line, others: Sequence[Line]) -> bool:
    """The others say all that the line does."""
    text = " ".join(it.text.rstrip(".") + "." for it in others if _share_words(it, line))
    return bool(text) and wording.restates(text, line.text)


def _replaces(line: Line, gone: Iterable[Line]) -> bool:
    return any(_share_words(line, it) for it in gone)


def _weighty(ideas: Iterable[Idea]) -> list[Idea]:
    return [idea for idea in ideas if idea.kind != "word" and idea.weight > LIGHT]


def _all_in(ideas: Iterable[Idea], text: str) -> bool:
    said = {key for idea in read(text) for key in (*idea.keys, *idea.wider)}
    return all(not idea.keys.isdisjoint(said) for idea in ideas)


def criteria_with(model: Model, case: Case) -> tuple[Criterion, ...] | None:
    """None if too little of the model's rubric stands. A drug that only the rules' rubric names keeps its criterion."""
    by_rules = write_criteria(case)

    def objections(proposed: ProposedCriterion) -> Sequence[str]:
        text = proposed.text
        if not (text.startswith("Reward for ") and len(text) <= LONGEST_CRITERION and 0 < proposed.weight <= 100):
            return ['Begin with "Reward for", keep it to a sentence, and give a weight from 1 to 100.']
        return [why for it in demands(text) for why in _unfounded(case, it.text, it.kind == "states", proposed.turns)]

    try:
        kept, _ = revised(model, SUBMIT_RUBRIC, rubric_prompt(case) + CITE, lambda it: it.criteria[:MOST], objections)
    except ModelError:
        return None
    chosen = [(" ".join(it.text.split()), it.weight) for it in kept[:MOST]]
    for criterion in by_rules:
        drugs = [idea for idea in read(criterion.text) if idea.kind == "drug"]
        if not _all_in(drugs, " ".join(text for text, _ in chosen)):
            chosen.append((criterion.text, round(criterion.weight)))
    if not FEWEST <= len(chosen) <= MOST:
        model.failed("too little of its rubric passed the checks, or it left drugs out")
        return None
    weights = hundred([max(weight, sum(it for _, it in chosen) // 15) for _, weight in chosen])
    return tuple(Criterion(index, text, weights[index]) for index, (text, _) in enumerate(chosen))


def _unfounded(case: Case, text: str, stated: bool, turns: Sequence[int]) -> Sequence[str]:
    """A criterion has words of its own, such as "documenting". Its names and numbers must be the visit's."""
    if not (named := _weighty(specifics(text))):
        return []
    evidence = _evidence(case, text, turns)
    if not _all_in(named, " ".join(span.quote for span in evidence) if stated else f"{case.dialogue}\n{case.record}"):
        return ["The turns that it cites do not have all its names and numbers."]
    verdict = gate.check(Statement(text=text, evidence=evidence), case.ledger)
    if stated:
        return verdict.reasons if verdict.verdict == "rejected" else []
    said = " ".join(line.text for line in write_note(case).statements)
    return ["It forbids or narrows what the visit does say."] * _all_in(named, said)
