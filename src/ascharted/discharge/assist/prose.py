"""The hospital course in a model's words. A sentence of the rules' gives way only to one that says all that it says."""

import re
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from ascharted.core.source import Ledger
from ascharted.core.statement import Statement
from ascharted.discharge.assist.join import not_done
from ascharted.discharge.case import Case
from ascharted.llm import Model, ModelError, Tool, fenced, for_a_machine, revised, wording

MOST_JOINED = 3
DAY = re.compile(r"\d\d? [A-Z][a-z]{2}: ")
PROMPT = """Reword these numbered lines from a hospital chart as the hospital course of a discharge summary.

{lines}

Write full, plain sentences in the past tense. Give each the numbers of the lines that it tells: one line, or up to \
three that follow each other. Tell each line once, and keep every fact, number, denial and doubt in it. Add nothing, \
not even a cause or a link that the lines do not state. Leave out the date that opens a line: it is put back for you.
{lessons}"""


class Sentence(Struct, frozen=True):
    lines: tuple[int, ...]
    text: str


class Course(Struct, frozen=True):
    sentences: list[Sentence]


SUBMIT = Tool("submit_course", "Give the hospital course, a sentence at a time.", Course)


def reword_course(case: Case, model: Model, lessons: str) -> str:
    course, ledger = case.draft.hospital_course, Ledger(case.patient.sources)
    offered = {number: line for number, line in enumerate(course, 1) if not for_a_machine(line.text)}
    listing = "\n".join(f"{number}. {line.text}" for number, line in offered.items())

    def objections(sentence: Sentence) -> Sequence[str]:
        numbers = sentence.lines
        if not 0 < len(numbers) <= MOST_JOINED or numbers != tuple(range(numbers[0], numbers[0] + len(numbers))):
            return [f"Tell from 1 to {MOST_JOINED} lines that follow each other."]
        if not offered.keys() >= set(numbers) or any(_day(offered[number]) for number in numbers[1:]):
            return ["Tell only the lines given, and start a new sentence at each date."]
        lines = [offered[number] for number in numbers]
        claim = _claim(sentence, lines)
        old = [line.text.removeprefix(_day(line)) for line in lines]
        dropped = [f"It drops part of: {text}" for text in old if not wording.restates(claim.text, text)]
        return wording.objections(claim, ledger, also=" ".join(old)) or dropped

    prompt = PROMPT.format(lines=fenced("lines", listing), lessons=lessons)
    try:
        sentences, stopped = revised(model, SUBMIT, prompt, lambda answer: answer.sentences[: len(course)], objections)
    except ModelError as error:
        case.flag(not_done("reword the course", str(error)))
        return f"The model failed: {error}."
    told: dict[int, Statement | None] = {}
    for sentence in sentences:
        if told.keys().isdisjoint(sentence.lines):
            lines = [offered[number] for number in sentence.lines]
            claim = replace(_claim(sentence, lines), author=model.name)
            if day := _day(lines[0]):  # from the note's place in the chart; the rest has just passed the gate
                claim = replace(claim, text=day + claim.text, basis="derived", rule="place_in_chart")
            told |= dict.fromkeys(sentence.lines) | {sentence.lines[0]: claim}
    reworded = (told.get(number, line) for number, line in enumerate(course, 1))
    case.draft = replace(case.draft, hospital_course=tuple(filter(None, reworded)))
    return f"{len(told)} of {len(course)} lines were reworded. {stopped} sentences were stopped."


def _day(line: Statement) -> str:
    match = DAY.match(line.text) if line.rule else None
    return match[0] if match else ""


def _claim(sentence: Sentence, lines: Sequence[Statement]) -> Statement:
    text = " ".join(sentence.text.split()).removeprefix(_day(lines[0]))
    return Statement(text=text, evidence=tuple(dict.fromkeys(span for line in lines for span in line.evidence)))
