"""Whether a drug is one from before admission, one given on the ward, or one to take home."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ascharted.clinical.cues import cues
from ascharted.clinical.dosing import find_amounts, find_frequencies
from ascharted.clinical.facts import Context, Stage
from ascharted.clinical.lexicon import Hit
from ascharted.observe.acts import Clause
from ascharted.observe.drug_mentions import mentions
from ascharted.observe.headings import section_named
from ascharted.observe.passage import Passage

LISTS: dict[str, Stage] = {"home_medications": "home", "ward_medications": "ward", "discharge_medications": "discharge"}
BACKGROUND = ("past_history", "past_surgery", "social")
NARRATIVE = ("course", "history", "complaint", "examination", "results", "microbiology", "imaging", "procedures")
TAKES_HISTORY = ("admission", "emergency", "pharmacy", "consult", "other")
TREATMENT = re.compile(r"(?i)^(?:rx|treatments?|therapy|orders|prescri\w+)\b|\borders\b")
PAST_TENSE = re.compile(r"(?i)\b(?:was|were|had|received|required|got|during|initially|on admission|day \d)\b")
ON = re.compile(
    r"(?i)(?:\bon|\bwith|\bfor which \w+ takes|[(–—-]) ?(?:(?:tab|inj|cap|t|daily|oral|weekly|long.term|regular|low.dose|a|both)\b\.? ?)*$"
)
OPENING = re.compile(r"(?i)\b(?:year.old|y/?o|y\.o|k/c/o|known|history of|h/o|hx of|pmh|background)\b|\b\d\d ?[MF]\b")


class Place(NamedTuple):
    """What a passage's place in its note says of the drugs in it."""

    stage: Stage
    listed: bool
    at_leaving: bool
    context: Context
    carried: Stage | None = None  # what the paragraph has said so far: "At home he takes... He also takes..."

    def stage_of(self, text: str, clause: Clause, listed: bool) -> Stage | None:
        if clause.ward_only and not (listed and self.stage == "home"):
            return None if self.stage == "home" else "ward"
        if listed:
            return self.stage
        hits = cues("orders").find(text)
        before = [
            hit for hit in hits if hit.start < clause.mention.start and hit.value in ("home", "discharge", "earlier")
        ]
        after = [hit for hit in hits if clause.mention.end <= hit.start < clause.end]
        if any(hit.value == "home" for hit in before) and find_frequencies(text[clause.start : clause.end]):
            before = [
                hit for hit in before if text[hit.start : hit.end].lower() != "took"
            ]  # "before admission she took"
        said = before[-1].value if before else None
        verb = clause.verb.value if clause.verb else None
        if said == "discharge" or any(hit.value == "discharge" for hit in after):
            if re.search(
                r"(?i)(?:before|prior to|until|last|previous|recent) (?:\w+ )?discharge", text
            ) or self.context.section in (*BACKGROUND, "complaint"):
                return "ward"
            return "discharge" if self.at_leaving or self.context.kind not in ("admission", "emergency") else "ward"
        if self.stage == "discharge" and self.carried != "home":
            history = (
                said == "home"
                and verb is None
                and re.search(
                    r"(?i)prior|before|pre.?adm|came in|was (?:on|taking)|at home \w+ t", text[: clause.mention.start]
                )
            )
            told = PAST_TENSE.search(text[clause.start : clause.end]) and clause.act not in (
                "stop",
                "hold",
                "change",
                "cancel",
            )
            return "home" if history else "ward" if told and self.context.kind != "addendum" else "discharge"
        history = self.stage == "home" or self.context.kind in (*TAKES_HISTORY, "discharge")
        history = history or bool(
            re.search(
                r"(?i)\b(?:takes|at home|home med|(?:prior to|before|on) (?:admission|arrival|presentation))", text
            )
        )
        if history and verb in (None, "start", "continue") and self._from_home(text, clause, said, after):
            past = said == "earlier" or any(hit.value == "earlier" for hit in after)
            return None if past else "home"
        if self.stage == "home" and (self.listed or self.context.section in BACKGROUND):
            return (
                "home"
                if self.listed
                and said != "earlier"
                and clause.act in ("take", "continue")
                and not re.search(r"(?i)\b(?:finished|completed|not taking)\b", text)
                else None
            )
        if self.at_leaving and self.context.section not in ("history", "complaint") and self._looks_ahead(text, clause):
            return "discharge"
        return "ward"

    def _from_home(self, text: str, clause: Clause, said: str | None, after: Sequence[Hit[str]]) -> bool:
        lead = text[: clause.mention.start]
        if re.search(r"(?i)\b(?:given|received|treated with) (?:\w+ )?$", lead):
            return False
        if clause.verb and clause.verb.start < clause.mention.start:
            return clause.verb.value == "start" and bool(
                re.search(r"(?i)(?:weeks?|months?|years?|fortnight) ago\b|last (?:month|year)", text)
                or self.stage == "home"
                and re.search(r"(?i)\bago\b|recently|last week", text)
            )
        if (
            said == "home"
            or self.carried == "home"
            or any(
                h.value == "home" and re.match(r"(?i)at home|prior|before|pta|otc|over", text[h.start :]) for h in after
            )
        ):
            return self.context.section not in ("plan", "advice", "follow_up") and not re.match(
                r"(?i)home (?:today|with)", text
            )
        in_history = self.stage == "home" or bool(OPENING.search(lead))
        on = ON.search(lead[-30:]) or (clause.start and re.search(r"(?i)\bon\b", lead))
        return (
            in_history
            and bool(on or self.context.section == "past_history")
            and not re.search(r"(?i)\btreated|\bgiven|\bstarted", lead)
        )

    def _looks_ahead(self, text: str, clause: Clause) -> bool:
        own = text[clause.start : clause.end]
        ahead = re.search(
            r"(?i)\b(?:will|should|is to|to complete|to continue|until (?:seen|review|follow)|more days|further \d)",
            own,
        )
        return bool(ahead) and not re.search(r"(?i)\b(?:was|were)\b", own)


def places(note: Sequence[Passage], at_leaving: bool) -> list[Place]:
    """One for each passage of a note."""
    sections = [passage.context.section for passage in note]
    found: list[Place] = []
    carried: Stage | None = None
    for at, passage in enumerate(note):
        context, heading = passage.context, passage.heading.quote if passage.heading else ""
        listed = context.section.endswith("medications")
        if context.section == "home_medications" and _means_take_home(note, heading):
            stage: Stage = "discharge"
        elif context.section in LISTS:
            stage = LISTS[context.section]
        elif context.section == "medications":
            stage = _plain_list(context, heading, sections[at:], at_leaving)
        elif context.kind == "administration":
            stage, listed = "ward", True
        elif context.section in BACKGROUND and _in_a_bare_list(note, at):
            stage, listed = "home", True
        elif context.section in BACKGROUND or (
            context.section in ("history", "complaint") and context.kind != "progress"
        ):
            stage = "home"
        elif (
            at_leaving
            and context.section not in NARRATIVE
            and (
                context.kind in ("discharge", "addendum")
                or context.section in ("plan", "assessment", "advice", "follow_up", "disposition", "")
            )
        ):
            stage, listed = (
                "discharge",
                _stands_as_order(passage) and (context.kind in ("discharge", "addendum") or _in_a_bare_list(note, at)),
            )
        elif (
            context.kind in ("pharmacy", "admission")
            and context.section in ("", "examination")
            and _in_a_bare_list(note, at)
        ):
            stage, listed = "home", True
        else:
            stage = "ward"
        if at and note[at - 1].line != passage.line and not (passage.item and carried and _announces(note, found, at)):
            carried = None
        if carried == "home" and passage.item and _stands_as_order(passage) and not listed:
            stage, listed = "home", True
        also = carried == "home" and (
            listed or bool(re.search(r"(?i)\b(?:also|too|as well|in addition)\b", passage.text))
        )
        found.append(Place(stage, listed, at_leaving, context, "home" if also else None))
        if re.search(
            r"(?i)\b(?:at home|takes|home med|regular med|usual med|on admission \w+ was (?:on|taking))", passage.text
        ):
            carried = (
                "home" if stage != "discharge" or not re.search(r"(?i)resum|contin|will|should", passage.text) else None
            )
        elif not listed and not also:
            carried = None
    return found


def _means_take_home(note: Sequence[Passage], heading: str) -> bool:
    """On a sheet of discharge instructions with no other list and no history, "Home medications" are those to take."""
    if note[0].context.kind != "discharge" or not re.fullmatch(r"(?i)home med\w*", heading):
        return False
    others = {"history", "past_history", "medications", "discharge_medications"}
    return not any(p.context.section in others or re.search(r"(?i)\b(?:resume|except)\b", p.text) for p in note)


def _announces(note: Sequence[Passage], found: Sequence[Place], at: int) -> bool:
    """Whether the line before opens a list, or is in one."""
    return note[at - 1].text.endswith(":") or found[-1].listed


def _plain_list(context: Context, heading: str, sections_after: Sequence[str], at_leaving: bool) -> Stage:
    """A list headed only "Medications" or "Rx"."""
    if context.kind == "discharge":
        acts = any(hit.value in ("start", "stop", "hold", "change", "continue") for hit in cues("orders").find(heading))
        if not acts and (
            "discharge_medications" in sections_after
            or "course" in sections_after
            and "medications" in sections_after[sections_after.index("course") :]
        ):
            return "ward" if TREATMENT.search(heading) else "home"
        return "discharge"
    if at_leaving:
        return "discharge" if not re.search(r"(?i)current|active", heading) else "ward"
    takes_history = (
        context.kind in TAKES_HISTORY and not TREATMENT.search(heading) and not re.search(r"(?i)\bnew\b|start", heading)
    )
    if context.kind == "other" and not section_named(heading):
        return "ward"
    return "home" if takes_history and (context.kind != "consult" or "current" not in heading.lower()) else "ward"


def _in_a_bare_list(note: Sequence[Passage], at: int) -> bool:
    """Orders one under another, with no verb and no drip among them, under a heading that we do not know."""
    beside = [note[i] for i in (at - 1, at + 1) if 0 <= i < len(note)]
    plain = not re.search(r"(?i)\b(?:iv|inj|stat|start|give|given)\b", note[at].text)
    return (
        plain
        and _stands_as_order(note[at])
        and (note[at].context.kind == "pharmacy" or any(map(_stands_as_order, beside)))
    )


def _stands_as_order(passage: Passage) -> bool:
    """A line of its own that opens with a drug and its dosing."""
    text = passage.text
    if not (passage.item or passage.columns or "|" in text) or not (find_amounts(text) or find_frequencies(text)):
        return False
    found = mentions(text)
    return bool(found) and len(text[: found[0].start].split()) <= 2 and not PAST_TENSE.search(text[: found[0].end + 12])
