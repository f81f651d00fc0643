"""A language model as an observer. It points at the chart; the fact is then built from the chart's own words."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from msgspec import Struct

from ascharted import gate
from ascharted.clinical.facts import AnyFact
from ascharted.core.source import Ledger, Source, Span
from ascharted.gate.quotes import places
from ascharted.llm import Model, ModelError, Tool, fenced, for_a_machine
from ascharted.observe.leaving import leaving_notes
from ascharted.observe.passage import Passage
from ascharted.observe.vetting import Cited, Kind, Unsupported, finding, order

MOST_PROPOSALS = 500  # from one part
MOST_SENTENCES = 3  # in one quote
PROMPT = """Read this part of one patient's hospital chart, and report what it says.

{chart}

In "drugs", report each drug that was taken before admission (stage "home"), and each order for after discharge \
(stage "discharge"). Leave out drugs given only on the ward.
In "findings", report each allergy, diagnosis, procedure done, abnormal result, test still awaited, follow-up task and \
piece of advice for home, and the principal diagnosis, condition at discharge and disposition.
"quote" is the one sentence or table row that says so, copied exactly. "name" is the words of the quote that name the \
drug, allergen, diagnosis, procedure or test. "dose" and "value" are as written, or empty.
Leave out what is denied, only considered, or about a relative. Add nothing of your own."""


class ProposedDrug(Struct, frozen=True):
    quote: str
    name: str
    stage: Literal["home", "ward", "discharge"]
    act: Literal["take", "stop", "hold"]
    dose: str | None = None


class ProposedFinding(Struct, frozen=True):
    quote: str
    name: str
    kind: Kind
    value: str | None = None


class Proposals(Struct, frozen=True):
    drugs: list[ProposedDrug]
    findings: list[ProposedFinding]


SUBMIT = Tool("submit_facts", "Report the chart's facts, each with an exact quote.", Proposals)


class Observed(NamedTuple):
    facts: list[AnyFact]
    stopped: list[str]  # why, for each proposal that was stopped, in words that hold nothing of the model's
    unread: list[tuple[str, str]]  # each part that failed: its pages, and the cause


def observe(passages: Sequence[Passage], sources: Sequence[Source], model: Model) -> Observed:
    chart, seen = _Chart(passages, sources), Observed([], [], [])
    for places_in_part, text in parts(sources, model.limits.part):
        try:
            answer = model.ask(SUBMIT, PROMPT.format(chart=fenced("chart", text)))
        except ModelError as error:
            seen.unread.append((places_in_part, str(error)))
            continue
        proposals: list[ProposedDrug | ProposedFinding] = [*answer.drugs, *answer.findings]
        for proposal in list(dict.fromkeys(proposals))[:MOST_PROPOSALS]:
            try:
                seen.facts.extend(fact for fact in [chart.fact(proposal)] if fact not in seen.facts)
            except Unsupported as reason:
                seen.stopped.append(str(reason))
    model.tally(len(seen.facts), len(seen.stopped))
    return seen


def parts(sources: Sequence[Source], size: int) -> Iterator[tuple[str, str]]:
    """The chart in parts of about `size` characters, cut between lines, each with the names of its pages.

    File names are not sent, nor lines that are ruled through or speak to a machine.
    """
    lines = [
        (Span(source.id, "", page.number).place, piece[0])
        for source in sources
        for page in source.pages
        for line in page.live_text.split("\n")
        if not for_a_machine(line)
        for piece in re.finditer(rf"(?s)\S.{{0,{size}}}(?= |$)|\S{{1,{size}}}", line)
    ]
    groups: list[list[tuple[str, str]]] = []
    room = 0
    for place, line in lines:
        if len(line) > room:
            groups.append([])
            room = size
        groups[-1].append((place, line))
        room -= len(line) + 1
    for group in groups:
        pages = ["\n".join(line for _, line in page) for _, page in groupby(group, lambda pair: pair[0])]
        yield " to ".join(dict.fromkeys([group[0][0], group[-1][0]])), "\n\n[next page]\n".join(pages)


class _Chart:
    def __init__(self, passages: Sequence[Passage], sources: Sequence[Source]) -> None:
        self.passages, self.ledger = [passage for passage in passages if not passage.struck], Ledger(sources)
        self.leaving = leaving_notes(self.passages)
        contexts = {passage.context for passage in self.passages}
        if last := max((it.day for it in contexts if it.day and it.note in self.leaving), default=None):
            self.leaving |= {it.note for it in contexts if it.day and it.day >= last}
        self.on_page: dict[tuple[str, int | None], list[int]] = defaultdict(list)
        for at, passage in enumerate(self.passages):
            self.on_page[passage.span.source, passage.span.page].append(at)

    def fact(self, proposal: ProposedDrug | ProposedFinding) -> AnyFact:
        """A quote that stands in several places is tried at each."""
        reason = Unsupported("the quote is not in the chart")
        for cited in self.cited(proposal.quote[: gate.LONGEST], proposal.name):
            try:
                if isinstance(proposal, ProposedDrug):
                    return order(cited, proposal.stage, proposal.act, proposal.dose or "")
                return finding(cited, proposal.kind, proposal.value or "")
            except Unsupported as error:
                reason = error
        raise reason

    def cited(self, quote: str, name: str) -> Iterator[Cited]:
        """The whole sentences in which the quote stands, so that no denial or limit can be clipped off."""
        for source in self.ledger:
            for place in places(Span(source, quote), self.ledger):
                here = [
                    at for at in self.on_page[source, place.page.number] if self.passages[at].span.overlaps(place.span)
                ]
                for at in here if len(here) <= MOST_SENTENCES else ():
                    passage = self.passages[at]
                    paragraph = _paragraph(place.page.text, passage.span.start or 0)
                    if not for_a_machine(paragraph):
                        leaving = passage.context.note in self.leaving or passage.context.kind == "addendum"
                        yield Cited(passage, name, self.lead_in(at), leaving, self.ledger)

    def lead_in(self, at: int) -> Span | None:
        """The words that introduce a list: a line ending in a colon, or else the heading."""
        passage = self.passages[at]
        for earlier in reversed(self.passages[max(0, at - 30) : at] if passage.item or passage.columns else []):
            if earlier.heading != passage.heading or earlier.context.note != passage.context.note:
                break
            if earlier.text.endswith(":"):
                return earlier.span
            if not (earlier.item or earlier.columns):
                break
        return passage.heading


def _paragraph(text: str, at: int) -> str:
    """The line, with the one before it, in which an order to a machine may have begun."""
    start = text.rfind("\n", 0, max(0, text.rfind("\n", 0, at))) + 1
    end = text.find("\n", at)
    return text[start : None if end < 0 else end]
