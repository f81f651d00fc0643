"""Progress bars on standard error."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from ascharted.core.progress import Progress, silent

if TYPE_CHECKING:
    import rich.progress


@contextmanager
def bars() -> Iterator[Progress]:
    """One bar a task, on a terminal only. Quick runs report no progress, so they never load rich."""
    shown: dict[str, tuple[rich.progress.Progress, rich.progress.TaskID]] = {}

    def report(task: str, done: int, total: int) -> None:
        import rich.console
        import rich.progress

        if not shown:
            display = stack.enter_context(rich.progress.Progress(console=rich.console.Console(stderr=True)))
        else:
            display = next(iter(shown.values()))[0]
        if task not in shown:
            shown[task] = display, display.add_task(task)
        display.update(shown[task][1], completed=done, total=total)

    with ExitStack() as stack:
        yield report if sys.stderr.isatty() else silent
