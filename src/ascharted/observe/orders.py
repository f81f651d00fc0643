"""Drug orders: before admission, on the ward, and for after discharge."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Literal

from msgspec.structs import replace

from ascharted.clinical.cues import cues, meanings
from ascharted.clinical.dosing import dosing_extent, find_amounts, find_frequencies, parse_dosing
from ascharted.clinical.dosing.frequency import find_timing
from ascharted.clinical.facts import Act, Dosing, Fact, ListRule, Order, Stage
from ascharted.clinical.labs import find_tests
from ascharted.clinical.terms import find_terms
from ascharted.core.source import Span
from ascharted.observe.acts import VERBS, Clause, clauses
from ascharted.observe.details import leaving_notes
from ascharted.observe.drug_mentions import Mention, mentions
from ascharted.observe.order_rows import is_drug_row, row_orders
from ascharted.observe.passage import Passage
from ascharted.observe.stages import Place, places

_DRUGS = r"(?:med(?:ication|icine)?s?|tablets|drugs|pills|prescriptions?|rx|regimen)"
_USUAL = r"(?:home|regular|usual|other|previous|prior|pre.?admission|pre.?op\w*|pta|outpatient|own|chronic|existing|remaining|long.term|maintenance|normal|routine|old|same|admission)"
CARRY_ON = re.compile(
    rf"(?i)\b(?:resum\w+|continu\w+|cont|restart\w*|carry on|keep taking|go back (?:on|to)|stay on|no changes? (?:to|in|were made to)|home on|discharged on)\.? (?:(?:with|on|taking|all|of|the|rest|his|her|their|your) )*(?:{_USUAL} |(?<=all )|(?<=to ))+{_DRUGS}\b"
    rf"|\b(?:{_USUAL} |all (?:(?:of|his|her) )*)+{_DRUGS}\b[ :-]*(?:(?:are|is|were|to|be|remains?|should|will|all|can|otherwise) )*(?:unchanged|carry on|go on|continued?|resumed?|restarted|as before|the same|stay the same)"
    rf"|\bno other (?:med\w+ )?changes\b|\b{_DRUGS} (?:are |is )?otherwise unchanged|\botherwise (?:unchanged|as before|no changes?)\b|\b(?:everything|all) else (?:is |stays |remains |continues )?(?:unchanged|the same|as before)"
)
TAKES_NONE = re.compile(
    rf"(?i)\b(?:no|nil|not on(?: any)?|not (?:currently )?taking(?: any)?|denies(?: taking)?(?: any)?|does not take(?: any)?|doesn't take(?: any)?|without) (?:(?:regular|home|current|daily|prescri\w+|usual|long.term|chronic|maintenance|routine|outpatient|prior|other) )*{_DRUGS}\b(?! (?:allerg|chang|error|given|were given|list|hist))"
)
NONE = re.compile(
    r"(?i)\W*(?:none|nil|no|nothing|nkm)\b(?! known\b)(?:\W*$| (?:regular\w*|reg|prescribed|reported|at home|currently|taken|of note|required|needed|on|apart|other|except)\b|[.,;])"
)
NOT_KNOWN = re.compile(
    r"(?i)\b(?:unknown|not known|not available|unavailable|unable to|cannot recall|can't recall|unsure|not brought|not obtained)\b"
)
GOES_ON = re.compile(
    r"(?i)\W*(?:take|give|use|apply|inject|inhale|place|instill|dissolve|chew|sig|directions?|instructions?|dose|frequency|route|then|reason|"
    r"indication|for|what changed|start\w*|stop\w*|week \d|days? \d|reduce|decrease|increase|the correct|correct|it|this|these|that|they|new dose|"
    r"commonly|generic|was|previous|not to|do not re|restart|resume|until|last day|ends?)\b|\W*[\d½]"
)
ALIAS = re.compile(r"(?i)commonly known|generic (?:name|drug)|brand name|also known")
SUPPLY = re.compile(
    r"(?i)\W*(?:qty|quantity|disp\w*|refills?|repeats?|supply|last (?:given|dose given|taken|time)|next dose)\b"
)
HEADING_ACTS: dict[str, Act] = {
    "hold": "hold",
    "stop": "stop",
    "cancel": "cancel",
    "continue": "continue",
    "change": "change",
    "start": "start",
}


def observe(passages: Sequence[Passage]) -> list[Fact]:
    found: list[Fact] = []
    leaving = leaving_notes(passages)
    for _, group in groupby(passages, lambda passage: passage.context.note):
        note = [p for p in group if p.context.section not in ("identity", "allergies", "family")]
        reader = _NoteReader(note, places(note, bool(note) and note[0].context.note in leaving))
        found += reader.facts()
    return found


def heading_act(heading: str) -> Act:
    """ "Medicines stopped" speaks for each entry. "New and changed medicines" does not."""
    heading = re.sub(r"(?i)[(,-] ?cont(?:inue)?d\W*$", "", heading)
    said = {
        "continue" if meaning == "resume" else meaning for meaning in meanings("orders", heading)
    } & HEADING_ACTS.keys()
    if said == {"continue", "change"} and re.search(r"(?i)\bwhich|\bthat|\bwith", heading):
        return "continue" if re.search(r"(?i)\bnot?\b|without", heading) else "change"
    if said and said <= {"stop", "hold"}:
        return "hold" if said == {"hold"} else "stop"
    return HEADING_ACTS[said.pop()] if len(said) == 1 and not re.search(r"(?i)(?<!no )\bchanges\b", heading) else "take"


class _NoteReader:
    def __init__(self, note: Sequence[Passage], where: Sequence[Place]) -> None:
        self.note, self.where = note, where
        self.mentions = [
            mentions(p.text, place.listed and self.opens_line(at))
            for at, (p, place) in enumerate(zip(note, where, strict=True))
        ]

    def opens_line(self, at: int) -> bool:
        return (
            not at or self.note[at - 1].line != self.note[at].line or self.note[at - 1].heading != self.note[at].heading
        )

    def facts(self) -> Iterator[Fact]:
        subheading: tuple[Span | None, Act] = (None, "take")
        for at, (passage, place) in enumerate(zip(self.note, self.where, strict=True)):
            default = heading_act(passage.heading.quote) if passage.heading and place.listed else "take"
            if place.listed and not self.mentions[at] and len(passage.text.split()) <= 10 and not passage.columns:
                if passage.text.endswith(":") or (heading_act(passage.text) != "take" and passage.text.isupper()):
                    subheading = (passage.heading, heading_act(passage.text))
            if place.listed and subheading[0] == passage.heading and subheading[1] != "take":
                default = subheading[1]
            if passage.struck:
                default = "cancel"
            orders = list(row_orders(passage, place.stage, default)) if is_drug_row(passage) else []
            if not orders:
                yield from self.list_rules(at)
                orders = list(self.orders(at, default))
            yield from (replace(order, act="cancel") if passage.struck else order for order in orders)

    def list_rules(self, at: int) -> Iterator[ListRule]:
        passage, place = self.note[at], self.where[at]
        text, context = passage.text, passage.context

        def rule(stage: Stage, says: Literal["none", "unknown", "continue"]) -> ListRule:
            evidence = (passage.heading, passage.span) if passage.heading and place.listed else (passage.span,)
            return ListRule(text=text, evidence=evidence, context=context, stage=stage, says=says)

        plain = (
            not passage.heading
            or heading_act(passage.heading.quote) == "take"
            and not re.search(r"(?i)chang|other|otc", passage.heading.quote)
        )
        if (match := CARRY_ON.search(text)) and not re.search(r"(?i)\b(?:not|n't)\W*$", text[: match.start()]):
            if place.at_leaving or "discharge" in meanings("orders", text):
                yield rule("discharge", "continue")
        elif (
            place.listed
            and place.stage == "discharge"
            and re.fullmatch(r"(?i)\W*(?:unchanged|no changes?|as (?:before|on admission|per admission))\W*", text)
        ):
            yield rule("discharge", "continue")
        elif place.listed and plain and place.stage != "ward" and NONE.match(text):
            yield rule(place.stage, "none")
        elif TAKES_NONE.search(text) and (
            place.stage == "home"
            or context.section not in ("plan", "discharge_medications")
            and re.search(r"(?i)regular|home|usual|\btak|\bon\b", text)
        ):
            yield rule("home", "none")
        elif place.listed and place.stage == "home" and NOT_KNOWN.search(text) and not self.mentions[at]:
            yield rule("home", "unknown")

    def orders(self, at: int, default: Act) -> Iterator[Order]:
        passage, place, found = self.note[at], self.where[at], self.mentions[at]
        if not found or (at and ALIAS.match(passage.text)):
            return
        text = passage.text
        listed = place.listed and _is_entry(text, found[0])
        more = self.continuation(at) if len(found) == 1 or listed else []
        whole = " | ".join([text, *(span.quote for span in more)]) if listed else text
        read = clauses(whole, found, listed, default if listed else "take")
        for clause in read:
            if clause.act is None:
                continue
            extra = more if clause is read[-1] else []
            words = _dosing_words(whole, clause)
            if not listed and not find_amounts(words):
                words = " ".join([words, *(span.quote for span in extra)])
            dosing = parse_dosing(words, len(clause.mention.drug.ingredients))
            act = clause.act
            if (
                not listed
                and act in ("take", "cancel")
                and extra
                and (then := clauses(f"it {extra[0].quote}", [Mention(0, 2, clause.mention.drug)], True))
            ):
                corrected = re.match(r"(?i)(?:the )?correct", extra[0].quote)
                dosing = parse_dosing(extra[0].quote) if corrected and find_amounts(extra[0].quote) else dosing
                act = then[0].act or act if then[0].verb and (act == "take" or corrected) else act
            stage = place.stage_of(whole, clause, listed)
            if stage is None:
                continue
            span = passage.span if len(read) == 1 else passage.span.part(clause.start, clause.end).strip(" ,;")
            order = Order(
                text=span.quote, evidence=(passage.span, *extra), context=passage.context, drug=clause.mention.drug,
                dosing=dosing, stage=stage, act=act, reason=self.reason(at, clause, listed, extra), listed=listed and stage == place.stage,
            )  # fmt: skip
            if stage == "home" and act != "take":
                yield from self.annotated_home(order, clause, whole)
            else:
                yield order
                if stage != "home" and (act in ("change", "continue", "hold", "stop")) and _called_home(whole, clause):
                    yield replace(order, stage="home", act="take", dosing=Dosing(), reason=None, listed=False)

    def annotated_home(self, order: Order, clause: Clause, text: str) -> Iterator[Order]:
        """An entry in the list from before admission, with a word on what was done with it."""
        earlier = re.search(
            r"(?i)\b(?:ago|last (?:year|month)|no longer|not (?:currently )?taking|previously|in (?:19|20)\d\d|by (?:the |his |her )?(?:gp|pcp))\b",
            text[clause.start : clause.end],
        )
        if order.act == "stop" and earlier and not re.search(r"(?i)ran out|self|own", text):
            return
        yield replace(order, act="take", reason=None)
        if order.act != "start" and order.listed:
            yield replace(order, stage="discharge" if order.context.kind == "discharge" else "ward", listed=False)

    def continuation(self, at: int) -> list[Span]:
        """The sentences or lines that finish an order: "Take 1 tablet daily", "Reason: cough"."""
        spans: list[Span] = []
        for later in range(at + 1, min(at + 9, len(self.note))):
            passage, first = self.note[later], self.note[at]
            same_line = passage.line == self.note[later - 1].line
            alias = ALIAS.match(passage.text)
            if (
                passage.heading != first.heading
                or passage.columns
                or passage.struck
                or (self.mentions[later] and not alias)
            ):
                break
            if SUPPLY.match(passage.text) or alias:
                continue
            opens_with_dosing = any(not hit.start for hit in find_timing(passage.text))
            goes_on = (GOES_ON.match(passage.text) or opens_with_dosing) and not passage.text.endswith(":")
            if not self.where[at].listed:
                if not (
                    same_line
                    and goes_on
                    and later == at + 1
                    and re.match(r"(?i)it|this|the correct|correct|take|dose|then|new dose", passage.text)
                ):
                    break
            elif not (
                goes_on or (same_line and self.opens_line(at) and len(self.mentions[at]) == 1)
            ) or CARRY_ON.search(passage.text):
                break
            elif not same_line and not (dosing_extent(passage.text) or ":" in passage.text):
                break
            spans.append(passage.span)
        return spans

    def reason(self, at: int, clause: Clause, listed: bool, more: Sequence[Span]) -> Span | None:
        """Why: the rest of an entry, a sentence that gives a cause, or the problem that heads the paragraph."""
        passage = self.note[at]
        if (
            clause.act in ("take", "continue")
            and not listed
            and not re.search(r"\b(?:for|because|due to|given)\b", passage.text)
        ):
            return None
        if listed:
            tail = passage.span.part(
                clause.mention.aliases[-1][1] if clause.mention.aliases else clause.mention.end, clause.end
            )
            return next((why for span in (tail, *more) if (why := cause_in(span))), None)
        others = _without(passage.text, [(m.start, m.end) for m in self.mentions[at]])
        if (
            _names_a_cause(others)
            or clause.verb
            and clause.verb.value in ("replaced_by", "switch")
            or clause.act == "stop"
            and len(self.mentions[at]) > 1
            and "start" in meanings("orders", others)
        ):
            return passage.span
        first = next(p for p in self.note[: at + 1] if p.line == passage.line)
        before = self.note[at - 1] if at and self.note[at - 1].line == passage.line else None
        label = first.span.part(0, first.text.find(":")) if 0 < first.text.find(":") < 60 else None
        for span in (label, passage.heading, *more, before.span if before else None):
            if span and _names_a_problem(span.quote):
                return span
        return None


def cause_in(span: Span) -> Span | None:
    """What is left of a remark once its dosing and its verbs are taken off."""
    text = span.quote
    known = [
        (hit.start, hit.end)
        for hit in cues("orders").find(text)
        if hit.value in (*VERBS, "form", "not_a_drug", "reason", "future") and hit.value != "replaced_by"
    ]
    known += [(hit.start, hit.end) for hit in (*find_amounts(text), *find_timing(text))]
    known += [
        m.span()
        for m in re.finditer(
            r"(?i)\b(?:days?|weeks?|months?|times?|min\w*|hours?|further|another|sig|mitte|refills?|more|from|this|admission|medic\w+|how much|you|mouth|release|extended|changed)\b",
            text,
        )
    ]
    word = re.search(r"[^\W\d_]{3,}|\b(?:AF|BP|HR|HF|K)\b", _without(text, known))
    if not word:
        return None
    start = max((m.end() for m in re.finditer(r"[,;:|(]|[-–—] ", text[: word.start()])), default=0)
    start = max(
        [start, *(hit.end for hit in (*find_amounts(text), *find_frequencies(text)) if hit.end <= word.start())]
    )
    why = span.part(start).strip(" ,;:|.-–—")
    return why.strip(")") if why.quote.count(")") > why.quote.count("(") else why


def _without(text: str, ranges: Sequence[tuple[int, int]]) -> str:
    for start, end in ranges:
        text = text[:start] + " " * (end - start) + text[end:]
    return text


def _names_a_problem(text: str) -> bool:
    return bool(find_tests(text)) or any(hit.value.kind in ("condition", "symptom") for hit in find_terms(text))


def _names_a_cause(text: str) -> bool:
    said = [
        text[hit.start : hit.end].lower()
        for hit in cues("orders").find(text)
        if hit.value in ("reason", "mention", "replaces")
    ]
    firm = any(
        word not in ("for", "as", "after", "given", "per", "following", "since", "until", "pending") for word in said
    )
    return (
        firm
        or _names_a_problem(text)
        or bool(
            re.search(
                r"(?i)\b(?:as|since|given|for) (?!before|needed|required|usual|charted|per|now|\d|a |another|one|two)\w|\([a-z]{4}",
                text,
            )
        )
    )


def _is_entry(text: str, first: Mention) -> bool:
    """Under a heading of drugs, a line is an entry when the drug comes first, after a verb or a label at most."""
    lead = text[: first.start]
    lead = lead.rpartition(":")[2] if len(lead) < 60 else lead
    known = [(hit.start, hit.end) for hit in cues("orders").find(lead) if hit.value in (*VERBS, "form", "home")]
    return len(re.findall(r"[^\W\d_]{3,}", _without(lead, known))) <= 1 and not re.search(
        r"(?i)\b(?:he|she|was|no|not on|denies)\b", _without(lead, known)
    )


def _called_home(text: str, clause: Clause) -> bool:
    return bool(
        re.search(
            r"(?i)\b(?:home|usual|regular(?! insulin)|pta|long.?term|own) (?:dose of |dose )?$",
            text[: clause.mention.start][-24:],
        )
    )


def _dosing_words(text: str, clause: Clause) -> str:
    """What follows the name, with any dose or route that stands just before it, and less its other names."""
    mention = clause.mention
    after = mention.rest(text, clause.end)
    lead = re.search(
        r"(?i)(?:(?:\d[\d.,]* ?(?:mg|mcg|g|units?|puffs?|tab\w*) (?:of )?)?(?:\b(?:iv|po|oral|sq|sc|im|subcut\w*|intravenous|inhaled|prn|weekly|daily|nightly) )*)$",
        text[clause.start : mention.start][-40:],
    )
    return (
        f"{after} {lead[0]}".strip()
        if lead and not find_amounts(lead[0])
        else f"{lead[0] if lead else ''} {after}".strip()
    )
