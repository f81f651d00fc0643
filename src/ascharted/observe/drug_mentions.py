"""Finds the drugs in a passage: by name where a table knows it, and otherwise by the shape of an order."""

import re
from typing import NamedTuple

from msgspec.structs import replace

from ascharted.clinical.cues import cues
from ascharted.clinical.dosing import find_amounts, find_frequencies
from ascharted.clinical.dosing.frequency import find_timing
from ascharted.clinical.drugs import drug, find_drugs, is_ambiguous
from ascharted.clinical.facts import Drug
from ascharted.clinical.labs import find_tests
from ascharted.clinical.terms import find_terms

FORM = r"(?i:(?:tab|cap|inj|syp|syr|susp|oint|neb|mdi|tablet|capsule|injection|syrup|sachet|rotacap)\b\.? ?|(?-i:[TC]\. ?))"
UNKNOWN_NAME = r"([^\W\d_]{3,}(?:[ -](?!\d)[^\W\d_]+\d{0,2}){0,3})"
AFTER_FORM = re.compile(rf"(?<![\w.])(?<!\d ){FORM}(?:[A-Z]\. )?(?=[A-Z]){UNKNOWN_NAME}")
OPENS_ITEM = re.compile(rf"(?:\d\d?\.? ?\| )?{FORM}?{UNKNOWN_NAME}")
BEFORE_DOSE = re.compile(r"(?<![\w-])([^\W\d_]{4,}(?:[ -][A-Z]{1,3})?) (?=\d)")
FORM_BEFORE = re.compile(rf"(?:{FORM}|\b(?i:iv|po|oral|on|start|stop|hold|continue|cont|holding|takes|resume) )$")
SAME_PRODUCT = re.compile(
    r"(?i)[\s,]*(?:(?:\d[\d./-]* ?(?:mg|mcg|g|%|units?|ml)?|tabs?|tablets?|caps?|capsules?|oral|inhaler|[a-z]{2}|commonly known as|"
    r"also known as|brand|generic|as|i\.e\.|name)[\s:,./]*){0,5}[(\[=|/]?(?:\s|brand|generic|name|:)*"
)
LEVEL = re.compile(
    r"(?i) ?(?:levels?|troughs?|concentrations?|mic|toxicity|allergy|sensitive|resistant|induced|clinic|book\w*|day\b(?! ?\d))\b|-(?:induced|related|associated)"
)


class Mention(NamedTuple):
    start: int
    end: int  # of the first name; another name for the same product may follow
    drug: Drug
    aliases: tuple[tuple[int, int], ...] = ()

    def rest(self, text: str, end: int | None = None) -> str:
        """What follows the name, less the product's other names."""
        cuts = [self.end, *(at for alias in self.aliases for at in alias), end or len(text)]
        kept = " ".join(text[start:stop] for start, stop in zip(cuts[::2], cuts[1::2], strict=True))
        return " ".join(re.sub(r"\(\s*\)", " ", kept).split())


def mentions(text: str, listed: bool = False) -> list[Mention]:
    """`listed` says that the text is an entry in a list of drugs, so whatever opens it with a dose is one."""
    found = [
        Mention(*hit)
        for hit in find_drugs(text)
        if not LEVEL.match(text, hit.end)
        and (not is_ambiguous(hit.value) or _looks_ordered(text, hit.start, hit.end, listed))
    ]
    for start, end in _shaped(text, listed):
        if not any(start < other.end and other.start < end for other in found):
            found.append(Mention(start, end, drug(text[start:end])))
    merged: list[Mention] = []
    for mention in sorted(found, key=lambda mention: mention.start):
        if merged and (both := _as_one(text, merged[-1], mention)):
            merged[-1] = both
        else:
            merged.append(mention)
    return merged


def _looks_ordered(text: str, start: int, end: int, listed: bool) -> bool:
    """Tells "potassium 20 mmol daily" from "potassium 3.2 mmol/L"."""
    rest = text[end : end + 40]
    dosed = any(amount.start < 16 and not re.search(r"[,;]|\d", rest[: amount.start]) for amount in find_amounts(rest))
    timed = any(hit.start < 12 for hit in find_frequencies(rest)) and not find_tests(text[start:end])
    timed = timed or (
        text[start:end].lower() == "asa" and not re.match(r" ?(?:class|grade|score|[IV1-5]{1,3}E?\b)", rest)
    )
    opens = listed and not re.search(r"[^\W\d]", text[:start]) and not re.match(r" ?\d", rest)
    formed = re.match(r"(?i) (?:patch|gum|tablet|tab|capsule|supplement|sachet|infusion|lozenge)", rest)
    return dosed or timed or opens or bool(formed) or bool(FORM_BEFORE.search(text[max(0, start - 12) : start]))


def _shaped(text: str, listed: bool) -> list[tuple[int, int]]:
    """ "Tab. Zyxorin 5 mg 1-0-1" is an order, though no table knows the name."""
    if not (find_amounts(text) or find_frequencies(text) or "as_needed" in (hit.value for hit in find_timing(text))):
        return []
    candidates = [match.span(1) for match in AFTER_FORM.finditer(text)]
    opening = next(
        (hit.end + 1 for hit in cues("orders").find(text[:20]) if not hit.start and hit.value != "not_a_drug"), 0
    )
    if listed and (match := OPENS_ITEM.match(text, opening)):
        candidates.append(match.span(1))
    for match in BEFORE_DOSE.finditer(text):
        rest = text[match.end() : match.end() + 45]
        dosed = any(
            not amount.start and amount.unit.name in ("mg", "units") and not amount.per for amount in find_amounts(rest)
        )
        if dosed and find_frequencies(rest) and (match[1][0].isupper() or drug(match[1]).classes):
            candidates.append(match.span(1))
    names = [(start, start + length) for start, end in candidates if (length := _name_length(text, start, end))]
    return sorted(names, key=lambda name: (name[0], -name[1]))


def _name_length(text: str, start: int, end: int) -> int:
    """How much of a run of words is a name: up to the first word that means something else."""
    words = text[start:end]
    others = [hit.start for hit in (*cues("orders").find(words), *find_timing(words), *find_amounts(words))]
    others = [at for at in others if not at or words[at - 1] == " "]
    others += [hit.start for hit in (*find_terms(words), *find_tests(words)) if not hit.start and hit.end > 3]
    length = len(words[: min([len(words), *others])].rstrip(" -"))
    rest = text[start + length : start + length + 50]
    near = [hit.start for hit in (*find_amounts(rest), *find_timing(rest))]
    between = rest[: min(near, default=0)]
    ordered = (
        near and len(re.findall(r"[^\W\d_]{2,}", re.sub(r"\([^()]*\)", "", between))) <= 2 and ":" not in between[1:]
    )
    return length if length >= 3 and ordered and not re.match(r"(?i)(?:\w+ing|\w+ed)\b", words) else 0


def _as_one(text: str, first: Mention, second: Mention) -> Mention | None:
    """ "Warfarin (Coumadin)" and "Zyxorin (metformin 500 mg)" each name one product."""
    gap = text[(first.aliases[-1][1] if first.aliases else first.end) : second.start]
    a, b = set(first.drug.ingredients), set(second.drug.ingredients)
    inside = text.count("(", first.end, second.start) > text.count(")", first.end, second.start)
    part = (
        inside
        and bool(first.aliases)
        and bool(re.fullmatch(r"(?i)[\d\s./]*(?:mg|mcg|g)?\s*(?:[+/,&-]|and|with)\s*", gap))
    )
    if a == {"insulin"} and gap.strip() in ("", ",") and any(name.startswith("insulin") for name in b):
        return Mention(first.start, second.end, replace(second.drug, name=text[first.start : second.end]))
    if not part and (len(gap) > 50 or not SAME_PRODUCT.fullmatch(gap)):
        if not (a and a == b and len(gap) < 40 and inside):
            return None
    kin = bool(a & b) or any(x.startswith(y) or y.startswith(x) for x in a for y in b)
    if gap == " " and a and not b and not second.drug.classes:  # a word of the brand that no table has
        return first._replace(end=second.end, drug=replace(first.drug, name=text[first.start : second.end]))
    if not (kin or part or ((inside or gap.strip() == "|") and not (a and b))):
        return None
    if part:
        ingredients = first.drug.ingredients if kin else (*first.drug.ingredients, *second.drug.ingredients)
    else:
        fuller = max(first.drug, second.drug, key=lambda drug: (len(drug.ingredients), len("".join(drug.ingredients))))
        ingredients = fuller.ingredients
    product = replace(first.drug, ingredients=ingredients, classes=first.drug.classes | second.drug.classes)
    return first._replace(drug=product, aliases=(*first.aliases, (second.start, second.end)))
