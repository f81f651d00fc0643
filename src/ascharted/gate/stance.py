"""The claim asserts what the evidence does: certain or not, planned or done, and of whom."""

import re
from collections.abc import Iterator

from ascharted.clinical.assertion import Cue
from ascharted.gate.case import Case
from ascharted.gate.negation import THINGS, clause_start, is_object
from ascharted.gate.verdict import Objection
from ascharted.gate.vocabulary import listed
from ascharted.gate.wording import NEGATIONS, Word, Wording

FAMILY_HEADING = re.compile(r"\bfamily h|^f/?hx?$", re.IGNORECASE | re.MULTILINE)
RESULTS = {"POSITIVE", "NEGATIVE", "NORMAL", "ABNORMAL"}
FORECAST = re.compile(r"[(:] ?(?:estimated|anticipated|planned|target|expected)(?:\)| ?;|$)", re.IGNORECASE)
LATER = re.compile(r"\b(?:in|after|within) (?:about )?[\w/-]+ (?:day|week|month|year)s?\b|\bto be\b", re.IGNORECASE)


def check_certainty(case: Case) -> Iterator[Objection]:
    hedged = case.claim.uses("hedge") or any(cue.kind in ("possible", "conditional") for cue in case.claim.cues)
    for word, cue in _dropped(case, "possible", "asked"):
        settled = not hedged or (word.kind == "condition" and not word.cues and "CERTAIN" in case.claim.senses)
        if settled and (cue.kind == "possible" or word.kind in THINGS):
            yield Objection(f"The evidence leaves '{word.text}' uncertain.", cue.kind == "possible")
    if "OPINION" in case.evidence.senses and not (hedged or case.spoken or case.claim.uses("attribution")):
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
        elif word.has("family") and word.kind in THINGS and not any(_may_be_a_relatives(case, it) for it in support):
            yield Objection(f"In the evidence, '{word.text}' is not a relative's.", True)


def check_timing(case: Case) -> Iterator[Objection]:
    ahead = _looks_ahead(case.claim)
    done = _is_done(case.claim)
    for word, cue in _dropped(case, "planned", "conditional"):
        phrase = case.evidence.text[cue.start : cue.end]
        finding = word.kind == "condition" and cue.kind == "conditional"
        past = word.text.endswith("ed") and not case.matches[word][0].text.endswith("ed")
        happened = done or finding or past or word.kind == "procedure"
        if not ahead and happened and phrase.lower() not in listed("no promise"):
            yield Objection(f"In the evidence, '{word.text}' has not happened: it says '{phrase}'.", True)
    if FORECAST.search(case.evidence.text) and case.claim.values and not ahead:
        yield Objection("The evidence gives a forecast, and the claim a fact.", True)
    if case.claim.senses & RESULTS and "AWAITED" not in case.claim.senses and not ahead:
        for said in (said for said in case.evidence.words if "AWAITED" in said.senses):
            subject = case.evidence.between(clause_start(case.evidence, said), said.start)
            if subject and all(map(case.echoes, subject)):
                yield Objection(f"In the evidence, '{subject[-1].text}' has no result yet.", True)
    planned = case.evidence.senses & {"AWAITED"} or case.headings.senses & {"PLAN", "AWAITED"}
    if planned and case.claim.uses("completion") and not ahead and not _is_done(case.evidence):
        yield Objection("The evidence gives a plan, and the claim something done.", True)
    if any(cue.kind == "planned" for cue in case.claim.cues) and case.evidence.uses("completion"):
        for word in case.claim.content:
            acts = word.kind in ("procedure", "investigation") and word.has("planned") and case.matches[word]
            if acts and not word.has(*NEGATIONS) and not _looks_ahead(case.evidence):
                yield Objection(f"In the evidence, '{word.text}' is done, not planned.", True)


def _dropped(case: Case, *kinds: str) -> Iterator[tuple[Word, Cue]]:
    """The claim's words that the evidence has only under a cue of these kinds."""
    for word in case.claim.content:
        support = case.matches[word]
        if support and all(said.has(*kinds) for said in support) and not word.has(*NEGATIONS):
            cue = next(cue for cue in support[0].cues if cue.kind in kinds)
            if word.kind in THINGS or is_object(case.evidence, cue, support[0]):
                yield word, cue


def _may_be_a_relatives(case: Case, said: Word) -> bool:
    """A cue says so, or a relative is named in the same sentence and no cue says what is theirs."""
    if any(cue.kind == "family" for cue in case.evidence.cues):
        return said.has("family")
    kin = [word.start for word in case.evidence.words if "KIN" in word.senses | word.implied]
    return bool(FAMILY_HEADING.search(case.headings.text)) or any(
        ". " not in case.evidence.text[min(at, said.start) : max(at, said.start)] for at in kin
    )


def _is_the_patients(claim: Wording, word: Word) -> bool:
    return word.kind in THINGS and bool(
        re.search(r"(?i)\bpatient (?:has|had|is|was|takes)\b[^,;.]{0,30}$", claim.text[: word.start])
    )


def _looks_ahead(wording: Wording) -> bool:
    marked = any(cue.kind in ("planned", "conditional", "possible") for cue in wording.cues)
    return marked or wording.uses("intent") or bool(LATER.search(wording.text))


def _is_done(wording: Wording) -> bool:
    return wording.uses("completion") or wording.uses("past tense")
