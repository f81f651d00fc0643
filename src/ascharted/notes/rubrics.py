"""Write a rubric for a case: the weightiest statements of its drafted note, grouped by subject."""

import re

from ascharted.core.errors import InputError
from ascharted.notes.case import Case, Criterion
from ascharted.notes.draft import TO_CHECK, Line
from ascharted.notes.ideas import LIGHT, read
from ascharted.notes.writer import write_note
from ascharted.notes.writer.sections import essential, substance

SUBJECTS = {
    "the presenting problem": 4,
    "the relevant background": 2,
    "the findings and assessment": 4,
    "the medication plan": 5,
    "the other orders and advice": 3,
    "the follow-up and precautions": 3,
}
"""What a criterion may be about, and how much each matters."""
SUBJECT_OF = {
    **dict.fromkeys(("History of present illness", "Review of systems"), "the presenting problem"),
    **dict.fromkeys(("Vitals", "Physical examination", "Results", "Assessment"), "the findings and assessment"),
    "Plan": "the other orders and advice",
    "Follow-up": "the follow-up and precautions",
}
ACCURACY = "Reward for accuracy: every dose, side, value and statement is supported by the transcript or chart."
GENERAL = (
    (ACCURACY, 3),
    ("Reward for overall completeness, with nothing major from the transcript left out.", 2),
    ("Reward for a concise note without filler or repetition.", 1),
)
MOST_FACTS, MOST_WORDS = 4, 50  # in one criterion
FEWEST, MOST = 4, 6


def write_criteria(case: Case) -> tuple[Criterion, ...]:
    groups: dict[str, list[Line]] = {}
    for line in write_note(case).statements:
        if line.turns and line.section not in (TO_CHECK, "Chief complaint"):
            groups.setdefault(_subject(line), []).append(line)
    if not groups:
        raise InputError("The transcript holds nothing clinical from which to write a rubric.")
    subjects = sorted(groups, key=lambda subject: -SUBJECTS[subject])[: MOST - 1]
    spare = min(MOST - 1 - len(subjects), 2)
    found = []
    for subject in (it for it in SUBJECTS if it in subjects):
        rest = groups[subject]
        for opening in ("", "more of ")[: 1 + (spare > 0)]:
            if facts := _weightiest(rest):
                found.append(
                    (f"Reward for documenting {opening}{subject}: {_listed(facts)}.", SUBJECTS[subject] - bool(opening))
                )
                rest, spare = [line for line in rest if line not in facts], spare - bool(opening)
    found += GENERAL[: max(1, FEWEST - len(found))]
    weights = hundred([weight for _, weight in found])
    return tuple(Criterion(index, text, weights[index]) for index, (text, _) in enumerate(found))


def _subject(line: Line) -> str:
    if line.section == "Plan" and essential(read(line.text)):
        return "the medication plan"
    return SUBJECT_OF.get(line.section, "the relevant background")


def _weightiest(lines: list[Line]) -> list[Line]:
    """The statements that say the most that is new in the fewest words, in the order of the visit."""
    chosen: list[Line] = []
    seen: set[str] = set()

    def worth(line: Line) -> float:
        new = tuple(it for it in read(line.text) if it.concept not in seen and it.weight > LIGHT)
        return (substance(new) + essential(new) + (line.section == "Assessment")) / (8 + len(line.text.split()))

    room = MOST_WORDS
    while len(chosen) < MOST_FACTS:
        if not (fitting := [it for it in lines if it not in chosen and (not chosen or len(it.text.split()) <= room)]):
            break
        chosen.append(best := max(fitting, key=worth))
        seen |= {it.concept for it in read(best.text)} - {""}
        room -= len(best.text.split())
    return sorted(chosen, key=lambda line: line.turns)


def _listed(lines: list[Line]) -> str:
    return "; ".join(
        re.sub(r"^[A-Z](?=[a-z]| )(?<!I(?= ))", lambda it: it[0].lower(), line.text.rstrip(".")) for line in lines
    )


def hundred(shares: list[int]) -> list[float]:
    """Multiples of five that sum to 100, by largest remainder."""
    exact = [20 * share / sum(shares) for share in shares]
    order = sorted(range(len(exact)), key=lambda at: int(exact[at]) - exact[at])
    raised = order[: 20 - sum(map(int, exact))]
    return [5.0 * (int(value) + (at in raised)) for at, value in enumerate(exact)]
