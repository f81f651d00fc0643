"""A language model's part in a gap analysis. It adds to the rules' analysis, and each of its claims is vetted."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from msgspec import Struct
from msgspec.structs import replace

from ascharted.llm import Limits, Model, Reply
from ascharted.scout.analysis import Analysis
from ascharted.scout.assist import team
from ascharted.scout.assist.writer import ALL_KINDS, Written, write
from ascharted.scout.describe import Findings
from ascharted.scout.library import Library
from ascharted.scout.report import Rejected, Report
from ascharted.scout.retrieve import Request
from ascharted.scout.topic import Topic

WITHHELD = Rejected("A claim by the model", ("It still failed after it was sent back, so its words are withheld.",))


class Recorded(Struct, frozen=True):
    """What a replay needs in place of the model."""

    name: str
    limits: Limits
    agentic: bool
    replies: dict[str, Reply]


@dataclass
class Assistant:
    model: Model
    agentic: bool
    tasks: dict[team.Agent, str] = field(default_factory=dict)
    written: list[Written] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def research(self, request: Request, topic: Topic, library: Library) -> None:
        """The sub-agents' searches come after those of the rules, and never in place of them."""
        if self.agentic:
            self.tasks, self.problems = team.research(self.model, request, topic, library)

    def analyse(self, found: Findings, analysis: Analysis) -> Analysis:
        with ThreadPoolExecutor(len(team.AGENTS)) as pool:
            reports = pool.map(lambda it: write(self.model, found, analysis, it.kinds, self.tasks[it]), self.tasks)
            for agent, written in zip(self.tasks, list(reports), strict=True):
                analysis = self._take(found, analysis, written, agent.name)
        task = f"Answer the question: {found.question}"
        return self._take(found, analysis, write(self.model, found, analysis, ALL_KINDS, task), "orchestrator")

    def _take(self, found: Findings, analysis: Analysis, written: Written, writer: str) -> Analysis:
        self.written.append(written)
        self.problems += filter(None, [written.problem])
        counts = f"{len(written.claims)} claims and {len(written.gaps)} gaps passed. {written.rejected} were left out."
        result = f"The model failed: {written.problem}." if written.problem else counts
        inputs: dict[str, object] = {"model": self.model.name} | ({"agent": writer} if self.agentic else {})
        found.library.note(
            "submit_gap_analysis", "The model may add to the analysis.", result, inputs, bool(written.problem)
        )
        for section, claim in written.claims:
            if all(claim.text != it.text for it in getattr(analysis, section)):
                analysis = replace(analysis, **{section: (*getattr(analysis, section), claim)})
        titles = {gap.title.lower() for gap in analysis.gaps}
        gaps = [gap for gap in written.gaps if gap.title.lower() not in titles]
        return replace(analysis, gaps=(*analysis.gaps, *gaps))

    def credited(self, report: Report) -> Report:
        """The report, saying what the model wrote, what was left out, and where it failed."""
        rejected = sum(it.rejected for it in self.written)
        own = sum(claim.author is not None for claim in report.claims)
        notice = f"The model {self.model.name} wrote {own} of the claims, marked †. {rejected} more were rejected."
        if self.problems:
            notice += f" The model failed ({'; '.join(dict.fromkeys(self.problems))}), and the rules' analysis stands."
        return replace(report, model=notice, rejected=(*report.rejected, *[WITHHELD] * rejected))

    @property
    def recorded(self) -> Recorded:
        return Recorded(self.model.name, self.model.limits, self.agentic, dict(sorted(self.model.recording.items())))
