"""Finds tables and their columns, by their rules or by their gutters."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import pairwise

from ascharted.reading.layout.grid import Cells, Grid
from ascharted.reading.layout.marks import MARKER, Extent, Line, Row, Rules, Token, merged
from ascharted.reading.layout.prose import LABEL

MAX_COLUMNS = 100


def find_tables(lines: Sequence[Line], rules: Rules) -> Iterator[tuple[int, int, list[Row]]]:
    """Each table: the lines at which it starts and ends, and its rows."""
    bars = [[at for at, top, bottom in rules.down if top < line.y < bottom] for line in lines]
    left, right = min(line.left for line in lines), max(line.right for line in lines)
    inner = [
        [at for at in found if left < at < right and _divides(at, found, line)]
        for found, line in zip(bars, lines, strict=True)
    ]
    walled = [*(index for index, found in enumerate(inner) if found), len(lines)]
    index = floor = 0
    while index < len(lines):
        start, end = index, index
        rows: list[Row] = []
        if inner[index]:
            start, end, rows = _ruled(lines, floor, index, bars, inner[index], rules)
        if not rows and len(lines[index].runs) > 1:
            stop = len(lines) if inner[index] else walled[bisect(walled, index)]
            start, end, rows = _unruled(lines, floor, index, stop, rules)
        if rows:
            yield start, end, rows
            index = floor = end
        else:
            index += 1 + (end - index) // 8  # a long stretch that is no table is not tried from each of its lines


def _divides(at: float, bars: Sequence[float], line: Line) -> bool:
    """Whether a bar has a cell on each side, unlike the edge of a box."""
    return (bars[0] < at or line.left < at) and (at < bars[-1] or at < line.right)


def _ruled(
    lines: Sequence[Line],
    floor: int,
    start: int,
    bars: Sequence[Sequence[float]],
    dividers: Sequence[float],
    rules: Rules,
) -> tuple[int, int, list[Row]]:
    size = lines[start].size
    tallest = max(bottom for _, top, bottom in rules.down if top < lines[start].y < bottom)
    end = start + 1
    for index in range(start + 1, len(lines)):  # rows of one merged cell count only between rows of several
        if lines[index].y > tallest or index > end + 2 or not _alike(bars[start], bars[index], size):
            break
        if any(abs(at - other) < size for at in dividers for other in bars[index]):
            end = index + 1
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
        return start, start, []
    grid = []
    for line, found in zip(body, bars[start:end], strict=True):
        cells: Cells = [[] for _ in edges[1:]]
        for run in line.runs:
            for word in run:
                wall = bisect(found, (word.left + word.right) / 2)
                anchor = max(found[wall - 1] + 0.01 if wall else left, (run[0].left + run[0].right) / 2)
                cells[min(max(bisect(edges, anchor) - 1, 0), len(cells) - 1)].append(word)
        grid.append(cells)
    margins = [edge - 0.6 * size for edge in edges[1:]]
    rows = Grid(body, grid, margins, rules, boxed=True).rows(len(body))
    columns = [(left + 0.1 * size, right - 0.1 * size) for left, right in pairwise(edges)]
    if start > floor and (header := _header(lines[start - 1], lines[start], columns)):
        return start - 1, end, [header, *rows]
    return start, end, rows


def _alike(first: Sequence[float], second: Sequence[float], size: float) -> bool:
    """Whether one line's bars are among the other's, as they are when cells are merged."""
    few, many = sorted((first, second), key=len)
    return bool(few) and all(any(abs(at - other) < size for other in many) for at in few)


def _meets(at: float, body: Sequence[Line], rules: Rules, right: float) -> bool:
    top, bottom = body[0].y - 2 * body[0].size, body[-1].y + 2 * body[-1].size
    return any(top < y < bottom and start < right and end > at - body[0].size for y, start, end in rules.across)


def _unruled(lines: Sequence[Line], floor: int, start: int, stop: int, rules: Rules) -> tuple[int, int, list[Row]]:
    columns: list[Extent] = []
    taken: list[Cells] = []
    alone = 0
    for index in range(start, stop):
        line = lines[index]
        if len(line.runs) > MAX_COLUMNS:
            break
        runs = _split(line, columns)
        if taken and _new_table(lines[index - 1], line, runs, taken, columns):
            break
        bridges = [run for run in runs if _crossed(run, columns) > 1]
        if len(runs) > 1:  # a value set a little to one side has not made a column of its own
            bridges = [
                run
                for run in bridges
                if any(sum(_crossed(other, _under(run, columns)) > 0 for other in found) > 1 for found in taken[:50])
            ]
        alone = alone + 1 if len(runs) == 1 else 0
        if alone > 8 or (
            bridges and not _tolerated(runs, bridges, columns, lines[index + 1 : min(stop, index + 2)], len(taken))
        ):
            break
        if len(runs) > 1 or runs[0][0].left > columns[0][1]:
            columns = merged(
                columns + [(run[0].left, run[-1].right) for run in runs if run not in bridges], 0.1 * line.size
            )
        taken.append(runs)
    full = [runs for runs in taken if len(runs) > 1]
    if len(columns) < 2 or len(full) < 2:
        return start, start + len(taken), []
    columns = _subdivided(columns, full, lines[start].size)
    taken = [_cut(runs, columns) if len(runs) > 1 else runs for runs in taken]
    columns = _settled(columns, [runs for runs in taken if len(runs) > 1])
    grid = [_placed(runs, columns) for runs in taken]
    if len(columns) < 2 or not _tabular(grid, columns):
        return start, start + len(taken), []
    if start > floor and (header := _header(lines[start - 1], lines[start], columns)):
        start, grid, taken = start - 1, [header, *grid], [header, *taken]
    while start > floor and _overhangs(lines[start - 1], lines[start], columns):
        start -= 1
        runs = list(lines[start].runs)
        grid, taken = [_placed(runs, columns), *grid], [runs, *taken]
    size = lines[start].size
    margins = [max(right, left - 1.3 * size) for (_, right), (left, _) in pairwise(columns)] + [columns[-1][1]]
    body = lines[start : start + len(grid)]
    table = Grid(body, grid, margins, rules, boxed=False)
    last = max(index for index, runs in enumerate(taken) if len(runs) > 1)
    count = next((index for index in table.starts if index > last), len(grid))
    return start, start + count, table.rows(count)


def _new_table(upper: Line, line: Line, runs: Cells, taken: Sequence[Cells], columns: Sequence[Extent]) -> bool:
    gap = (line.y - upper.y) / max(line.size, upper.size)
    if gap > 4.2 or line.size > 1.25 * taken[0][0][0].size:
        return True
    if len(runs) == 1:
        return False
    slack = line.size * (0.4 if line.words[0].confidence == 1 else 1)
    known = [other for found in (taken[0], *taken[-8:]) for other in found[1:] or found]
    aligned = sum(
        any(
            min(
                abs(left := run[0].left - other[0].left),
                abs(right := run[-1].right - other[-1].right),
                abs(left + right) / 2,
            )
            < slack
            for other in known
        )
        for run in runs[1:]
    )
    paused = gap > 2.2 or len(taken[-1]) == 1
    crowded = len(runs) - sum(map(bool, _placed(runs, columns)))
    if crowded and sum(len(found) > 1 for found in taken[-12:]) < 3 and (paused or crowded > 1):
        return True
    worded = not any(map(str.isdigit, line.text)) and any(map(str.isdigit, upper.text))
    if gap > 2.2 and worded and len(runs) != len(columns) and aligned < len(runs) - 1 + (len(runs) == 2):
        return True
    titled = (
        len(taken) > 2 and len(taken[-1]) == 1 and upper.left < columns[0][1] and upper.text[0].isupper() and gap > 1.25
    )
    named = all(run[0].text[0].isupper() and len(run) < 4 for run in runs) and not any(map(str.isdigit, line.text))
    if titled and named and len(runs) > 2:  # a title, then a header
        return True
    if paused and 2 * aligned < len(runs) - 1 and len(taken) > 1:
        return True
    return line.bold and len(taken) > 1 and (upper.bold == (len(taken[-1]) == 1)) and line.words[0].confidence == 1


def _header(line: Line, below: Line, columns: Sequence[Extent]) -> Cells | None:
    """The line above a table as its header, if its words fall over the columns though no gaps part them."""
    if below.y - line.y > 2.2 * line.size or below.bold or len(columns) < 3 or line.words[-1].text[-1] in ".:":
        return None
    if any(_crossed([word], columns) > 1 for word in line.words):
        return None
    cells: Cells = [[] for _ in columns]
    for word in line.words:
        distances = [max(left - word.right, word.left - right) for left, right in columns]
        cells[distances.index(min(distances))].append(word)
    a_banner = sum(run[0] in cells[-1] for run in line.runs) > 1  # it runs on past the last column
    return cells if len(line.runs) > 1 and all(cells[1:]) and not (a_banner or LABEL.match(line.text)) else None


def _overhangs(line: Line, below: Line, columns: Sequence[Extent]) -> bool:
    """Whether a line is the top of a tall cell in the first row, as when a table goes on from the page before."""
    close = below.y - line.y < 1.5 * line.size and not (line.bold or below.bold)
    aligned = any(abs(line.left - left) < 0.25 * line.size for left, _ in columns[1:])
    return close and aligned and len(columns) > 2 and len(line.runs) == 1 and _crossed(line.words, columns) == 1


def _split(line: Line, columns: Sequence[Extent]) -> Cells:
    """The line's runs, also parted where a cell comes so close to the next that only their alignment shows it."""
    runs: Cells = []
    for run in line.runs:
        runs.append([run[0]])
        for before, word in pairwise(run):
            tight = word.left - before.right < (1.4 if word.confidence == 1 else 2) * word.space
            if any(
                abs(word.left - left) < 0.25 * word.size
                and runs[-1][0].left < right
                and (
                    not tight
                    or (len(line.runs) > 1 and len(columns) > 2)
                    or (word.fixed and word.text[0].isdigit() and run[-1].right <= end)
                )
                for (_, right), (left, end) in pairwise(columns)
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
    resumes = any(
        not line.bold
        and len(line.runs) > max(2, len(columns) // 2)
        and all(_crossed(run, columns) == 1 for run in line.runs)
        for line in following
    )
    return above > 1 and resumes


def _under(run: Sequence[Token], columns: Sequence[Extent]) -> list[Extent]:
    return [(left, right) for left, right in columns if run[0].left < right and left < run[-1].right]


def _crossed(run: Sequence[Token], columns: Sequence[Extent]) -> int:
    return len(_under(run, columns))


def _subdivided(columns: Sequence[Extent], full: Sequence[Cells], size: float) -> list[Extent]:
    """Part columns that one crowded line ran together, where other lines show a gutter and no word crosses it."""
    parted: list[Extent] = []
    for left, right in columns:
        cells = [[run for run in runs if left <= run[0].left and run[-1].right <= right] for runs in full]
        gaps = [(before[-1].right, after[0].left) for runs in cells for before, after in pairwise(runs)]
        inked = (
            merged(((word.left, word.right) for runs in cells for run in runs for word in run), 0.35 * size)
            if gaps
            else []
        )
        start = left
        for (_, end), (following, _) in pairwise(inked):
            if 3 * sum(low <= end and following <= high for low, high in gaps) >= max(4, len(full)):
                parted.append((start, end))
                start = following
        parted.append((start, right))
    return parted


def _cut(runs: Cells, columns: Sequence[Extent]) -> Cells:
    """Runs parted at the gutters. A cell that overran into a gutter stays whole."""
    parts: Cells = []
    for run in runs:
        if all(_crossed([word], columns) == 1 for word in run):
            parts += filter(None, _placed([[word] for word in run], columns))
        else:
            parts.append(run)
    return parts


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
    word = next(cell[0] for cell in grid[0] if cell)
    if (
        rows == 2
        and word.confidence < 1
        and any(left - right < word.size for (_, right), (left, _) in pairwise(columns))
    ):
        return False  # handwriting is full of such gaps
    steady = sum(all(cells) for cells in grid) >= 3 or (
        all(grid[0]) and all(word.bold for cell in grid[0] for word in cell)
    )
    return rows > 1 and (steady or lined >= (0.9 if rows == 2 else 0.55) * total)


def _agreeing(edges: list[float], slack: float) -> int:
    edges.sort()
    near = [after - before <= slack for before, after in pairwise(edges)]
    return sum(before or after for before, after in pairwise([False, *near, False])) if edges else 0
