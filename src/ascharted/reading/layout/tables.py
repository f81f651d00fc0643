"""Finds tables by their rules or by their gutters, and gathers wrapped cells into rows."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import pairwise

from ascharted.reading.layout.marks import MARKER, Line, Row, Rules, Token, line_of, ruled_between
from ascharted.reading.layout.prose import (
    LABEL,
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

Extent = tuple[float, float]
Cells = list[list[Token]]


def find_tables(lines: Sequence[Line], rules: Rules) -> Iterator[tuple[int, int, list[Row]]]:
    """Each table: the lines at which it starts and ends, and its rows."""
    bars = [[at for at, top, bottom in rules.down if top < line.y < bottom] for line in lines]
    left, right = min(line.left for line in lines), max(line.right for line in lines)
    inner = [
        [at for at in found if left < at < right and _divides(at, found, line)]
        for found, line in zip(bars, lines, strict=True)
    ]
    index = 0
    while index < len(lines):
        end, rows = index, []
        if inner[index]:
            end, rows = _ruled(lines, index, bars, rules)
        if not rows and len(lines[index].runs) > 1:
            stop = next((at for at in range(index + 1, len(lines)) if inner[at] and not inner[index]), len(lines))
            end, rows = _unruled(lines, index, stop, rules)
        if rows:
            yield index, end, rows
            index = end
        else:
            index += 1


def _divides(at: float, bars: Sequence[float], line: Line) -> bool:
    """Whether a bar has a cell on each side, unlike the edge of a box."""
    return (bars[0] < at or line.left < at) and (at < bars[-1] or at < line.right)


def _ruled(lines: Sequence[Line], start: int, bars: Sequence[Sequence[float]], rules: Rules) -> tuple[int, list[Row]]:
    size = lines[start].size
    tallest = max(bottom for _, top, bottom in rules.down if top < lines[start].y < bottom)
    end = start + 1
    while end < len(lines) and lines[end].y < tallest and _alike(bars[start], bars[end], size):
        end += 1
    body = lines[start:end]
    edges: list[float] = []
    for at in sorted({at for found in bars[start:end] for at in found}):
        if not edges or at - edges[-1] > 0.8 * size:
            edges.append(at)
    left, right = min(line.left for line in body), max(line.right for line in body)
    outer = [at for at in edges if at <= left + 0.3 * size]
    # A frame round the page is no column. An empty column inside the table is one.
    edges = [at for at in edges[max(0, len(outer) - 1) :] if at < right or _meets(at, body, rules, right)]
    edges = (
        ([] if outer else [left - size]) + edges + ([] if edges and edges[-1] > right - 0.3 * size else [right + size])
    )
    if len(edges) < 3:
        return start, []
    grid = []
    for line, found in zip(body, bars[start:end], strict=True):
        cells: Cells = [[] for _ in edges[1:]]
        for word in line.words:
            wall = bisect(found, (word.left + word.right) / 2)
            column = bisect(edges, found[wall - 1] + 0.01) - 1 if wall else 0
            cells[min(max(column, 0), len(cells) - 1)].append(word)
        grid.append(cells)
    margins = [edge - 0.6 * size for edge in edges[1:]]
    return end, _rows(body, grid, margins, rules, boxed=True)


def _alike(first: Sequence[float], second: Sequence[float], size: float) -> bool:
    """Whether one line's bars are among the other's, as they are when cells are merged."""
    few, many = sorted((first, second), key=len)
    return bool(few) and all(any(abs(at - other) < size for other in many) for at in few)


def _meets(at: float, body: Sequence[Line], rules: Rules, right: float) -> bool:
    top, bottom = body[0].y - 2 * body[0].size, body[-1].y + 2 * body[-1].size
    return any(top < y < bottom and start < right and end > at - body[0].size for y, start, end in rules.across)


def _unruled(lines: Sequence[Line], start: int, stop: int, rules: Rules) -> tuple[int, list[Row]]:
    columns: list[Extent] = []
    taken: list[Cells] = []
    alone = 0
    for index in range(start, stop):
        line = lines[index]
        if taken and _new_table(lines[index - 1], line, taken):
            break
        runs = _split(line, columns)
        bridges = [
            run for run in runs if sum(run[0].left < right and left < run[-1].right for left, right in columns) > 1
        ]
        alone = alone + 1 if len(runs) == 1 else 0
        if alone > 8 or (
            bridges and not _tolerated(runs, bridges, columns, lines[index + 1 : min(stop, index + 2)], len(taken))
        ):
            break
        if len(runs) > 1 or runs[0][0].left > columns[0][1]:
            columns = _merged(columns + [(run[0].left, run[-1].right) for run in runs if run not in bridges], line.size)
        taken.append(runs)
    full = [runs for runs in taken if len(runs) > 1]
    if len(columns) < 2 or len(full) < 2:
        return start, []
    columns = _settled(columns, full)
    grid = [_placed(runs, columns) for runs in taken]
    if len(columns) < 2 or not _tabular(grid, columns):
        return start, []
    size = lines[start].size
    margins = [max(right, left - 1.3 * size) for (_, right), (left, _) in pairwise(columns)] + [columns[-1][1]]
    body = lines[start : start + len(grid)]
    starts = _row_starts(body, grid, margins, rules, boxed=False)
    last = max(index for index, runs in enumerate(taken) if len(runs) > 1)
    count = next((index for index in starts if index > last), len(grid))
    return start + count, _rows(body[:count], grid[:count], margins, rules, boxed=False)


def _new_table(upper: Line, line: Line, taken: Sequence[Cells]) -> bool:
    gap = (line.y - upper.y) / max(line.size, upper.size)
    header = line.bold and not all(word.bold for run in taken[-1] for word in run) and len(line.runs) > 1
    headed = len(line.runs) > 1 and len(taken[-1]) == 1 and len(taken) > 1 and line.bold and upper.bold
    shifted = (
        gap > 2.2
        and len(line.runs) > 1
        and not any(
            abs(run[0].left - other[0].left) < line.size or abs(run[-1].right - other[-1].right) < line.size
            for run in line.runs[1:]
            for runs in taken[-4:]
            for other in runs[1:]
        )
    )
    return gap > 4.2 or header or headed or shifted


def _split(line: Line, columns: Sequence[Extent]) -> Cells:
    """The line's runs, also parted where a cell comes so close to the next that only their alignment shows it."""
    runs: Cells = []
    for run in line.runs:
        runs.append([run[0]])
        for before, word in pairwise(run):
            tight = word.left - before.right < 1.4 * word.space
            if (not tight or (len(line.runs) > 1 and len(columns) > 2)) and any(
                abs(word.left - left) < 0.25 * word.size and runs[-1][0].left < right
                for (_, right), (left, _) in pairwise(columns)
            ):
                runs.append([word])
            else:
                runs[-1].append(word)
    return runs


def _tolerated(runs: Cells, bridges: Cells, columns: Sequence[Extent], following: Sequence[Line], above: int) -> bool:
    """Whether a line that crosses a gutter is still in the table: a cell that overran, or a remark between rows."""

    def aligned(found: Cells) -> int:
        return sum(any(abs(run[0].left - left) < 0.5 * run[0].size for left, _ in columns[1:]) for run in found)

    if len(runs) > 1:
        return (
            len(bridges) == 1 and len(columns) > 2 and aligned(runs) >= max(1, len(runs) - 2, (len(columns) - 1) // 2)
        )
    return (
        above > 1
        and len(columns) > 2
        and any(not line.bold and aligned(line.runs) >= max(2, len(columns) - 2) for line in following)
    )


def _merged(extents: Sequence[Extent], size: float) -> list[Extent]:
    merged: list[Extent] = []
    for left, right in sorted(extents):
        if merged and left < merged[-1][1] + 0.1 * size:
            merged[-1] = (merged[-1][0], max(right, merged[-1][1]))
        else:
            merged.append((left, right))
    return merged


def _settled(columns: list[Extent], full: Sequence[Cells]) -> list[Extent]:
    """Give a heading the values that are set off to its side, and a list's markers their items."""
    grid = [_placed(runs, columns) for runs in full]
    headed = [bool(cell) for cell in grid[0]]
    filled = [any(cells[column] for cells in grid[1:]) for column in range(len(columns))]
    if all(not cells[0] or (len(cells[0]) == 1 and MARKER.fullmatch(cells[0][0].text)) for cells in grid):
        return [(columns[0][0], columns[1][1]), *columns[2:]]
    for column in range(len(columns) - 1):
        if {(headed[at], filled[at]) for at in (column, column + 1)} == {(True, False), (False, True)}:
            return _settled(
                [*columns[:column], (columns[column][0], columns[column + 1][1]), *columns[column + 2 :]], full
            )
    return columns


def _placed(runs: Cells, columns: Sequence[Extent]) -> Cells:
    cells: Cells = [[] for _ in columns]
    for run in runs:
        column = next((at for at, (_, right) in enumerate(columns) if run[0].left < right), len(columns) - 1)
        cells[column] += run
    return cells


def _tabular(grid: Sequence[Cells], columns: Sequence[Extent]) -> bool:
    """Whether the cells line up, as gaps that fall together by chance do not."""
    lined = total = 0
    for column in range(1, len(columns)):
        cells = [cells[column] for cells in grid if cells[column]]
        total += len(cells)
        edges = [(cell[0].left, cell[-1].right, (cell[0].left + cell[-1].right) / 2) for cell in cells]
        slack = cells[0][0].size * (0.35 if cells[0][0].confidence == 1 else 0.9) if cells else 0
        lined += max(_agreeing([edge[side] for edge in edges], slack) for side in range(3))
    rows = sum(sum(map(bool, cells)) > 1 for cells in grid)
    steady = sum(all(cells) for cells in grid) >= 3 or (
        all(grid[0]) and all(word.bold for cell in grid[0] for word in cell)
    )
    return rows > 1 and (steady or lined >= (0.9 if rows == 2 else 0.55) * total)


def _agreeing(edges: list[float], slack: float) -> int:
    edges.sort()
    near = [after - before <= slack for before, after in pairwise(edges)]
    return sum(before or after for before, after in pairwise([False, *near, False])) if edges else 0


def _row_starts(
    lines: Sequence[Line], grid: Sequence[Cells], margins: Sequence[float], rules: Rules, boxed: bool
) -> list[int]:
    left, right = min(line.left for line in lines), max(line.right for line in lines)
    ruled = [ruled_between(rules, upper, lower, left, right) for upper, lower in pairwise(lines)]
    pitches = [(lower.y - upper.y) / max(upper.size, lower.size) for upper, lower in pairwise(lines)]
    whole = [pitch for pitch, cells in zip(pitches, grid[1:], strict=True) if cells[0] and sum(map(bool, cells)) > 1]
    row_pitch = sorted(whole)[len(whole) // 2] if whole else 0.0
    exact = lines[0].words[0].confidence == 1
    last_rule = max((index for index, rule in enumerate(ruled) if rule), default=0)
    starts, above = [0], list(grid[0])
    for index in range(1, len(lines)):
        cells, pitch = grid[index], pitches[index - 1]
        filled = [column for column, cell in enumerate(cells) if cell]
        if ruled[index - 1]:
            carries_on = False
        elif pitch < 0.9:
            carries_on = True
        elif (boxed and sum(ruled) != 1) or (sum(ruled) > 2 and index <= last_rule):
            ended = [at for at in filled if above[at] and not _runs_on(above[at], cells[at], margins[at], loosely=True)]
            carries_on = not (
                len(cells) > 2 and 0 in ended and len(ended) >= max(2, len(cells) - 1) and sum(ruled) < len(ruled) / 3
            )
        elif pitch < row_pitch - (0.15 if exact else 0.35) and pitch < 1.6:
            carries_on = not _fresh(grid[starts[-1]], above, cells, margins)
        else:
            carries_on = (
                pitch < max(1.7, row_pitch + 0.1) and pitch < 2.1 and _wrapped(grid[starts[-1]], above, cells, margins)
            )
        if carries_on:
            above = [cell or before for cell, before in zip(cells, above, strict=True)]
        else:
            starts.append(index)
            above = list(cells)
    return starts


def _runs_on(upper: Sequence[Token], lower: Sequence[Token], margin: float, loosely: bool = False) -> bool:
    if is_item(lower) or LABEL.match(_text(lower)):
        return False
    if dangles(upper[-1]) or (leans(lower[0]) and len(upper) > 1) or lower[0].text[0] == "(":
        return True
    return overflows(upper, lower[0], margin) and (loosely or len(upper) > 1)


def _fresh(first: Cells, above: Cells, cells: Cells, margins: Sequence[float]) -> bool:
    """Whether a line that is set close under a row is a row of its own all the same."""
    return (
        bool(cells[0] and above[0])
        and all(
            cell and not _runs_on(before, cell, margin, loosely=margin != margins[-1])
            for before, cell, margin in zip(above, cells, margins, strict=True)
            if before
        )
        or bool(cells[0] and first[0] and all(cells) and same_kind(_text(first[0]), _text(cells[0])))
    )


def _wrapped(first: Cells, above: Cells, cells: Cells, margins: Sequence[float]) -> bool:
    """Whether a line carries on the row above, judged by its words alone."""
    filled = [column for column, cell in enumerate(cells) if cell]
    if not all(above[at] for at in filled) or any(is_item(cells[at]) for at in filled):
        return False
    if above[filled[0]][-1].bold != cells[filled[0]][0].bold:
        return False
    running = [_runs_on(above[at], cells[at], margins[at]) for at in filled]
    if not cells[0]:
        if len(filled) == 1 and same_kind(_text(first[filled[0]]) or " ", _text(cells[filled[0]])):
            return False
        lower = all(cells[at][0].text[0].islower() for at in filled)
        return all(running) or (
            len(filled) == 1 and (lower or len(cells) > 2) and not cells[filled[0]][0].text[0].isdigit()
        )
    word, opening = cells[0][0], (first[0] or above[0])[0]
    indented = word.left > opening.left + 0.5 * word.size
    bound = dangles(above[0][-1]) or leans(word) or word.text[0] == "("
    lower = word.text[0].islower() and not opening.text[0].islower()
    if len(filled) == 1:
        return bound or (running[0] and (lower or indented or word.text[0].isdigit())) or (indented and lower)
    partial = len(filled) < sum(map(bool, above))
    return all(running) and (bound or lower or (partial and (indented or word.text[0].isdigit())))


def _text(words: Sequence[Token]) -> str:
    return " ".join([word.text for word in words])


def _rows(
    lines: Sequence[Line], grid: Sequence[Cells], margins: Sequence[float], rules: Rules, boxed: bool
) -> list[Row]:
    rows: list[Row] = []
    for start, end in pairwise([*_row_starts(lines, grid, margins, rules, boxed), len(lines)]):
        cells = []
        for column, margin in enumerate(margins):
            parts = [line_of(grid[index][column]) for index in range(start, end) if grid[index][column]]
            cells.append([unwrapped(group) for group in _paragraphs(parts, margin)])
        rows += written(cells)
    return rows


def _paragraphs(lines: Sequence[Line], margin: float) -> list[list[Line]]:
    if len(lines) > 1 and margin - lines[0].left > 28 * lines[0].size:
        return Flow(lines, Measure(margin)).groups(lines)
    groups: list[list[Line]] = []
    for line in lines:
        if groups and _runs_on(groups[-1][-1].words, line.words, margin, loosely=True):
            groups[-1].append(line)
        else:
            groups.append([line])
    return groups
