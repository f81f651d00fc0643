"""ClinicalTrials.gov, API version 2."""

from typing import Any
from urllib.parse import quote

import msgspec
from msgspec import Struct

from ascharted.services.http import Client, Reply, Service, body_of
from ascharted.services.record import Found, Record

TRIALS = Service("trials", "ClinicalTrials.gov", "https://clinicaltrials.gov/api/v2", (1, 1.0))
PAGE = 500


class _Page(Struct, rename="camel"):
    studies: list[dict[str, Any]]
    total_count: int = 0
    next_page_token: str | None = None


def search(client: Client, query: str, limit: int = 1000) -> Found:
    params = {"query.term": query, "pageSize": str(min(PAGE, limit)), "countTotal": "true"}
    page = first = client.fetch(TRIALS, "studies", params, _parse)
    studies = list(page.studies)
    while page.studies and page.next_page_token and len(studies) < limit:
        page = client.fetch(TRIALS, "studies", params | {"pageToken": page.next_page_token}, _parse)
        studies += page.studies
    total = max(first.total_count, len(studies))
    return Found(total, list(filter(None, map(_study, studies))), len(studies) >= total)


def _parse(reply: Reply) -> _Page:
    return msgspec.json.decode(body_of(reply), type=_Page)


def _study(study: dict[str, Any]) -> Record | None:
    def at(path: str) -> Any:
        node: Any = study.get("protocolSection")
        for name in path.split("."):
            node = (node or {}).get(name)
        return node

    def plain(path: str) -> str:
        return str(at(path) or "").replace("_", " ").lower()

    if not (number := at("identificationModule.nctId")):
        return None
    title = at("identificationModule.briefTitle") or at("identificationModule.officialTitle") or ""
    fields = {
        "number": number,
        "title": title,
        "official_title": at("identificationModule.officialTitle"),
        "status": plain("statusModule.overallStatus"),
        "why_stopped": at("statusModule.whyStopped"),
        "study_type": plain("designModule.studyType"),
        "allocation": plain("designModule.designInfo.allocation").replace("non ", "non-"),
        "enrollment": at("designModule.enrollmentInfo.count"),
        "start_date": at("statusModule.startDateStruct.date"),
        "primary_completion_date": at("statusModule.primaryCompletionDateStruct.date"),
        "results_posted": {True: "yes", False: "no", None: ""}[study.get("hasResults")],
        "sponsor": at("sponsorCollaboratorsModule.leadSponsor.name")
        or at("identificationModule.organization.fullName"),
        "conditions": at("conditionsModule.conditions"),
        "keywords": at("conditionsModule.keywords"),
        "interventions": [item.get("name") for item in at("armsInterventionsModule.interventions") or []],
        "primary_outcomes": [item.get("measure") for item in at("outcomesModule.primaryOutcomes") or []],
        "summary": at("descriptionModule.briefSummary"),
    }
    return Record.of(number, "trial", title, fields, f"https://clinicaltrials.gov/study/{quote(number)}")
