"""Alarms raised on ACI-Bench's reference notes, and errors caught when one of each kind is planted in each.

python -m evaluation.notes.planted aci-bench/valid.csv [-v]

An error is caught when its own sentence gains a fault. The references hold some facts that the dialogue lacks, so not
every alarm is false, and not every planted error can be known.
"""

import random
import re
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from ascharted.clinical.drugs import find_drugs
from ascharted.core.tables import read_table
from ascharted.notes.case import Case
from ascharted.notes.judge.criteria import Demand
from ascharted.notes.judge.examiner import Examiner
from ascharted.notes.transcript import parse_transcript
from ascharted.notes.visit import visit_of

ERRORS: dict[str, tuple[str, Callable[[str], str]]] = {
    "dose": (r"\b\d+(?= mg\b)", lambda said: str(2 * int(said))),
    "frequency": (r"\b(?:once|twice)(?= (?:a day|daily))", lambda said: "once" if said == "twice" else "twice"),
    "interval": (r"\b\d+(?= (?:days|weeks|months)\b)", lambda said: str(int(said) + 2)),
    "side": (r"\b(?:left|right)\b", lambda said: "left" if said == "right" else "right"),
    "denial reversed": (r"\b[Dd]enies\b(?: any\b)?", lambda said: "reports"),
    "symptom denied": (
        r"\b(?:[Ee]ndorses|[Rr]eports)\b(?! (?:that|s?he|his|her|the|it|no|\w+ing [a-z]+)\b)",
        lambda said: "denies",
    ),
    "drug": (r"\b[A-Za-z]+(?= \d+ mg\b)", lambda said: "nifedipine" if find_drugs(said) else said),
    "whose illness": (
        r"(?<=past )medical history|\b(?:[Hh]is|[Hh]er) (?:mother|father)(?= (?:also )?(?:had|has|was)\b)",
        lambda said: "family history" if said == "medical history" else "the patient",
    ),
}


def faults_at(examiner: Examiner, offset: int) -> int:
    parts = (examiner.reading.parts[fault.place[0]] for fault in examiner.faults)
    return sum(part.start <= offset < part.start + len(part.text) for part in parts)


def main() -> None:
    rows, pick = read_table(Path(sys.argv[1]), ("dialogue", "note")), random.Random(0)
    alarms, planted, caught = Counter[str](), Counter[str](), Counter[str]()
    for row in rows:
        visit, note = visit_of(Case(transcript=parse_transcript(row["dialogue"], row.where))), row["note"]
        clean = Examiner(visit, note)
        alarms["accuracy"] += bool(clean.faults)
        for fault in clean.faults if "-v" in sys.argv else ():
            print(f"alarm: {fault.reason[:260]} << {clean.note.quote(fault.place[0])[:160]}")
        concise = clean.examine(Demand("concise"))
        alarms["concision"] += concise.verdict != "met"
        if "-v" in sys.argv and concise.verdict != "met":
            print(f"wordy: {concise.reason}")
        for kind, (pattern, change) in ERRORS.items():
            if places := [it for it in re.finditer(pattern, note) if change(it[0]) != it[0]]:
                at = pick.choice(places)
                wrong = note[: at.start()] + change(at[0]) + note[at.end() :]
                planted[kind] += 1
                caught[kind] += (found := faults_at(Examiner(visit, wrong), at.start()) > faults_at(clean, at.start()))
                if "-v" in sys.argv and not found:
                    print(f"missed {kind} ({row.where}): {wrong[max(0, at.start() - 50) : at.end() + 60]!r}")
    print(f"of {len(rows)} references, alarms:", ", ".join(f"{kind} {count}" for kind, count in alarms.items()))
    print("caught:", ", ".join(f"{kind} {caught[kind]}/{planted[kind]}" for kind in ERRORS))


if __name__ == "__main__":
    main()
