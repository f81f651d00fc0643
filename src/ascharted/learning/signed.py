"""The two texts that a patient's folder holds: the draft in plain wording, and what the clinician made of it."""

from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from ascharted.core.files import read_text
from ascharted.discharge import folder
from ascharted.discharge.draft import Draft
from ascharted.discharge.render.document import build
from ascharted.discharge.render.model import clean
from ascharted.discharge.render.text import to_text
from ascharted.discharge.series import series_of
from ascharted.learning.style import ACTION


class Texts(NamedTuple):
    original: Draft
    plain: str
    shown: str  # in the style that it was drafted in
    styled_for: str  # whose style that was, if anyone's
    edited: str
    charted: frozenset[str]  # the tests that the chart has


def texts_of(run: Path) -> Texts:
    """Settling a flag, signing and amending are no matters of style, so neither text shows them."""
    state = folder.read_state(run)
    draft = replace(state.draft, flags=state.original.flags, acknowledged={}, amendment=None, version=1)
    edited = to_text(build(draft, state.look))
    # The text as it was typed keeps the bullets and headings that reading it back tidies away.
    if typed := sorted(run.glob("edits/summary.*.txt"), key=lambda path: path.stat().st_mtime):
        text = read_text(typed[-1])
        flat = clean(text).replace(": ", " ")
        own = (it.text for it in (*draft.statements(), *draft.notes) if it.basis == "clinician")
        if all(set(words.replace(": ", " ").split()) <= set(flat.split()) or words[:4].isdigit() for words in own):
            edited = text
    chart = folder.read(run / folder.CHART, folder.Chart)
    styled_for = next((str(step.inputs["clinician"]) for step in chart.steps if step.action == ACTION), "")
    plain = to_text(build(state.original))
    shown = to_text(build(state.original, state.look)) if styled_for else plain
    return Texts(state.original, plain, shown, styled_for, edited, frozenset(series_of(chart.facts)))


def behind(draft: str, *paths: Path) -> Texts | None:
    """The run that wrote this draft, if one of the files lies in its folder."""
    for run in dict.fromkeys(path.parent for path in paths if (path.parent / folder.STATE).is_file()):
        state = folder.read_state(run)
        if to_text(build(state.original, state.look)).split() == draft.split():
            return texts_of(run)
    return None
