"""A fault, and the search for the rival that an idea of the note has in the visit."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from ascharted.notes.ideas import SYNONYM, Place, Reading
from ascharted.notes.judge.context import Context
from ascharted.notes.visit import Visit


class Fault(Struct, frozen=True):
    """`place` is in the note. `right` is in `Visit.known`, at what the note should have said."""

    kind: Literal["invents", "distorts"]
    place: Place
    reason: str
    right: Place | None = None


def differs(note: Reading, place: Place, visit: Visit, right: Place) -> Fault:
    said = note.parts[place[0]].words_of(note[place])
    return Fault("distorts", place, f"“{said}” disagrees with {visit.quote(right[0])}", right)


def best_rival(
    note: Reading, place: Place, context: Context, others: Sequence[Place], floor: float
) -> tuple[float, Place | None]:
    """The rival that fits best. One that the sentence gives too is no rival, and one given elsewhere is a weak one."""
    found = []
    for fit, other in context.likeliest(others, 3) if context.most >= floor else ():
        if fit < floor:
            break
        idea = context.other[other]
        matches = [it for key in idea.keys if key[0] == "!" for it in note.keyed(key)]
        matches = matches or [it for it, strength in note.find(idea).items() if strength > SYNONYM and it != place]
        back = Context(context.other.parts[other[0]], other[1], note)
        here = back.fit(place)
        if (beside := [it for it in matches if it[0] == place[0]]) and back.best(beside)[0] >= 0.6 * here:
            continue
        there = back.best(matches)[0]
        if matches and there >= 0.85 * here:
            fit = 0.7 * fit if fit >= 1.5 and here >= 0.5 * there else 0
        found.append((fit, other))
    return max(found, default=(0.0, None))
