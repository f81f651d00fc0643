"""Which section of the note each utterance belongs in, if any."""

import re
from collections.abc import Iterator

from ascharted.clinical.lexicon import words
from ascharted.notes.dialogue import Utterance, without_opening
from ascharted.notes.ideas import LIGHT, Idea, Part
from ascharted.notes.visit import Visit
from ascharted.notes.vocabulary import health_keys, listed, phrases

HISTORY = "History of present illness"
EXAMINATION = "Physical examination"
BACKGROUND = {"allergies": "Allergies", "family": "Family history", "social": "Social history"}
OBJECTIVE = {"vitals": "Vitals", "results": "Results", "examination": EXAMINATION}
FINDS = re.compile(
    r"(?i)(?:\bon|^\W*(?:so |and )?)\W?(?:your |the )?(?:\w+ ){1,2}exam(?:ination)?\b(?<!an exam)(?<!the exam)"
    r"|\bI (?:do |don't +|do not )?(?:appreciate (?!it|that|you)|hear (?:a|any|some)\b)|\b(?:palpation|pitting|auscultation)\b"
)
ON_THE_SPOT = re.compile(
    r"(?i)\b(?:listen|exam\w*|look|feel|press|push|talk|ask|start with|see here|check (?:your|you))\b"
)
REPORTS = re.compile(r"(?i)\b(?:show(?:s|ed)?|came back|results?|normal|negative|positive|elevated|high|low)\b")
ON_TOUCH = re.compile(r"(?i)\b(?:when I|if I|here|hurt)\b")
QUESTION = re.compile(
    r"(?i)(?:^|, (?:but |so |and )?|—(?:so )?)(?P<question>(?:what|how|when|why|where|which|(?:do|does|did|can|could|should|will|would|am|is|are)"
    r" (?:I|it|that|this|there|he|she|we|they|the|my|you))\b.*)"
)
RECAPS = re.compile(
    r"(?i)\b(?:you (?:had|were|said|mentioned|have been|told)|you've been|ago|history|last (?:time|visit)|year.{1,2}old|here for)\b"
)
RELATIVE = re.compile(r"(?i)\bmy (?:mother|mom|mum|father|dad|brother|sister|aunt|uncle|grand\w+|parents)\b")


def substance(ideas: tuple[Idea, ...]) -> float:
    """Roughly, how many clinical things are said."""
    return sum(map(_worth, {it.concept or it.start: it for it in ideas}.values()))


def _worth(idea: Idea) -> float:
    if idea.clinical or (idea.kind != "word" and idea.weight > LIGHT):
        return 1
    return 0.5 if idea.keys & health_keys() else 0.1 * (idea.weight > LIGHT)


def essential(ideas: tuple[Idea, ...]) -> bool:
    """A drug or a dose, which must not be dropped unseen."""
    return any(it.kind == "drug" or (it.quantity and it.quantity.unit.measures in ("mass", "activity")) for it in ideas)


def sections(visit: Visit) -> Iterator[str | None]:
    """A visit moves from history to examination to plan, and a sentence with no cue of its own follows the last."""
    clinicians = [it for it in visit.spoken if it.role == "clinician"]
    examined = any(phrases("examining").first(it.text) for it in clinicians)
    advising = sum(it.asks for it in clinicians) < 0.25 * len(clinicians) and not examined  # no history is taken
    stage, last = HISTORY, HISTORY
    asked: set[str] = set()
    for said, part, topics in zip(visit.spoken, visit.said.parts, visit.topics, strict=True):
        if said.role != "clinician":
            yield _patients(said, part, topics | asked, stage)
            asked = set()
        elif said.asks:
            asked = topics & BACKGROUND.keys()
            yield EXAMINATION if stage == EXAMINATION and ON_TOUCH.search(said.text) else _background(topics) or HISTORY
        else:
            cued = _cued(said, part, topics, stage)
            if phrases("concluding").first(said.text) and (stage != HISTORY or cued == "Assessment"):
                stage, last = "Plan", "Assessment"
            elif (
                (phrases("examining").first(said.text) or FINDS.search(said.text))
                and stage == HISTORY
                and not RECAPS.search(said.text)
            ):
                stage = last = EXAMINATION
            if _only_announces(said, part, stage):
                yield None
                continue
            following = last if stage != HISTORY else "Plan" if advising and not RECAPS.search(said.text) else HISTORY
            last = cued or (stage == HISTORY and _background(topics)) or following
            yield last
            stage = "Plan" if last in ("Plan", "Assessment") and stage != HISTORY else stage
            last = {"Follow-up": "Plan", "Vitals": EXAMINATION}.get(last, last)


def _background(topics: set[str]) -> str | None:
    return next((section for topic, section in BACKGROUND.items() if topic in topics), None)


def _patients(said: Utterance, part: Part, topics: set[str], stage: str) -> str | None:
    if said.asks and QUESTION.search(without_opening(said.text)):
        return "Concerns"
    if RELATIVE.search(said.text) and any(it.kind == "condition" and not it.sign for it in part.ideas):
        return "Family history"
    if "symptoms" not in topics and (section := _background(topics)):
        return section
    return None if stage == "Plan" and substance(part.ideas) < 1.5 else HISTORY


def _only_announces(said: Utterance, part: Part, stage: str) -> bool:
    """ "Let me listen to your heart" finds nothing and orders nothing."""
    if re.search(r"(?i)\b(?:show me|wanted to (?:check|look)|next patient)\b", said.text):
        return True
    if not phrases("announces").first(said.text) or essential(part.ideas) or _measured(part):
        return False
    found = stage != HISTORY and any(it.kind in ("symptom", "condition") for it in part.ideas)
    return not found and not re.search(r"(?i)\b(?:normal|clear|shows?|order|refer)\b", said.text)


def commands(said: Utterance) -> bool:
    opening = words(re.sub(r"(?i)^(?:just|also|hey\W+dragon)\W+", "", without_opening(said.text)))[:1]
    return bool(listed("imperative").intersection(opening)) and opening not in (("no",), ("do",), ("let",))


def _measured(part: Part) -> bool:
    return any(it.quantity and it.weight > LIGHT for it in part.ideas)


def _cued(said: Utterance, part: Part, topics: set[str], stage: str) -> str | None:
    """The section that a clinician's own words point to."""
    recaps = bool(RECAPS.search(said.text))
    if FINDS.search(said.text) and not essential(part.ideas) and not phrases("diagnoses").first(said.text):
        return EXAMINATION
    if "follow-up" in topics and not recaps and not essential(part.ideas) and (_measured(part) or stage == "Plan"):
        return "Follow-up"
    if (
        "precautions" in topics
        and re.search(r"(?i)\b(?:if|any|watch|should)\b", said.text)
        and not essential(part.ideas)
    ):
        return "Follow-up"
    if (
        phrases("diagnoses").first(said.text)
        and not essential(part.ideas)
        and (stage != HISTORY or "diagnosis" in topics)
    ):
        return "Assessment"
    if "plan" in topics or (commands(said) and (stage != EXAMINATION or essential(part.ideas))):
        return (
            "Plan"
            if stage == "Plan" or (substance(part.ideas) >= 1 and not recaps and not ON_THE_SPOT.search(said.text))
            else None
        )
    tested = any(it.kind == "test" for it in part.ideas) and (_measured(part) or REPORTS.search(said.text))
    if tested and not topics & {"vitals"} and "diagnosis" not in topics:
        return "Results"
    if stage == "Plan":
        return "Assessment" if "diagnosis" in topics else None
    if (
        stage == HISTORY
        and not (_measured(part) and topics & {"vitals", "results"})
        and (recaps or "examination" not in topics)
    ):
        return None
    if "vitals" in topics and not _measured(part) and "examination" in topics:
        return EXAMINATION
    return next((section for topic, section in OBJECTIVE.items() if topic in topics), None)
