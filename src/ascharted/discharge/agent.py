"""The planner: picks each next tool from what is still open for one patient, within a budget of steps."""

from collections.abc import Callable, Sequence
from functools import partial

from ascharted.core.loop import Action, Step, attempt, run_steps
from ascharted.core.statement import Flag, flag
from ascharted.discharge import closing
from ascharted.discharge.case import Case
from ascharted.discharge.outcome import Outcome
from ascharted.discharge.tools import EXTRACT, TOOLS, Tool

Chooser = Callable[[Sequence[Action], Sequence[Step]], Action]
"""Picks one of the open actions, given the steps so far."""

SWEEP = Tool(
    "sweep_chart",
    "the search for anything dropped",
    lambda case: "Every drug, allergy, critical value and awaited test on the pages must be accounted for.",
    closing.sweep_chart,
    essential=True,
)
GATE = Tool(
    "gate",
    "the check of each statement against its source",
    lambda case: f"{sum(1 for _ in case.draft.statements())} statements must each say what their quotes say.",
    closing.run_gate,
    essential=True,
)


def first_open(actions: Sequence[Action], steps: Sequence[Step]) -> Action:
    return actions[0]


def draft_summary(
    case: Case,
    earlier: Sequence[Step],
    max_steps: int,
    tools: Sequence[Tool] = TOOLS,
    choose: Chooser = first_open,
    late: Sequence[Tool] = (),
) -> Outcome:
    """`earlier` are the steps that read the chart, and count against the budget. `late` tools follow the sweep."""
    steps = run_steps(_Planner(case, max_steps, tools, choose, late).next_action, earlier)
    return Outcome(case.draft, tuple(steps), (*case.facts, *case.proposed), case.patient.sources)


class _Planner:
    def __init__(
        self, case: Case, max_steps: int, tools: Sequence[Tool], choose: Chooser, late: Sequence[Tool]
    ) -> None:
        self.case, self.max_steps, self.choose = case, max_steps, choose
        self.waiting = [EXTRACT, *tools, SWEEP, *late, GATE]
        self.in_turn = (EXTRACT, SWEEP, *late, GATE)
        self.running: Tool | None = None
        self.unfinished: list[Flag] = []
        self.escalated = False

    def open_tools(self) -> list[tuple[Tool, str]]:
        """Extraction comes first and the sweep and the gate last. Between them, any order that `after` allows."""
        untried = {tool.does for tool in self.waiting}
        ready = [(tool, why) for tool in self.waiting if tool.after not in untried and (why := tool.reason(self.case))]
        if ready and ready[0][0] in self.in_turn:
            return ready[:1]
        return [pair for pair in ready if pair[0] not in self.in_turn]

    def action(self, tool: Tool, reasoning: str) -> Action:
        return Action(tool.name, reasoning, partial(tool.run, self.case), tool.inputs(self.case))

    def next_action(self, steps: Sequence[Step]) -> Action | None:
        if self.running:
            self.note(self.running, steps[-1])
            self.running = None
        if self.escalated:
            return None
        ready = self.open_tools()
        if ready and len(steps) + 1 < self.max_steps:
            actions = [self.action(*pair) for pair in ready]
            # With too few steps for every tool, the order decides what is lost, and is not left to a chooser.
            room = len(steps) + sum(tool not in self.in_turn for tool in self.waiting) < self.max_steps
            chosen = self.choose(actions, steps) if len(actions) > 1 and room else actions[0]
            self.running = next(
                tool for (tool, _), action in zip(ready, actions, strict=True) if action.run is chosen.run
            )
            self.waiting.remove(self.running)
            return chosen
        self.escalated, flags = True, len(self.case.draft.flags)
        reasoning = (
            "The budget is spent. The safety checks run all the same, and the rest stays missing."
            if ready
            else f"No tool is left to call. {flags} flags so far, and any missing field, go to the clinician."
        )
        return Action("escalate", reasoning, self.close, {"still open": [tool.does for tool, _ in ready]})

    def close(self) -> str:
        said, skipped = [], []
        while ready := self.open_tools():
            tool, reasoning = ready[0]
            self.waiting.remove(tool)
            if tool.essential:
                self.note(tool, step := attempt(self.action(tool, reasoning), 0))
                said.append(f"{tool.name}: {step.result}")
            else:
                skipped.append(tool.does)
        if skipped:
            text = f"The budget of {self.max_steps} steps ran out before {', '.join(skipped)}."
            text += " These are missing, not empty."
            self.unfinished.append(flag("missing", "critical", text))
        return " ".join([*said, closing.escalate(self.case, self.unfinished)])

    def note(self, tool: Tool, step: Step) -> None:
        if step.status == "failed":
            text = f"A tool failed, so {tool.does} is incomplete. Do this part by hand. {step.result}."
            self.unfinished.append(flag("missing", "critical", text))
            if tool is GATE:
                closing.withhold(self.case)
