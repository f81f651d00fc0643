"""The evidence accounts for every name and every word of substance in the claim."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ascharted.clinical.dates import MONTHS, Written
from ascharted.clinical.lexicon import located
from ascharted.clinical.quantities import Quantity
from ascharted.gate.case import Case
from ascharted.gate.relations import PEOPLE, implied_directions
from ascharted.gate.verdict import Objection
from ascharted.gate.vocabulary import listed, stem, stems, vocabulary
from ascharted.gate.wording import NEGATIONS, Word, Wording

CLAUSE = re.compile(r"^|$|[,;]|\b(?:and|but|because|due to|which|despite)\b")
MONTH = re.compile(r"(?<![\d/])(0?[1-9]|1[0-2])/(?:19|20)\d\d\b|\b(?:19|20)\d\d-(0[1-9]|1[0-2])\b")
DATED = re.compile(r"(?:\b([A-Z][a-z]{2})[a-z]* (?:\d\d?, )?)?\b((?:19|20)\d\d)\b")
AGE = re.compile(r"\b(?:aged?:? (\d\d?)\b|(\d\d?)(?: years)?(?: of age)? (?:and|or) (?:older|over|above))")
MEASURES = {"mass": "WEIGHT", "length": "DIAMETER", "time": "SPEED", "volume": "VOLUME", "pressure": "PRESSURE"}
FLAG = re.compile(
    r"\d[^\s,;]*(?: \S+/\S+)?(?: \([\d. -]+\))?,? \(?(low|high|raised|elevated)\b(?![ -]\w)", re.IGNORECASE
)
GENERAL, UNKNOWN = 2, 4  # how many accounted words pay for a word of general English, and for one that no table has
MOST_UNKNOWN = 2
PREDICATES = {"direction", "change", "act", "result", "finding", "severity", "quality", "status", "event"}


def check_content(case: Case) -> Iterator[Objection]:
    content = case.claim.content
    known = _implied(case)
    initials = _initialled(case.claim, case.evidence) | _genera(case) | _spelt_out(case)
    missing = [word for word in content if not (case.matches[word] or word.senses & known or word in initials)]
    missing = [word for word in missing if not case.denies_the_opposite(word)]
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
        codes = [said for said in case.evidence.content if said.kind == word.kind == "code" and not case.echoes(said)]
        rival = next((said for said in unused + codes if _replaces(case, word, said, bool(around))), None)
        germs = [said for said in unused if "GERM" in said.implied and "GERM" in word.implied]
        if rival := rival or next(iter(germs), None):
            yield Objection(f"The claim says '{word.text}', and the evidence '{rival.text}'.", word.kind == "drug")
        elif (around or word in initials) and _names_a_subject(case, word) and not _is_appended(case, word):
            borrowed += not word.text[0].isupper()
        else:
            absent.append(word)
    prices = {word: price for word in absent if (price := _price(case, word, unused))}
    unknown = [word for word in prices if prices[word] == UNKNOWN]
    phrase = any(second.start - first.end < 2 for first, second in pairwise(unknown))
    if sum(prices.values()) <= accounted + 2 + min(2, len(unused)) and len(unknown) <= MOST_UNKNOWN and not phrase:
        absent = [word for word in absent if word not in prices]
    if absent:
        yield Objection(f"The evidence does not account for: {', '.join(dict.fromkeys(word.text for word in absent))}.")
    elif borrowed > accounted + 1:
        yield Objection("The claim rests on parts of the source that it does not quote.")


def _implied(case: Case) -> set[str]:
    """The senses that the evidence gives without a word for them: by a heading, a date, a unit or a denial."""
    values = [it.value for it in case.evidence.values]
    known = {*case.headings.senses, *implied_directions(case)}
    known |= {f"month:{it.month}" for it in values if isinstance(it, Written)}
    known |= {f"month:{int(it[1] or it[2])}" for it in MONTH.finditer(case.evidence.text)}
    known |= {MEASURES.get(it.unit.measures, "") for it in values if isinstance(it, Quantity)}
    found = [word for word in case.evidence.content if case.is_quoted(word) and word.kind == "condition"]
    cleared = [word for word in found if word.has("denied") and not case.echoes(word)]
    if cleared and len(cleared) == len(found) and "ABNORMAL" not in case.evidence.senses:
        known |= {word.text.lower() for word in case.claim.words if word.text.lower() == "clear"}
    if ", all " in case.claim.text and any(word.has("denied") for word in case.evidence.content):
        known.add("ALL")  # "three faults, all minor"
    if "CULTURE" in case.evidence.senses and case.evidence.senses & {"SUSCEPTIBLE", "RESISTANT"}:
        known |= {stem("grew"), stem("growing")}
    if len(tests := [word for word in case.evidence.content if word.kind == "test"]) == 1 and not case.evidence.cues:
        flags = {"LOW" if it.lower() == "low" else "HIGH" for it in FLAG.findall(case.evidence.text)}
        names = {sense.removeprefix("t:").upper() for sense in tests[0].senses}
        known |= {f"{flag} {name}" for flag in flags for name in names if len(flags) == 1}  # "LOW SODIUM"
    if "EXCLUDE" in case.evidence.senses and case.claim.uses("denial"):
        known.add("ENROL")
    ages = [int(it[1] or it[2]) for it in AGE.finditer(case.evidence.text)]
    if ages and min(ages) >= 18 and not re.search(r"under|younger|less|<|up to|months|weeks|days", case.evidence.text):
        known |= {"ADULT", "ELDERLY"} if min(ages) >= 65 else {"ADULT"}
    if any(isinstance(it, Quantity) and it.high is not None for it in values):
        known.add("REFERENCE")
    if len(dates := [_month_of(it) for it in DATED.finditer(case.claim.text)]) == 2 and dates[0] != dates[1]:
        known.add("BEFORE" if dates[0] < dates[1] else "AFTER")
    return known


def _month_of(date: re.Match[str]) -> tuple[int, int]:
    name = (date[1] or "").lower()
    return int(date[2]), MONTHS.index(name) + 1 if name in MONTHS else 0


def _spelt_out(case: Case) -> set[Word]:
    """The words that an unknown abbreviation is cut from: "VUJ" is the "vesicoureteric junction"."""
    found: set[Word] = set()
    for said in case.evidence.content:
        letters = _acronym(said)
        if 2 < len(letters) < 6 and letters.isalpha() and len(said.senses) == 1 and not case.evidence.text.isupper():
            cut = "[a-z]*?[ -]?".join(letters.lower())
            for run in re.finditer(rf"\b{cut}[a-z]*", case.claim.text.lower()) if not case.echoes(said) else ():
                words = [it for it in case.claim.words if run.start() <= it.start < run.end()]
                if len(words) > 1 and not any(it.kind == "drug" or "side" in _weights(it) for it in words):
                    found.update(words)
    return found


def _genera(case: Case) -> set[Word]:
    """The "Escherichia" of "Escherichia coli", where the evidence has "E. coli", or the other way about."""
    return {
        genus
        for genus, species in pairwise(case.claim.words)
        for said in case.matches[species]
        if genus.text.istitle() and said.text.islower()
        if re.search(rf"\b{re.escape(genus.text[0])}\.? $", case.evidence.text[max(0, said.start - 4) : said.start])
        or (len(genus.text) == 1 and re.search(rf"\b{genus.text}[a-z]+ $", case.evidence.text[: said.start][-20:]))
    }


def _weights(word: Word) -> set[str]:
    return {vocabulary().weights[sense] for sense in word.senses & vocabulary().weights.keys()}


def _names_a_subject(case: Case, word: Word) -> bool:
    """The rest of the source may say what a claim is about, and not what became of it."""
    acts = re.search(r"(?:ed|es)$", word.text) and case.claim.text.startswith((" the ", " a "), word.end)
    return (
        not acts
        and "claim" not in _weights(word)
        and (
            bool(word.kind)
            or word.text.endswith(("ance", "ion"))
            or PREDICATES.isdisjoint(vocabulary().contrast.get(sense) for sense in word.senses)
        )
    )


def _price(case: Case, word: Word, unused: list[Word]) -> int | None:
    """What a word with no evidence costs, by what it could add. One that names a fact or takes a side has no price."""
    weights = _weights(word)
    if "PRELIMINARY" in word.senses and not word.kind and case.evidence.senses & {"FINAL", "AWAITED"} != {"FINAL"}:
        return GENERAL
    if _is_aspect(case, word) or _is_setting(case, word):
        return GENERAL
    if word.text.lower() in ("grade", "stage", "class") and any(it.start == word.end + 1 for it in case.claim.values):
        return None if any(it.text.lower() in ("grade", "stage", "class") for it in unused) else GENERAL
    if word.kind or weights & {"claim", "limit"} or _is_added(case, word) or _is_verdict(case, word):
        return None
    compared = case.claim.text[: word.start].endswith(("more ", "less ", " as ", "equally "))
    if any("side" in _weights(said) and _neighbours(case, word, said) == 2 for said in unused) and not compared:
        return None
    if (weights and weights <= {"", "light"}) or (compared and "COMMON" in word.senses):
        return GENERAL
    if stem(word.text.lower()) in stems("general"):  # one with a weighty sense too may reword, and may not add
        return GENERAL if not weights else UNKNOWN if unused and "side" not in weights else None
    dosed = any(0 <= value.start - word.end < 2 for value in case.claim.values)
    swapped = any(_neighbours(case, word, said) == 2 for said in unused)
    return UNKNOWN if word.text.islower() and unused and not (weights or dosed or swapped) else None


def _is_setting(case: Case, word: Word) -> bool:
    """A report need not say that a radiologist wrote it. It may name no one else, though."""
    others = [it for it in case.evidence.words if (it.senses | it.implied) & {*PEOPLE, "KIN"} and not case.echoes(it)]
    had = re.search(r"\b(?:had|underwent|needed|required|after|by) (?:an? )?$", case.claim.text[: word.start])
    return word.text.lower() in listed("setting") and not (others or had or _is_added(case, word))


def _is_aspect(case: Case, word: Word) -> bool:
    """ "Began" and "continues" add little to what is plainly happening. Said of a treatment, they are an order."""
    treated = any(it.kind in ("drug", "drugs", "therapy", "procedure") for it in case.claim.words)
    settled = case.evidence.cues or case.evidence.senses & {"STOP", "HOLD", "RESOLVE", "COMPLETED", "AWAITED"}
    dated = any(isinstance(it.value, Written) for it in case.claim.values) and "START" in word.senses
    aspect = (word.senses - word.inverted) & {"START", "CONTINUE"}
    intended = all(it.uses("intent") or it.uses("hedge") for it in (case.claim, case.evidence)) and aspect == {"START"}
    if intended and word.cues and not case.evidence.senses & {"STOP", "HOLD", "CONTINUE", "UP", "DOWN"}:
        return True
    return bool(aspect) and not (treated or settled or dated or _is_added(case, word))


def _is_added(case: Case, word: Word) -> bool:
    """Nothing else in the word's clause comes from the evidence: "... and loss of funding"."""
    edges = [found.start() for found in CLAUSE.finditer(case.claim.text)]
    start, end = max(at for at in edges if at <= word.start), min(at for at in edges if at > word.start)
    valued = any(start <= value.start < end for value in case.claim.values if value.text != "one")
    return not valued and not any(
        case.matches[it]
        for it in case.claim.words
        if start <= it.start < end and it.text.lower() not in listed("function")
    )


def _is_verdict(case: Case, word: Word) -> bool:
    """The word is all that the claim says of its subject: "The rash is new"."""
    rest = [it for it in located(case.claim.content, case.claim.values) if it.start > word.start]
    return (
        not rest
        and not word.text.endswith("ed")
        and case.claim.text[: word.start].endswith((" is ", " are ", " was ", " were "))
    )


def _is_appended(case: Case, word: Word) -> bool:
    """A closing reason, or a finding or treatment in a closing clause, is a new fact and needs its own quote."""
    later = any(case.matches[other] for other in case.claim.content if other.start > word.start)
    reason = re.search(r"\b(?:by|because of|due to) (?:\w+ )?$", case.claim.text[: word.start]) and word.text.islower()
    return not later and bool(reason or (word.kind in ("condition", "drug", "procedure") and _is_added(case, word)))


def _reads_alike(word: Word, said: Word) -> bool:
    """A finding that the source denies, doubts or gives to a relative cannot be borrowed as a fact."""
    return word.kind in ("", "code", "test", "service") or all(
        word.has(*kinds) == said.has(*kinds) for kinds in (NEGATIONS, ["family"], ["possible"], ["conditional"])
    )


def _replaces(case: Case, word: Word, said: Word, elsewhere: bool) -> bool:
    """The claim has put one drug, test, condition or name where the quote has another."""
    if word.kind in ("drug", "test", "condition", "procedure", "investigation") and word.kind == said.kind:
        return word.kind == "drug" or (elsewhere and _same_slot(case, word, said))
    if word.kind == said.kind == "code":
        return elsewhere and word.text[0] == said.text[0] and not case.claim.text.startswith(word.text)
    if word.text.isupper() and said.text.isupper() and (word, said) == (case.claim.content[0], case.evidence.words[0]):
        return f". {word.text} " in case.background.text  # each opens a sentence of its own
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
    spelt = _initials(theirs)
    found = {word for word in mine if _acronym(word) and len(_acronym(word)) > 2 and _acronym(word) in spelt}
    for acronym in filter(None, map(_acronym, theirs)):
        for run in (mine, claim.words):  # LOF keeps the "of" of "leakage of fluid"
            if (at := _initials(run).find(acronym)) >= 0 and (len(acronym) > 2 or run[at].kind not in ("drug", "test")):
                found.update(run[at : at + len(acronym)])
    return found


def _initials(run: list[Word]) -> str:
    return "".join(word.text[0].upper()[0] for word in run)


def _acronym(word: Word) -> str:
    letters = word.text.removesuffix("s")
    return letters if letters.isupper() and len(letters) > 1 and word.kind in ("", "service", "test") else ""
