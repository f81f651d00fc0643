"""The demo's registries: a few made-up records, answered in the real services' formats."""

import json
import re
from collections.abc import Mapping
from functools import cache
from html import escape
from typing import Any

from ascharted.scout.scope import DATA
from ascharted.services.http import Reply, Service

QUESTION = "What are the unmet needs for an AI lung-nodule triage tool on chest CT?"
DATE = "2026-01-15"
NOT_FOUND = Reply(404, '{"error": {"code": "NOT_FOUND", "message": "No matches found!"}}')


@cache
def _records() -> dict[str, list[dict[str, Any]]]:
    records: dict[str, list[dict[str, Any]]] = json.loads((DATA / "made_up.json").read_text("utf-8"))
    return records


def answer(service: Service, path: str, params: Mapping[str, str]) -> Reply:
    """Every article and trial matches. An FDA record matches when it has a word, code or number of the query."""
    if path == "esearch.fcgi":
        ids = [article["pmid"] for article in _records()["articles"]]
        return Reply(200, json.dumps({"esearchresult": {"count": str(len(ids)), "idlist": ids}}))
    if path == "efetch.fcgi":
        return Reply(200, f"<PubmedArticleSet>{''.join(map(_article, _records()['articles']))}</PubmedArticleSet>")
    if path == "studies":
        return Reply(200, json.dumps({"totalCount": len(_records()["trials"]), "studies": _records()["trials"]}))
    wanted = re.findall(r'"([A-Z][A-Z\d-]+)"|(nodule|software)', params["search"])
    rows = [
        row
        for row in _records().get(path.removeprefix("device/").removesuffix(".json"), [])
        if any(f'"{exact}"' in json.dumps(row) if exact else word in json.dumps(row).lower() for exact, word in wanted)
    ]
    return Reply(200, json.dumps({"meta": {"results": {"total": len(rows)}}, "results": rows})) if rows else NOT_FOUND


def _article(article: Mapping[str, str]) -> str:
    return (
        "<PubmedArticle><MedlineCitation><PMID>{pmid}</PMID><Article><Journal><Title>Journal of Made-Up Imaging</Title>"
        "<PubDate><Year>{year}</Year></PubDate></Journal><ArticleTitle>{title}</ArticleTitle>"
        "<Abstract><AbstractText>{abstract}</AbstractText></Abstract></Article></MedlineCitation></PubmedArticle>"
    ).format_map({name: escape(value) for name, value in article.items()})
