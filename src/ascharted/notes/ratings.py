"""Verdicts given by hand: who gave them and when, kept so that scoring can stop and resume."""

import random
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from msgspec import Struct

from ascharted.core import files
from ascharted.core.errors import InputError
from ascharted.notes.case import Criterion, Judgement, Rubric, Score


class Task(Struct, frozen=True):
    """A note to score against a rubric. `name` is its path as the user gave it."""

    rubric: Rubric
    name: str
    note: str


class Rating(Struct, frozen=True):
    """Bound to the exact note and criterion, so that an edit to either makes it lapse."""

    rater: str
    rubric_id: int
    index: int
    criterion: str
    note: str
    note_sha256: str
    met: bool
    at: datetime

    @property
    def subject(self) -> "Subject":
        return self.rubric_id, self.index, self.criterion, self.note_sha256


Subject = tuple[int, int, str, str]


class _File(Struct, frozen=True):
    format: Literal["ascharted.ratings/1"]
    ratings: list[Rating]


def digest(note: str) -> str:
    return files.sha256(note.encode())


def subject(rubric: Rubric, criterion: Criterion, note_sha256: str) -> Subject:
    return rubric.id, criterion.index, criterion.text, note_sha256


def load(path: Path) -> list[Rating]:
    return files.read_json(path, _File).ratings


class Sheet:
    """One rater's view of a ratings file, which several raters may share at once."""

    def __init__(self, path: Path, rater: str) -> None:
        if not rater.strip():
            raise InputError("Give the rater's name.")
        self.path, self.rater = path, " ".join(rater.split())
        self._own = {it.subject: it.met for it in self._all() if it.rater == self.rater}

    def _all(self) -> list[Rating]:
        return load(self.path) if self.path.exists() else []

    def verdict(self, task: Task, criterion: Criterion) -> bool | None:
        return self._own.get(subject(task.rubric, criterion, digest(task.note)))

    def record(self, task: Task, criterion: Criterion, met: bool) -> None:
        """Save a verdict at once, in place of this rater's earlier one."""
        from filelock import FileLock

        now = datetime.now(UTC).replace(microsecond=0)
        new = Rating(
            self.rater, task.rubric.id, criterion.index, criterion.text, task.name, digest(task.note), met, now
        )
        files.make_folder(self.path.parent)
        with FileLock(self.path.with_name(f".{self.path.name}.lock")):
            kept = [it for it in self._all() if (it.rater, it.subject) != (new.rater, new.subject)]
            files.write(self.path, files.to_json(_File("ascharted.ratings/1", [*kept, new])))
        self._own[new.subject] = met

    def score(self, task: Task) -> Score:
        """Criteria not yet rated are unscored. An empty note meets none."""
        if not task.note.strip():
            judgements = [Judgement(it.index, "not_met", "The note is empty.") for it in task.rubric.criteria]
        else:
            judgements = [
                Judgement(it.index, "met" if met else "not_met", f"Rated by {self.rater}.")
                for it in task.rubric.criteria
                if (met := self.verdict(task, it)) is not None
            ]
        return Score.of(task.rubric, task.name, judgements)


def blinded_sample(tasks: Sequence[Task], size: int, seed: int = 0) -> list[Task]:
    """The same shuffled tasks for the same seed, so that a rater can resume and others can rate the same ones.

    Whoever shows them must keep `name` from the rater.
    """
    if size < 1:
        raise InputError("The sample must hold 1 note or more.")
    shuffled = list(tasks)
    random.Random(seed).shuffle(shuffled)
    return shuffled[:size]
