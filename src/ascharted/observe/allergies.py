"""Allergies, and the chart's word that there are none, or that nobody knows."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

from ascharted.clinical.assertion import assertion
from ascharted.clinical.cues import cues
from ascharted.clinical.drugs import drug, find_classes, find_drugs
from ascharted.clinical.facts import Allergy, Drug, Fact
from ascharted.clinical.lexicon import Hit
from ascharted.clinical.terms import find_terms
from ascharted.core.source import Span
from ascharted.observe.passage import Passage


def observe(passages: Sequence[Passage]) -> list[Fact]:
    found: list[Fact] = []
    for at, passage in enumerate(passages):
        if passage.context.section == "family":
            continue
        under_heading = passage.context.section == "allergies" or (
            bool(passage.columns) and bool(re.search(r"(?i)allerg", passage.columns[0].quote))
        )
        opens_line = not at or passages[at - 1].line != passage.line or passages[at - 1].heading != passage.heading
        found += _listed(passage, opens_line) if under_heading else _in_prose(passage)
    return found


def _allergy(
    passage: Passage, span: Span, status: Literal["allergic", "none", "unknown"], substance: Drug | None = None
) -> Allergy:
    span = span.strip(" .,;|")
    labelled = passage.context.section == "allergies" and passage.heading
    evidence = (passage.heading, span) if labelled and passage.heading and status != "allergic" else (span,)
    text = re.sub(r"(?: ?\|)+ ?", ", ", span.quote)
    if labelled and passage.heading and status != "allergic" and not re.search(r"(?i)allerg|nk[df]*a", text):
        text = f"{passage.heading.quote}: {text}"
    return Allergy(text=text, evidence=evidence, context=passage.context, status=status, substance=substance)


def _substances(text: str) -> list[Hit[Drug]]:
    found = find_drugs(text)
    others = [
        Hit(start, end, Drug(text[start:end]))
        for start, end, meaning in cues("allergies").find(text)
        if meaning == "substance"
    ]
    for hit in (*find_classes(text), *others):
        if not any(hit.start < other.end and other.start < hit.end for other in found):
            found.append(hit)
    return sorted(found, key=lambda hit: hit.start)


def _listed(passage: Passage, opens_line: bool) -> Iterator[Allergy]:
    text = passage.text
    hits = cues("allergies").find(text)
    for hit in hits:
        if hit.value == "none" or (
            hit.value in ("bare none", "unknown") and not hit.start and not _substances(text[: hit.end + 14])
        ):
            other_kind = re.match(
                r"(?i) (?:to )?(?:food|latex|other|env|contrast|reaction|problem|rash|history of (?!allerg|drug))",
                text[hit.end :],
            )
            if not other_kind and (hit.value == "none" or opens_line):
                yield _allergy(
                    passage, passage.span.part(hit.start, hit.end), "unknown" if hit.value == "unknown" else "none"
                )
                break
    substances = [
        hit
        for hit in _substances(text)
        if not _excused(text, hit, hits) and text.count("(", 0, hit.start) <= text.count(")", 0, hit.start)
    ]
    if not opens_line and not any(hit.value in ("allergic", "reaction") for hit in hits) and len(text.split()) > 4:
        return
    substances = [
        hit
        for before, hit in zip([None, *substances], substances, strict=False)
        if before is None
        or not (text[before.end : hit.start] == " " or cues("allergies").get(text[hit.start : hit.end]) == "rescue")
    ]
    if "|" in text and passage.columns:
        substances = substances[:1]
    starts = [_item_start(text, hit, before) for before, hit in zip([None, *substances], substances, strict=False)]
    for hit, start, end in zip(substances, starts, [*starts[1:], len(text)], strict=False):
        stop = next((h.start for h in hits if h.value in ("none", "tolerated") and hit.end <= h.start < end), end)
        span = passage.span.part(
            start, start + len(re.sub(r"(?i)(?:\W+(?:and|but|has|also|otherwise))*[\s,;/&(]*$", "", text[start:stop]))
        )
        yield _allergy(passage, span, "allergic", hit.value)
    unnamed = (
        not _substances(text)
        and opens_line
        and not any(
            hit.value in ("none", "bare none", "unknown", "tolerated", "label")
            for hit in hits
            if hit.value == "none" or not hit.start
        )
    )
    name = re.match(r"[^\W\d_][\w -]{2,30}?(?= ?[-–—:(,|.]| *$)", text)
    if (
        unnamed
        and name
        and len(name[0].split()) <= 3
        and not cues("allergies").get(name[0])
        and not re.match(r"(?i)dr\b", text)
    ):
        if (
            passage.heading
            and passage.heading.start is not None
            and (passage.span.start or 0) - passage.heading.start < 60
        ) or any(h.value == "reaction" for h in hits):
            yield _allergy(passage, passage.span, "allergic", drug(name[0]))


def _item_start(text: str, hit: Hit[Drug], before: Hit[Drug] | None) -> int:
    floor = before.end if before else 0
    breaks = [floor + m.end() for m in re.finditer(r"[,;/&]|\band\b|  ", text[floor : hit.start])]
    return breaks[-1] if breaks else hit.start if before else 0


def _excused(text: str, substance: Hit[Drug], hits: Sequence[Hit[str]]) -> bool:
    """Tolerated, denied, a relative's, or what was given to treat the reaction."""
    for hit in hits:
        between = text[hit.end : substance.start] if hit.start < substance.start else text[substance.end : hit.start]
        if hit.value == "tolerated" and not re.search(
            r"[;(]|\bbut\b" if hit.start < substance.start else r"[;,(]|\bbut\b", between
        ):
            leads = hit.start < substance.start or not _substances(text[hit.end : hit.end + 24])
            if (
                leads
                and len(between.split()) <= 5
                and not re.search(r"(?i)\b(?:not|cannot|n't|poorly) $", text[: hit.start])
            ):
                return True
        if hit.value == "none" and hit.start <= substance.start < hit.end:
            return True
    if re.search(r"(?i)\b(?:she herself|he himself)\b", text[: substance.start]):
        return True
    after_none = any(hit.value == "none" and hit.end <= substance.start for hit in hits)
    state = assertion(text, substance.start, substance.end)
    return state == "relative" or (
        state == "absent" and not after_none and not re.search(r"(?i)avoid|do not give|not? tolerate", text)
    )


def _in_prose(passage: Passage) -> Iterator[Allergy]:
    text = passage.text
    hits = cues("allergies").find(text)
    if not hits:
        return
    for hit in hits:
        if hit.value == "none":
            yield _allergy(passage, passage.span.part(hit.start, hit.end), "none")
    if unknown := re.search(
        r"(?i)\ballerg\w+(?: status| history)?\W+(?:is |are )?(?:unknown|not known|unobtainable|not obtained)", text
    ):
        yield _allergy(passage, passage.span.part(*unknown.span()), "unknown")
    if not any(hit.value in ("allergic", "reaction") for hit in hits):
        return
    substances = [hit for hit in _substances(text) if not _excused(text, hit, hits)]
    linked: Hit[str] | None = None
    for before, substance in zip([None, *substances], substances, strict=False):
        in_list = (
            linked
            and before
            and re.fullmatch(r"(?i)(?: ?\([^()]*\))?,? (?:and |or |and to |& )?", text[before.end : substance.start])
        )
        linked = linked if in_list else next((hit for hit in hits if _links(text, hit, substance)), None)
        if linked and assertion(text, linked.start, linked.end) not in ("absent", "relative", "planned"):
            start = (
                substance.start
                if in_list
                or (
                    linked.value == "allergic"
                    and linked.start < substance.start
                    and text[linked.start : linked.end].lower().startswith("allerg")
                )
                else min(linked.start, substance.start)
            )
            end = max(linked.end, substance.end)
            detail = re.match(
                r"(?i) ?\([^()]{1,60}\)|,? which (?:gives?|causes?|gave|caused) [^,.;]{1,40}| ?[-–:] [^,.;]{1,30}",
                text[end:],
            )
            yield _allergy(
                passage, passage.span.part(start, end + (detail.end() if detail else 0)), "allergic", substance.value
            )


def _links(text: str, cue: Hit[str], substance: Hit[Drug]) -> bool:
    """ "Allergic to X", "X allergy", "X gives him hives", "anaphylaxis with X"."""
    leads = cue.start < substance.start
    between = text[cue.end : substance.start] if leads else text[substance.end : cue.start]
    if cue.value == "allergic":
        pattern = (
            r"(?i)\W*(?:(?:is|are|only|reaction|include\w*|listed|recorded) )*(?:to|of|with|:|-)? ?(?:(?:both|the|iv|oral|inj|tab|cap)\.? ?)?"
            if leads
            else r"(?i)(?: (?:drugs?|antibiotics?|dye|products))?[ -]"
        )
        return bool(re.fullmatch(pattern, between)) and (
            not leads
            or bool(between.strip())
            or text[cue.start : cue.end].lower().endswith(("to", "have", "take", "tolerate", "given"))
        )
    if cue.value != "reaction" or any(term.value.kind == "procedure" for term in find_terms(between)):
        return False
    if leads:
        grave = not re.fullmatch(r"(?i)wheez\w+|swelling|collapse|itch\w*|pruritus", text[cue.start : cue.end])
        return grave and bool(
            re.fullmatch(
                r"(?i)(?: \w+){0,3}? (?:to|with|from|after|on|due to|secondary to|attributed to|following)(?: (?:the|a|first|second|dose|of|iv|oral|taking|receiving))* ",
                between,
            )
        )
    causes = r"(?i)(?:\W+\w+){0,2}?\W+(?:gives?|gave|causes?|caused|made|makes|induced|brings?|brought)\b"
    return len(between.split()) <= 7 and bool(re.match(causes, between))
