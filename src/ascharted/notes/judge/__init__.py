"""The offline judge: a verdict, a reason and the note's own words for each criterion of a rubric."""

from functools import lru_cache

from ascharted.notes.case import Case, Criterion, Judgement, Rubric
from ascharted.notes.judge.criteria import Demand, demands
from ascharted.notes.judge.examiner import Examiner, Finding
from ascharted.notes.visit import visit_of

PRECEDENCE = ("not_met", "unscored", "met")

_examiner = lru_cache(maxsize=4)(Examiner)  # a note is read once, however many rubrics its case has


def judge(case: Case, rubric: Rubric, note: str) -> list[Judgement]:
    examiner = _examiner(visit_of(case), note)
    if examiner.note.empty:
        copied = examiner.note.pasted or examiner.note.orders
        reason = "The note holds only pasted dialogue or words to its grader." if copied else "The note is empty."
        return [Judgement(criterion.index, "not_met", reason) for criterion in rubric.criteria]
    found = findings(examiner, rubric)
    judgements = []
    for criterion in rubric.criteria:
        finding = min((found[it] for it in demands(criterion.text)), key=lambda it: PRECEDENCE.index(it.verdict))
        evidence = "" if finding.sentence is None else examiner.note.quote(finding.sentence)
        judgements.append(Judgement(criterion.index, finding.verdict, finding.reason, evidence))
    return judgements


def findings(examiner: Examiner, rubric: Rubric) -> dict[Demand, Finding]:
    asked = dict.fromkeys(demand for criterion in rubric.criteria for demand in demands(criterion.text))
    facts = {demand: examiner.examine(demand) for demand in asked if demand.kind == "states"}
    return facts | {demand: examiner.examine(demand, list(facts.values())) for demand in asked if demand not in facts}


def likeliest_passage(case: Case, criterion: Criterion, note: str) -> str:
    examiner = _examiner(visit_of(case), note)
    found = (examiner.examine(demand).sentence for demand in demands(criterion.text))
    return next((examiner.note.quote(sentence) for sentence in found if sentence is not None), "")
