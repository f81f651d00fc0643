"""Lessons about the shape of a line: the order of its parts, what stands between them, and their case."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import product
from typing import Literal, get_args

from msgspec import Struct

from ascharted.clinical.dates import find_dates
from ascharted.clinical.drugs import find_drugs
from ascharted.clinical.labs import find_tests
from ascharted.clinical.lexicon import Hit, tokens
from ascharted.clinical.quantities import find_quantities
from ascharted.learning.case import Case
from ascharted.learning.meaning import MARKER, spliced

SLOT = re.compile(r"\{(\d+)(?::\w+)?\}")
# A line is cut ever more finely. Each pattern matches what stands between its parts.
CUTS = tuple(
    re.compile(f"({MARKER.pattern[1:-1]}|{pattern})")
    for pattern in (
        r"(?!)",
        r" \| (?:Before: |Reason: )?|\. Reason: |\. (?=No reason)",
        r": | \| (?:Before: |Reason: )?|\. Reason: |\. (?=No reason)",
        r"\.$|: | ?\(|\)|, (?:last |highest |lowest )?| \| (?:Before: |Reason: )?|\. Reason: |\. (?=No reason)",
    )
)
FINEST = len(CUTS)  # also parts the name of a test or drug, and each number and unit, from the rest
ENCLOSED = {
    " (…)": re.compile(r" \(([^()]+)\)"),
    "“…”": re.compile(r"“([^“”]+)”"),
    " | …": re.compile(r" \| (.+)$"),
    " | Before: …": re.compile(r" \| Before: (.+?)(?=\. Reason: |\. No reason|$)"),
    ". Reason: …": re.compile(r"\. Reason: (.+)$"),
}
NOT_RECASED = re.compile(rf"{MARKER.pattern}|[µμ]\w*|\bm(?:I?U|M)\b")  # in capitals these are other units

Target = Literal["line", "label", "value", "drugs", "tests", "surname"]
Mode = Literal["capitals", "a first capital", "title case", "lower case"]
MODES: dict[Mode, Callable[[str], str]] = {
    "capitals": str.upper,
    "a first capital": lambda text: text[:1].upper() + text[1:] if text[:2].islower() or len(text) < 2 else text,
    "title case": lambda text: re.sub(r"(?<![\w'/])(?<!\d )[a-z]{2}", lambda word: word[0].title(), text),
    "lower case": lambda text: re.sub(r"\b[A-Z][a-z]{2}", lambda word: word[0].lower(), text),
}


class Template(Struct, frozen=True, tag="template", tag_field="kind"):
    """A line whose parts, at this fineness, make `old` is set out as `new`."""

    fineness: int
    old: str
    new: str

    def __str__(self) -> str:
        return f'Set out "{self.old}" as "{self.new}"'

    def apply(self, text: str) -> str:
        shape, parts = cut(text, self.fineness)
        opening, closing = SLOT.split(self.new)[0], SLOT.split(self.new)[-1]
        has = [text.startswith(opening)] if not self.old.startswith(opening) else []
        has += [text.endswith(closing)] if not self.old.endswith(closing) else []
        if shape != self.old or (has and all(has)):
            return text
        return SLOT.sub(lambda slot: "".join(parts[int(slot[1]) - 1 : int(slot[1])]), self.new)


class Enclosure(Struct, frozen=True, omit_defaults=True, tag="enclosure", tag_field="kind"):
    """What stands in brackets, in quotes or as a line's note is put between other marks or words."""

    old: str  # a key of ENCLOSED
    new: str
    opens_with: Literal["", "date", "number", "word"] = ""

    def __str__(self) -> str:
        return f'Write "{self.new}" for "{self.old}"' + (f" round a {self.opens_with}" if self.opens_with else "")

    def apply(self, text: str) -> str:
        found = ENCLOSED[self.old].finditer(text) if self.old in ENCLOSED else ()
        fitting = (it for it in found if self.opens_with in ("", _opens_with(it[1])))
        return spliced(text, [Hit(*it.span(), self.new.replace("…", it[1])) for it in fitting])


def _opens_with(text: str) -> Literal["date", "number", "word"]:
    return "date" if any(date.start == 0 for date in find_dates(text)) else "number" if text[0].isdigit() else "word"


def enclosures(old: str, new: str) -> Iterator[Enclosure]:
    for name, pattern in ENCLOSED.items():
        for match in pattern.finditer(old):
            anchor = re.escape(old[max(0, match.start() - 4) : match.start()])
            if found := re.search(rf"{anchor}(\D{{0,24}}?){re.escape(match[1])}([)\]”\"'*_]*)", new):
                for kind in ("", _opens_with(match[1])):
                    yield Enclosure(name, f"{found[1]}…{found[2]}", kind)


class Capitals(Struct, frozen=True, tag="capitals", tag_field="kind"):
    target: Target
    mode: Mode

    def __str__(self) -> str:
        return f"Write the {self.target} with {self.mode}"

    def apply(self, text: str, case: Case) -> str:
        kept = [match.span() for match in NOT_RECASED.finditer(text)]
        hits = []
        for start, end in self._stretches(text, case):
            edges = [start, *(min(max(edge, start), end) for span in kept for edge in span), end]
            pieces = list(zip(edges[::2], edges[1::2], strict=True))
            pieces = pieces[:1] if self.mode == "a first capital" else pieces
            hits += [Hit(a, b, MODES[self.mode](text[a:b])) for a, b in pieces]
        return spliced(text, hits)

    def _stretches(self, text: str, case: Case) -> list[tuple[int, int]]:
        label = re.match(r"[^:|]{1,40}(?=: | \| )", text)
        surname = case.fields.get("name", "").rpartition(" ")[2]
        match self.target:
            case "line":
                return [(0, len(text))]
            case "label":
                return [label.span()] if label else []
            case "value":
                return [(label.end() + 2, len(text))] if label else []
            case "surname":
                return [match.span() for match in re.finditer(rf"\b{re.escape(surname)}\b", text) if surname]
            case "drugs":
                return [(start, end) for start, end, _ in find_drugs(text)]
            case "tests":
                return [(start, end) for start, end, _ in find_tests(text)]


def capitals(old: str, new: str) -> Iterator[Capitals]:
    """Every lesson of case, if some word of the line differs in nothing else."""
    before, after = ({text[start:end] for start, end, _ in tokens(text)} for text in (old, new))
    if {word.lower() for word in before - after} & {word.lower() for word in after - before}:
        yield from (Capitals(target, mode) for target, mode in product(get_args(Target), MODES))


@lru_cache(maxsize=8192)
def cut(text: str, fineness: int) -> tuple[str, tuple[str, ...]]:
    """The shape of a line, such as "{1}: {2:number} {3}", and its parts."""
    shape, parts = "", list[str]()
    for at, piece in enumerate(CUTS[min(fineness, FINEST - 1)].split(text)):
        for part, kind in [(piece, None)] if at % 2 else _pieces(piece, fineness == FINEST):
            if kind is None:
                shape += part
            elif part:
                parts.append(part)
                shape += f"{{{len(parts)}{kind}}}"
    return shape, tuple(parts)


def _pieces(text: str, fine: bool) -> Iterator[tuple[str, str | None]]:
    """Parts with their kinds, and the blanks between them with none."""
    if any(end - start == len(text) for start, end, _ in find_dates(text)):
        yield text, ":date"
        return
    edges = {0, len(text)}
    numbers = set()
    for start, end, _ in find_quantities(text) if fine else ():
        if number := re.match(r"\d[\d.,]*", text[start:end]):
            numbers.add(start)
            edges |= {start, start + number.end(), end}
    ordered = sorted(edges)
    for start, end in zip(ordered, ordered[1:], strict=False):  # noqa: RUF007
        part = text[start:end]
        yield part[: len(part) - len(part.lstrip())], None
        yield part.strip(), ":number" if start in numbers else ""
        yield part[len(part.rstrip()) :] if part.strip() else "", None


def propose(old: str, new: str) -> Iterator[Template]:
    if "{" in old + new:
        return
    for fineness in range(FINEST + 1):
        shape, parts = cut(old, fineness)
        if (template := _with_slots(new, parts)) and template != SLOT.sub(r"{\1}", shape):
            yield Template(fineness, shape, template)


def _with_slots(text: str, parts: Sequence[str]) -> str:
    """The text with slots in place of the parts. Only a date, or a part that is there twice, may be left out."""
    free = MARKER.sub(lambda marker: "\0" * len(marker[0]), text)
    hits: list[Hit[str]] = []
    for number, part in sorted(enumerate(parts, 1), key=lambda it: -len(it[1])):
        edges = (
            r"(?<![^\W\d])" if part[0].isalpha() else r"(?<![\d.])",
            r"(?!\w)" if part[-1].isalpha() else r"(?!\d)",
        )
        if found := re.search(edges[0] + re.escape(part) + edges[1], free):
            hits.append(Hit(*found.span(), f"{{{number}}}"))
            free = free[: found.start()] + "\0" * len(part) + free[found.end() :]
        elif parts.count(part) == 1 and not find_dates(part):
            return ""
    return "" if re.search(r"\d", free) or not hits else spliced(text, sorted(hits))
