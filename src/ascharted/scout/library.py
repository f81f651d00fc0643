"""Runs searches side by side, and keeps all that they return: the records, the search log and the trace."""

from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from ascharted.core.loop import Step
from ascharted.core.progress import Progress, silent
from ascharted.core.source import Ledger
from ascharted.services import devices, pubmed, trials
from ascharted.services.http import Client, ServiceError
from ascharted.services.record import Found, Kind, Record

PLACES = {
    "classification": "FDA's device classification",
    "510k": "FDA's 510(k) and De Novo records",
    "pma": "FDA's PMA records",
    "event": "MAUDE",
    "recall": "FDA's recall records",
    "enforcement": "FDA's enforcement reports",
    "pubmed": "PubMed",
    "trials": "ClinicalTrials.gov",
    "ai_list": "FDA's list of AI-enabled devices",
    "notes": "the advisory notes",
}
THREADS = 24


class Query(Struct, frozen=True):
    """`place` is one of PLACES. `purpose` says in a few words what is sought."""

    place: str
    text: str
    purpose: str
    limit: int = 1000
    optional: bool = False  # a model asked for it: if it falls short, what the rules conclude still holds

    @property
    def service(self) -> str:
        return "openfda" if self.place in devices.ENDPOINTS else self.place


class Search(Struct, frozen=True):
    id: str
    service: str
    place: str
    purpose: str
    query: str
    status: Literal["ok", "empty", "truncated", "failed"]
    total: int | None
    records: tuple[str, ...] = ()
    problem: str | None = None

    @property
    def complete(self) -> bool:
        return self.status in ("ok", "empty")

    @property
    def outcome(self) -> str:
        search = f"The search of {PLACES[self.place]} for {self.purpose}"
        if self.status == "failed":
            return f"{search} failed ({self.problem})."
        if self.status == "truncated":
            return f"{search} matched {self.total} records, of which only {len(self.records)} were read."
        return f"{search} returned {self.total or 'no'} record{'s' * (self.total != 1)}."

    @property
    def record(self) -> Record:
        fields = {"service": self.service, "query": self.query, "status": self.status, "total": self.total}
        return Record.of(self.id, "search", self.purpose, fields | {"outcome": self.outcome})


def fetch(client: Client, query: Query) -> Found:
    """Run one query against its registry."""
    if query.place == "pubmed":
        return pubmed.search(client, query.text, query.limit)
    if query.place == "trials":
        return trials.search(client, query.text, query.limit)
    return devices.search(client, query.place, query.text, query.limit)


class Library:
    """For one thread's use. Searches are numbered and merged in the order asked, so a replay gives the same report."""

    def __init__(self, client: Client, progress: Progress = silent) -> None:
        self.records: dict[str, Record] = {}
        self.searches: list[Search] = []
        self.steps: list[Step] = []
        self.optional: set[str] = set()  # ids of searches
        self._client, self._progress = client, progress
        self._pool = ThreadPoolExecutor(THREADS)
        self._started: dict[Query, Future[Found]] = {}
        self._done: dict[Query, Search] = {}

    def start(self, queries: Iterable[Query]) -> None:
        """Begin searches whose results are not needed yet."""
        for query in queries:
            if query not in self._started:
                self._started[query] = self._pool.submit(fetch, self._client, query)

    def run(self, queries: Iterable[Query], reasoning: str) -> list[Search]:
        """Run searches at once and wait for them. A query that has been run is not sent again."""
        queries = list(queries)
        self.start(queries)
        for query in queries:
            if query not in self._done:
                try:
                    self.enter(query, self._started[query].result(), reasoning)
                except ServiceError as error:
                    self.enter(query, error, reasoning)
                self._progress("Searching", len(self._done), len(self._started | self._done))
        return [self._done[query] for query in queries]

    def enter(self, query: Query, found: Found | ServiceError, reasoning: str) -> Search:
        """Log a search and take in its records."""
        head = f"SEARCH:{len(self.searches) + 1}", query.service, query.place, query.purpose, query.text
        if isinstance(found, ServiceError):
            search = Search(*head, "failed", None, problem=str(found))
        else:
            ids = tuple(record.id for record in found.records)
            search = Search(*head, "truncated" if not found.complete else "ok" if ids else "empty", found.total, ids)
            for record in found.records:
                self.add(record)
        self.searches.append(search)
        self._done[query] = search
        self.optional |= {search.id} if query.optional else set()
        self.add(search.record)
        self.note(f"search_{query.place}", reasoning, search.outcome, {"query": query.text}, search.status == "failed")
        return search

    def add(self, record: Record) -> None:
        """Searches may each know part of a record. The first stands, but a PMA's original beats a supplement."""
        known = self.records.get(record.id)
        if known is None or ("supplement_number" in known.fields and "supplement_number" not in record.fields):
            self.records[record.id] = record
        else:
            extra = record.fields.keys() - known.fields.keys() - {"supplement_number"}
            self.records[record.id] = known.updated(**{name: record.fields[name] for name in sorted(extra)})

    def note(
        self, action: str, reasoning: str, result: str, inputs: dict[str, object] | None = None, failed: bool = False
    ) -> None:
        self.steps.append(
            Step(len(self.steps) + 1, reasoning, action, inputs or {}, result, "failed" if failed else "ok")
        )

    def of_kind(self, kind: Kind) -> list[Record]:
        return [record for record in self.records.values() if record.kind == kind]

    def at(self, *places: str) -> list[Search]:
        return [it for it in self.searches if it.place in places and (it.complete or it.id not in self.optional)]

    @property
    def trace(self) -> list[Step]:
        plans = [*(f"{step.action}: {step.reasoning}" for step in self.steps[1:]), "Stop: write the drafts."]
        return [replace(step, next_plan=plan) for step, plan in zip(self.steps, plans, strict=True)]

    @property
    def ledger(self) -> Ledger:
        return Ledger(record.source for record in self.records.values())
