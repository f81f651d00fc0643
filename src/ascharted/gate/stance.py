"""The claim asserts what the evidence does: denied or present, certain or not, planned or done, and of whom."""

import re
from collections.abc import Iterator

from ascharted.clinical.assertion import Cue
from ascharted.clinical.lexicon import words
from ascharted.gate.case import Case
from ascharted.gate.verdict import Objection
from ascharted.gate.vocabulary import listed
from ascharted.gate.wording import NEGATIONS, Word, Wording

THINGS = ("drug", "drugs", "condition", "procedure", "investigation", "therapy")
FAMILY_HEADING = re.compile(r"\bfamily h|^f/?hx?$", re.IGNORECASE | re.MULTILINE)
CLAUSE_END = re.compile(r"[,;:(\n]|\.\s|\b(?:and|but|with|that|which|who)\b")
ENDINGS = {"STOP", "HOLD", "CANCEL", "EXCLUDE", "REFUSE", "AWAITED"}
VERBAL = re.compile(r"(?:not|n't|never|failed to)$")
FORECAST = re.compile(r"[(:] ?(?:estimated|anticipated|planned|target|expected)(?:\)| ?;|$)", re.IGNORECASE)
LATER = re.compile(r"\b(?:in|after|within) (?:about )?[\w/-]+ (?:day|week|month|year)s?\b|\bto be\b", re.IGNORECASE)


def check_negation(case: Case) -> Iterator[Objection]:
    """Paraphrase moves a "not" about, so each denial needs a counterpart, and only named things are held to it exactly."""
    pairs = [(word, said) for word in case.claim.words for said in case.matches[word] if _counts(word, said)]
    agreed = [(word, said) for word, said in pairs if _denies(word, said) and _denies(said, word)]
    for word in case.claim.words:
        support = [said for it, said in pairs if it is word]
        if (
            not support
            or "AWAITED" in word.senses
            or any(_denies(word, said) == _denies(said, word) for said in support)
        ):
            continue
        said = support[0]
        passive, its_text = (said, case.evidence) if _denies(word, said) else (word, case.claim)
        if (
            _is_denied_later(its_text, passive)
            or _is_ended(its_text, passive)
            or (word.light and word.text.lower()[:4] != said.text.lower()[:4] and _has_denial(its_text))
        ):
            continue
        if case.spoken and passive is word and agreed and not re.search(r"\bbut\b|[;.] ", case.claim.text):
            continue  # "Denies trouble with sleep" denies all that was asked
        denier, wording = (word, case.claim) if _denies(word, said) else (said, case.evidence)
        for cue in [cue for cue in denier.cues if cue.kind in NEGATIONS] or [None]:
            if cue is None:
                exact = not (case.claim.cues and case.evidence.cues and agreed)
            else:
                carried = any(cue in it.cues for pair in agreed for it in pair)
                other = case.evidence if denier is word else case.claim
                listed_item = denier.kind in THINGS and _is_object(wording, cue, denier)
                unpaired = _is_head(wording, cue, denier) or not _has_denial(other)
                in_list = bool(re.search(r",|\b(?:or|and|nor)\b|/", wording.text[cue.scope_start : cue.scope_end]))
                exact = (listed_item and ((carried and in_list) or unpaired)) or (
                    not carried and unpaired and _is_object(wording, cue, denier)
                )
            if exact:
                who = "claim denies" if denier is word else "evidence denies"
                yield Objection(
                    f"The {who} '{denier.text}', and the {'evidence' if denier is word else 'claim'} does not.", True
                )
    denial = next((cue for cue in case.claim.cues if cue.kind in NEGATIONS), None)
    if (
        denial
        and not _has_denial(case.evidence)
        and not case.evidence.senses & {"NORMAL", "SAME", "STOP", "HOLD", "ONLY", "AWAITED"}
    ):
        yield Objection(
            f"The claim says '{case.claim.text[denial.start : denial.end]}', and the evidence denies nothing."
        )


def check_certainty(case: Case) -> Iterator[Objection]:
    hedged = case.claim.uses("hedge") or any(cue.kind in ("possible", "conditional") for cue in case.claim.cues)
    for word, cue in _dropped(case, "possible", "asked"):
        if not hedged or (word.kind == "condition" and not word.cues and "CERTAIN" in case.claim.senses):
            if cue.kind == "possible" or word.kind in THINGS:
                yield Objection(f"The evidence leaves '{word.text}' uncertain.", cue.kind == "possible")
    if "OPINION" in case.evidence.senses and not hedged and not case.spoken and "ADVISER" not in case.claim.senses:
        yield Objection("The evidence gives an opinion, and the claim a fact.")
    if not (case.evidence.uses("hedge") or case.headings.uses("hedge") or case.evidence.cues):
        for word in case.claim.content:
            if word.kind == "condition" and word.has("possible") and case.matches[word]:
                yield Objection(f"The claim doubts '{word.text}', and the evidence does not.")


def check_subject(case: Case) -> Iterator[Objection]:
    of_family = bool(FAMILY_HEADING.search(case.headings.text))
    names_kin = "KIN" in case.claim.senses
    if all(any(cue.kind == "family" for cue in it.cues) for it in (case.claim, case.evidence)):
        for word in case.claim.content:
            stances = {(said.has("family"), said.has(*NEGATIONS)) for said in case.matches[word]}
            if len(stances) > 1 and (word.has("family"), word.has(*NEGATIONS)) not in stances and not word.inverted:
                yield Objection(f"The evidence says the opposite of who has '{word.text}'.", True)
    for word in case.claim.content:
        support = case.matches[word]
        if not support or "KIN" in word.senses | word.implied:
            continue
        if all(of_family or said.has("family") for said in support):
            if not word.has("family") and (not names_kin or _is_the_patients(case.claim, word)):
                yield Objection(f"In the evidence, '{word.text}' is a relative's.", True)
        elif word.has("family") and word.kind in THINGS and not of_family:
            if "KIN" not in case.evidence.senses or (
                any(cue.kind == "family" for cue in case.evidence.cues)
                and not any(said.has("family") for said in support)
            ):
                yield Objection(f"In the evidence, '{word.text}' is not a relative's.", True)


def check_timing(case: Case) -> Iterator[Objection]:
    ahead = _looks_ahead(case.claim)
    done = _is_done(case.claim)
    for word, cue in _dropped(case, "planned", "conditional"):
        said = case.evidence.text[cue.start : cue.end]
        finding = word.kind == "condition" and cue.kind == "conditional"
        if not ahead and (done or finding or word.kind == "procedure") and said.lower() not in listed("no promise"):
            yield Objection(f"In the evidence, '{word.text}' has not happened: it says '{said}'.", True)
    if FORECAST.search(case.evidence.text) and case.claim.values and not ahead:
        yield Objection("The evidence gives a forecast, and the claim a fact.", True)
    for said in case.evidence.words:
        subject = case.evidence.between(_clause_start(case.evidence, said), said.start)
        if "AWAITED" in said.senses and subject and all(map(case.echoes, subject)) and not ahead:
            if (
                case.claim.senses & {"POSITIVE", "NEGATIVE", "NORMAL", "ABNORMAL"}
                and "AWAITED" not in case.claim.senses
            ):
                yield Objection(f"In the evidence, '{subject[-1].text}' has no result yet.", True)
    planned = case.evidence.senses & {"AWAITED"} or case.headings.senses & {"PLAN", "AWAITED"}
    if planned and case.claim.uses("completion") and not ahead and not _is_done(case.evidence):
        yield Objection("The evidence gives a plan, and the claim something done.", True)
    if any(cue.kind == "planned" for cue in case.claim.cues) and case.evidence.uses("completion"):
        for word in case.claim.content:
            acts = word.kind in ("procedure", "investigation") and word.has("planned") and case.matches[word]
            if acts and not _looks_ahead(case.evidence):
                yield Objection(f"In the evidence, '{word.text}' is done, not planned.", True)


def _counts(word: Word, said: Word) -> bool:
    return (
        word.text.lower() not in listed("function")
        and said.text.lower() not in listed("function")
        and word.text[0].isalpha()
        and not (word.light and said.light and not (word.cues or said.cues))
    )


def _denies(word: Word, other: Word) -> bool:
    shared = word.senses & (other.senses | other.implied)
    inverted = (bool(shared) and shared <= word.inverted) or bool(shared & word.inverted & other.inverted)
    return word.has(*NEGATIONS) != inverted


def _has_denial(wording: Wording) -> bool:
    return (
        any(cue.kind in NEGATIONS for cue in wording.cues)
        or any(word.inverted for word in wording.words)
        or wording.uses("denial")
    )


def _is_denied_later(wording: Wording, word: Word) -> bool:
    """The word is the subject of a denial: "the alarm did not sound"."""
    stop = CLAUSE_END.search(wording.text, word.end)
    end = stop.start() if stop else len(wording.text)
    return any(
        word.end <= cue.start < end and cue.kind in NEGATIONS and VERBAL.search(wording.text, word.end, cue.end)
        for cue in wording.cues
    ) or any(it.inverted for it in wording.words if word.end < it.start < end)


def _is_ended(wording: Wording, word: Word) -> bool:
    """What is stopped, held or excluded may be said with a "not"."""
    start = _clause_start(wording, word)
    stop = CLAUSE_END.search(wording.text, word.end)
    clause = [it for it in wording.words if start <= it.start < (stop.start() if stop else len(wording.text))]
    return not word.senses & ENDINGS and any(it.senses & ENDINGS and not it.has("denied") for it in clause)


def _clause_start(wording: Wording, word: Word) -> int:
    return max((stop.end() for stop in CLAUSE_END.finditer(wording.text, 0, word.start)), default=0)


def _is_head(wording: Wording, cue: Cue, word: Word) -> bool:
    scope = wording.between(cue.scope_start, cue.scope_end)
    return word in (scope[:2] if cue.scope_start >= cue.end else scope[-2:]) or not scope


def _is_object(wording: Wording, cue: Cue, word: Word) -> bool:
    """The cue bears on the word itself, and not on something that is in, after or for it."""
    if cue.scope_start < cue.end:
        return not word.light or word.start >= cue.start
    first = next(iter(wording.between(cue.scope_start, cue.scope_end)), word)
    gap = re.split(r",|\bor\b", wording.text[first.start : word.start])[-1]
    return listed("preposition").isdisjoint(words(gap)) and (not word.light or word.start <= first.start)


def _dropped(case: Case, *kinds: str) -> Iterator[tuple[Word, Cue]]:
    """The claim's words that the evidence has only under a cue of these kinds."""
    for word in case.claim.content:
        support = case.matches[word]
        if support and all(said.has(*kinds) for said in support) and not word.has(*NEGATIONS):
            cue = next(cue for cue in support[0].cues if cue.kind in kinds)
            if word.kind in THINGS or _is_object(case.evidence, cue, support[0]):
                yield word, cue


def _is_the_patients(claim: Wording, word: Word) -> bool:
    return word.kind in THINGS and bool(
        re.search(r"(?i)\bpatient (?:has|had|is|was|takes)\b[^,;.]{0,30}$", claim.text[: word.start])
    )


def _looks_ahead(wording: Wording) -> bool:
    marked = any(cue.kind in ("planned", "conditional", "possible") for cue in wording.cues)
    return marked or wording.uses("intent") or bool(LATER.search(wording.text))


def _is_done(wording: Wording) -> bool:
    return wording.uses("completion") or wording.uses("past tense")
