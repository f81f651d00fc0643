"""The source does not take the quote back further on."""

from collections.abc import Iterator
from functools import lru_cache

from ascharted.clinical.cues import cues
from ascharted.clinical.lexicon import Hit
from ascharted.gate.quotes import Place
from ascharted.gate.values import comparable
from ascharted.gate.verdict import Objection
from ascharted.gate.vocabulary import vocabulary
from ascharted.gate.wording import Wording, read

LENGTH = 300  # characters of a correction that are read


def check_corrections(claim: str, place: Place) -> Iterator[Objection]:
    pages = place.source.pages
    for page in pages[next(at for at, page in enumerate(pages) if page is place.page) :]:
        text = page.live_text
        for hit in _corrections(text):
            start = max(text.rfind(mark, 0, hit.start) for mark in ("\n", ". ")) + 1
            if page is place.page and hit.start < place.end:
                continue
            start = max(start, place.end) if page is place.page else start
            end = text.find("\n", hit.end + 3, hit.end + LENGTH)
            correction = text[start : end if end > 0 else hit.end + LENGTH].strip()
            close = page is place.page and hit.start - place.end < 40
            if hit.value == "slip":  # a speaker puts a figure right at once, or it is only a turn of speech
                correction = text[hit.start : hit.end + 25].partition("\n")[0] if close else ""
            if _overrules(read(correction), read(claim), hit.value.replace("slip", "correction"), close):
                yield Objection(f"The source corrects this later: '{correction[:160]}'.", True)


@lru_cache(maxsize=1024)
def _corrections(text: str) -> list[Hit[str]]:
    return cues("gate_corrections").find(text)


def _overrules(correction: Wording, claim: Wording, meaning: str, close: bool) -> bool:
    shared = [word for word in claim.content if any(said.supports(word) for said in correction.content)]
    named = [word for word in claim.content if word.kind in ("drug", "test")]
    about = any(word in shared for word in named) if named else len(shared) >= min(2, len(claim.content)) > 0
    if not (about or (close and meaning == "correction")):
        return False
    for value in claim.values:
        others = [
            it
            for it in correction.values
            if comparable(value, it) and getattr(it.value, "unit", None) == getattr(value.value, "unit", None)
        ]
        same = [it for it in others if it.value == value.value]
        wrong = [it for it in same if _is_withdrawn(correction.text, it.start, it.end)]
        if wrong or (others and not same and meaning == "correction"):
            return True
    rivals = set().union(
        *(
            vocabulary().rivals.get(sense, ())
            for word in claim.content
            for sense in word.senses
            if vocabulary().contrast.get(sense) == "side"
        )
    )
    if about and meaning == "correction" and rivals & correction.senses:
        return not any(
            word.senses & {"LEFT", "RIGHT"} & claim.senses and not word.has("denied") for word in correction.words
        )
    withdrawn = (
        about
        and meaning == "withdrawal"
        and not any(it.value == value.value for it in correction.values for value in claim.values)
    )
    return withdrawn and not claim.cues and not claim.senses & {"STOP", "CANCEL"} and not correction.values[1:]


def _is_withdrawn(text: str, start: int, end: int) -> bool:
    before, after = text[max(0, start - 40) : start].lower(), text[end : end + 40].lower()
    leads = (
        before.rstrip().endswith(("not", "instead of", "rather than", "from"))
        or "wrote" in before
        or " as " in before[-5:]
    )
    return leads or any(mark in after for mark in ("in error", "was wrong", "incorrect", "should read", "was an error"))
