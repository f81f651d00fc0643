"""Drafts against ACI-Bench's reference notes, beside a copy of the transcript.

python -m evaluation.notes.drafts aci-bench/valid.csv

A drug, dose or plan item of the reference counts only if the transcript has it too. A plan item is a sentence of the
reference's plan that orders something; it is recalled when two neighbouring lines hold 60% of its spoken words.
"""

import re
import sys
from pathlib import Path
from statistics import fmean

from ascharted import gate
from ascharted.clinical.drugs import find_drugs
from ascharted.clinical.lexicon import words
from ascharted.clinical.quantities import find_quantities
from ascharted.core.tables import read_table
from ascharted.notes.case import Case
from ascharted.notes.transcript import parse_transcript
from ascharted.notes.vocabulary import listed, stem
from ascharted.notes.writer import write_note
from evaluation.notes.rouge import rouge_1

PLAN = re.compile(r"^(?:ASSESSMENT AND PLAN|PLAN)\b", re.MULTILINE)
ORDERS = re.compile(
    r"(?i)\b(?:order|prescri|refer|start|initiat|continu|increas|decreas|stop|recommend|advis|follow.?up|refill)"
)


def drugs(text: str) -> set[str]:
    return {name for hit in find_drugs(text) for name in hit.value.ingredients}


def doses(text: str) -> set[float]:
    amounts = (hit.value for hit in find_quantities(text) if hit.value.unit.name in ("mg", "mcg", "g", "units"))
    return {amount.value * amount.unit.size for amount in amounts}


def roots(text: str) -> set[str]:
    return {stem(word) for word in words(text) if word not in listed("empty")}


def plan_recalled(note: str, reference: str, transcript: str) -> list[bool]:
    plan, spoken = PLAN.split(reference, 1)[1:], roots(transcript)
    items = [it.rpartition(": ")[2] for part in plan for it in re.split(r"\n|(?<=\.) ", part)]
    wanted = [
        found
        for item in items
        if ORDERS.search(item) and "agrees with" not in item and len(found := roots(item) & spoken) >= 2
    ]
    lines = [roots(line) for line in note.splitlines()]
    windows = [one | other for one, other in zip(lines, [*lines[1:], set()], strict=True)]
    return [any(len(item & window) >= 0.6 * len(item) for window in windows) for item in wanted]


def main() -> None:
    rows = read_table(Path(sys.argv[1]), ("dialogue", "note"))
    cases = [Case(transcript=parse_transcript(row["dialogue"], row.where)) for row in rows]
    notes = [write_note(case) for case in cases]
    lines = [(line, case.ledger) for case, note in zip(cases, notes, strict=True) for line in note.statements]
    passed = sum(gate.check(line, ledger).passed for line, ledger in lines)
    quoted = sum(line.section == "To check" for line, _ in lines)
    print(f"{len(rows)} visits; {passed} of {len(lines)} statements pass the gate; {quoted} are quotations to check")
    print(f"reference   words {fmean(len(row['note'].split()) for row in rows):.0f}")
    for name, texts in (
        ("draft", [it.text(citations=False) for it in notes]),
        ("transcript", [it.dialogue for it in cases]),
    ):
        visits = [(text, row["note"], case.dialogue) for text, row, case in zip(texts, rows, cases, strict=True)]
        recalls = {
            "drugs": [it in drugs(text) for text, note, said in visits for it in drugs(note) & drugs(said)],
            "doses": [it in doses(text) for text, note, said in visits for it in doses(note) & doses(said)],
            "plan items": [it for visit in visits for it in plan_recalled(*visit)],
        }
        scores = [rouge_1(text, note) for text, note, _ in visits]
        print(
            f"{name:11} words {fmean(len(text.split()) for text in texts):.0f}",
            f"ROUGE-1 {fmean(it.f1 for it in scores):.3f}",
            f"(precision {fmean(it.precision for it in scores):.2f}, recall {fmean(it.recall for it in scores):.2f})",
            *(f"{kind} {sum(found)}/{len(found)}" for kind, found in recalls.items()),
            sep="  ",
        )


if __name__ == "__main__":
    main()
