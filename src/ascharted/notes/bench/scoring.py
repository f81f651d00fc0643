"""Score every system's notes, on every core, keeping what is finished."""

import gc
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import msgspec
from msgspec import Struct

from ascharted.clinical.tables import DATA, user_folder
from ascharted.core import batch
from ascharted.core.errors import InputError
from ascharted.core.files import sha256
from ascharted.core.progress import Progress
from ascharted.notes.case import Case, Judge, Judgement, Rubric, Score
from ascharted.notes.dataset import Dataset
from ascharted.notes.ratings import Task, digest
from ascharted.notes.sources import notes_in, read_note


class Scored(Struct, frozen=True):
    """One system's note for one case, against each of the case's rubrics."""

    system: str
    case_id: int
    path: Path
    note_sha256: str
    words: int
    scores: tuple[Score, ...]


class Run(Struct, frozen=True):
    systems: tuple[str, ...]
    scored: tuple[Scored, ...]
    failures: tuple[str, ...]  # notes that could not be read or scored
    strays: tuple[str, ...]  # files that name no case
    resumed: int


def rules_version() -> str:
    """Changes with the judge's code and with any table, so that stale scores are never resumed."""
    package = Path(__file__).parents[2]
    code = [path for room in ("notes", "gate", "clinical") for path in (package / room).rglob("*.py")]
    return sha256(
        b"".join(path.read_bytes() for path in sorted([*code, *DATA.rglob("*.csv"), *user_folder().rglob("*.csv")]))
    )


def score_systems(
    data: Dataset,
    systems: Mapping[str, Path],
    judge: Judge,
    journal: Path | None,
    workers: batch.Workers | None,
    progress: Progress,
) -> Run:
    """`journal` is a folder that belongs to this judge alone."""
    rubrics: dict[int, list[Rubric]] = {}
    for rubric in data.rubrics.values():
        rubrics.setdefault(rubric.case_id, []).append(rubric)
    work: dict[str, tuple[Case, list[Rubric], str]] = {}
    owners: dict[str, list[Scored]] = {}  # systems that wrote the very same note share one piece of work
    failures, strays = [], []
    for system, folder in systems.items():
        notes, others = notes_in(folder, data)
        strays += [f"{system}/{path.name}" for path in others]
        for case_id in notes.keys() & rubrics.keys():
            try:
                note = read_note(notes[case_id])
            except InputError as error:
                failures.append(str(error))
                continue
            item = data.cases[case_id], rubrics[case_id], note
            work[key := f"{case_id} {sha256(msgspec.json.encode(item))}"] = item
            owners.setdefault(key, []).append(
                Scored(system, case_id, notes[case_id], digest(note), len(note.split()), ())
            )
    scored, resumed = [], 0
    kept = batch.Journal(journal, tuple[Score, ...]) if journal else None
    by_case = dict(sorted(work.items()))  # a worker then reads each visit once
    for done in batch.run(
        partial(_score, judge), by_case, workers=workers, journal=kept, progress=progress, task="Scoring"
    ):
        for owner in owners[done.key]:
            if done.value is None:
                failures.append(f"{owner.path}: {done.error}")
            else:
                scored.append(msgspec.structs.replace(owner, scores=done.value))
                resumed += done.resumed
    scored.sort(key=lambda it: (it.system, it.case_id))
    return Run(tuple(systems), tuple(scored), tuple(sorted(failures)), tuple(strays), resumed)


def score_tasks(
    data: Dataset, tasks: Sequence[Task], judge: Judge, workers: batch.Workers | None, progress: Progress
) -> list[Score]:
    work: dict[str, tuple[Case, list[Rubric], str]] = {}
    keys = [f"{task.rubric.case_id} {digest(task.note)}" for task in tasks]
    for key, task in zip(keys, tasks, strict=True):
        work.setdefault(key, (data.case(task.rubric.case_id), [], task.note))[1].append(task.rubric)
    finished = batch.run(
        partial(_score, judge), dict(sorted(work.items())), workers=workers, progress=progress, task="Scoring"
    )
    outcomes = {done.key: done for done in finished}
    scores = []
    for key, task in zip(keys, tasks, strict=True):
        done = outcomes[key]
        failed = [Judgement(it.index, "unscored", f"The judge failed: {done.error}.") for it in task.rubric.criteria]
        given = next((list(it.criteria) for it in done.value or () if it.rubric_id == task.rubric.id), failed)
        scores.append(Score.of(task.rubric, task.name, given))
    return scores


def _score(judge: Judge, item: tuple[Case, list[Rubric], str]) -> tuple[Score, ...]:
    case, rubrics, note = item
    gc.disable()  # judging makes many small objects and no cycles, so collecting meanwhile only costs time
    try:
        return tuple(Score.of(rubric, "", judge(case, rubric, note)) for rubric in rubrics)
    finally:
        gc.enable()
