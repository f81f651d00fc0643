"""False alarms on ACI-Bench's reference notes, and errors caught when one is planted in each.

python -m evaluation.notes.planted aci-bench/valid.csv [-v]

The references hold some facts that the dialogue lacks, so not every alarm is false.
"""

import random
import re
import sys
from collections import Counter
from pathlib import Path

from ascharted.core.tables import read_table
from ascharted.notes.case import Case
from ascharted.notes.judge.examiner import Examiner
from ascharted.notes.transcript import parse_transcript
from ascharted.notes.visit import visit_of

ERRORS = {
    "dose": (r"\b\d+(?= mg\b)", lambda said: str(2 * int(said))),
    "interval": (r"\b\d+(?= (?:days|weeks|months)\b)", lambda said: str(int(said) + 2)),
    "side": (r"\b(?:left|right)\b", lambda said: "left" if said == "right" else "right"),
    "denial": (r"\b[Dd]enies\b", lambda said: "reports"),
    "frequency": (r"\b(?:once|twice)(?= (?:a day|daily))", lambda said: "once" if said == "twice" else "twice"),
}


def main() -> None:
    rows, pick = read_table(Path(sys.argv[1]), ("dialogue", "note")), random.Random(0)
    alarms, planted, caught = 0, Counter[str](), Counter[str]()
    for row in rows:
        visit, note = visit_of(Case(transcript=parse_transcript(row["dialogue"], row.where))), row["note"]
        clean = Examiner(visit, note)
        alarms += bool(clean.faults)
        for fault in clean.faults if "-v" in sys.argv else ():
            print(f"alarm: {fault.reason[:200]} << {clean.note.quote(fault.place[0])[:120]}")
        for kind, (pattern, change) in ERRORS.items():
            if places := list(re.finditer(pattern, note)):
                at = pick.choice(places)
                faults = Examiner(visit, note[: at.start()] + change(at[0]) + note[at.end() :]).faults
                planted[kind] += 1
                caught[kind] += (found := len(faults) > len(clean.faults))
                if "-v" in sys.argv and not found:
                    print(f"missed {kind}: {note[max(0, at.start() - 50) : at.end() + 50]!r}")
    print(f"{alarms} of {len(rows)} references raise an alarm")
    print("caught:", ", ".join(f"{kind} {caught[kind]}/{count}" for kind, count in planted.items()))


if __name__ == "__main__":
    main()
