"""Drug labels from openFDA. Only an ingredient's name is sent."""

import re
from collections.abc import Iterator

from ascharted.core.source import Span
from ascharted.services import openfda
from ascharted.services.http import Client

SECTIONS = (
    "boxed_warning", "contraindications", "drug_interactions", "drug_and_or_laboratory_test_interactions",
    "ask_doctor_or_pharmacist",
)  # fmt: skip
SENTENCE_END = re.compile(r"(?<=[.•])\s+(?=[A-Z(\d•])")
CANDIDATES = 5


def warnings(client: Client, names: list[str]) -> list[Span]:
    """The warning sentences of one label, the gravest sections first. `names` are spellings of one ingredient."""
    query = openfda.any_of("openfda.generic_name", names)
    records = openfda.search(client, "drug/label", query, limit=CANDIDATES).records
    labels = [record for record in records if any(record.get(section) for section in SECTIONS)]
    return list(_sentences(min(labels, key=_substances))) if labels else []


def _substances(label: openfda.Json) -> int:
    return len(label.get("openfda", {}).get("substance_name", ()))


def _sentences(label: openfda.Json) -> Iterator[Span]:
    for section in SECTIONS:
        for text in label.get(section) or ():
            yield from (Span(f"LABEL:{label.get('set_id', '')}", sentence) for sentence in SENTENCE_END.split(text))
