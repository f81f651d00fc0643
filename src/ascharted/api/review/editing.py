"""Edits that are saved as they are made, and can be undone."""

import threading
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from ascharted.api.review.pages import pages_of
from ascharted.api.review.view import SummaryView, view
from ascharted.core.errors import InputError
from ascharted.discharge import folder as folders
from ascharted.discharge.draft import Draft
from ascharted.discharge.edits.apply import apply
from ascharted.discharge.edits.model import Edit, Shift
from ascharted.discharge.edits.parts import statements, with_statements
from ascharted.discharge.render.document import build
from ascharted.discharge.render.look import Look

MAX_UNDO = 200


@dataclass
class History:
    """Good only while the folder still has this `hash`, so that undoing never discards a change made elsewhere."""

    hash: str
    past: list[tuple[Draft, Look]] = field(default_factory=list)
    future: list[tuple[Draft, Look]] = field(default_factory=list)


def opened(run: Path, clinician: str, expected_hash: str) -> folders.Current:
    """The draft that the clinician is looking at, or StaleError."""
    now = folders.current(run, clinician)
    if now.hash != expected_hash or now.draft.signature:
        raise folders.StaleError("This summary was changed elsewhere, so your last step was not saved.")
    return now


def as_shown(draft: Draft, look: Look, part: str) -> tuple[Draft, Look]:
    """Where a style has ordered a list, that order becomes the draft's own, so that a line can be moved within it."""
    if part not in look.ranks:
        return draft, look
    shown = [line.statement for it in build(draft, look).sections if it.key == part for line in it.lines]
    lines = sorted(statements(draft, part), key=lambda it: shown.index(it) if it in shown else len(shown))
    ranks = {key: keys for key, keys in look.ranks.items() if key != part}
    return with_statements(draft, part, lines), replace(look, ranks=ranks)


class Editor:
    def __init__(self) -> None:
        self._histories: dict[Path, History] = {}
        self._lock = threading.Lock()

    def _history(self, run: Path, hash: str) -> History:
        known = self._histories.get(run)
        return known if known and known.hash == hash else History(hash)

    def view(self, run: Path, clinician: str) -> SummaryView:
        shown = view(run, clinician)
        history = self._history(run, "" if shown.signed else shown.hash)
        return replace(shown, can_undo=bool(history.past), can_redo=bool(history.future))

    def edit(self, run: Path, edit: Edit, clinician: str, expected_hash: str) -> None:
        with self._lock:
            now = opened(run, clinician, expected_hash)
            draft, look = as_shown(now.draft, now.look, edit.part) if isinstance(edit, Shift) else (now.draft, now.look)
            draft = apply(draft, edit, pages_of(run).chart.facts, clinician)
            if (draft, look) != (now.draft, now.look):
                past = [*self._history(run, now.hash).past, (now.draft, now.look)][-MAX_UNDO:]
                self._histories[run] = History(folders.update(run, draft, now.hash, look=look), past)

    def step(self, run: Path, clinician: str, expected_hash: str, *, back: bool) -> None:
        """Undo, or redo."""
        with self._lock:
            now = opened(run, clinician, expected_hash)
            history = self._history(run, now.hash)
            source, target = (history.past, history.future) if back else (history.future, history.past)
            if not source:
                raise InputError(f"There is nothing to {'undo' if back else 'redo'}.")
            history.hash = folders.update(run, source[-1][0], now.hash, look=source[-1][1])
            source.pop()
            target.append((now.draft, now.look))
