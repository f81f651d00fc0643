"""How far a grader that disputes every verdict, and tries every sentence as its quote, can move the rules' verdicts.

Usage: contrary_grader.py SET, where SET holds cases.csv, rubrics.csv and verdicts.csv.
"""

import csv
import json
import sys
from collections import Counter
from pathlib import Path

from ascharted.api import notes
from ascharted.clinical.sentences import sentences
from ascharted.llm import Limits, Model, Reply
from ascharted.notes.model_judge import judge_with


class Contrary:
    address = host = authentication = "scripted"
    local = True

    def send(self, request, seconds):
        return Reply(json.dumps({"criteria": self.verdicts}))


def main(folder):
    data, grader, counts = notes.load(folder), Contrary(), Counter()
    model = Model("contrary", Limits(requests=10**8, tokens=10**9 - 1), provider=grader)
    keys = {}
    for row in csv.DictReader((folder / "verdicts.csv").open(encoding="utf-8")):
        keys.setdefault((int(row["rubric_id"]), row["note"]), {})[int(row["criterion_index"])] = row["met"] == "1"
    for (id, name), key in keys.items():
        rubric, note = data.rubric(id), notes.read_note(folder / name)
        ruled = {it.index: it.verdict for it in notes.score(data, id, note).criteria if it.verdict != "unscored"}
        moved = set()
        for quote in (line[start:end] for line in note.split("\n") for start, end in sentences(line)):
            grader.verdicts = [
                {"index": index, "reason": "", "evidence": quote, "verdict": "not_met" if it == "met" else "met"}
                for index, it in ruled.items()
            ]
            judged = judge_with(model, data.case(rubric.case_id), rubric, note)
            moved |= {it.index for it in judged if it.verdict != ruled.get(it.index, it.verdict)}
        counts.update((key[index] == (ruled[index] == "met"), index in moved) for index in ruled.keys() & key)
    for right in (True, False):
        total = counts[right, True] + counts[right, False]
        print(
            f"Moved {counts[right, True]} of the {total} verdicts that the rules had {'right' if right else 'wrong'}."
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
