"""Runs the readers in a process of their own, so that one that hangs or crashes costs its file and no more.

A worker is kept for the next file and the next chart. It is started afresh, not forked, which is safe from any thread
and inside the daemonic workers of a process pool.
"""

import atexit
import hashlib
import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO

import msgspec

from ascharted.core.progress import Progress
from ascharted.core.source import Source
from ascharted.reading.job import Advance, Finished, Job

COMMAND = [sys.executable, "-P", "-m", "ascharted.reading.worker"]


def send(pipe: IO[bytes], message: object) -> None:
    data = msgspec.msgpack.encode(message)
    pipe.write(len(data).to_bytes(8) + data)
    pipe.flush()


def receive(pipe: IO[bytes]) -> bytes:
    """The next message, or nothing once the other side has gone."""
    size = int.from_bytes(pipe.read(8))
    data = pipe.read(size)
    return data if len(data) == size else b""


class Worker:
    def __init__(self) -> None:
        (their_input, jobs), (answers, their_output) = os.pipe(), os.pipe()
        settings = {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "OPENBLAS_NUM_THREADS": "1"}
        self.process = subprocess.Popen(
            COMMAND, stdin=their_input, stdout=their_output, stderr=subprocess.DEVNULL, env=os.environ | settings
        )
        os.close(their_input)
        os.close(their_output)
        self.jobs = os.fdopen(jobs, "wb")
        self.answers: SimpleQueue[bytes] = SimpleQueue()
        threading.Thread(target=self._listen, args=(answers,), daemon=True).start()

    def _listen(self, descriptor: int) -> None:
        with os.fdopen(descriptor, "rb") as pipe:
            while data := receive(pipe):
                self.answers.put(data)
        self.answers.put(b"")

    def read(self, job: Job, progress: Progress) -> Source:
        send(self.jobs, job)
        while data := self.answers.get(timeout=job.limits.seconds):
            answer: Advance | Finished = _DECODER.decode(data)
            if isinstance(answer, Finished):
                return answer.source
            if answer.recognising:
                progress(f"Recognising {job.id}", answer.done, answer.total)
        raise BrokenPipeError

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        with suppress(OSError):
            self.jobs.close()


_DECODER = msgspec.msgpack.Decoder(Advance | Finished)
_idle: dict[int, SimpleQueue[Worker]] = {}  # by process id, because a forked child cannot use its parent's


def start_worker() -> None:
    """Have a worker get ready while the caller does something else."""
    idle = _idle_workers()
    idle.put(_take(idle) or Worker())


def _idle_workers() -> SimpleQueue[Worker]:
    return _idle.setdefault(os.getpid(), SimpleQueue())


def run(job: Job, progress: Progress) -> Source:
    idle = _idle_workers()
    worker = _take(idle) or Worker()
    try:
        source = worker.read(job, progress)
    except BaseException as error:
        worker.stop()
        if isinstance(error, Empty):
            problem = f"reading was stopped after {job.limits.seconds:g} seconds without progress"
        elif isinstance(error, BrokenPipeError):
            problem = "the reader crashed on this file, which may be corrupt or too large for the memory"
        else:
            raise
        return Source(job.id, sha256=digest(Path(os.fsdecode(job.path))), problem=problem)
    idle.put(worker)
    return source


def digest(path: Path) -> str:
    """The file's hash, or nothing if it cannot be opened."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return ""


def _take(idle: SimpleQueue[Worker]) -> Worker | None:
    with suppress(Empty):
        while (worker := idle.get_nowait()).process.poll() is not None:
            worker.stop()
        return worker
    return None


@atexit.register
def stop_workers() -> None:
    while worker := _take(_idle_workers()):
        worker.stop()
