"""openFDA's device records: classes, authorisations, MAUDE reports and recalls."""

import re
from collections.abc import Callable
from urllib.parse import quote

from ascharted.services import openfda
from ascharted.services.http import Client
from ascharted.services.openfda import Json
from ascharted.services.record import Found, Record

DATABASES = "https://www.accessdata.fda.gov/scripts/cdrh/cfdocs"


def search(client: Client, endpoint: str, query: str, limit: int = 1000) -> Found:
    """Search one of ENDPOINTS."""
    convert, sort = ENDPOINTS[endpoint]
    results = openfda.search(client, f"device/{endpoint}", query, limit, sort)
    records: dict[str, Record] = {}
    for record in filter(None, map(convert, results.records)):
        if record.id not in records or "supplement_number" not in record.fields:  # a PMA's original stands for it
            records[record.id] = record
    return Found(results.total, list(records.values()), len(results.records) >= results.total)


def authorisation(number: str, name: str, fields: Json) -> Record:
    """A 510(k), De Novo or PMA. Its page at FDA links to the summary, which holds the indications."""
    if number.startswith("DEN"):
        pathway, decision, page = "De Novo", "granted", "cfpmn/denovo.cfm?id="
    elif number.startswith(("K", "BK")):
        pathway, decision, page = "510(k)", "cleared", "cfpmn/pmn.cfm?ID="
    else:
        pathway, decision, page = "PMA", "approved", "cfpma/pma.cfm?id="
    head = {"number": number, "device_name": name, "pathway": pathway, "decision": decision}
    return Record.of(number, "clearance", name, head | fields, f"{DATABASES}/{page}{quote(number)}")


def _classification(row: Json) -> Record | None:
    if not (code := row.get("product_code")):
        return None
    fields = _pick(row, "product_code", "device_name", "device_class", "regulation_number", "definition")
    url = f"{DATABASES}/cfpcd/classification.cfm?id={quote(code)}"
    return Record.of(f"CODE:{code}", "classification", row.get("device_name", ""), fields, url)


def _authorisation(row: Json) -> Record | None:
    if not (number := row.get("k_number") or row.get("pma_number")):
        return None
    of_class = row.get("openfda") or {}
    fields = _pick(row, "applicant", "decision_date", "decision_description", "product_code", "supplement_number")
    fields |= {"class_name": of_class.get("device_name")} | _pick(of_class, "regulation_number", "device_class")
    fields |= {"generic_name": row.get("generic_name"), "approval_statement": row.get("ao_statement")}
    return authorisation(number, row.get("device_name") or row.get("trade_name") or "", fields)


def _event(row: Json) -> Record | None:
    if not (key := row.get("mdr_report_key") or row.get("report_number")):
        return None
    devices = row.get("device") or []
    brands = [device.get("brand_name") for device in devices]
    fields = {
        "report": key,
        "event_type": row.get("event_type"),
        "date_received": _iso(row.get("date_received")),
        "brand_name": brands,
        "manufacturer": [device.get("manufacturer_d_name") for device in devices],
        "product_code": [device.get("device_report_product_code") for device in devices],
        "device_number": row.get("pma_pmn_number"),
        "product_problems": row.get("product_problems"),
        "narrative": " ".join(dict.fromkeys(text.get("text") or "" for text in row.get("mdr_text") or [])),
    }
    title = next(filter(None, brands), None) or f"Report on {row.get('pma_pmn_number') or 'an unnamed device'}"
    url = f"{DATABASES}/cfmaude/detail.cfm?mdrfoi__id={quote(key)}" if row.get("mdr_report_key") else ""
    return Record.of(f"MAUDE:{key}", "adverse_event", title, fields, url)


def _recall(row: Json) -> Record | None:
    """From the recall or the enforcement endpoint. Only the second gives the recall's class."""
    if not (number := row.get("product_res_number") or row.get("recall_number")):
        return None
    fields = {
        "recall_number": number,
        "date_initiated": _iso(row.get("event_date_initiated") or row.get("recall_initiation_date")),
        "device_number": (row.get("k_numbers") or []) + (row.get("pma_numbers") or []),
        "recall_class": row.get("classification"),
        "status": row.get("recall_status") or row.get("status"),
    }
    fields |= _pick(row, "recalling_firm", "product_code", "product_description", "reason_for_recall")
    fields |= _pick(row, "root_cause_description")
    url = f"{DATABASES}/cfres/res.cfm?id={quote(row['cfres_id'])}" if row.get("cfres_id") else ""
    return Record.of(f"RECALL:{number}", "recall", (row.get("product_description") or "")[:120], fields, url)


def _pick(row: Json, *names: str) -> Json:
    return {name: row.get(name) for name in names}


def _iso(date: str | None) -> str:
    return re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", date or "")


ENDPOINTS: dict[str, tuple[Callable[[Json], Record | None], str | None]] = {
    "classification": (_classification, None),
    "510k": (_authorisation, "decision_date:desc"),
    "pma": (_authorisation, "decision_date:desc"),
    "event": (_event, "date_received:desc"),
    "recall": (_recall, None),
    "enforcement": (_recall, None),
}
