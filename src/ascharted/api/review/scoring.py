"""Scoring notes by hand against their rubrics."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from ascharted.api import notes
from ascharted.core.errors import InputError


class Question(Struct, frozen=True):
    text: str
    weight: float
    passage: str  # the sentence of the note that bears most on it
    met: bool | None


class ScoreView(Struct, frozen=True):
    title: str
    note: str
    transcript: str
    criteria: list[Question]
    score: float | None
    last: bool


class Scoring(Struct, frozen=True):
    """Notes go by number and not by file name, so that the rater does not know who wrote them."""

    data: notes.Dataset
    tasks: Sequence[notes.Task]
    ratings: Path

    @classmethod
    def of(cls, data_dir: Path, pairs: Path, ratings: Path) -> "Scoring":
        data = notes.load(data_dir)
        tasks, problems = notes.read_pairs(data, pairs)
        if problems:
            raise InputError("\n".join(problems))
        return cls(data, tasks, ratings)

    def task(self, number: int) -> notes.Task:
        if not 0 < number <= len(self.tasks):
            raise InputError("There is no such note.")
        return self.tasks[number - 1]

    def scores(self, rater: str) -> list[float | None]:
        sheet = notes.Sheet(self.ratings, rater)
        return [sheet.score(task).score for task in self.tasks]

    def view(self, number: int, rater: str) -> ScoreView:
        task, sheet = self.task(number), notes.Sheet(self.ratings, rater)
        case = self.data.case(task.rubric.case_id)
        criteria = [
            Question(it.text, it.weight, notes.passage(self.data, task, it), sheet.verdict(task, it))
            for it in task.rubric.criteria
        ]
        title, transcript = f"Note {number} of {len(self.tasks)}", f"{case.record}\n\n{case.dialogue}".strip()
        return ScoreView(title, task.note, transcript, criteria, sheet.score(task).score, number == len(self.tasks))

    def rate(self, number: int, criterion: int, met: bool, rater: str) -> None:
        task = self.task(number)
        if not 0 <= criterion < len(task.rubric.criteria):
            raise InputError("There is no such criterion.")
        notes.Sheet(self.ratings, rater).record(task, task.rubric.criteria[criterion], met)
