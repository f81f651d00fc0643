"""Vets an analysis and assembles the report, which is all that the renderers and the JSON file see."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from ascharted.core.files import to_json
from ascharted.scout.analysis import Analysis, Gap
from ascharted.scout.claims import Claim, Vetter
from ascharted.scout.describe import Findings, cite
from ascharted.scout.library import Search
from ascharted.scout.question import unused_terms
from ascharted.scout.retrieve import Request
from ascharted.scout.scope import Scope
from ascharted.services.record import Kind, Record

FORMAT = "ascharted.scout/1"
SPELT_OUT = 3
LISTED: tuple[Kind, ...] = ("clearance", "article", "adverse_event", "recall", "trial")


class Excluded(Struct, frozen=True):
    id: str
    title: str
    reason: str
    unsure: bool


class Rejected(Struct, frozen=True):
    """A claim that failed vetting. It is counted, and appears nowhere else."""

    text: str
    reasons: tuple[str, ...]


class Attribution(Struct, frozen=True):
    claims: int
    by_type: dict[str, int]
    computed: int
    rejected: int
    fetched: int
    cited: int
    excluded: int


class Report(Struct, frozen=True, kw_only=True):
    status: Literal["draft"] = "draft"
    question: str
    date: str
    made_up: bool
    scope: Scope
    unused_terms: tuple[str, ...]  # words of the question that played no part
    notices: tuple[str, ...]  # searches that failed or were cut short
    analysis: Analysis
    listed: tuple[Claim, ...]  # one for each relevant record
    records: dict[str, Record]
    searches: tuple[Search, ...]
    excluded: tuple[Excluded, ...]
    rejected: tuple[Rejected, ...]
    model: str | None = None  # says what a language model did, if one was used

    @property
    def claims(self) -> list[Claim]:
        sections = [value for name, value in asdict(self.analysis).items() if name != "gaps"]
        sections += [(gap.finding, *gap.supporting, *gap.against) for gap in self.analysis.gaps]
        return list(dict.fromkeys(claim for section in (*sections, self.listed) for claim in section))

    @property
    def attribution(self) -> Attribution:
        claims = self.claims
        fetched = {id for id, record in self.records.items() if record.kind not in ("search", "tally")}
        cited = fetched.intersection(span.source for claim in claims for span in claim.evidence)
        by_type: dict[str, int] = dict(Counter(claim.type for claim in claims).most_common())
        computed = sum(claim.basis == "derived" for claim in claims)
        return Attribution(
            len(claims), by_type, computed, len(self.rejected), len(fetched), len(cited), len(self.excluded)
        )

    def of_kind(self, kind: Kind) -> list[Record]:
        """The relevant records."""
        return [record for claim in self.listed if (record := self.records[claim.evidence[0].source]).kind == kind]


def assemble(request: Request, found: Findings, analysis: Analysis) -> Report:
    """Only claims that pass vetting get in. A gap falls with its finding."""
    vetter, rejected = Vetter(found.library, found.selection), dict[Claim, Rejected]()

    def passing(claims: Iterable[Claim]) -> tuple[Claim, ...]:
        objections = {claim: vetter.objections(claim) for claim in claims}
        rejected.update((claim, Rejected(claim.text, tuple(why))) for claim, why in objections.items() if why)
        return tuple(claim for claim, why in objections.items() if not why)

    gaps: list[Gap] = [
        replace(gap, supporting=passing(gap.supporting), against=passing(gap.against))
        for gap in analysis.gaps
        if passing([gap.finding])
    ]
    sections = {name: passing(claims) for name, claims in asdict(analysis).items() if name != "gaps"}
    listed = passing(cite(record) for kind in LISTED for record in found.selection.relevant(kind))
    library = found.library
    library.note("vet_claims", "Every claim must pass the gate.", f"{len(rejected)} claims were rejected.")
    return Report(
        question=request.question,
        date=request.date,
        made_up=request.made_up,
        scope=found.topic.scope,
        unused_terms=tuple(unused_terms(request.question, found.topic.scope)),
        notices=tuple(notices(found)),
        analysis=replace(analysis, gaps=tuple(gaps), **sections),
        listed=listed,
        records={id: replace(r, url="") if request.made_up else r for id, r in library.records.items()},
        searches=tuple(library.searches),
        excluded=tuple(
            Excluded(id, library.records[id].title, judgement.reason, judgement.unsure)
            for id, judgement in found.selection.judgements.items()
            if not judgement.relevant
        ),
        rejected=tuple(rejected.values()),
    )


def notices(found: Findings) -> list[str]:
    absent = {
        "openfda": "Predicates, adverse events and recalls",
        "pubmed": "Published studies",
        "trials": "Registered trials",
    }
    said = []
    for service, what in absent.items():
        searches = [search for search in found.library.searches if search.service == service]
        if failed := [search for search in searches if search.status == "failed"]:
            extent = "are absent" if len(failed) == len(searches) else "may be missing"
            said.append(f"{what} {extent}. Failed: {', '.join(search.id for search in failed)} ({failed[0].problem}).")
    cut = [search for search in found.library.searches if search.status == "truncated"]
    said += [f"{search.outcome} ({search.id})" for search in cut[:SPELT_OUT]]
    return said + [f"Also cut short: {', '.join(search.id for search in cut[SPELT_OUT:])}."] * (len(cut) > SPELT_OUT)


def as_json(report: Report) -> bytes:
    """`ascharted check` reads `sources` and `claims`. The analysis names its claims by id."""
    ids = {claim: f"C{number}" for number, claim in enumerate(report.claims, 1)}

    def refer(value: object) -> object:
        if isinstance(value, Claim):
            return ids[value]
        if isinstance(value, Analysis | Gap):
            return {name: refer(field) for name, field in asdict(value).items()}
        return [refer(item) for item in value] if isinstance(value, tuple) else value

    head = ("status", "question", "date", "made_up", "scope", "unused_terms", "notices")
    return to_json(
        {"format": FORMAT}
        | {name: getattr(report, name) for name in head}
        | ({"model": report.model} if report.model else {})
        | {
            "analysis": refer(report.analysis),
            "claims": [{"id": id} | msgspec.to_builtins(claim) for claim, id in ids.items()],
            "sources": [{"id": r.id, "kind": r.kind, "url": r.url, "text": r.text} for r in report.records.values()],
            "searches": report.searches,
            "excluded": report.excluded,
            "rejected": report.rejected,
            "attribution": report.attribution,
        }
    )
