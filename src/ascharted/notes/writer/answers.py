"""A question and its answer as one statement: "Any fever?" "No." is "Denies fever"."""

import re

from ascharted.clinical.lexicon import words
from ascharted.notes.dialogue import Utterance
from ascharted.notes.ideas import LIGHT, Part, Reading, read
from ascharted.notes.vocabulary import lexicon
from ascharted.notes.writer.speech import tidy
from ascharted.notes.writer.voice import Person, third_person

ASKS_OF_THINGS = re.compile(
    r"(?i)(?:(?:do|does|did|have|has|are|is|were) (?:you|he|she) (?:\w+ly |ever |still |also )?(?:been )?"
    r"(?:have|had|having|got|get|getting|notice|noticed|noticing|experience|experienced|experiencing)(?: any| an?)?"
    r"|(?:is|are|was|has|have) there (?:been )?(?:any|an?)|(?:what|how) about(?: any)?|any|no) (?P<things>.+)"
)
INVERTED = re.compile(
    r"(?i)(?P<verb>do|does|did|have|has|are|is|was|were|can) "
    r"(?P<subject>you|he|she|it|that|they|(?:the|your) (?:\w+ )??(?:pain|cough|rash|swelling|headaches?"
    r"|symptoms?)) (?P<rest>.+)"
)
QUALIFIES = frozenset(
    {"but", "except", "only", "just", "although", "though", "apart", "besides", "other", "actually", "well"}
)
SHORT_ANSWER = 9  # words


def yes_or_no(question: Utterance, patient: Person) -> str | None:
    """None when the answer is qualified, or does not say which of several things it means."""
    asked, reply = tidy(question.text), question.reply.quote if question.reply else ""
    asked = re.sub(r"(?i) at all\b|^(?:and|or) ", "", asked)
    denied = question.answer == "no"
    if not question.answer or (denied and _qualified(asked, reply)) or (not denied and " or " in asked):
        return None
    if listing := ASKS_OF_THINGS.fullmatch(asked):
        things = re.sub(r"(?i)\bany ", "", listing["things"])
        things = re.sub(r"(?i)^other (?:symptoms|problems),? (?:like|such as) ", "", things)
        if re.match(r"(?i)(?:of|to|that|this|it|some(?:one|body))\b", things) or _again(things):
            return None
        if not denied and (
            asked.lower().startswith("no ") or "," in things or len({it.concept for it in read(things)} - {""}) > 1
        ):
            return None
        return f"{'Denies' if denied else 'Reports'} {third_person(things, 'you', patient)}"
    if (inverted := INVERTED.fullmatch(asked)) and not _again(inverted["rest"]):
        verb, rest = inverted["verb"].lower(), inverted["rest"]
        if denied:
            rest = re.sub(r"^ever ", "", rest)
            return third_person(f"{inverted['subject']} {verb} not {rest}", "you", patient)
        rest = re.sub(r"\b(?:ever|any) ", "", rest)
        return third_person(f"{inverted['subject']} {'' if verb == 'do' else f'{verb} '}{rest}", "you", patient)
    negative = "not" in words(asked)
    if re.match(r"(?i)you\b", asked) and denied == negative:
        return third_person(asked, "you", patient)
    if (
        denied
        and len(words(asked)) <= 5
        and (ideas := read(asked))
        and all(it.clinical for it in ideas)
        and not _again(asked)
    ):
        return f"Denies {asked}"
    return None


def label(question: Utterance, answer: str) -> str | None:
    """What a bare answer is the answer to: "Duration", for "about three days"."""
    bare = (
        not re.match(r"(?i)no\b", answer)
        and len(words(answer)) <= SHORT_ANSWER
        and not re.match(r"(?i)(?:I|he|she|we|they|my|you)\b", answer)
    )
    hit = lexicon("questions").first(question.text)
    return hit.value if hit and bare else None


def _again(text: str) -> bool:
    """A second question has begun, so the answer may not be to the first."""
    return bool(
        re.search(
            r"(?i)\b(?:(?:do|did|have|are|were|can) you|(?:is|does|did) (?:it|that|there)|do (?:your|the)|how|what)\b",
            text,
        )
    )


def _qualified(asked: str, reply: str) -> bool:
    question = Reading([Part(asked, 0, 0, read(asked))])
    echoed = [it for it in read(reply) if it.weight > LIGHT and question.find(it)]
    return any(it.sign >= 0 for it in echoed) or bool(echoed and QUALIFIES.intersection(words(reply)))
