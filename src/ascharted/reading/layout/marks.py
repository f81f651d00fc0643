"""What a reader finds on a sheet (words and ruled lines), and the printed lines that they form. y grows downwards."""

import re
from bisect import bisect
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from msgspec import Struct

from ascharted.core.source import Box

SUPERSCRIPT = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")
MARKER = re.compile(r"[-–—•●○◦▪■·*+>➢►→#o]|\(?(?:\d{1,2}|[a-h]|[ivx]{1,4})[.)]|#\d{1,2}[.:]?")


class Token(Struct, gc=False):
    """A word. `y` is the middle of its line, and `size` the height of its type."""

    text: str
    left: float = 0.0
    right: float = 0.0
    y: float = 0.0
    size: float = 10.0
    bold: bool = False
    fixed: bool = False  # set in a fixed-width face
    order: int = 0  # its place in the file, where that says something about the order of reading
    struck: bool = False
    confidence: float = 1.0
    box: Box | None = None
    lead: str = " "  # what is written between the word before and this one

    @property
    def space(self) -> float:
        return self.size * (0.6 if self.fixed else 0.28)


class Rule(NamedTuple):
    """A ruled line at `at`, which runs from `start` to `end` along the other axis."""

    at: float
    start: float
    end: float


class Rules(Struct):
    across: list[Rule] = []
    down: list[Rule] = []


Extent = tuple[float, float]
Cell = list[Token]
Row = list[Cell]
"""A line of the page's text. A paragraph is a row of one cell, and a blank line a row of none."""


class Line(Struct, gc=False):
    """Words printed side by side, and the runs into which wide gaps part them."""

    words: list[Token]
    runs: list[list[Token]]
    y: float
    size: float
    left: float
    right: float

    @property
    def bold(self) -> bool:
        return all(word.bold for word in self.words)

    @property
    def text(self) -> str:
        return " ".join([word.text for word in self.words])


def lines_of(tokens: Iterable[Token]) -> list[Line]:
    bands: list[list[Token]] = []
    y = size = 0.0
    for token in sorted(tokens, key=lambda token: token.y):
        small, large = (token.size, size) if size > token.size else (size, token.size)
        if bands and token.y - y < (0.5 if small > 0.88 * large or token.confidence < 1 else 0.66) * large:
            bands[-1].append(token)
            if token.size > size * 1.15:
                y, size = token.y, token.size
        else:
            bands.append([token])
            y, size = token.y, token.size
    return [line_of(_mended(sorted(band, key=lambda token: token.left))) for band in bands]


def line_of(words: list[Token]) -> Line:
    runs = [[words[0]]]
    for before, word in pairwise(words):
        gap = word.left - before.right
        size = word.size if word.size > before.size else before.size
        # Typists leave two spaces after a sentence.
        wide = (
            (1.5 if before.text[-1] in ".?!" else 0.9)
            if word.fixed and before.fixed
            else 0.56
            if word.confidence == 1
            else 0.62
        )
        if gap > wide * size:
            runs.append([word])
        else:
            runs[-1].append(word)
    if len(runs) > 1 and len(words) > 4 and _justified(words):
        runs = [words]
    typical = sorted(words, key=lambda word: word.size)[len(words) // 2]
    return Line(words, runs, typical.y, typical.size, words[0].left, words[-1].right)


def _justified(words: Sequence[Token]) -> bool:
    gaps = [word.left - before.right for before, word in pairwise(words)]
    even = max(gaps) - min(gaps) < 0.2 * words[0].size and gaps[0] < 2 * words[0].size
    return even and 2 * sum(word.text[0].islower() for word in words) > len(words)


def _mended(tokens: list[Token]) -> list[Token]:
    """Read overprinted words once, raise superscripts, and close up words that were set in pieces."""
    words = tokens[:1]
    for token in tokens[1:]:
        before = words[-1]
        gap = token.left - before.right
        if gap < 0.3 * before.size:
            if token.text == before.text and token.left - before.left < min(0.2 * token.size, -gap):
                before.bold = True
                continue
            if token.confidence == 1 and token.size < 0.9 * before.size and token.y < before.y - 0.2 * before.size:
                raised = token.text.translate(SUPERSCRIPT)
                if not raised.isascii() or raised in ("st", "nd", "rd", "th"):  # a raised H or L is a flag of its own
                    token.text, token.lead = raised, ""
            elif -0.3 * token.size < gap < 0.08 * token.size and token.confidence == 1:
                token.lead = ""
        words.append(token)
    return words


def turns(lines: Sequence[Line]) -> list[bool]:
    """For each line but the last, whether the file has written all above before it starts on what is below."""
    orders = [[word.order for word in line.words] for line in lines]
    if not all(map(all, orders)):
        return [True] * (len(lines) - 1)
    above = accumulate(map(max, orders), max)
    below = list(accumulate(map(min, reversed(orders)), min))[::-1]
    return [done < next for done, next in zip(above, below[1:], strict=False)]


def merged(extents: Iterable[Extent], slack: float) -> list[Extent]:
    whole: list[Extent] = []
    for start, end in sorted(extents):
        if whole and start <= whole[-1][1] + slack:
            whole[-1] = (whole[-1][0], max(end, whole[-1][1]))
        else:
            whole.append((start, end))
    return whole


def joined(rules: Iterable[Rule], slack: float) -> list[Rule]:
    """Rules drawn in pieces or twice over, made whole."""
    tracks: list[list[Rule]] = []
    for rule in sorted(rules):
        if tracks and rule.at - tracks[-1][0].at <= slack:
            tracks[-1].append(rule)
        else:
            tracks.append([rule])
    return [Rule(track[0].at, *extent) for track in tracks for extent in merged((rule[1:] for rule in track), slack)]


def ruled_between(rules: Rules, upper: Line, lower: Line, left: float, right: float) -> bool:
    """Whether a rule between two lines covers most of the width from `left` to `right`."""
    first = bisect(rules.across, (upper.y,))
    last = bisect(rules.across, (lower.y - 0.25 * lower.size,))
    covered = sum(
        max(0.0, min(end, right) - max(start, left))
        for at, start, end in rules.across[first:last]
        if at > upper.y + 0.25 * upper.size
    )
    return covered >= 0.6 * (right - left)
