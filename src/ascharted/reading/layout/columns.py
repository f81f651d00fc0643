"""Finds text set in columns side by side, which is read a column at a time, unlike a table."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from ascharted.reading.layout.marks import Line, Rules, Token, lines_of, merged, ruled_between, turns
from ascharted.reading.layout.prose import LABEL, dangles, is_item, overflows, same_kind

MIN_LINES = 4
RUNNING_LINES = 5
DIRECTIONS = re.compile(r"=? ?\d|(?:take|give|apply|inhale|inject|one|two)\b", re.IGNORECASE)


def find_columns(lines: Sequence[Line], rules: Rules) -> Iterator[tuple[int, int, list[Line], list[Line]]]:
    """Each stretch of lines that is set in columns: where it starts and ends, and its left and right parts."""
    left, right = min(line.left for line in lines), max(line.right for line in lines)
    size = lines[len(lines) // 2].size
    starts = [
        run[0].left for line in lines for run in line.runs if 0.2 < (run[0].left - left) / (right - left or 1) < 0.88
    ]
    for bucket, count in Counter(round(start / size) for start in starts).most_common(4):
        if count < MIN_LINES - 1:
            return
        gutter = min(start for start in starts if abs(start / size - bucket) <= 1) - 0.3 * size
        found = [
            (start, end, *sides)
            for stretch in _clear(lines, gutter, rules)
            for start, end in _blocks(lines, *stretch, gutter)
            if end - start >= MIN_LINES
            and not _in_table(lines, start, end, gutter)
            and (sides := _sides(lines[start:end], gutter))
        ]
        if found:
            yield from found
            return


def _clear(lines: Sequence[Line], gutter: float, rules: Rules) -> Iterator[tuple[int, int]]:
    """Stretches in which neither text nor a rule crosses the gutter."""
    start = 0
    for index, line in enumerate(lines):
        if any(run[0].left < gutter < run[-1].right for run in line.runs):
            yield start, index
            start = index + 1
        elif index > start and (
            line.y - lines[index - 1].y > 5 * line.size
            or ruled_between(rules, lines[index - 1], line, gutter - 4 * line.size, gutter + line.size)
        ):
            yield start, index
            start = index
    yield start, len(lines)


def _blocks(lines: Sequence[Line], start: int, end: int, gutter: float) -> Iterator[tuple[int, int]]:
    """Cut a stretch wherever the file has finished with all that is above. Failing that, shed its head and foot."""
    if end - start < MIN_LINES:
        return
    start, end = _body(lines, start, end)
    cuts = [start + index + 1 for index, turn in enumerate(turns(lines[start:end])) if turn]
    if blocks := [block for block in pairwise([start, *cuts, end]) if block[1] - block[0] >= MIN_LINES]:
        for first, last in blocks:  # the right column may be the longer
            yield first, next((index for index in range(last, end) if lines[index].left < gutter), end)
        return
    gaps = [index for index in range(start + 1, end) if lines[index].y - lines[index - 1].y > 2.2 * lines[index].size]
    start = max((index for index in gaps if index <= start + 2), default=start)
    last = max((index for index in range(start, end) if lines[index].right > gutter), default=start)
    yield start, next((index for index in gaps if index > last), end)


def _body(lines: Sequence[Line], start: int, end: int) -> tuple[int, int]:
    """A stretch without its running head and foot, which files often write after or before the text between."""
    orders = [[word.order for word in line.words] for line in lines[start:end]]
    counts = range(1, min(RUNNING_LINES, len(orders) - MIN_LINES) + 1)
    firsts, lasts = list(map(min, orders)), list(map(max, orders))
    gaps = [lower.y - upper.y > 2.6 * upper.size for upper, lower in pairwise(lines[start:end])]
    head = max(
        (n for n in counts if min(firsts[:n]) > max(lasts[n:]) or (gaps[n - 1] and firsts[0] > firsts[n])), default=0
    )
    foot = max(
        (n for n in counts if max(lasts[-n:]) < min(firsts[:-n]) or (gaps[-n] and lasts[-1] < lasts[-n - 1])), default=0
    )
    return (start + head, end - foot) if len(orders) - head - foot >= MIN_LINES else (start, end)


def _in_table(lines: Sequence[Line], start: int, end: int, gutter: float) -> bool:
    """Whether a short stretch is one tall row, with another row hard by."""
    neighbours = [(lines[at], lines[own]) for at, own in ((start - 1, start), (end, end - 1)) if 0 <= at < len(lines)]
    return end - start < 10 and any(
        abs(line.y - own.y) < 2.5 * line.size and any(0 < run[0].left - gutter < 0.6 * line.size for run in line.runs)
        for line, own in neighbours
    )


def _plain(side: Sequence[Line]) -> bool:
    """Whether a side has no columns of its own."""
    bodies = [
        (run[0].left, run[-1].right)
        for line in side
        for run in line.runs[is_item(line.words) and len(line.runs[0]) == 1 :]
    ]
    return len(merged(bodies, 0)) == 1 and 3 * len(bodies) <= 4 * len(side)


def _sides(lines: Sequence[Line], gutter: float) -> tuple[list[Line], list[Line]] | None:
    words = [word for line in lines for word in line.words]
    first = [word for word in words if word.left < gutter]
    second = [word for word in words if word.left >= gutter]
    if not first or not second:
        return None
    left, right = lines_of(first), lines_of(second)
    if min(len(left), len(right)) < MIN_LINES - 1 or 2 * sum(line.words[-1].text[-1] == ":" for line in left) > len(
        left
    ):
        return None
    plain = _plain(left) and _plain(right)
    level = sum(any(abs(line.y - other.y) < 0.3 * line.size for other in left) for line in right) / len(right)
    dosed = sum(DIRECTIONS.match(line.text) is not None and not is_item(line.words) for line in right)
    if level > 0.5 and 3 * dosed >= len(right) and _beside(left, right):
        return None  # reading these as columns would tear each dose from its drug
    if _in_turn(first, second):
        # Some programs draw a table a column at a time, or a form's labels before its values.
        flowing = _wraps(left) or any(line.bold for line in left[1:]) or level < 0.8 or _listed(left, right)
        return (left, right) if flowing and (plain or min(len(left), len(right)) > 7) else None
    if not plain:
        return None
    headed = all(any(line.bold and line.text.replace(" ", "").isalpha() for line in side[1:]) for side in (left, right))
    doubtful = level > 0.5 and _beside(left, right) and not (headed or _sentences(left, right))
    return (left, right) if _independent(left, right, doubtful) or _listed(left, right) else None


def _beside(left: Sequence[Line], right: Sequence[Line]) -> bool:
    """Whether nearly every line on the left has one level with it on the right, as the rows of a table do."""
    return sum(any(abs(line.y - other.y) < 0.3 * line.size for other in right) for line in left) >= 0.8 * len(left)


def _sentences(left: Sequence[Line], right: Sequence[Line]) -> bool:
    """Whether both sides hold sentences, or one runs on for many lines with no gap on the other side to mark rows."""
    stops = [
        sum(word.text[-1] == "." and len(word.text) > 3 for line in side for word in line.words)
        for side in (left, right)
    ]
    return min(stops) > 1 or (
        max(stops) > 2 and all(lower.y - upper.y < 1.9 * upper.size for upper, lower in pairwise(left))
    )


def _in_turn(first: Sequence[Token], second: Sequence[Token]) -> bool:
    return 0 < max(word.order for word in first) < min(word.order for word in second)


def _wraps(side: Sequence[Line]) -> set[int]:
    """Which lines plainly carry on the sentence above."""
    margin = max(line.right for line in side)
    return {
        index + 1
        for index, (upper, lower) in enumerate(pairwise(side))
        if len(upper.words) > 3
        and not same_kind(upper.text, lower.text)
        and overflows(upper.words, lower.words[0], margin)
        and (dangles(upper.words[-1]) or (lower.words[0].text[0].islower() and upper.words[-1].text[-1] != "."))
    }


def _listed(left: Sequence[Line], right: Sequence[Line]) -> bool:
    """Whether each side is a list of its own."""
    return all(sum(is_item(line.words) for line in side) >= max(2, len(side) / 3) for side in (left, right))


def _independent(left: Sequence[Line], right: Sequence[Line], doubtful: bool) -> bool:
    """In a table, both sides begin a row together. In columns, one side starts afresh while the other runs on."""
    clashes = []
    for side, other in ((left, right), (right, left)):
        margin = max(line.right for line in other)
        fresh = [
            lower
            for upper, lower in pairwise(other)
            if not lower.words[0].text[0].islower()
            and (not overflows(upper.words, lower.words[0], margin) or LABEL.match(lower.text))
        ]
        spans = [
            (side[index - 1].y + 0.4 * side[index].size, side[index].y + 0.4 * side[index].size)
            for index in _wraps(side)
        ]
        clashes.append(sum(any(top < line.y < bottom for top, bottom in spans) for line in fresh))
    widths = [max(line.right for line in side) - min(line.left for line in side) for side in (left, right)]
    flowing = min(len(_wraps(side)) / len(side) for side in (left, right)) > 0.6
    if doubtful:
        return min(clashes) >= 2
    return min(widths) > 0.5 * max(widths) and (flowing or min(clashes) >= 1 or max(clashes) >= 3)
