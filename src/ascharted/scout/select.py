"""Judges each record's relevance, and says why."""

from collections import defaultdict
from collections.abc import Mapping

from msgspec import Struct

from ascharted.clinical.lexicon import Lexicon
from ascharted.scout import brands
from ascharted.scout.classes import suits
from ascharted.scout.judge_devices import judge_devices, named_in_studies, remote, shown_elsewhere
from ascharted.scout.judge_studies import by_common_modality, judge_study
from ascharted.scout.judgement import Judgement, elsewhere, overruled
from ascharted.scout.topic import Topic
from ascharted.services.record import Kind, Record


class Selection(Struct, frozen=True):
    records: Mapping[str, Record]
    judgements: dict[str, Judgement]

    def relevant(self, kind: Kind) -> list[Record]:
        return [r for id, j in self.judgements.items() if j.relevant and (r := self.records[id]).kind == kind]

    def unsure(self) -> list[Record]:
        return [self.records[id] for id, judgement in self.judgements.items() if judgement.unsure]


def select(topic: Topic, records: Mapping[str, Record]) -> Selection:
    """Devices first: their names then help to judge studies, and studies help with devices whose names say nothing."""
    kinds: dict[str, list[Record]] = defaultdict(list)
    for record in records.values():
        kinds[record.kind].append(record)
    judged = judge_devices(topic, kinds["clearance"], records)
    candidates = [device for device in kinds["clearance"] if judged[device.id].relevant]
    judged |= shown_elsewhere(topic, candidates, kinds["article"])
    names = brands.brands(device for device in candidates if judged[device.id].relevant)
    platforms = {hit.value for d in kinds["clearance"] if not judged[d.id].relevant for hit in names.find(d.title)}
    for study in (*kinds["article"], *kinds["trial"]):
        judged[study.id] = overruled(topic, study) or judge_study(topic, study, names, platforms)
    judged |= by_common_modality(topic, [*kinds["article"], *kinds["trial"]], judged)
    judged |= named_in_studies(kinds["clearance"], [a for a in kinds["article"] if judged[a.id].relevant], judged)
    judged |= remote(topic, kinds["clearance"], judged, records)
    devices = [device for device in kinds["clearance"] if judged[device.id].relevant]
    names = brands.brands(devices)
    for report in (*kinds["adverse_event"], *kinds["recall"]):
        judged[report.id] = overruled(topic, report) or _judge_report(topic, report, judged, names, platforms)
    used = {*topic.scope.product_codes, *topic.scope.broad_codes, *(device.get("product_code") for device in devices)}
    for record in kinds["classification"]:
        holds = record.get("product_code") in used
        judged[record.id] = overruled(topic, record) or Judgement(
            holds, f"it is {'' if holds else 'not '}a code of the subject"
        )
    for record in kinds["advisory_note"]:
        judged[record.id] = overruled(topic, record) or Judgement(True, "it matches the question")
    return Selection(records, judged)


def _judge_report(
    topic: Topic, report: Record, judged: Mapping[str, Judgement], products: Lexicon[str], platforms: set[str]
) -> Judgement:
    """An adverse event or a recall follows its device, where that is known."""
    known = {number: judged[number] for number in report.get("device_number").split("; ") if number in judged}
    if number := next((number for number, judgement in known.items() if judgement.relevant), None):
        return Judgement(True, f"it concerns {number}")
    if known:
        return Judgement(False, f"it concerns {', '.join(known)}, which was left out")
    name = report.get("brand_name", "product_description")
    names = topic.read(name)
    if rival := topic.rival_in(names, "anatomy", "modality", "condition"):
        return elsewhere(rival)
    if code := next(
        (code for code in report.get("product_code").split("; ") if code in topic.scope.product_codes), None
    ):
        return Judgement(True, f"it was filed under {code}")
    if (subject := topic.subject_in(names)) and suits(topic, names, name):
        return Judgement(True, f"its product names {subject}")
    told = report.get("narrative", "reason_for_recall")
    if (hit := products.first(name)) and (hit.value not in platforms or topic.subject_in(topic.read(told))):
        return Judgement(True, f"it concerns {hit.value}")
    return Judgement(False, "it is not tied to a relevant device")
