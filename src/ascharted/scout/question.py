"""Reads the question, before any request: refuses it, checks it against a scope, or works a scope out from it."""

import re
from functools import cache

from ascharted.clinical.cues import cues
from ascharted.clinical.drugs import find_drugs
from ascharted.clinical.lexicon import Lexicon
from ascharted.clinical.tables import table
from ascharted.clinical.terms import find_terms
from ascharted.core.errors import InputError, OutOfScopeError
from ascharted.scout.scope import Scope
from ascharted.scout.topic import Topic
from ascharted.scout.vocabulary import (
    AI,
    concepts,
    entry,
    lexicon,
    lineage,
    loosely_named,
    named,
    narrowest,
    normalise,
    phrases,
    root,
    said_in,
    stems,
    widen,
)

CUES = "scout_question"
MAX_LENGTH = 2000
MAX_TERMS = 6
BARE_WORDS = 4
PERSONAL = "Scout gives no medical advice about a person. Please ask a clinician who knows the case."
NOT_A_DEVICE = (
    "Scout answers questions on the evidence, regulation and safety of a kind of medical device. "
    'Name one, as in "What are the gaps for wearable defibrillators?"'
)
WORD = re.compile(r"[^\W_]+")
DISEASE_SHAPE = re.compile(
    r"(itis|osis|oma|edema|pathy|emia|asis|plasia|algia|penia|cele|disease|syndrome|disorder)s?$"
)
SOFTWARE = re.compile(
    r"\b(software|algorithms?|computers?|classifiers?|programs?(?= (?:that|which|to) )|autonomous|(?-i:CAD|ML))\b",
    re.IGNORECASE,
)
SOMEONE = re.compile(r"\b(?:our|his|her) (\w+)\b|^(\w+)['’]s\b", re.IGNORECASE)
TOOL_TASKS = frozenset({"detection", "triage", "measurement", "monitoring", "prediction"})
DEVICE_DRUGS = frozenset({"insulin", "glucose", "oxygen", "calcium"})
LINKS = ("of", "for")


@cache
def _cues() -> dict[str, Lexicon[bool]]:
    """A lexicon for each meaning, since one word may have several."""
    phrases: dict[str, list[str]] = {}
    for row in table(f"cues/{CUES}", "meaning", "phrases"):
        phrases.setdefault(row["meaning"], []).extend(row.items_of("phrases"))
    return {meaning: Lexicon((phrase, True) for phrase in own) for meaning, own in phrases.items()}


def says(text: str) -> set[str]:
    return {meaning for meaning, phrases in _cues().items() if phrases.first(text)}


def vet(question: str) -> None:
    """Refuse personal advice, drug questions, and requests to explain or operate a device."""
    if not question.strip() or len(question) > MAX_LENGTH:
        raise InputError(f"Ask a question of 1 to {MAX_LENGTH} characters.")
    text = _with_capitals(question)
    said, names = says(text), named(text)
    if "off_topic" in said:
        raise OutOfScopeError(NOT_A_DEVICE)
    if "personal" in said or _about_someone(text):
        raise OutOfScopeError(PERSONAL)
    means = bool(narrowest(names, "device")) or _about_software(text) or "device" in said
    bare_topic = "asking" not in said and (means or len(text.split()) <= BARE_WORDS)
    open_ended = "explaining" not in said and bool(means or names & TOOL_TASKS)
    about_drugs = len({text[hit.start : hit.end].lower() for hit in find_drugs(text)} - DEVICE_DRUGS) > 1 or (
        "drug" in said and not means
    )
    if about_drugs or not (said & {"intent", "product"} or bare_topic or open_ended):
        raise OutOfScopeError(NOT_A_DEVICE)


def _about_someone(text: str) -> bool:
    """True for "my pacemaker", "Dad's scan" and "I have a nodule", but not for "my nodule software"."""
    if any("person" in says(match[1] or match[2]) for match in SOMEONE.finditer(text)) and "product" not in says(text):
        return True
    for match in re.finditer(r"\bmy\b([^.,;?!]{0,60})", text, re.IGNORECASE):
        owned = " ".join(match[1].split()[:5])
        first = says(" ".join(owned.split()[:2]))
        if "product" not in says(owned) and ("person" in first or _names_medicine(owned)):
            return "person" in first or not {"intent", "product"} <= says(text)
    having = [text[hit.end : hit.end + 60] for hit in _cues()["having"].find(text)]
    return any(_names_medicine(rest) and not says(rest) & {"product", "intent"} for rest in having)


def _names_medicine(text: str) -> bool:
    return any(concepts()[name].facet not in ("task", "technology") for name in named(text))


def _about_software(text: str) -> bool:
    names = named(text)
    automated = "automat" in text.lower() and not narrowest(names, "device")  # but not an automated defibrillator
    return AI in names or automated or SOFTWARE.search(text) is not None


def require_within(scope: Scope, question: str) -> None:
    topic, text = Topic(scope), _with_capitals(question)
    names = topic.read(text)
    near = topic.sign_in(text) or (topic.shares_condition(names) and names.intersection(topic.anatomy))
    if not (topic.subject_in(names) or near) or topic.rival_in(names, "condition", "anatomy", "modality", "device"):
        raise OutOfScopeError(
            f"The question is outside this scope ({scope.title or 'your file'}). "
            "Add --scope any to work out a scope for it, or give your own with --scope FILE."
        )


def derive(question: str) -> Scope:
    """What the question alone says. FDA's classification and the records found add to it later."""
    text = _spelt_out(_with_capitals(question))
    said = said_in(text)
    names = named(text)
    stated = said | (names - widen(said))
    devices = narrowest(stated, "device")
    conditions = narrowest(stated, "condition")
    if any(not concepts()[name].vague for name in conditions):
        conditions = [name for name in conditions if not concepts()[name].vague]
    elif not any(not concepts()[name].vague for name in devices):
        conditions = _unknown_conditions(text) or conditions
    tasks = narrowest(said, "task")
    if not (conditions or devices) and _about_software(text) and set(tasks) <= {"detection", "triage", "diagnosis"}:
        conditions = _screened_for(text)
    implied = widen([*conditions, *devices])
    sites = [name for name in narrowest(stated, "anatomy") if name not in implied]
    if any(not concepts()[name].vague for name in devices):  # "lumbar" narrows a cage, but not "skin" an oximeter
        sites = [name for name in sites if lineage(name) & implied]
    return Scope(
        condition=tuple(conditions),
        device=tuple(devices),
        anatomy=tuple(sites),
        modality=tuple(name for name in narrowest(stated, "modality") if name not in implied),
        technology=(AI,) if _about_software(text) else (),
        task=tuple(tasks),
    )


def _spelt_out(text: str) -> str:
    """Add the proper name of what the question describes loosely, if that is narrower than all it names outright."""
    text += "; AI" * _about_software(text)
    definite = [name for name in named(text) if concepts()[name].kind in ("condition", "device")]
    for name in loosely_named(text):
        rivals = [other for other in definite if concepts()[name].kind in ("condition", concepts()[other].kind)]
        if name not in definite and all(other in lineage(name) for other in rivals):
            return f"{text}; {concepts()[name].phrases[0]}"
    return text


def _screened_for(text: str) -> list[str]:
    """What software for a kind of examination looks for, where that goes without saying: mammograms, breast cancer."""
    conditions = [concept for concept in concepts().values() if concept.kind == "condition"]
    signs = Lexicon((entry(sign), concept.name) for concept in conditions for sign in concept.signs)
    return [hit.value for hit in signs.find(normalise(text))][:1]


def titled(scope: Scope) -> str:
    """Such as "AI software for lung nodule (CT)"."""
    means = " or ".join(scope.device or scope.technology) or "devices"
    purpose = " or ".join(scope.condition or scope.search_terms[:1] * (not scope.device))
    setting = ", ".join([*scope.anatomy, *scope.modality, *(scope.technology if scope.device else ())])
    title = means + f" for {purpose}" * bool(purpose) + f" ({setting})" * bool(setting)
    return title[0].upper() + title[1:]


def names_means(question: str) -> bool:
    """Whether the question speaks of some device or software, and not only of a disease."""
    text = _with_capitals(question)
    names = named(text)
    return _about_software(text) or "device" in says(text) or bool(narrowest(names, "modality") or names & TOOL_TASKS)


def is_medical(question: str) -> bool:
    """Software can detect fraud as well as disease."""
    text = _with_capitals(question)
    shaped = any(DISEASE_SHAPE.search(word) for word in WORD.findall(text))
    return _names_medicine(text) or shaped or "medical" in says(text) or bool(find_terms(text))


def unknown_terms(question: str) -> list[str]:
    """Runs of words that the vocabulary lacks, each with the anatomy or generic device word beside it."""
    return list(dict.fromkeys(term for term, _ in _runs(_with_capitals(question))))[:MAX_TERMS]


def unused_terms(question: str, scope: Scope) -> list[str]:
    """What the question says and the scope does not. If any of it narrows the subject, the report is too wide."""
    names = [*scope.condition, *scope.device, *scope.search_terms]
    used = {root(word) for name in names for phrase in phrases(name) for word in stems(phrase)}
    return [term for term in unknown_terms(question) if not used.issuperset(map(root, stems(term)))]


def _unknown_conditions(text: str) -> list[str]:
    """Unknown terms that look like a disease, or else that stand beside a task: "detects intussusception"."""
    runs = _runs(text)
    diseases = [term for term, _ in runs if DISEASE_SHAPE.search(term) or find_terms(term)]
    return (diseases or [term for term, by_task in runs if by_task and not term.endswith(("ists", "ers", "ly"))])[
        :MAX_TERMS
    ]


def _runs(text: str) -> list[tuple[str, bool]]:
    words = [match for match in WORD.finditer(text) if match[0].isascii()]
    roles = [_role(match[0]) for match in words]
    for hit in cues(CUES).find(text):
        roles = [
            "stop" if hit.start <= w.start() < hit.end and r != "task" else r for w, r in zip(words, roles, strict=True)
        ]
    for at in range(len(words)):
        for size in (2, 3, 4):
            if lexicon().get(normalise(" ".join(word[0] for word in words[at : at + size]))) and at + size <= len(
                words
            ):
                roles[at : at + size] = ["task" if role == "task" else "stop" for role in roles[at : at + size]]
    runs, start = [], 0
    for end in range(len(words) + 1):
        broken = 0 < end < len(words) and text[words[end - 1].end() : words[end].start()].strip(" -")
        if end == len(words) or roles[end] in ("stop", "task") or broken:
            if "unknown" in roles[start:end]:
                before = start - 2 if start > 1 and words[start - 1][0].lower() in LINKS else start - 1
                by_task = "task" in [*roles[max(before, 0) : start][:1], *roles[end : end + 1]]
                runs.append((" ".join(word[0] for word in words[start:end][-4:]), by_task))
            start = end + (end == len(words) or roles[end] in ("stop", "task"))
    return [(term if term.isupper() else term.lower(), by_task) for term, by_task in runs]


def _role(word: str) -> str:
    if name := lexicon().get(normalise(word)):
        concept = concepts()[name]
        return "task" if concept.kind == "task" else "part" if concept.vague or concept.kind == "anatomy" else "stop"
    return "stop" if word.isdecimal() or len(word) < 3 or SOFTWARE.fullmatch(word) else "unknown"


@cache
def _abbreviations() -> frozenset[str]:
    known = {phrase for concept in concepts().values() for phrase in concept.phrases if phrase.isupper()}
    return frozenset(phrase for phrase in known if cues(CUES).get(phrase.lower()) is None)


def _with_capitals(question: str) -> str:
    """Abbreviations as they are printed, however they were typed. A sign such as "PE" is spelt out."""
    text = question.lower() if question.isupper() else question
    text = re.sub(r"\bA\.I\.?", "AI", text, flags=re.IGNORECASE)

    def spell(match: re.Match[str]) -> str:
        word = match[0]
        if word.upper() in _abbreviations() or word.upper().removesuffix("S") in _abbreviations() - {"AI"}:
            return word.upper() if word.upper() in _abbreviations() else word[:-1].upper()
        return _short_signs().get(word, word)

    return WORD.sub(spell, text)


@cache
def _short_signs() -> dict[str, str]:
    conditions = [concept for concept in concepts().values() if concept.kind == "condition"]
    return {
        sign: concept.phrases[0]
        for concept in conditions
        for sign in concept.signs
        if sign.isupper() and len(sign) == 2
    }
