"""A resumable map over many pieces of work, on every core or on a Dask cluster."""

import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Mapping
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    Executor,
    Future,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
    wait,
)
from contextlib import contextmanager
from functools import partial
from multiprocessing import get_context, parent_process
from pathlib import Path
from typing import Generic, TypeVar

import msgspec
from msgspec import Struct

from ascharted.core import files
from ascharted.core.errors import AschartedError, InputError, require
from ascharted.core.memory import collect_seldom
from ascharted.core.progress import Progress, silent

T = TypeVar("T")
R = TypeVar("R")

KILLED = "its worker process died, perhaps for lack of memory"
QUEUED_PER_WORKER = 2
QUEUED_ON_CLUSTER = 1024


class Workers(Struct, frozen=True):
    """Where work runs: in `count` processes (by default one a core), or on the Dask cluster at `scheduler`."""

    count: int | None = None
    scheduler: str | None = None
    threads: bool = False  # in this process instead, for work that shares something, such as a model's limits

    def __post_init__(self) -> None:
        if self.count is not None and self.count < 1:
            raise InputError("The number of workers must be 1 or more.")


class Done(Struct, Generic[R], frozen=True):
    """What became of one item: a value, or else an error. A `resumed` value comes from an earlier run."""

    key: str
    value: R | None = None
    error: str | None = None
    resumed: bool = False


class Journal(Generic[R]):
    """Finished values, a file for each key. A key should therefore name all that its value depends on."""

    def __init__(self, folder: Path, kind: type[R]) -> None:
        self.folder, self.kind = folder, kind

    def _path(self, key: str) -> Path:
        return self.folder / f"{files.sha256(msgspec.json.encode(key))[:32]}.json"

    def get(self, key: str) -> R | None:
        try:
            return msgspec.json.decode(self._path(key).read_bytes(), type=self.kind)
        except (FileNotFoundError, msgspec.DecodeError):
            return None

    def put(self, key: str, value: R) -> None:
        files.write(self._path(key), msgspec.json.encode(value))


def run(
    work: Callable[[T], R],
    items: Mapping[str, T],
    *,
    workers: Workers | None = None,
    journal: Journal[R] | None = None,
    progress: Progress = silent,
    task: str = "Working",
) -> Iterator[Done[R]]:
    """Yield the outcome of `work` on each item as it finishes. The function, items and values must pickle.

    An item that raises, or kills its worker, fails alone. Failures are not journalled, so the next run retries them.
    """
    waiting: deque[tuple[str, T]] = deque()
    for key, item in items.items():
        if journal and (value := journal.get(key)) is not None:
            yield Done(key, value, resumed=True)
        else:
            waiting.append((key, item))
    finished = len(items) - len(waiting)
    progress(task, finished, len(items))
    for done in _outcomes(work, waiting, workers or Workers()):
        if journal and done.value is not None:
            journal.put(done.key, done.value)
        finished += 1
        progress(task, finished, len(items))
        yield done


def _outcomes(work: Callable[[T], R], waiting: deque[tuple[str, T]], workers: Workers) -> Iterator[Done[R]]:
    count = min(workers.count or os.cpu_count() or 1, len(waiting))
    limit = QUEUED_ON_CLUSTER if workers.scheduler else count * QUEUED_PER_WORKER
    while waiting:
        with ThreadPoolExecutor(count) if workers.threads else _executor(count, workers.scheduler) as executor:
            suspects = yield from _until_broken(executor, work, waiting, limit)
        # A death takes the whole pool with it. Run one at a time, the guilty item is the one in hand.
        while suspects:
            with _executor(1, None) as executor:
                guilty = yield from _until_broken(executor, work, suspects, 1)
            yield from (Done(key, error=KILLED) for key, _ in guilty)


def _until_broken(
    executor: Executor, work: Callable[[T], R], waiting: deque[tuple[str, T]], limit: int
) -> Generator[Done[R], None, deque[tuple[str, T]]]:
    """Work through the queue. If the pool breaks, stop and return the items that it held."""
    running: dict[Future[Done[R]], tuple[str, T]] = {}
    lost: deque[tuple[str, T]] = deque()
    while True:
        while waiting and not lost and len(running) < limit:
            try:
                future = executor.submit(partial(_attempt, work, *waiting[0]))
            except BrokenExecutor:
                break
            running[future] = waiting.popleft()
        if not running:
            return lost
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            entry = running.pop(future)
            try:
                done = future.result()
            except BrokenExecutor:
                lost.append(entry)
                continue
            except Exception as error:  # something would not pickle, or Dask gave up on the item
                done = Done(entry[0], error=KILLED if type(error).__name__ == "KilledWorker" else _describe(error))
            yield done


def _attempt(work: Callable[[T], R], key: str, item: T) -> Done[R]:
    try:
        return Done(key, work(item))
    except Exception as error:
        return Done(key, error=_describe(error))


def _describe(error: Exception) -> str:
    """A library's message may hold patient text, so only its type is kept."""
    return str(error) if isinstance(error, AschartedError) else f"unexpected {type(error).__name__}"


def _serve_parent() -> None:
    """Ctrl-C is for the parent to act on, and a worker does not outlive a parent that is killed."""

    def watch() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    collect_seldom()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _executor(count: int, scheduler: str | None) -> Iterator[Executor]:
    if scheduler is None:
        # Spawned, because forking beside a progress thread can deadlock.
        pool = ProcessPoolExecutor(count, get_context("spawn"), _serve_parent)
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)
        return
    try:
        client = require("distributed", "cluster").Client(scheduler, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler}.") from error
    with client:
        yield client.get_executor(pure=False)
