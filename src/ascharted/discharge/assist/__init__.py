"""A language model's part in a discharge summary. It works on the rules' finished draft, and can only add to it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from ascharted.core.loop import Action, Step
from ascharted.discharge.assist.join import join, not_done
from ascharted.discharge.assist.prose import reword_course
from ascharted.discharge.assist.vision import scanned, transcribe
from ascharted.discharge.case import Case
from ascharted.discharge.tools import Tool, counted
from ascharted.llm import Model, ModelError, fenced
from ascharted.llm import Tool as ModelTool
from ascharted.observe.model import observe

PLAN = """You are planning the steps that draft one discharge summary. Choose the step that matters most for safety now.
{lessons}
Steps so far:
{steps}

Open steps:
{open}"""


class Choice(Struct, frozen=True):
    step: int


CHOOSE = ModelTool("choose_step", "Give the number of the open step to take next.", Choice)


@dataclass
class Assistant:
    model: Model
    lessons: str = ""
    can_plan: bool = True

    def tools(self, files: Mapping[str, Path] | None = None) -> list[Tool]:
        """With `files`, the model is also shown their scanned pages."""
        see = Tool(
            "transcribe_pages",
            "the model's reading of scanned pages",
            lambda case: f"OCR may have missed handwriting on {len(it)} pages." if (it := scanned(case)) else None,
            lambda case: transcribe(case, self.model, files or {}),
            self.inputs,
        )
        read = Tool(
            "consult_model",
            "the model's reading of the chart",
            lambda case: "A second reader may find what the rules missed.",
            self.read,
            self.inputs,
        )
        write = Tool(
            "reword_course",
            "the model's wording of the course",
            lambda case: "The course is in the chart's own words." if case.draft.hospital_course else None,
            lambda case: reword_course(case, self.model, self.lessons),
            self.inputs,
        )
        return [see, read, write] if files else [read, write]

    def inputs(self, case: Case) -> dict[str, object]:
        return {"model": self.model.name}

    def read(self, case: Case) -> str:
        typed = [source for source in case.patient.sources if all(page.origin != "model" for page in source.pages)]
        seen = observe(case.passages, typed, self.model)
        joined = join(case, seen.facts, self.model.name)
        for problem in dict.fromkeys(problem for _, problem in seen.unread):
            case.flag(not_done(f"read {'; '.join(pages for pages, why in seen.unread if why == problem)}", problem))
        return (
            f"{len(seen.facts)} facts passed and {len(seen.stopped)} were stopped ({counted(seen.stopped)}). "
            f"{len(seen.unread)} parts failed. {joined}"
        )

    def choose(self, actions: Sequence[Action], steps: Sequence[Step]) -> Action:
        """The model gives only a number, so none of its own words reach the trace."""
        if self.can_plan:
            done = "\n".join(f"{step.action}: {step.result}" for step in steps)
            offered = "\n".join(f"{number}. {it.tool}: {it.reasoning}" for number, it in enumerate(actions, 1))
            prompt = PLAN.format(lessons=self.lessons, steps=fenced("steps", done), open=offered)
            try:
                if 0 < (number := self.model.ask(CHOOSE, prompt).step) <= len(actions):
                    return replace(chosen := actions[number - 1], reasoning=f"The model's choice. {chosen.reasoning}")
                raise self.model.failed("it chose a step that was not open")
            except ModelError:
                self.can_plan = False
        return actions[0]
