"""The model writes claims and gaps through `submit_gap_analysis`. What is rejected goes back with its reasons."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import asdict

from ascharted import gate
from ascharted.clinical.lexicon import words
from ascharted.core.source import Span
from ascharted.llm import Model, ModelError, Tool, fenced, gives_orders, revised, wording
from ascharted.scout import coverage
from ascharted.scout.analysis import Analysis, Gap
from ascharted.scout.claims import NONE_FOUND, Claim, ClaimType, Vetter
from ascharted.scout.describe import Findings
from ascharted.services.record import Kind, Record

Section = Literal["predicates", "evidence", "safety", "trials", "advisers"]
TYPES: dict[Section, ClaimType] = {
    "predicates": "regulatory", "evidence": "evidence", "safety": "safety", "trials": "trial", "advisers": "opinion",
}  # fmt: skip
ALL_KINDS: tuple[Kind, ...] = ("advisory_note", "article", "clearance", "trial", "adverse_event", "recall")
MOST_CLAIMS, MOST_GAPS, MOST_QUOTES, LONGEST_RECORD, LONGEST_PHRASE = 20, 4, 6, 2000, 25
ASSERTS = re.compile(
    r"(?i)[.!?;:] |n't|\b(?:is|are|was|were|has|have|had|does|did|will|can|cannot|cause[sd]|"
    r"kill\w*|died|fail(?:s|ed))\b"
)
PROMPT = """You are writing part of a gap analysis of a medical device, for a regulatory lead.

{task}

The report already says this, so do not repeat it:
{known}

These are the records, each under its id:
{records}

In "claims", give up to {claims} further findings that matter, one plain sentence each. In "gaps", give up to {gaps} \
unmet needs that the report lacks, the most important first.
Every claim and finding needs evidence: a record's id as "source", and that record's exact words as "quote". \
Say only what the quote says, with the same numbers, doubts and limits. An adviser's note supports only the \
section "advisers". Adverse event reports give no rates and no causes. Do not count records yourself.
A gap's "title" and "closing" (the study or product that would close it) are short noun phrases that state no fact."""


class Quote(Struct, frozen=True):
    source: str
    quote: str


class Cited(Struct, frozen=True):
    evidence: tuple[Quote, ...]
    text: str


class ProposedClaim(Cited, frozen=True):
    section: Section


class ProposedGap(Struct, frozen=True):
    finding: Cited
    title: str
    closing: str
    supporting: tuple[Cited, ...] = ()
    against: tuple[Cited, ...] = ()


class Submission(Struct, frozen=True):
    claims: list[ProposedClaim]
    gaps: list[ProposedGap]


SUBMIT = Tool("submit_gap_analysis", "Submit claims and gaps, each with exact quotes from the records.", Submission)


class Written(NamedTuple):
    claims: Sequence[tuple[Section, Claim]] = ()
    gaps: Sequence[Gap] = ()
    rejected: int = 0
    problem: str | None = None


def write(model: Model, found: Findings, analysis: Analysis, kinds: Sequence[Kind], task: str) -> Written:
    """Only reads the library, so several may run at once."""
    known = "\n".join(_known(analysis))[: model.limits.part // 3]
    prompt = PROMPT.format(
        task=fenced("task", task),
        known=fenced("report", known),
        records=fenced("records", _records(found, kinds, model.limits.part - len(known))),
        claims=MOST_CLAIMS,
        gaps=MOST_GAPS,
    )
    editor = _Editor(found, model.name)
    try:
        kept, rejected = revised(model, SUBMIT, prompt, _items, editor.objections)
    except ModelError as error:
        return Written(problem=str(error))
    claims = [(it.section, editor.claim(it, TYPES[it.section])) for it in kept if isinstance(it, ProposedClaim)]
    return Written(claims, [editor.gap(it) for it in kept if isinstance(it, ProposedGap)], rejected)


def _items(answer: Submission) -> list[ProposedClaim | ProposedGap]:
    return [*answer.claims[:MOST_CLAIMS], *answer.gaps[:MOST_GAPS]]


def _known(analysis: Analysis) -> Iterator[str]:
    yield from (f"Gap: {gap.title}. {gap.finding.text}" for gap in analysis.gaps)
    claims = [claim for name, section in asdict(analysis).items() if name != "gaps" for claim in section]
    for claim in sorted(claims, key=lambda claim: claim.author is None):
        if not gives_orders(claim.text):
            quoted = f' (quote: "{claim.evidence[0].quote}")' * (claim.author is not None)
            yield f"[{claim.evidence[0].source}] {claim.text}{quoted}"


def _records(found: Findings, kinds: Sequence[Kind], room: int) -> str:
    """Empty searches, then the kinds in turn, the strongest studies first, until the room is used."""
    relevant = found.selection.relevant
    groups = [coverage.strongest_first(relevant(kind)) if kind == "article" else relevant(kind) for kind in kinds]
    empty = [f"[{it.id}]\n{it.outcome}" for it in found.library.searches if it.status == "empty"][-3:]
    shown = []
    for text in (*empty, *map(_shown, filter(None, chain.from_iterable(zip_longest(*groups))))):
        if len(text) <= room:
            shown.append(text)
            room -= len(text)
    return "\n\n".join(shown)


def _shown(record: Record) -> str:
    lines = [line for line in record.text.split("\n") if not gives_orders(line)]
    return "\n".join([f"[{record.id}]", *lines])[:LONGEST_RECORD]


class _Editor:
    def __init__(self, found: Findings, author: str) -> None:
        self.found, self.author = found, author
        self.vetter, self.ledger = Vetter(found.library, found.selection), found.library.ledger

    def claim(self, cited: Cited, type: ClaimType) -> Claim:
        spans = [Span(it.source.strip("[] "), it.quote[: gate.LONGEST]) for it in cited.evidence[:MOST_QUOTES]]
        evidence = tuple(gate.locate(span, self.ledger) or span for span in spans)
        return Claim(text=" ".join(cited.text.split()), evidence=evidence, type=type, author=self.author)

    def gap(self, gap: ProposedGap) -> Gap:
        return Gap(
            title=" ".join(gap.title.split()).rstrip("."),
            finding=self.claim(gap.finding, "gap"),
            supporting=tuple(self.side(it) for it in gap.supporting[:MOST_QUOTES]),
            against=tuple(self.side(it) for it in gap.against[:MOST_QUOTES]),
            why="",
            closing=" ".join(gap.closing.split()),
            confidence="low",
            caveat="The model read only some of the records, so others may close this gap.",
        )

    def side(self, cited: Cited) -> Claim:
        return self.claim(cited, "opinion" if any("NOTE:" in it.source for it in cited.evidence) else "gap")

    def objections(self, item: ProposedClaim | ProposedGap) -> list[str]:
        if isinstance(item, ProposedClaim):
            return self.against(self.claim(item, TYPES[item.section]))
        gap = self.gap(item)
        claims = (gap.finding, *gap.supporting, *gap.against)
        known = set(words(" ".join([self.found.question, *(claim.text for claim in claims)])))
        worded = [why for phrase in (gap.title, gap.closing) for why in _faults_of_phrase(phrase, known)]
        return [*worded, *(why for claim in claims for why in self.against(claim))]

    def against(self, claim: Claim) -> list[str]:
        reasons = self.vetter.objections(claim)
        for span in claim.evidence if not reasons else ():
            record = self.found.library.records[span.source]
            text, start = record.text, span.start or 0
            line = (
                text[text.rfind("\n", 0, start) + 1 : start]
                + span.quote
                + text[start + len(span.quote) :].partition("\n")[0]
            )
            if gives_orders(line):
                reasons.append(f"That part of {span.source} gives orders to a model, and is not evidence.")
            # A search's record repeats the words that were searched for, which a model may have chosen.
            if record.kind == "search" and not (record.get("status") == "empty" and NONE_FOUND.search(claim.text)):
                reasons.append("A search shows only that nothing was found.")
        cited = (f"{span.source} {self.ledger[span.source].text}" for span in claim.evidence)
        return reasons or list(wording.objections(claim, self.ledger, also=" ".join(cited)))


def _faults_of_phrase(phrase: str, known: set[str]) -> Iterator[str]:
    """A title or a remedy cites nothing, so it may assert nothing, and name or count only what its gap's claims do."""
    if not 0 < len(phrase.split()) <= LONGEST_PHRASE or ASSERTS.search(phrase) or re.search(r"[/@<]\S*[./>]", phrase):
        yield f"A title and a closing are noun phrases of up to {LONGEST_PHRASE} words."
    marked = re.findall(r"(?<!^)\b[A-Z]\w+|^\w+[A-Z]\w*|\d+(?:\.\d+)?", phrase)
    if strange := [word for word in marked if not known.issuperset(words(word)) and word not in ("FDA", "US")]:
        yield f"The gap's claims do not have '{strange[0]}'. Use sentence case, and no new name or number."
