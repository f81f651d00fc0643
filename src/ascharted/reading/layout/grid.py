"""Gathers the printed lines of a table into rows, where cells wrap over several lines."""

from collections.abc import Sequence
from itertools import pairwise

from ascharted.reading.layout.marks import Line, Row, Rules, Token, line_of, ruled_between, turns
from ascharted.reading.layout.prose import (
    LABEL,
    ORDER,
    Flow,
    Measure,
    dangles,
    is_item,
    leans,
    overflows,
    same_kind,
    unwrapped,
)
from ascharted.reading.layout.rows import written

Cells = list[list[Token]]
"""The words of one printed line, by column."""


class Grid:
    """The evidence, strongest first: rules, the order in which the file wrote the cells, spacing, and the words."""

    def __init__(
        self, lines: Sequence[Line], cells: Sequence[Cells], margins: Sequence[float], rules: Rules, boxed: bool
    ) -> None:
        self.cells, self.margins = cells, margins
        left, right = min(line.left for line in lines), max(line.right for line in lines)
        self.ruled = [ruled_between(rules, upper, lower, left, right) for upper, lower in pairwise(lines)]
        self.pitches = [(lower.y - upper.y) / max(upper.size, lower.size) for upper, lower in pairwise(lines)]
        self.turns = turns(lines)
        self.by_cell = any(self.turns) and not all(self.turns)
        self.slack = 0.15 if lines[0].words[0].confidence == 1 else 0.35
        whole = [pitch for pitch, line in zip(self.pitches, cells[1:], strict=True) if line[0] and any(line[1:])]
        self.row_pitch = sorted(whole)[len(whole) // 2] if whole else 0.0
        self.banded = 0  # up to this line, a rule parts each row from the next
        if (
            boxed
            and (sum(self.ruled) > 1 or len(margins) == 2 or len(lines) < 4)
            and (sum(self.ruled) != 1 or len(margins) == 2)
        ):
            self.banded = len(lines)
        elif sum(self.ruled) > 2:
            self.banded = max(index for index, rule in enumerate(self.ruled) if rule) + 1
        self.starts = [0]
        above = list(cells[0])
        for index in range(1, len(lines)):
            if self._carries_on(index, above):
                above = [cell or before for cell, before in zip(cells[index], above, strict=True)]
            else:
                self.starts.append(index)
                above = list(cells[index])

    def rows(self, count: int) -> list[Row]:
        """The rows of the first `count` lines."""
        rows: list[Row] = []
        for start, end in pairwise([*(start for start in self.starts if start < count), count]):
            row = []
            for column in range(len(self.margins)):
                lines = [line_of(line[column]) for line in self.cells[start:end] if line[column]]
                reach = max(
                    (line.right - 1.5 * line.size for line in lines), default=0
                )  # a merged cell has a wider margin
                row.append(
                    _paragraphs(lines, next((at for at in self.margins[column:] if at > reach), self.margins[-1]))
                )
            more_of_a_value = len(row) == 2 and not row[0] and rows and len(rows[-1]) == 1
            rows += written(row[1:] if more_of_a_value else row)
        return rows

    def _carries_on(self, index: int, above: Cells) -> bool:
        """Whether a line belongs to the row whose cells so far end in `above`."""
        line, pitch, start = self.cells[index], self.pitches[index - 1], self.starts[-1]
        if self.ruled[index - 1]:
            return False
        if pitch < 0.72 or (self.by_cell and not self.turns[index - 1] and pitch < 2):
            return True
        if self.by_cell and line[0] and any(above[1:]):
            return False
        ended = [
            column
            for column, (before, cell) in enumerate(zip(above, line, strict=True))
            if before and cell and not _runs_on(before, cell, self.margins[column], loosely=column < len(line) - 1)
        ]
        if index < self.banded:
            return not self._stacked(above, line, ended)
        if line[0] and above[0] and not any(above[1:]) and start and pitch < self.pitches[start - 1] - self.slack:
            return _runs_on(above[0], line[0], self.margins[0])
        if pitch < min(self.row_pitch - self.slack, 1.6):
            fresh = 0 in ended and (pitch > 1.4 or len(ended) > 1)
            return not (fresh or (all(line) and same_kind(_text(self.cells[start][0]), _text(line[0]))))
        wraps = [self.pitches[at - 1] for at in range(max(1, index - 20), index) if at not in self.starts[-20:]]
        if pitch > 1.5 + self.slack or (wraps and pitch > max(1.2, *wraps) + 2 * self.slack):
            return False
        return self._wrapped(self.cells[start], above, line)

    def _stacked(self, above: Cells, line: Cells, ended: Sequence[int]) -> bool:
        """Whether rows share a band between two rules, as when only groups of results are ruled off."""
        if 0 not in ended or LABEL.match(_text(line[0])):
            return False
        values = any(above[column][0].text[0].isdigit() and line[column][0].text[0].isdigit() for column in ended[1:])
        return values or (len(ended) > 2 and 3 * sum(self.ruled) < len(self.ruled))

    def _wrapped(self, first: Cells, above: Cells, line: Cells) -> bool:
        """Whether a line carries on the row above, judged by its words alone."""
        filled = [column for column, cell in enumerate(line) if cell]
        if not all(above[column] for column in filled) or any(is_item(line[column]) for column in filled):
            return False
        word = line[filled[0]][0]
        if line[0] and len(filled) < sum(map(bool, above)) and not word.bold and _led_in_bold(first):
            return True
        if above[filled[0]][-1].bold != word.bold and word.confidence == 1:
            return False
        running = [_runs_on(above[column], line[column], self.margins[column]) for column in filled]
        if not line[0]:
            if len(filled) > 1:
                return all(running)
            if same_kind(_text(first[filled[0]]), _text(line[filled[0]])):
                return False
            return running[0] or word.text[0].islower() or (len(line) > 2 and not word.text[0].isdigit())
        values = any(above[column][0].text[0].isdigit() and line[column][0].text[0].isdigit() for column in filled[1:])
        orders = ORDER.match(_text(first[0])) and ORDER.match(_text(line[0]))
        if (values or orders) and not (dangles(above[0][-1]) or leans(word) or word.text[0] == "("):
            return False
        opening = (first[0] or above[0])[0]
        indented = word.left > opening.left + 0.5 * word.size
        bound = dangles(above[0][-1]) or leans(word) or word.text[0] == "("
        lower = word.text[0].islower() and not opening.text[0].islower()
        if len(filled) == 1:
            tail = (
                len(above[0]) > 2
                and len(line[0]) == 1
                and word.text.isupper() == above[0][-1].text.isupper()
                and word.text[-1] != ":"
            )
            return (
                bound or (running[0] and (lower or indented or word.text[0].isdigit() or tail)) or (indented and lower)
            )
        partial = len(filled) < sum(map(bool, above))
        if not all(running[1:]):
            return False
        return (partial and (indented or lower)) or (
            running[0] and (bound or lower or (partial and word.text[0].isdigit()))
        )


def _led_in_bold(row: Cells) -> bool:
    """Whether a row names its subject in bold, so that plain lines under the name are its details."""
    rest = [cell for cell in row[1:] if cell]
    return bool(row[0] and rest) and all(word.bold for word in row[0]) and not rest[0][0].bold


def _runs_on(upper: Sequence[Token], lower: Sequence[Token], margin: float, loosely: bool = False) -> bool:
    if is_item(lower) or LABEL.match(_text(lower)):
        return False
    if dangles(upper[-1]) or (leans(lower[0]) and len(upper) > 1) or lower[0].text[0] == "(":
        return True
    return overflows(upper, lower[0], margin) and (loosely or len(upper) > 1)


def _text(words: Sequence[Token]) -> str:
    return " ".join([word.text for word in words])


def _paragraphs(lines: Sequence[Line], margin: float) -> Cells:
    """One cell's lines, joined where they wrapped."""
    if len(lines) > 1 and margin - lines[0].left > 28 * lines[0].size:
        return list(map(unwrapped, Flow(lines, Measure(margin)).groups(lines)))
    groups: list[list[Line]] = []
    for line in lines:
        if groups and _runs_on(groups[-1][-1].words, line.words, margin, loosely=True):
            groups[-1].append(line)
        else:
            groups.append([line])
    return list(map(unwrapped, groups))
