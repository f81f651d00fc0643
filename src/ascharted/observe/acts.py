"""What a sentence does with each drug that it names: start, stop, hold, change, continue or cancel."""

import re
from collections.abc import Sequence
from typing import NamedTuple, cast

from ascharted.clinical.assertion import cue as assertion_cue
from ascharted.clinical.cues import cues
from ascharted.clinical.dates import find_dates
from ascharted.clinical.dosing import dosing_extent, find_amounts, find_frequencies
from ascharted.clinical.dosing.frequency import find_timing
from ascharted.clinical.facts import Act
from ascharted.clinical.lexicon import Hit
from ascharted.observe.drug_mentions import Mention

VERBS = ("start", "continue", "resume", "change", "switch", "stop", "hold", "cancel", "done", "replaced_by")
CLAUSE_END = re.compile(
    r";|, (?=and |but |so |then )|\b(?:but|however|whereas)\b| and (?=(?:he|she|we|i|they|the patient|will)\b)", re.I
)
ENDS_ITS_CLAUSE = re.compile(r"(?<=ed|ld)(?:,| and\b| [-–] [a-z])")  # "drip stopped, now on insulin"
SEPARATOR = re.compile(r"[,;+&]|\b(?:and|plus|then|also|or|as well as|along with|together with)\b", re.IGNORECASE)
PASSIVE = re.compile(
    r"(?i)(?:\b(?:was|were|is|are|been|be|being|remains?|now|all|both|also|then|therefore)|[:|(=>–—-]) *$"
)
LATER = re.compile(
    r"(?i)\b(?:until|till|once (?!daily|a |weekly|per|every|at )|when (?!required|needed)|only if|if (?!needed|required)|pending"
    r"|(?:in|after) (?:\d+|one|two|three|four|a) ?(?:-\d+ ?)?(?:days?|weeks?|h\w*|/7|/52)|after (?:review|the|seen|repeat|your|his|her|complet|finish|antibiot)"
    r"|at (?:follow|review|clinic)|(?:by|per) (?:the |his |her )?(?:gp|pcp)|as (?:an )?outpatient)"
)
FOR_NOW = re.compile(
    r"(?i)\b(?:until|till|for now|temporar\w+|whil(?:e|st)|pending|pre.?op|for (?:surgery|theatre|procedure|\d+ ?(?:days?|h\w*|weeks?)))\b"
)
FOR_GOOD = re.compile(
    r"(?i)\b(?:permanent\w*|for good|altogether|indefinitely|not to (?:be )?re(?:start|sume)\w*|do not re(?:start|sume)\W*$|never)"
)


class Clause(NamedTuple):
    """One drug's share of a sentence."""

    mention: Mention
    start: int
    end: int
    act: Act | None  # None where nothing is ordered: the drug is denied, only considered, or merely spoken of
    ward_only: bool = False
    verb: Hit[str] | None = None


def clauses(text: str, found: Sequence[Mention], listed: bool, default: Act = "take") -> list[Clause]:
    """`default` is what the heading of a list says of its entries."""
    hits = [
        hit
        for hit in cues("orders").find(text)
        if not any(mention.start < hit.end and hit.start < mention.end for mention in found) and _is_meant(text, hit)
    ]
    ordered = [
        mention for number, mention in enumerate(found) if not _only_spoken_of(text, found, number, hits, listed)
    ]
    starts = [
        _clause_start(text, before, mention, hits) for before, mention in zip([None, *ordered], ordered, strict=False)
    ]
    ends = [*starts[1:], len(text)]
    done: list[Clause] = []
    for number, mention in enumerate(ordered):
        start, end = starts[number], ends[number]
        if stop := next((m for m in CLAUSE_END.finditer(text, mention.end, end) if not listed and m[0] != ";"), None):
            end = stop.start() if dosing_extent(text[stop.start() : end]) == 0 or stop[0].startswith(" and") else end
        before = [hit for hit in hits if start <= hit.start < mention.start]
        after = [hit for hit in hits if mention.end <= hit.start < end]
        verb = _own_verb(text, mention, before, after, listed)
        if verb and verb.value == "except":
            verb = _shared_verb(text, number, ordered, starts, ends, hits, []) or verb
        if verb is None and not listed or verb is None and default == "take":
            verb = _shared_verb(text, number, ordered, starts, ends, hits, done)
        act = _act(text, verb, mention, start, end, hits) if verb else default
        if (
            verb
            and verb.value in ("change", "switch", "stop", "continue")
            and _hands_over(text, mention, ordered[number + 1 :])
        ):
            act = "stop" if verb.value != "continue" else act
        elif done and done[-1].act == "stop" and _hands_over(text, done[-1].mention, [mention]):
            act = "start"
        if any(hit.value == "replaces" for hit in before[-2:]):
            act = "stop"
        elif act == "take" and any(hit.value == "replaces" and hit.start >= mention.end for hit in hits):
            act = "start"
        ward_only = any(hit.value == "done" and not _is_end_date(text, hit, listed) for hit in (*before, *after))
        ward_only = ward_only or bool(verb and verb.value == "done" and verb not in after)
        done.append(Clause(mention, start, end, _asserted(text, mention, act, verb, listed), ward_only, verb))
    return done


def _is_meant(text: str, hit: Hit[str]) -> bool:
    """Leaves out the other senses of the shortest cues."""
    word, after, before = (
        text[hit.start : hit.end].lower(),
        text[hit.end : hit.end + 24],
        text[max(0, hit.start - 16) : hit.start],
    )
    if word in ("d/c", "dc"):
        return not re.match(r"(?i):? ?(?:home|today|to |meds|medic|date|summary|plan)", after) and not re.search(
            r"(?i)(?:at|on|for|after) $", before
        )
    if hit.value in ("stop", "hold") and (
        re.search(r"(?i)\bthen,? $|\band $", before)
        and re.match(r"\W*$", after)
        or re.match(
            r"(?i):? ?(?:date|if\b|when\b|once\b|for (?:s?bp|hr|sys|heart|loose|sed|diar|pulse)|on sick|after \d|on \d|in \d)",
            after,
        )
    ):
        return (
            word.endswith("ed")
            or word == "held"
            or bool(re.match(r"(?i) (?:on \d)", after))
            and word not in ("stop", "cease")
        )
    if word in ("up to", "down to"):
        return bool(re.search(r"(?i)\b(?:go\w*|went|gone|is|was|dose|now) $", before))
    if word in (
        "remove",
        "removed",
        "cut",
        "complete",
        "keep",
        "off",
        "error",
        "lower",
        "new",
        "raise",
        "raised",
        "double",
        "ct",
    ):
        if word in ("error", "new") and re.match(r"\W*$| ?[|:)\]-]| [A-Z]{2}\b", after):
            return True
        return not re.match(
            r"(?i) (?:patch|after|at |in |half|the course|course|blood|lobe|onset|oxygen|o2|af\b|diagnos|head|scan|chest|abd)",
            after,
        )
    return True


def _is_end_date(text: str, hit: Hit[str], listed: bool) -> bool:
    """In a take-home list, "last dose 12/5" ends a course, or says when the ward last gave the drug."""
    word = text[hit.start : hit.end].lower()
    dated = word in ("last dose", "final dose") and (listed or dosing_extent(text[: hit.start]) > 0)
    return dated or (listed and not re.search(r"only|inpatient|hospital|not |completed|finished", word))


def _only_spoken_of(text: str, found: Sequence[Mention], number: int, hits: Sequence[Hit[str]], listed: bool) -> bool:
    mention = found[number]
    floor = found[number - 1].end if number else 0
    lead = [
        hit for hit in hits if floor <= hit.start < mention.start and hit.value not in ("form", "not_a_drug", "home")
    ]
    rest = text[mention.end : found[number + 1].start if number + 1 < len(found) else None]
    dosed = any(amount.start < 24 for amount in find_amounts(rest))
    if lead and lead[-1].value == "mention" and len(text[lead[-1].end : mention.start].split()) <= 2:
        return True
    if not number:
        return False
    gap = text[floor : mention.start]
    if lead and lead[-1].value in ("replaces", "replaced_by"):
        return listed and not dosed
    bracketed = text.count("(", 0, mention.start) > text.count(")", 0, mention.start)
    acted_on = any(hit.value in VERBS for hit in lead) or any(
        h.value in VERBS and 0 <= h.start - mention.end < 8 for h in hits
    )
    joined = re.search(
        r"(?i)(?:[,;+&/]|\b(?:and|plus|or))\s*(?:(?:the|his|her|a|an|tab|inj|cap|syp|oral|po|iv|sq|sc)\b\.? ?)*$", gap
    )
    if listed:
        return not (joined and not bracketed or dosed and not bracketed and "|" not in gap)
    return (
        not dosed
        and not acted_on
        and not joined
        and not re.search(r"(?i)(?:\bto|\bwith|\bfor|>|→) (?:\w+ ){0,2}$", gap)
        and (bracketed or bool(lead and lead[-1].value == "reason"))
    )


def _clause_start(text: str, before: Mention | None, mention: Mention, hits: Sequence[Hit[str]]) -> int:
    """Where the words about the drug before end, and those about this one begin."""
    if before is None:
        return max((m.end() for m in CLAUSE_END.finditer(text, 0, mention.start)), default=0)
    floor = before.aliases[-1][1] if before.aliases else before.end
    gap = text[floor : mention.start]
    if ends := [m.end() for m in CLAUSE_END.finditer(gap)]:
        return floor + ends[-1]
    lead_dose = re.search(r"(?i)\d[\d.]* ?(?:mg|mcg|g|units?) (?:of )?$", gap)
    dosed = dosing_extent(
        gap[: lead_dose.start()] if lead_dose else re.sub(r"(?i)\b(?:oral|po|iv|sq|sc|subcut)\W*$", "", gap)
    )
    separators = [m.start() for m in SEPARATOR.finditer(gap) if m.start() >= dosed] or [
        m.start() for m in SEPARATOR.finditer(gap)
    ][-1:]
    verbs = [
        hit.start - floor
        for hit in hits
        if floor <= hit.start < mention.start and hit.value in (*VERBS, "replaces", "except")
    ]
    leading = [
        at for at in separators if verbs and at < verbs[-1] and not any(at < other < verbs[-1] for other in separators)
    ]
    if leading and not any(at > verbs[-1] for at in separators):
        return floor + leading[0]
    if separators:
        return floor + separators[-1]
    handing = next(
        (hit for hit in hits if floor <= hit.start < mention.start and hit.value in ("replaces", "except")), None
    )
    return handing.start if handing else floor + (lead_dose.start() if lead_dose else len(gap))


def _own_verb(
    text: str, mention: Mention, before: Sequence[Hit[str]], after: Sequence[Hit[str]], listed: bool
) -> Hit[str] | None:
    leading = [hit for hit in before if hit.value in (*VERBS, "except") and not ENDS_ITS_CLAUSE.match(text, hit.end)]
    trailing = [hit for hit in after if hit.value in VERBS and _follows(text, mention, hit, listed)]
    if leading and leading[-1].value == "except":
        return trailing[0] if trailing else leading[-1]
    if (
        len(leading) > 1
        and leading[-1].value in ("start", "done")
        and leading[-2].value in ("stop", "hold", "continue", "resume", "cancel")
    ):
        leading.pop()  # "stop the newly started...", "continue to complete..."
    decisive = [hit for hit in trailing if hit.value in ("cancel", "stop", "hold", "replaced_by")]
    near = bool(leading) and len(text[leading[-1].end : mention.start].split()) <= 8
    if (
        trailing
        and (later := next((hit for hit in trailing[1:] if hit.value == "resume"), None))
        and trailing[0].value in ("hold", "stop")
    ):
        return later  # "held on admission, restarted on day 3"
    if decisive and (
        not near
        or decisive[0].value == "cancel"
        or leading[-1].value in ("start", "done")
        or text[leading[-1].start : leading[-1].end].lower() == "keep"
    ):
        return decisive[0]
    return leading[-1] if near else next((hit for hit in trailing if hit.value != "done"), None)


def _follows(text: str, mention: Mention, hit: Hit[str], listed: bool) -> bool:
    """Whether a verb after a drug is about that drug, as in "ramipril 5 mg was stopped"."""
    gap = re.sub(r"\([^()]*\)", "", text[mention.end : hit.start])
    word, rest = text[hit.start : hit.end], text[hit.end :]
    takes_object = re.match(
        r"(?i) (?:the |his |her |all |any )?(?!it\b|them\b|to\b|on\b|in\b|at\b|for\b|by\b|as\b|due|because|until|till|from|after|and|today|this|given|while|whilst|since|per|pending|permanently|with|dose|during|when|once|now|yesterday|over|pre|post|before|prior|if|[\d(])[a-z]",
        rest,
    )
    if (
        takes_object
        and not PASSIVE.search(gap)
        and not word.lower().endswith(("ed", "held", "begun", "drawn"))
        and hit.value not in ("replaced_by", "cancel")
    ):
        return False
    if listed:
        return (
            not re.search(r"(?i)\b(?:if|when|to|then|may|can|not)\b[^,;|(-]{0,14}$", gap)
            or hit.value in ("continue", "resume")
            or word.lower().startswith("not")
        )
    idle = len(gap[dosing_extent(gap) :].split())
    return idle <= 2 or (
        idle <= 9 and bool(PASSIVE.search(gap) or re.search(r"(?i)(?:\band|,) $", gap) and not takes_object)
    )


def _shared_verb(
    text: str,
    number: int,
    ordered: Sequence[Mention],
    starts: Sequence[int],
    ends: Sequence[int],
    hits: Sequence[Hit[str]],
    done: Sequence[Clause],
) -> Hit[str] | None:
    """The verb of a list: "stop A and B", or "A and B were held"."""
    mention = ordered[number]

    def in_list(at: int) -> bool:
        lead = text[starts[at] : ordered[at].start]
        return (
            ";" not in text[max(0, starts[at] - 1) : ordered[at].start]
            and len(SEPARATOR.sub("", lead).split()) <= 3
            and not re.search(r"(?i)\b(?:on|takes|take|he|she|is|was)\b", lead)
        )

    if done and done[-1].verb and done[-1].verb.start < done[-1].mention.start and in_list(number):
        verb = done[-1].verb
        if verb.value == "except" and (later := _shared_verb(text, number, ordered, starts, ends, hits, [])):
            return later
        # After "stop A," a full order is a new order, not one more drug to stop.
        fresh = verb.value in ("stop", "hold", "change") and bool(find_frequencies(text[mention.end : ends[number]]))
        if not fresh or find_amounts(text[done[-1].mention.end : done[-1].end]) and verb.value != "change":
            return verb
    for at in range(number + 1, len(ordered)):
        between = text[ordered[at - 1].end : starts[at]]
        if (
            not in_list(at)
            or any(h.value in VERBS and starts[at] <= h.start < ordered[at].start for h in hits)
            or len(between[dosing_extent(between) :].split()) > 1
        ):
            break
        after = [hit for hit in hits if ordered[at].end <= hit.start < ends[at] and hit.value in VERBS]
        if after and _follows(text, ordered[at], after[0], False):
            plural = re.search(r"(?i)\b(?:were|are|both|all|have)\b", text[ordered[at].end : after[0].start])
            return (
                after[0]
                if plural
                or (re.search(r"(?i)and|&|/|\+", text[starts[at] - 1 : ordered[at].start]) and not between.strip())
                else None
            )
    return None


def _act(text: str, verb: Hit[str], mention: Mention, start: int, end: int, hits: Sequence[Hit[str]]) -> Act:
    rest = text[min(verb.end, mention.end) : end]
    if verb.value == "except":
        if find_amounts(text[mention.end : end]) and not LATER.search(rest):
            return "change"
        return "hold" if LATER.search(rest) or not FOR_GOOD.search(rest) else "stop"
    if verb.value == "resume":
        past = text[verb.start : verb.end].lower().endswith("ed") and not re.search(r"(?i)\bbe $", text[: verb.start])
        dated = any(
            re.search(r"(?i)(?:on|from|after) (?:\w+day,? )?$|re\w+ $", text[: d.start])
            for d in find_dates(text)
            if verb.end <= d.start < end
        )
        by_another = re.search(r"(?i)\b(?:gp|pcp|consider\w*|team|clinic)\b[^,;.]{0,20}$", text[start : verb.start])
        return "hold" if not past and (dated or LATER.search(text[verb.end : end]) or by_another) else "continue"
    if verb.value == "stop":
        whole = text[start:] if len(text) - end < 80 else text[start:end]
        resumed = any(hit.value == "resume" and hit.start > verb.start for hit in hits if hit.start < end)
        return (
            "hold"
            if (
                FOR_NOW.search(text[start:end])
                or resumed
                or FOR_NOW.search(whole)
                and text[end : end + 5].strip(", ").startswith("and")
            )
            and not FOR_GOOD.search(rest)
            else "stop"
        )
    if verb.value == "replaced_by":
        after = text[verb.end : end]
        same_drug = verb.start > mention.start and bool(
            re.match(r" ?(?:\d|oral\W*(?:$|\d|on\b)|po\b\W*(?:$|\d))", after)
            or any(hit.start < 2 for hit in find_frequencies(after))
        )
        return "change" if same_drug else "stop" if verb.start > mention.start else "start"
    return cast(Act, {"switch": "change", "done": "take"}.get(verb.value, verb.value))


def _hands_over(text: str, mention: Mention, later: Sequence[Mention]) -> bool:
    """ "Change A to B"."""
    if not later or set(later[0].drug.ingredients) == set(mention.drug.ingredients):
        return False
    gap = text[mention.end : later[0].start]
    routes = [hit for hit in find_timing(gap) if hit.value == "route" and hit.end >= len(gap) - 2]
    gap = gap[: routes[0].start] if routes else gap
    return (
        len(gap) < 50
        and bool(re.search(r"(?i)(?:\b(?:to|with|by)|->|→) ?(?:(?:tab|inj|cap)\.? )?$", gap))
        and not SEPARATOR.search(gap)
    )


def _asserted(text: str, mention: Mention, act: Act, verb: Hit[str] | None, listed: bool) -> Act | None:
    """Nothing is ordered of a drug that is denied, only considered, or somebody else's."""
    found = assertion_cue(text, mention.start, mention.end)
    if found is None or (verb and found.start < verb.end and verb.start < found.end):
        return act
    if listed and found.start > mention.start:
        return act
    if found.assertion == "relative" and not (verb and verb.start > found.start):
        return None
    between = text[found.end : mention.start] if found.start < mention.start else text[mention.end : found.start]
    if verb and found.end <= verb.start < mention.start and len(text[found.end : verb.start].split()) > 3:
        return act
    if found.assertion == "absent":
        return (
            act
            if act in ("stop", "hold", "cancel") and not (verb and 0 <= verb.start - found.end < 12)
            else None
            if len(between.split()) < 8
            else act
        )
    tentative = found.assertion == "possible" or (
        found.kind == "conditional"
        and not re.match(
            r"(?i)(?:if|when|as) (?:need|requ|nec)|prn|sos|prophyl|prevent|risk|to |for ", text[found.start :]
        )
    )
    tentative |= bool(re.match(r"(?i)consider|discuss|offer|might|could|may need|option", text[found.start :]))
    return None if tentative and act != "hold" and not (found.start > mention.start and find_amounts(between)) else act
