"""Reads one line of a scan, and finds where each of its words stands."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

import cv2
import numpy as np

from ascharted.core.source import Box
from ascharted.reading.ocr.models import Grey, Letter, Quad, read_line
from ascharted.reading.ocr.upright import INK, strip

ILLEGIBLE = "[illegible]"
GUESS = 0.5  # below this mean confidence, a reading is no better than a guess


class Reading(NamedTuple):
    text: str
    box: Box  # in pixels
    y: float
    size: float
    confidence: float
    stroke: float  # the thickness of its letters
    fixed: bool = False


def read_words(image: Grey, quad: Quad) -> list[Reading]:
    picture = strip(image, quad)
    height, width = picture.shape
    if np.median(picture) < 110:  # white letters on a dark band
        picture = 255 - picture
    ink = picture < INK
    if ink.sum() < 12:
        return []
    letters = read_line(picture)
    if confidence(letters) < 0.7 and width > 8 * height:  # a fax's header may face the other way
        flipped = read_line(picture[::-1, ::-1])
        if confidence(flipped) > 0.9:
            letters = flipped
    reading = "".join(letter.text for letter in letters).strip()
    if reading == "√" or (width < 2 * height and (reading in "Vv1/" or confidence(letters) < 0.8) and _is_tick(ink)):
        letters = [Letter("✓", 0.5, 0.9)]
    rows = ink.sum(axis=1)
    heavy = np.flatnonzero(rows > 0.4 * np.percentile(rows[rows > 0], 85))
    size = 0.72 * height
    middle = 0.5 * (height / 2 + float(heavy.mean()))
    inked = np.flatnonzero(ink[int(0.2 * height) : int(0.85 * height)].sum(axis=0) > 1)
    words = _words(letters, inked, width, size)
    if not words or not len(inked):
        return []
    if confidence(letters) < GUESS:
        if inked[-1] - inked[0] < 1.2 * size or ink.mean() < 0.05:
            return []
        words = [[Letter(ILLEGIBLE, 0.5, 0.0)]]
    starts, ends = [float(inked[0])], []
    for before, after in pairwise(words):
        left, right = _gap(inked, before[-1].at * width, after[0].at * width)
        ends.append(max(left, starts[-1] + 1))
        starts.append(max(right, ends[-1]))
    ends.append(float(inked[-1] + 1))
    along, down = (quad[1] - quad[0]) / width, (quad[3] - quad[0]) / height
    readings = []
    for word, start, end in zip(words, starts, ends, strict=True):
        (left, first), (right, last) = (quad[0] + along * x + down * middle for x in (start, max(end, start + 2)))
        y, part = float(first + last) / 2, ink[:, int(start) : int(end) + 1]
        stroke = float(part.sum() / max(1, (part[:, 1:] & ~part[:, :-1]).sum()))
        text, least = (
            re.sub(r"(?<=\d)_(?=\d)", "-", "".join(letter.text for letter in word)),
            min(letter.confidence for letter in word),
        )
        readings.append(
            Reading(text, (float(left), y - height / 2, float(right), y + height / 2), y, size, least, stroke)
        )
    return readings


def _is_tick(ink: Grey) -> bool:
    """A short stroke down and a long one up, which on its own the network takes for V or 1."""
    left, top, width, height = cv2.boundingRect(ink.astype(np.uint8))
    mark = ink[top : top + height, left : left + width]
    start = mark[:, : width // 4 + 1].any(axis=1).argmax() / height
    turn = np.flatnonzero(mark[-1]).mean() / width
    return bool(
        width > 0.65 * height
        and 0.3 < start < 0.8
        and 0.1 < turn < 0.55
        and not mark[height // 2 :, -width // 5 :].any()
    )


def typewritten(lines: Sequence[list[Reading]]) -> Iterator[list[Reading]]:
    """Mark the lines that are set in the page's fixed-width face, if it has one: their wide spaces are not gutters."""
    pitches = [pitch for line in lines if len(line) > 3 and (pitch := _fixed_pitch(line))]
    pitch = median_low(pitches) if pitches else 0.0
    for line in lines:
        fitting = (
            sum(-0.3 < len(word.text) - (word.box[2] - word.box[0]) / pitch < 0.9 for word in line) if pitch else 0
        )
        yield [_in_cells(word, pitch) for word in line] if fitting > 0.74 * len(line) else line


def _fixed_pitch(line: Sequence[Reading]) -> float:
    """The width of a character, if every word and space of the line is a whole number of them."""
    steps = [
        (after.box[0] + after.box[2] - before.box[0] - before.box[2]) / (len(before.text) + len(after.text) + 2)
        for before, after in pairwise(line)
    ]
    pitch = median_low(steps)
    gap = median_low(after.box[0] - before.box[2] for before, after in pairwise(line))
    even = 3 * sum(abs(step - pitch) < 0.08 * pitch for step in steps) >= 2 * len(steps)
    return pitch if even and 0.95 * pitch < gap < 1.7 * pitch else 0.0


def _in_cells(word: Reading, pitch: float) -> Reading:
    left, top, right, bottom = word.box
    spare = min(max(0.0, len(word.text) * pitch - right + left), 0.8 * pitch) / 2
    return word._replace(box=(left - spare, top, right + spare, bottom), fixed=True)


def confidence(letters: list[Letter]) -> float:
    marks = [letter.confidence for letter in letters if letter.text != " "]
    return sum(marks) / max(1, len(marks))


def _words(letters: list[Letter], inked: Grey, width: int, size: float) -> list[list[Letter]]:
    """The network leaves out some spaces, so a gap in the ink parts words too. Only a very wide one parts a number."""
    words: list[list[Letter]] = [[]]
    for letter in letters:
        if letter.text == " ":
            words.append([])
            continue
        if words[-1] and (letter.at - (before := words[-1][-1]).at) * width > 0.4 * size:
            left, right = _gap(inked, before.at * width, letter.at * width)
            gap = min(right, letter.at * width) - max(left, before.at * width)
            if gap > _least_space(before, letter) * size:
                words.append([])
        words[-1].append(letter)
    return [word for word in words if word]


def _least_space(before: Letter, after: Letter) -> float:
    pair = before.text + after.text
    if not any(map(str.isalpha, pair)) and before.text != ":":
        return 1.0
    return 0.2 if after.parted > (0.25 if pair.isalpha() else 0.05) and after.text not in ".,;:" else 0.75


def _gap(inked: Grey, start: float, end: float) -> tuple[float, float]:
    """The stretch without ink that best fills the room between two letters."""
    first, last = np.searchsorted(inked, (start, end))
    edges = inked[max(0, first - 1) : last + 1]
    if len(edges) < 2:
        return start, end
    widest = int(np.diff(edges.clip(start, end)).argmax())
    return float(edges[widest] + 1), float(edges[widest + 1])
