"""Parts of a criterion that the rest of it cannot make up for."""

import re

from ascharted.clinical.lexicon import words
from ascharted.notes.ideas import Idea, Reading
from ascharted.notes.judge.content import Content, Fact
from ascharted.notes.visit import brief
from ascharted.notes.vocabulary import listed, phrases, senses, stems

SPECIFIC = re.compile(r"(?i)(?:\w+ ){0,2}(?:specific|explicit|concrete|detailed)\b")
ALTERNATIVES = re.compile(r"(?i)\b(?:or|such as|for example|e\.g)\b")
SOLID = 0.9  # the weight of a fact that is more than framing


def missing_essential(criterion: str, content: Content, note: Reading) -> str | None:
    """The reason, if the note lacks one."""
    if content.vague >= 0.9 and SPECIFIC.match(criterion):
        return "The note says that this was covered, and gives no particulars."
    for fact in content.asked:
        if _lacks_its_drug(fact) or _is_not_stopped(fact, note) or _is_missing_half(fact, content):
            return f"Missing or only partly recorded: “{brief(fact.text, 60)}”."
    return None


def _lacking(fact: Fact) -> list[Idea]:
    return [it for it, credit in zip(fact.ideas, fact.credits, strict=True) if not credit and it.weight > 0.7]


def _is_drug(idea: Idea) -> bool:
    return idea.concept.startswith(("D:", "C:"))


def _lacks_its_drug(fact: Fact) -> bool:
    named = any(_is_drug(it) and it.sign > 0 for it in _lacking(fact))
    return named and fact.held < 0.5 and not ALTERNATIVES.search(fact.text)


def _is_not_stopped(fact: Fact, note: Reading) -> bool:
    """A drug that was to be stopped is named, but never as stopped, avoided or replaced."""
    stop = {key for key in senses()[stems("stop")] if key[0] == "!"}
    homes = [note.parts[number].text for it in fact.ideas if _is_drug(it) for number in note.by_part(it)]
    ended = any(phrases("withdraws").first(text) or listed("negator").intersection(words(text)) for text in homes)
    return bool(homes) and not ended and any(it.keys & stop for it in _lacking(fact))


def _is_missing_half(fact: Fact, content: Content) -> bool:
    """The second of two facts, when the note has neither its words nor the turn to which the criterion points."""
    return (
        fact is not content.asked[0]
        and sum(it.weight >= SOLID for it in content.asked) <= 2
        and fact.weight >= SOLID
        and fact.held < 0.1
        and bool(_lacking(fact))
        and any(it.held < 0.4 for it in content.said.values())
    )
