"""How long work reports itself to whichever interface started it."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with what is being done, how many parts are finished, and how many there are."""


def silent(task: str, done: int, total: int) -> None:
    """Report nothing."""
