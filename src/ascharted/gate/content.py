"""The evidence accounts for every name and every word of substance in the claim."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ascharted.clinical.dates import Written
from ascharted.clinical.quantities import Quantity
from ascharted.gate.case import Case
from ascharted.gate.relations import implied_directions
from ascharted.gate.verdict import Objection
from ascharted.gate.vocabulary import listed, vocabulary
from ascharted.gate.wording import NEGATIONS, Word, Wording

CLAUSE = re.compile(r"^|$|[,;]|\b(?:and|but|because|due to|which|despite)\b")
MEASURES = {"mass": "WEIGHT", "length": "DIAMETER", "time": "SPEED", "volume": "VOLUME", "pressure": "PRESSURE"}
WORDS_FOR_ONE_FREE = 4  # accounted words that earn a paraphrase one everyday word of its own


def check_content(case: Case) -> Iterator[Objection]:
    content = case.claim.content
    known = case.headings.senses | {
        f"month:{it.value.month}" for it in case.evidence.values if isinstance(it.value, Written)
    }
    known |= implied_directions(case)
    known |= {MEASURES.get(it.value.unit.measures, "") for it in case.evidence.values if isinstance(it.value, Quantity)}
    initials = _initialled(case.claim, case.evidence)
    missing = [word for word in content if not (case.matches[word] or word.senses & known or word in initials)]
    accounted = len(content) - len(missing) + len(case.claim.values)
    if not accounted and not any(
        case.matches[word] for word in case.claim.words if word.text.lower() not in listed("function")
    ):
        yield Objection("The quote does not bear on the claim.")
    if not missing:
        return
    unused = [said for said in case.evidence.content if case.is_quoted(said) and not case.echoes(said)]
    initials = _initialled(case.claim, case.background)
    absent, borrowed = [], 0
    for word in missing:
        around = [said for said in case.background.words if said.supports(word) and _reads_alike(word, said)]
        rival = next((said for said in unused if _replaces(case, word, said, bool(around))), None)
        if rival:
            yield Objection(f"The claim says '{word.text}', and the evidence '{rival.text}'.", word.kind == "drug")
        elif (around or word in initials) and not _weight(word, "claim") and not _is_appended(case, word):
            borrowed += not word.text[0].isupper()
        else:
            absent.append(word)
    everyday = [word for word in absent if _is_everyday(case, word, unused)]
    phrase = any(second.start - first.end < 2 for first, second in pairwise(absent))
    if len(everyday) <= min(2, (accounted + 2) // WORDS_FOR_ONE_FREE) and not phrase:
        absent = [word for word in absent if word not in everyday]
    if absent:
        yield Objection(f"The evidence does not account for: {', '.join(dict.fromkeys(word.text for word in absent))}.")
    elif borrowed > accounted + 1:
        yield Objection("The claim rests on parts of the source that it does not quote.")


def _weight(word: Word, weight: str) -> bool:
    return any(vocabulary().weights.get(sense) == weight for sense in word.senses)


def _is_everyday(case: Case, word: Word, unused: list[Word]) -> bool:
    """A plain word that names nothing and takes no side. One that no table has must reword, not replace."""
    weights = {vocabulary().weights[sense] for sense in word.senses & vocabulary().weights.keys()}
    if word.kind or weights - {"", "light"} or _is_added(case, word):
        return False
    dosed = any(0 <= value.start - word.end < 2 for value in case.claim.values)
    swapped = any(_neighbours(case, word, said) == 2 for said in unused)
    return bool(weights) or (word.text.islower() and bool(unused) and not dosed and not swapped)


def _is_added(case: Case, word: Word) -> bool:
    """Nothing else in the word's clause comes from the evidence: "... and loss of funding"."""
    edges = [found.start() for found in CLAUSE.finditer(case.claim.text)]
    start, end = max(at for at in edges if at <= word.start), min(at for at in edges if at > word.start)
    valued = any(start <= value.start < end for value in case.claim.values if value.text != "one")
    return not valued and not any(case.matches[other] for other in case.claim.between(start, end))


def _is_appended(case: Case, word: Word) -> bool:
    """A finding or a treatment in a closing clause is a fact of its own, and needs its own quote."""
    later = any(case.matches[other] for other in case.claim.content if other.start > word.start)
    return word.kind in ("condition", "drug", "procedure") and not later and _is_added(case, word)


def _reads_alike(word: Word, said: Word) -> bool:
    """A finding that the source denies, doubts or gives to a relative cannot be borrowed as a fact."""
    return word.kind in ("", "code", "test", "service") or all(
        word.has(*kinds) == said.has(*kinds) for kinds in (NEGATIONS, ["family"], ["possible"], ["conditional"])
    )


def _replaces(case: Case, word: Word, said: Word, elsewhere: bool) -> bool:
    """The claim has put one drug, test, condition or name where the quote has another."""
    if word.kind in ("drug", "test", "condition", "procedure", "investigation") and word.kind == said.kind:
        return word.kind == "drug" or (elsewhere and _same_slot(case, word, said))
    names = all(it.text[0].isupper() and it.start > 0 and not it.kind for it in (word, said))
    return elsewhere and names and _same_slot(case, word, said)


def _same_slot(case: Case, word: Word, said: Word) -> bool:
    """Nothing else of its kind is carried over, or the two have the same neighbour."""
    if word.kind and not any(it.kind == word.kind and case.matches[it] for it in case.claim.content):
        return True
    return _neighbours(case, word, said) > 0


def _neighbours(case: Case, word: Word, said: Word) -> int:
    """On how many sides the two words have the same neighbour, or both have none."""
    mine, theirs = [None, *case.claim.words, None], [None, *case.evidence.words, None]
    at, there = mine.index(word), theirs.index(said)
    pairs = [(mine[at + step], theirs[there + step]) for step in (-1, 1)]
    return sum(other.supports(one) if one and other else one is other for one, other in pairs)


def _initialled(claim: Wording, evidence: Wording) -> set[Word]:
    """The claim's words that the evidence writes as initials, or the other way about."""
    theirs = [word for word in evidence.words if word.text.lower() not in listed("function")]
    mine = [word for word in claim.words if word.text.lower() not in listed("function")]
    spelt, letters = ("".join(word.text[0].upper()[0] for word in run) for run in (theirs, mine))
    found = {word for word in mine if _acronym(word) and len(_acronym(word)) > 2 and _acronym(word) in spelt}
    for acronym in filter(None, map(_acronym, theirs)):
        if (at := letters.find(acronym)) >= 0 and (len(acronym) > 2 or not mine[at].kind):
            found.update(mine[at : at + len(acronym)])
    return found


def _acronym(word: Word) -> str:
    letters = word.text.removesuffix("s")
    return letters if letters.isupper() and len(letters) > 1 and word.kind in ("", "service", "test") else ""
