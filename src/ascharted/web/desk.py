"""What one server holds: its runs, the uploads under way, and the charts being drafted."""

import secrets
import threading
from dataclasses import dataclass, field
from pathlib import Path
from queue import SimpleQueue
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from ascharted.api.discharge import Options, discharge
from ascharted.api.review.editing import Editor
from ascharted.api.review.scoring import Scoring
from ascharted.api.review.uploads import Upload
from ascharted.core.errors import AschartedError, InputError
from ascharted.core.files import sha256


class NotFoundError(AschartedError):
    pass


class Job(Struct):
    name: str
    state: Literal["waiting", "working", "done", "failed"] = "waiting"
    said: str = "Waiting"
    done: int = 0
    total: int = 0

    def progress(self, task: str, done: int, total: int) -> None:
        self.said, self.done, self.total = task, done, total


def explain(error: Exception) -> str:
    """Of an error that is not ours only the type is told, since its message may quote the chart."""
    if isinstance(error, AschartedError):
        return str(error)
    return f"That could not be done ({(isinstance(error, OSError) and error.strerror) or type(error).__name__})."


@dataclass
class Desk:
    root: Path
    options: Options = field(default_factory=Options)
    clinician: str = ""
    scoring: Scoring | None = None
    editor: Editor = field(default_factory=Editor)
    jobs: list[Job] = field(default_factory=list)
    uploads: dict[str, Upload] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._salt = secrets.token_hex()
        self._runs: dict[str, Path] = {}
        self._queue: SimpleQueue[tuple[Job, Upload, Options]] = SimpleQueue()
        threading.Thread(target=self._draft_in_turn, daemon=True).start()

    def id_of(self, run: Path) -> str:
        """A folder is named for its patient, so addresses use this in its place."""
        id = sha256(f"{self._salt}{run}".encode(errors="replace"))[:16]
        self._runs[id] = run
        return id

    def run(self, id: str) -> Path:
        if id not in self._runs:
            raise NotFoundError("There is no such draft. Go back to the worklist.")
        return self._runs[id]

    def upload(self, id: str) -> Upload:
        if id not in self.uploads:
            raise NotFoundError("That upload has ended. Drop the files again.")
        return self.uploads[id]

    def take_upload(self, id: str) -> Upload:
        return self.uploads.pop(self.upload(id).id)

    def draft(self, upload: Upload, name: str, clinician: str) -> None:
        self.jobs.append(job := Job(name))
        self._queue.put((job, upload, replace(self.options, clinician=clinician)))

    def _draft_in_turn(self) -> None:
        while True:
            job, upload, options = self._queue.get()
            job.state, job.said = "working", "Reading"
            try:
                summaries = discharge(upload.folder, self.root, options, job.progress)
            except Exception as error:  # one bad chart must not stop those that wait
                if isinstance(error, InputError):  # nothing was drafted from the files
                    upload.discard()
                job.state, job.said = "failed", explain(error).replace(f"{upload.folder}/", "")
                continue
            kept = " An earlier signed or edited draft was kept." * any(it.notice for it in summaries)
            job.state, job.said = "done", f"{len(summaries)} draft{'s' * (len(summaries) > 1)} ready.{kept}"
