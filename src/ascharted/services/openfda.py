"""openFDA: device and drug-label searches, in its Lucene syntax."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

import msgspec
from msgspec import Struct

from ascharted.services.http import Client, Reply, Service, ServiceError, body_of

OPENFDA = Service("openfda", "openFDA", "https://api.fda.gov", (240, 60.0), "OPENFDA_API_KEY")
PAGE = 1000
MAX_SKIP = 25_000
QUERY_FAULTS = ("parse_exception", "token_mgr_error", "illegal_argument_exception", "query_shard_exception")

Json = dict[str, Any]


class Results(Struct, frozen=True):
    """`total` is how many records match, which may be more than were fetched."""

    total: int
    records: list[Json]


class _Paging(Struct):
    total: int


class _Meta(Struct):
    results: _Paging


class _Body(Struct):
    meta: _Meta
    results: list[Json]


def phrase(text: str) -> str:
    """Any text as one quoted phrase. openFDA refuses most punctuation and all non-ASCII, even in quotes."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return '"' + " ".join(re.findall(r"[A-Za-z0-9]+(?:[-.'][A-Za-z0-9]+)*", plain)) + '"'


def any_of(field: str, values: Iterable[str]) -> str:
    """A clause that matches when the field holds any of the phrases."""
    return f"{field}:({' OR '.join(dict.fromkeys(map(phrase, values)))})"


def search(client: Client, endpoint: str, query: str, limit: int = PAGE, sort: str | None = None) -> Results:
    """Up to `limit` records from an endpoint such as "device/510k" or "drug/label". No match is an empty result."""
    records: list[Json] = []
    while True:
        params = {"search": query, "limit": str(min(PAGE, limit - len(records)))}
        params |= ({"skip": str(len(records))} if records else {}) | ({"sort": sort} if sort else {})
        page = client.fetch(OPENFDA, f"{endpoint}.json", params, _parse)
        records += page.records
        if not page.records or len(records) >= min(limit, page.total, MAX_SKIP):
            return Results(max(page.total, len(records)), records)


def _parse(reply: Reply) -> Results:
    if reply.status == 404 and "No matches found" in reply.body:
        return Results(0, [])
    if reply.status == 500 and any(fault in reply.body for fault in QUERY_FAULTS):
        raise ServiceError("the query was not understood")
    body = msgspec.json.decode(body_of(reply), type=_Body)
    return Results(body.meta.results.total, body.results)
