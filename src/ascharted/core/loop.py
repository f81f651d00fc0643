"""Plan, act, observe, re-plan: the step loop and its trace."""

from collections.abc import Callable, Sequence
from typing import Literal

import msgspec
from msgspec import Struct

from ascharted.core.errors import AschartedError, InputError

ATTEMPTS = 2


class Action(Struct, frozen=True):
    """A tool call that the planner has chosen. `run` returns what it observed, in words."""

    tool: str
    reasoning: str
    run: Callable[[], str]
    inputs: dict[str, object] = {}


class Step(Struct, frozen=True):
    number: int
    reasoning: str
    action: str
    inputs: dict[str, object]
    result: str
    status: Literal["ok", "failed"] = "ok"
    next_plan: str = ""


def attempt(action: Action, number: int) -> Step:
    """Run a tool, once more if it fails. A failure is a result, never a crash.

    Bad input, such as a faulty row in a site's table, is no failure of the tool: it stops the run, to be mended.
    """
    failures: list[str] = []
    for _ in range(ATTEMPTS):
        try:
            result = "".join(f"Retried after {failure}. " for failure in failures) + action.run()
            return Step(number, action.reasoning, action.tool, action.inputs, result)
        except InputError:
            raise
        except Exception as error:  # a library's message may hold patient text or a key, so only its type is kept
            failures.append(str(error) if isinstance(error, AschartedError) else type(error).__name__)
    return Step(
        number, action.reasoning, action.tool, action.inputs, f"Failed {ATTEMPTS} times: {failures[-1]}", "failed"
    )


def run_steps(plan: Callable[[Sequence[Step]], Action | None], earlier: Sequence[Step] = ()) -> list[Step]:
    """Follow a planner, which sees the steps so far and keeps the budget, until it has nothing left to do."""
    steps = list(earlier)
    while action := plan(steps):
        if steps:
            steps[-1] = msgspec.structs.replace(steps[-1], next_plan=f"{action.tool}: {action.reasoning}")
        steps.append(attempt(action, len(steps) + 1))
    if steps:
        steps[-1] = msgspec.structs.replace(steps[-1], next_plan="Stop: nothing more can be done.")
    return steps


def trace_jsonl(steps: Sequence[Step]) -> bytes:
    return msgspec.json.Encoder().encode_lines(steps)


def trace_text(steps: Sequence[Step]) -> str:
    return "\n".join(
        f"Step {step.number}: {step.action} ({step.status})\n"
        f"  Reasoning: {step.reasoning}\n"
        f"  Inputs:    {msgspec.json.encode(step.inputs).decode()}\n"
        f"  Result:    {step.result}\n"
        f"  Next:      {step.next_plan}\n"
        for step in steps
    )
