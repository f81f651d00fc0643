"""PubMed, through NCBI's E-utilities."""

import re
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

from ascharted.services.http import Client, Reply, Service, body_of
from ascharted.services.record import Found, Record

if TYPE_CHECKING:
    from lxml.etree import _Element

PUBMED = Service(
    "pubmed",
    "PubMed",
    "https://eutils.ncbi.nlm.nih.gov/entrez/eutils",
    limit=(3, 1.0),
    key_name="NCBI_API_KEY",
    keyed_limit=(10, 1.0),
    email_name="NCBI_EMAIL",
    post=True,
)
BATCH = 250
COMMON = {"db": "pubmed", "tool": "ascharted"}


class _Hits(Struct):
    """An error arrives as a 200 without these fields, and so fails to decode."""

    count: str
    idlist: list[str]


class _Body(Struct):
    esearchresult: _Hits


def search(client: Client, query: str, limit: int = 500) -> Found:
    """The best `limit` matches, with their abstracts."""
    params = COMMON | {"term": query, "retmax": str(limit), "retmode": "json", "sort": "relevance"}
    total, ids = client.fetch(PUBMED, "esearch.fcgi", params, _hits)
    records: list[Record] = []
    for start in range(0, len(ids), BATCH):
        params = COMMON | {"id": ",".join(ids[start : start + BATCH]), "retmode": "xml"}
        records += client.fetch(PUBMED, "efetch.fcgi", params, parse_articles)
    return Found(total, records, len(records) >= total)


def _hits(reply: Reply) -> tuple[int, list[str]]:
    hits = msgspec.json.decode(body_of(reply), type=_Body).esearchresult
    return int(hits.count), hits.idlist


def parse_articles(reply: Reply) -> list[Record]:
    from lxml import etree

    try:
        root = etree.fromstring(body_of(reply).encode(), etree.XMLParser(resolve_entities=False, no_network=True))
    except etree.XMLSyntaxError as error:
        raise ValueError from error
    if root.tag != "PubmedArticleSet":
        raise ValueError(root.tag)
    return [_article(node) for node in root.iterfind("*/*[PMID]")]


def _article(node: "_Element") -> Record:
    def texts(path: str) -> list[str]:
        return [_text(found) for found in node.iterfind(path)]

    pmid = texts("PMID")[0]
    title = next(iter(texts(".//ArticleTitle") + texts(".//BookTitle")), "")
    types = texts(".//PublicationType")
    notices = {found.get("RefType") for found in node.iterfind(".//CommentsCorrections")}
    parts = [(part.get("Label"), _text(part)) for part in node.iterfind(".//Abstract/AbstractText")]
    year = re.search(r"\d{4}", " ".join(texts(".//PubDate/*")))
    retracted = "RetractionIn" in notices or "Retracted Publication" in types
    fields = {
        "title": title,
        "first_author": (texts(".//Author/LastName") + texts(".//Author/CollectiveName"))[:1],
        "journal": texts(".//Journal/Title"),
        "year": year and year[0],
        "publication_types": types,
        "notice": "retracted" if retracted else "expression of concern" if "ExpressionOfConcernIn" in notices else "",
        "keywords": texts(".//Keyword"),
        "mesh": texts(".//DescriptorName"),
        "abstract": " ".join(f"{label}: {text}" if label else text for label, text in parts),
    }
    return Record.of(f"PMID:{pmid}", "article", title, fields, f"https://pubmed.ncbi.nlm.nih.gov/{pmid}/")


def _text(node: "_Element") -> str:
    """With the text inside <i>, <sup> and MathML."""
    return "".join(map(str, node.itertext()))
