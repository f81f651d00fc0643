"""The evidence accounts for every name and every word of substance in the claim."""

from collections.abc import Iterator

from ascharted.clinical.dates import Written
from ascharted.gate.case import Case
from ascharted.gate.verdict import Objection
from ascharted.gate.vocabulary import listed, vocabulary
from ascharted.gate.wording import NEGATIONS, Word, Wording

WORDS_FOR_ONE_FREE = 4  # accounted words that earn a paraphrase one everyday word of its own


def check_content(case: Case) -> Iterator[Objection]:
    content = case.claim.content
    known = case.headings.senses | {
        f"month:{it.value.month}" for it in case.evidence.values if isinstance(it.value, Written)
    }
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
        elif (around or word in initials) and not _weight(word, "claim"):
            borrowed += not word.text[0].isupper()
        else:
            absent.append(word)
    everyday = [word for word in absent if _is_everyday(word)]
    if len(everyday) <= min(2, accounted // WORDS_FOR_ONE_FREE):
        absent = [word for word in absent if word not in everyday]
    if absent:
        yield Objection(f"The evidence does not account for: {', '.join(dict.fromkeys(word.text for word in absent))}.")
    elif borrowed > accounted + 1:
        yield Objection("The claim rests on parts of the source that it does not quote.")


def _weight(word: Word, weight: str) -> bool:
    return any(vocabulary().weights.get(sense) == weight for sense in word.senses)


def _is_everyday(word: Word) -> bool:
    """A plain word of the tables, which names nothing and takes no side."""
    senses = word.senses & vocabulary().weights.keys()
    return bool(senses) and not word.kind and all(vocabulary().weights[sense] in ("", "light") for sense in senses)


def _reads_alike(word: Word, said: Word) -> bool:
    """A finding that the source denies, doubts or gives to a relative cannot be borrowed as a fact."""
    return not word.kind or all(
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
    mine, theirs = case.claim.words, case.evidence.words
    at, there = mine.index(word), theirs.index(said)
    return any(
        0 <= at + step < len(mine)
        and 0 <= there + step < len(theirs)
        and theirs[there + step].supports(mine[at + step])
        for step in (-1, 1)
    )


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
