"""Puts a sheet in reading order: columns first, then tables, and what is left as paragraphs."""

from bisect import bisect
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from ascharted.core.source import Page
from ascharted.reading.layout.columns import find_columns
from ascharted.reading.layout.marks import Line, Row, Rules, Token, joined, lines_of
from ascharted.reading.layout.prose import Flow, Measure, dangles
from ascharted.reading.layout.rows import page_of
from ascharted.reading.layout.tables import find_tables

MAX_COLUMN_DEPTH = 3


class Sheet(Struct):
    tokens: list[Token]
    rules: Rules
    width: float
    asides: list[Token] = []  # stamps, watermarks and notes that lie across the text; they are read last

    def page(self, number: int | None, origin: Literal["text", "ocr"]) -> Page:
        size = sorted(token.size for token in self.tokens)[len(self.tokens) // 2] if self.tokens else 10.0
        _strike(self.tokens, self.rules)
        rules = Rules(joined(self.rules.across, 0.2 * size), joined(self.rules.down, 0.3 * size))
        rules.down = [rule for rule in rules.down if rule.end - rule.start > size]
        rows = arranged(self.tokens, rules, Measure(0.7 * self.width))
        return page_of(
            [*rows, [], *([[aside]] for aside in self.asides)],
            number,
            origin,
            size * (1.15 if origin == "text" else 1.35),
        )


def arranged(tokens: Sequence[Token], rules: Rules, measure: Measure) -> list[Row]:
    return _region(lines_of(tokens), rules, measure, MAX_COLUMN_DEPTH) if tokens else []


def _region(lines: list[Line], rules: Rules, measure: Measure, depth: int) -> list[Row]:
    flow = Flow(lines, measure)
    rows: list[Row] = []
    done = 0
    for start, end, *sides in find_columns(lines, rules) if depth else ():
        rows += _column(lines[done:start], rules, flow)
        left, right = (_region(side, rules, Measure(pitch=measure.pitch), depth - 1) for side in sides)
        rows += [[], *_followed(left, right), []]
        done = end
    return rows + _column(lines[done:], rules, flow)


def _followed(left: list[Row], right: list[Row]) -> list[Row]:
    """One column after another, with the sentence that runs from the foot of one to the head of the next made whole."""
    if len(left[-1]) == 1 == len(right[0]):
        ending, beginning = left[-1][0], right[0][0]
        if len(ending) > 5 and ending[-1].text[-1] not in ".:" and (beginning[0].text.islower() or dangles(ending[-1])):
            beginning[0].lead = " "
            return [*left[:-1], [ending + beginning], *right[1:]]
    return [*left, [], *right]


def _column(lines: list[Line], rules: Rules, flow: Flow) -> list[Row]:
    if not lines:
        return []
    blocks: list[tuple[Line, Line, list[Row]]] = []
    done = 0
    for start, end, table in [*find_tables(lines, rules), (len(lines), len(lines), [])]:
        blocks += [(group[0], group[-1], [[flow.cell(group)]]) for group in flow.groups(lines[done:start])]
        if table:
            blocks.append((lines[start], lines[end - 1], table))
        done = end
    rows: list[Row] = []
    for index, (first, _, block) in enumerate(blocks):
        if index and flow.apart(blocks[index - 1][1], first):
            rows.append([])
        rows += block
    return rows


def _strike(tokens: Sequence[Token], rules: Rules) -> None:
    """Mark the words that a rule runs through, and forget those rules. An underline passes below the letters."""
    across = sorted(rules.across)
    through = set()
    for token in tokens if across else ():
        first = bisect(across, (token.y - 0.25 * token.size,))
        for rule in across[first : bisect(across, (token.y + 0.22 * token.size,), first)]:
            if min(rule.end, token.right) - max(rule.start, token.left) > 0.6 * (token.right - token.left):
                token.struck = True
                through.add(rule)
    rules.across = [rule for rule in across if rule not in through]
