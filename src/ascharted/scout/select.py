"""Judges each record's relevance, and says why."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from msgspec import Struct

from ascharted.clinical.lexicon import Lexicon, words
from ascharted.clinical.sentences import sentences as sentence_ranges
from ascharted.scout import brands
from ascharted.scout.classes import DIAGNOSTIC, is_accessory, suits
from ascharted.scout.topic import Names, Topic
from ascharted.scout.vocabulary import AI, TOOL_WORDS, WEARABLE, coined_from, lineage, named, narrowest, stems
from ascharted.services.record import Kind, Record

SOME, MOSTLY = 0.1, 0.7  # shares of a product code that is on the subject
MAX_VERSIONS = 3  # a name that is cleared more often may be a platform, with a clearance for each finding
TOOLS = frozenset(stems(" ".join(TOOL_WORDS)))
WITHDRAWN = frozenset({"Retraction of Publication", "Retraction Notice", "Published Erratum"})


class Judgement(Struct, frozen=True):
    """An `unsure` record is left out, and shown to the reader as one to check."""

    relevant: bool
    reason: str
    unsure: bool = False


class Selection(Struct, frozen=True):
    records: Mapping[str, Record]
    judgements: dict[str, Judgement]

    def relevant(self, kind: Kind) -> list[Record]:
        return [r for id, j in self.judgements.items() if j.relevant and (r := self.records[id]).kind == kind]

    def unsure(self) -> list[Record]:
        return [self.records[id] for id, judgement in self.judgements.items() if judgement.unsure]


@lru_cache(maxsize=8192)
def sentences(text: str) -> tuple[str, ...]:
    return tuple(text[start:end] for start, end in sentence_ranges(text))


def select(topic: Topic, records: Mapping[str, Record]) -> Selection:
    """Devices first: their names then help to judge studies, and studies help with devices whose names say nothing."""
    kinds: dict[str, list[Record]] = defaultdict(list)
    for record in records.values():
        kinds[record.kind].append(record)
    judged = judge_devices(topic, kinds["clearance"], records)
    candidates = [device for device in kinds["clearance"] if judged[device.id].relevant]
    names = brands.brands(candidates)
    platforms = {hit.value for d in kinds["clearance"] if not judged[d.id].relevant for hit in names.find(d.title)}
    for study in (*kinds["article"], *kinds["trial"]):
        judged[study.id] = _overruled(topic, study) or _judge_study(topic, study, names, platforms)
    judged |= _named_in_studies(kinds["clearance"], [a for a in kinds["article"] if judged[a.id].relevant], judged)
    devices = [device for device in kinds["clearance"] if judged[device.id].relevant]
    names = brands.brands(devices)
    for report in (*kinds["adverse_event"], *kinds["recall"]):
        judged[report.id] = _overruled(topic, report) or _judge_report(topic, report, judged, names, platforms)
    used = {*topic.scope.product_codes, *topic.scope.broad_codes, *(device.get("product_code") for device in devices)}
    for record in kinds["classification"]:
        holds = record.get("product_code") in used
        judged[record.id] = _overruled(topic, record) or Judgement(
            holds, f"it is {'' if holds else 'not '}a code of the subject"
        )
    for record in kinds["advisory_note"]:
        judged[record.id] = _overruled(topic, record) or Judgement(True, "it matches the question")
    return Selection(records, judged)


def judge_devices(topic: Topic, devices: Sequence[Record], records: Mapping[str, Record]) -> dict[str, Judgement]:
    judged = {device.id: _overruled(topic, device) or _judge_device(topic, device, records) for device in devices}
    by_code: dict[str, list[Record]] = defaultdict(list)
    for device in devices:
        by_code[device.get("product_code")].append(device)
    versions = Counter(brands.product(device) for device in devices)
    for code, group in by_code.items():
        if any(judged[device.id].unsure for device in group):
            of_class = records.get(f"CODE:{code}")
            names = topic.read_name(of_class.title if of_class else "")
            judged |= _by_neighbours(code, group, judged, topic.shares_condition(names), versions)
            share = sum(judged[device.id].relevant for device in group) / len(group)
            if share < SOME and not topic.shares_condition(names) and names.isdisjoint(topic.tasks):
                remote = Judgement(False, f"neither its name nor its code, {code}, points to the subject")
                judged |= {device.id: remote for device in group if judged[device.id].unsure}
    return judged


def _overruled(topic: Topic, record: Record) -> Judgement | None:
    if record.id.upper() in topic.scope.exclude:
        return Judgement(False, "the scope file excludes it")
    if record.id.upper() in topic.scope.include:
        return Judgement(True, "the scope file includes it")
    if term := topic.exclusion_in(record.title):
        return Judgement(False, f"it names '{term}', which the scope excludes")
    return None


def _elsewhere(rival: str) -> Judgement:
    return Judgement(False, f"it is about {rival}")


def _judge_device(topic: Topic, device: Record, records: Mapping[str, Record]) -> Judgement:
    code = device.get("product_code")
    class_name = records[f"CODE:{code}"].title if f"CODE:{code}" in records else device.get("class_name")
    summary = records.get(f"SUMMARY:{device.id}")
    stated = summary.get("indications") if summary else ""
    text = ". ".join([device.get("device_name", "generic_name", "approval_statement"), stated])
    own, of_class = topic.read_name(device.title) | topic.read(text), topic.read_name(class_name)
    listed = device.get("on_ai_list")
    software = topic.software_in(f"{text}. {class_name}")
    if topic.is_software and listed == "no" and not software:
        return Judgement(False, "it is not on FDA's list of AI-enabled devices")
    own |= frozenset() if narrowest(own, "anatomy") else coined_from(device.title)
    if code in topic.scope.product_codes and f"CODE:{code}" in records:  # an eye tracker may be for concussion
        own -= set(narrowest(topic.read(records[f"CODE:{code}"].get("definition")), "anatomy")) - topic.family
    if rival := topic.rival_in(own, "anatomy", "modality", "condition"):
        return _elsewhere(rival)
    if code in topic.scope.product_codes:
        return Judgement(True, f"product code {code} is for this subject")
    if rival := topic.rival_in(of_class, "modality", *["anatomy"] * own.isdisjoint(topic.conditions)):
        return Judgement(False, f"its product code, {code}, is for {rival}")
    subject = topic.subject_in(own) or (None if topic.conditions or topic.devices else topic.subject_in(own | of_class))
    # Under a scanner's class, a product that is named for a finding is software, though nothing says so.
    scanner_add_on = not own.isdisjoint(topic.conditions) and "radiology" in of_class
    described = f"{text}. {class_name}. {'AI' if listed == 'yes' or scanner_add_on else ''}"
    if is_accessory(topic, class_name) or not suits(topic, own | of_class, described):
        return Judgement(False, f"it is another kind of device ({class_name or 'class not given'})")
    if subject and (topic.purpose_built or not topic.conditions or not (own | of_class).isdisjoint(topic.conditions)):
        return Judgement(True, f"its {'FDA summary' if stated else 'record'} names {subject}")
    strange = topic.devices and any(set(narrowest(own, facet)) - topic.family for facet in ("anatomy", "condition"))
    if (sign := topic.sign_in(device.title)) and not strange:
        return Judgement(True, f"its name holds '{sign}'")
    if topic.shares_condition(of_class) and not own.isdisjoint(topic.anatomy):
        return Judgement(True, f"its name gives the site, and code {code} the kind of finding")
    if stated or code not in topic.scope.broad_codes:
        return Judgement(False, f"its {'FDA summary' if stated else 'record'} does not name the subject")
    return Judgement(False, f"its name does not say what it is for, and code {code} is broad", unsure=True)


def _by_neighbours(
    code: str, group: Sequence[Record], judged: Mapping[str, Judgement], near: bool, versions: Counter[str]
) -> dict[str, Judgement]:
    """Settle names that say nothing, from the other devices under the code."""
    ours = [device for device in group if judged[device.id].relevant]
    others = [device for device in group if judged[device.id].reason.startswith("it is about")]
    for_us, against = {brands.maker(device) for device in ours}, {brands.maker(device) for device in others}
    mostly = near and len(for_us) >= 2 and len(for_us) >= MOSTLY * len(for_us | against)
    families: dict[str, list[Record]] = defaultdict(list)
    for device in (*ours, *others):
        families[brands.maker(device)].append(device)
    settled = {}
    for device in (device for device in group if judged[device.id].unsure):
        name = set(words(brands.product(device)))
        kin = [other for other in families[brands.maker(device)] if name <= set(words(other.title))]
        if kin and versions[brands.product(device)] <= MAX_VERSIONS and all(judged[other.id].relevant for other in kin):
            settled[device.id] = Judgement(True, f"it is a version of {kin[0].id}")
        elif mostly and not kin:
            settled[device.id] = Judgement(True, f"most makers under {code} whose names tell are on the subject")
    return settled


def _named_in_studies(
    devices: Sequence[Record], articles: Sequence[Record], judged: Mapping[str, Judgement]
) -> dict[str, Judgement]:
    """A platform with many clearances is not settled this way: each may be for another finding."""
    unsure: dict[str, list[Record]] = defaultdict(list)
    for device in devices:
        if judged[device.id].unsure and brands.brand(device):
            unsure[brands.product(device)].append(device)
    names = Lexicon((f"={name}", name) for name, group in unsure.items() if len(group) <= MAX_VERSIONS)
    return {
        device.id: Judgement(True, f"a relevant study, {article.id}, names it")
        for article in articles
        for hit in names.find(article.title)
        for device in unsure[hit.value]
    }


def _judge_study(topic: Topic, study: Record, products: Lexicon[str], platforms: set[str]) -> Judgement:
    """A product's name in the title is enough, unless it is a platform's, which other devices share."""
    if study.get("notice") == "retracted":
        return Judgement(False, "it has been retracted")
    if WITHDRAWN.intersection(study.get("publication_types").split("; ")):
        return Judgement(False, "it is a correction or retraction notice")
    heading = study.get("title", "official_title")
    title = topic.read(heading)
    if rival := topic.rival_in(title, "anatomy", "modality", "condition"):
        return _elsewhere(rival)
    if _only_prognosis(topic, title):
        return _elsewhere("prognosis")
    tools = [name for name in narrowest(title, "device") if AI not in lineage(name) and name != "outlining"]
    if tools and topic.modalities and not topic.devices and title.isdisjoint(topic.modalities):
        return _elsewhere(tools[0])
    labels = _read_each(topic, study.get("keywords", "mesh", "conditions", "interventions").split("; "))
    body = [topic.read(sentence) for sentence in sentences(study.get("abstract", "summary"))]
    everything = title.union(*labels, *body)
    product = products.first(study.get("title", "official_title", "interventions", "abstract", "summary"))
    in_setting = not topic.devices or not everything.isdisjoint(topic.family - {AI})
    sign = (in_setting and topic.sign_in(heading)) or ""
    subject = (
        topic.subject_in(title)
        or (len(sign) > 2 and sign)
        or next(filter(None, map(topic.subject_in, labels)), None)
        or (sum(1 for names in body if topic.subject_in(names)) >= 2 and topic.subject_in(everything))
        or next((hit.value for hit in products.find(heading) if hit.value not in platforms), None)
    )
    if not subject:
        return Judgement(False, "it is not mainly about the subject")
    if product:
        return Judgement(True, f"it is about {subject}, and names {product.value}")
    if topic.rival_in(everything, "modality"):
        return Judgement(False, "it uses another modality")
    if lacking := _lacks_means(topic, everything, study.get("title", "official_title", "interventions")):
        return Judgement(False, f"it does not mention {lacking}")
    return Judgement(True, f"it is about {subject}")


def _read_each(topic: Topic, texts: Iterable[str]) -> list[Names]:
    return [topic.read(text) for text in texts]


def _only_prognosis(topic: Topic, title: Names) -> bool:
    asked = set(topic.tasks) or ({"detection", "diagnosis"} if topic.modalities and topic.conditions else set())
    return (
        bool(asked and not topic.devices) and "prognosis" in title and not (title | {"prognosis", "prediction"}) & asked
    )


def _lacks_means(topic: Topic, names: Names, heading: str) -> str | None:
    """What a study of the subject would also have to name to be about this kind of tool."""
    device, condition = not names.isdisjoint(topic.devices), not names.isdisjoint(topic.conditions)
    if topic.devices and topic.conditions and not topic.purpose_built and not condition:
        return " or ".join(topic.conditions)
    tool = not TOOLS.isdisjoint(stems(heading))
    if topic.is_diagnostic:
        tool = tool and bool(named(heading) & DIAGNOSTIC) and not narrowest(named(heading), "device")
    if WEARABLE in topic.modalities and not topic.devices and WEARABLE not in names and not tool:
        return "a wearable or home device"
    if topic.technologies:
        has = not names.isdisjoint(topic.technologies) or (AI in topic.technologies and topic.software_in(heading))
        return None if has or (device and condition) else " or ".join(topic.technologies)
    if topic.devices:
        return None if device or topic.sign_in(heading) else " or ".join(topic.devices)
    if topic.modalities:
        return (
            None
            if WEARABLE in topic.modalities or not names.isdisjoint(topic.modalities)
            else " or ".join(topic.modalities)
        )
    kinds = ("modality", "technology") if topic.is_diagnostic else ("device", "technology")
    return None if tool or not topic.conditions or any(narrowest(names, kind) for kind in kinds) else "a device"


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
        return _elsewhere(rival)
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
