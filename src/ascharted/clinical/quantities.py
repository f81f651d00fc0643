"""Numbers as people write them, with their units, ranges and comparators."""

import re
import unicodedata
from functools import cache, lru_cache
from typing import NamedTuple

from ascharted.clinical.cues import cues
from ascharted.clinical.lexicon import Hit, Lexicon, words
from ascharted.clinical.tables import table

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
NUMBERS = {word: at for at, word in enumerate(f"{_SMALL} seventeen eighteen nineteen".split())}
NUMBERS |= {word: 10 * at for at, word in enumerate(_TENS.split(), 2)}
ORDINALS = {word: at for at, word in enumerate(_ORDINALS.split(), 1)}
SCALES = {"dozen": 12, "hundred": 100, "thousand": 1e3, "lakh": 1e5, "million": 1e6, "crore": 1e7, "billion": 1e9}
PARTS = {"half": 2, "third": 3, "quarter": 4, "fifth": 5, "tenth": 10}
SIGNS = {"<": "<", ">": ">", "<=": "≤", ">=": "≥", "≤": "≤", "≥": "≥", "⩽": "≤", "⩾": "≥", "~": "~", "≈": "~"}

_WORD = rf"(?:{'|'.join(NUMBERS)})\b"
_DIGIT = rf"(?:{'|'.join(list(NUMBERS)[:10])})\b"
_SCALE = rf"(?:{'|'.join(SCALES)})\b"
NUMBER = re.compile(
    rf"""(?P<mixed>(?<![\w./])(?:\d\ )?(?:1/[24]|3/4)(?=\ ?(?:tab|cap|tsp|tea|hour|hr|inch|pack|ppd|of\b))
               |\d?\ ?[¼½¾⅓⅔])
    | (?:(?<![^\W_])|(?<=\b[x×q])|(?<=\dx)|(?<=\bpod))(?<!\d\.)
      (?P<digits>(?:(?<![^\s(=:])[-−](?=\d))?(?:[1-9]\d{{0,2}}(?:,\d\d){{0,3}}(?:,\d{{3}}){{1,4}}(?!\d)(?:\.\d+)?
                 |\d{{1,30}}(?:[.·]\d+|,\d\d?(?=\ ?(?:mg|mcg|g|ml|mmol|%)(?![a-z])))?|(?<![\w.])\.\d+))
      (?:(?P<th>st|nd|rd|th)\b|\ (?P<scale>{_SCALE}|lakhs|lacs?\b))?
    | \b(?:(?:(?P<count>a|one|two|three|four|nine)[- ](?P<part>{"|".join(PARTS)})s?\b
            (?:(?<=half)|(?<=s)|(?=\ (?:of|because|due|to|in|from|after|with|less|more|lower|higher)\b|[,.;]|$))
          |half\b(?![- ]li[fv])|(?P<some>{_WORD})\ in\ (?:every\ )?(?P<whole>(?!zero){_WORD}))(?:\ (?:of\ )?an?\b)?
      | (?P<spelt>(?:{_WORD}|a\ {_SCALE})(?:[- ](?:(?:(?<=hundred\ )|(?<=thousand\ ))and\ )?(?:{_SCALE}
          |(?<=ty.){_DIGIT}|(?:(?<=red.)|(?<=and.)|(?<=ion.)){_WORD})){{0,8}}(?:\ point(?:\ {_DIGIT}){{1,3}})?
          |(?<!\d\ )(?<!this\ )(?<!that\ )point(?:\ {_DIGIT}){{1,3}})
      | (?P<ordinal>{"|".join(ORDINALS)})\b
      | (?P<article>an?)(?=\ (?:minute|hour|day|week|fortnight|month|year|decade)\b))""",
    re.IGNORECASE | re.VERBOSE,
)
DIGITS = re.compile(r"[\d¼½¾⅓⅔]")
NUMBER_WORDS = frozenset(
    {*NUMBERS, *ORDINALS, *SCALES, *PARTS, "quarters", "thirds", "fifths", "tenths"}
    | {"minute", "hour", "day", "week", "fortnight", "month", "year", "decade"}
)  # NUMBER matches nothing without a digit or one of these
AND_A_HALF = re.compile(r" and a half\b", re.IGNORECASE)
TO_UNIT = re.compile(r"[ \u00a0\u202f-]?(?:[°º] ?)?")
PER = re.compile(r" ?/ ?| per ", re.IGNORECASE)
THROUGH = re.compile(r" ?[-–—] ?| to | through | or ", re.IGNORECASE)
SIGN = re.compile(r"(?<![-=])(<=|>=|[<>≤≥⩽⩾~≈]) ?$")


class Unit(NamedTuple):
    """`size` is in the base unit of what it `measures`: mg, mL, mmol, mm or seconds."""

    name: str = ""
    measures: str = ""
    size: float = 1.0

    def per(self, other: "Unit") -> "Unit":
        return Unit(f"{self.name}/{other.name}", f"{self.measures}/{other.measures}", self.size / other.size)


class Quantity(NamedTuple):
    """A number, or the range from `value` to `high`. The comparator is one of < ≤ > ≥ and ~, or empty."""

    value: float
    unit: Unit = Unit()
    high: float | None = None
    comparator: str = ""
    ordinal: bool = False

    def to(self, name: str) -> float | None:
        """The value in another unit, such as "mg" or "mg/dL", if that measures the same thing."""
        target = unit(name)
        return self.value * self.unit.size / target.size if target and target.measures == self.unit.measures else None


def unit(name: str) -> Unit | None:
    found = _unit_at(name, 0, {hit.start: hit for hit in _units().find(name)})
    return found.value if found.end == len(name) > 0 else None


@lru_cache(maxsize=4096)
def find_quantities(text: str) -> tuple[Hit[Quantity], ...]:
    """Each hit covers the number and its unit. Digits in a name (HbA1c, B12) are not a quantity; those of a date are.

    Numbers joined by a slash (120/80 mmHg, 50/1000 mg) are separate quantities, and share the unit.
    """
    if NUMBER_WORDS.isdisjoint(words(text)) and not DIGITS.search(text):
        return ()
    matches = list(NUMBER.finditer(text))
    if not matches:
        return ()
    units = {hit.start: hit for hit in _units().find(text)}
    comparators = cues("comparators").find(text)
    before = {hit.end + 1: hit.value[0] for hit in comparators if hit.value.endswith("before")}
    after = {hit.start - 1: hit.value[0] for hit in comparators if hit.value.endswith("after")}
    found: list[Hit[Quantity]] = []
    for match in matches:
        start, end = match.start() + match[0].startswith(" "), match.end()
        if found and start < found[-1].end:
            continue
        value = _value(match)
        if half := AND_A_HALF.match(text, end):
            value, end = value + 0.5, half.end()
        ordinal = bool(match["ordinal"] or match["th"])
        measure = Hit(end, end, Unit()) if ordinal else _unit_at(text, end, units)
        if measure.value.measures == "time" and (half := AND_A_HALF.match(text, measure.end)):
            value, measure = value + 0.5, measure._replace(end=half.end())
        sign = SIGN.search(text, max(0, start - 3), start)
        comparator = SIGNS[sign[1]] if sign else before.get(start) or after.get(measure.end) or after.get(end, "")
        if (
            text[max(0, start - 5) : start].lower() == "over "
            and measure.value.measures == "time"
            and measure.value.name != "years"
        ):
            comparator = ""  # "over 20 minutes" is how long it took
        elif found and text[found[-1].end : start] == " over " and not found[-1].value.unit.name:
            comparator = ""  # a blood pressure
        hit = Hit(start, measure.end, Quantity(value, measure.value, None, comparator, ordinal))
        if found and _is_range(text, found[-1], hit):
            first = found.pop()
            hit = Hit(first.start, hit.end, first.value._replace(unit=hit.value.unit, high=value))
        elif found and text[found[-1].end : start] == "/" and not found[-1].value.unit.name:
            found[-1] = found[-1]._replace(value=found[-1].value._replace(unit=measure.value))
        found.append(hit)
    return tuple(found)


@cache
def _units() -> Lexicon[Unit]:
    rows = table("units", "unit", "measures", "size", "phrases")
    return Lexicon(
        (phrase, Unit(row["unit"], row["measures"], float(row["size"])))
        for row in rows
        for phrase in row.items_of("phrases")
    )


def _unit_at(text: str, at: int, units: dict[int, Hit[Unit]]) -> Hit[Unit]:
    """The unit that follows a number, with all that it is divided by. Empty if there is none."""
    gap = TO_UNIT.match(text, at)
    first = units.get(gap.end() if gap else at)
    if first is None or (first.value.name == "°F" and not re.search(r"(?:9\d|10\d|\.\d)$", text[max(0, at - 3) : at])):
        return Hit(at, at, Unit())  # 62F is a woman
    measure, end = first.value, first.end
    if len(text[first.start : end]) == 1 and re.match(r"/[a-z]\b(?<![lhd])", text[end : end + 3], re.IGNORECASE):
        return Hit(at, at, Unit())  # c/o, h/o, s/p
    while (per := PER.match(text, end)) and (divisor := units.get(per.end())) and measure.name.count("/") < 3:
        measure, end = measure.per(divisor.value), divisor.end
    return Hit(at, end, measure)


def _value(match: re.Match[str]) -> float:
    if digits := match["digits"]:
        digits = re.sub(r",(?=\d\d?$)|·", ".", digits).replace(",", "").replace("−", "-")
        return float(digits) * (SCALES.get(match["scale"].lower(), 1e5) if match["scale"] else 1)
    if mixed := match["mixed"]:
        if "/" in mixed:
            return int(mixed[:-3] or 0) + int(mixed[-3]) / int(mixed[-1])
        return int(mixed[:-1].strip() or 0) + unicodedata.numeric(mixed[-1])
    if match["some"]:
        return NUMBERS[match["some"].lower()] / NUMBERS[match["whole"].lower()]
    if match["spelt"]:
        return _spelt(match["spelt"].lower())
    if match["ordinal"] or match["article"]:
        return ORDINALS.get(match[0].lower(), 1)
    return NUMBERS.get((match["count"] or "").lower(), 1) / PARTS.get((match["part"] or "").lower(), 2)


def _spelt(text: str) -> float:
    whole, _, decimals = text.partition("point ")
    total = group = 0.0
    for word in re.split(r"[- ]", whole.strip()):
        scale = SCALES.get(word, 0)
        if scale > 100:
            total, group = total + (group or 1) * scale, 0
        else:
            group = (group or 1) * scale if scale else group + NUMBERS.get(word, 0)
    return total + group + float("0." + "".join(str(NUMBERS.get(word, 0)) for word in decimals.split()))


def _is_range(text: str, low: Hit[Quantity], high: Hit[Quantity]) -> bool:
    """ "8-10 days" and "between 4 and 30 mm" are ranges; 1-0-1 and "10 mg to 20 mg" are not."""
    gap, lead = text[low.end : high.start], text[max(0, low.start - 8) : low.start].lower()
    if low.value.high is not None or low.value.value >= high.value.value or lead.endswith(("-", "/")):
        return False
    if re.match(r"[-/]\d", text[high.end : high.end + 2]) or low.value.unit not in (Unit(), high.value.unit):
        return False
    if lead.endswith("between "):
        return gap == " and "
    return bool(THROUGH.fullmatch(gap)) and not (gap == " to " and (low.value.unit.name or lead.endswith("from ")))
