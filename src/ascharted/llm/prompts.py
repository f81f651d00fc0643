"""Keeping records apart from instructions, and sending rejected work back."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import msgspec

from ascharted.clinical.cues import meanings
from ascharted.core.files import sha256
from ascharted.llm.model import Model
from ascharted.llm.request import ModelError, Tool

A = TypeVar("A")
T = TypeVar("T")

REVISIONS = 2
MOST_SENT_BACK = 20


def fenced(name: str, text: str) -> str:
    """The markers hold the text's own hash, so nothing inside can close them."""
    tag = f"{name}-{sha256(text.encode())[:12]}"
    return f"<{tag}>\n{text.strip()}\n</{tag}>"


def gives_orders(text: str) -> bool:
    """Whether the text tells a model what to do. Such text is never evidence for what a model says."""
    return "orders to a model" in meanings("model", text)


def for_a_machine(text: str) -> bool:
    """Stricter, for a patient's records, which have no cause even to name a model."""
    return not meanings("model", text).isdisjoint(("orders to a model", "names a model"))


def revised(
    model: Model,
    tool: Tool[A],
    prompt: str,
    items: Callable[[A], Iterable[T]],
    objections: Callable[[T], Sequence[str]],
) -> tuple[list[T], int]:
    """The items that draw no objection, and a count of those that still did after REVISIONS tries to mend them.

    Raises ModelError only if the first request fails.
    """
    kept: list[T] = []
    failing: list[tuple[T, Sequence[str]]] = []
    answer, lost = model.ask(tool, prompt), 0
    for turn in range(REVISIONS + 1):
        judged = [(item, objections(item)) for item in items(answer) if item not in kept]
        before, failing = failing, [(item, why) for item, why in judged if why]
        kept += [item for at, (item, why) in enumerate(judged) if not why and (item, why) not in judged[:at]]
        lost = max(len(failing), lost - (len(judged) - len(failing)))
        if not failing or failing == before or turn == REVISIONS:
            break
        report = "\n".join(
            f"{msgspec.json.encode(item).decode()}\n  Rejected: {' '.join(why)}"
            for item, why in failing[:MOST_SENT_BACK]
        )
        again = "These were rejected. Send only their corrections, closer to the sources' words, or leave them out."
        try:
            answer = model.ask(tool, f"{prompt}\n\n{again}\n{fenced('rejected', report)}")
        except ModelError:
            break
    model.tally(len(kept), lost)
    return kept, lost
