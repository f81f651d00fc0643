"""Turns the picture of a page into a sheet of words and rules, ready to be laid out."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from functools import partial
from itertools import pairwise
from statistics import median

import cv2
import numpy as np

from ascharted.core.source import Box
from ascharted.reading.layout.marks import Rule, Rules, Token
from ascharted.reading.layout.sheet import Sheet
from ascharted.reading.ocr import ink as marks
from ascharted.reading.ocr.models import Grey, Quad, ordered, read_line
from ascharted.reading.ocr.upright import INK, Upright, extent, strip
from ascharted.reading.ocr.words import ILLEGIBLE, Reading, confidence, read_words, typewritten

MAX_SECOND_LOOKS = 300
SURE = 0.999  # only typed text has a confidence of 1


def recognise(page: Upright, pool: Executor) -> Sheet:
    height, width = page.image.shape
    quads = [quad for quad in page.quads if extent(quad)[1] < 3 * extent(quad)[0]]
    size = 0.72 * median(extent(quad)[1] for quad in quads) if quads else width / 60
    ruling = marks.ruling(page.image, size)
    walls = [wall for wall in ruling.down if _is_wall(wall, ruling.across, size, height)]
    level = Level(quads, ruling.across, walls, width, height)
    ink = ((page.image < INK) & (cv2.dilate(ruling.mask, np.ones((3, 3), np.uint8)) == 0)).astype(np.uint8)
    ticks = [
        _sign("☒" if ticked else "☐", box, size, SURE)
        for box, ticked in marks.tick_boxes((page.image < INK).astype(np.uint8), size)
    ]
    image = _erased(page.image, walls, ticks, size)
    pieces = [piece for quad in _fused(list(map(_squared, quads))) for piece in _parted(quad, walls)]
    lines = typewritten([line for line in pool.map(partial(read_words, image), pieces) if line])
    words = _with_illegible([word for line in lines for word in _evened(line, size, level)] + ticks, image, ink, size)
    rules = Rules()
    for x0, y0, x1, y1 in ruling.across:
        if x1 - x0 < 0.96 * width:  # a line from edge to edge is the scanner's
            rules.across.append(Rule(level((x0 + x1) / 2, (y0 + y1) / 2)[1], level(x0, y0)[0], level(x1, y1)[0]))
    for x0, y0, x1, y1 in walls:
        rules.down.append(Rule(level((x0 + x1) / 2, (y0 + y1) / 2)[0], level(x0, y0)[1], level(x1, y1)[1]))
    asides = [aside for quad in page.quads if (aside := _sideways(image, quad))]
    return Sheet(list(_tokens(words, level, width, height)), rules, 0.9 * width, asides)


def _erased(image: Grey, walls: Sequence[marks.Segment], ticks: Sequence[Reading], size: float) -> Grey:
    """Without the walls and boxes that would be read as 1, I or O."""
    image = image.copy()
    for x0, y0, x1, y1 in walls:
        cv2.line(image, (round(x0), round(y0)), (round(x1), round(y1)), 255, max(3, round(size / 6)))
    for left, top, right, bottom in (map(int, tick.box) for tick in ticks):
        image[max(0, top - 2) : bottom + 2, max(0, left - 2) : right + 2] = 255
    return image


def _with_illegible(words: list[Reading], image: Grey, ink: Grey, size: float) -> list[Reading]:
    """Blots replace what was guessed from them. Ink that was passed over, such as a lone tick, is read or marked."""
    height, width = ink.shape
    sure = [word for word in words if word.confidence > 0.9 and len(word.text) > 2]
    blots = [box for box in marks.blots(ink, size) if not any(_inside(word, box) for word in sure)]
    words = [word for word in words if not any(_inside(word, box) for box in blots)]
    left, right = min((word.box[0] for word in words), default=0), max((word.box[2] for word in words), default=width)

    def among_text(box: Box) -> bool:
        return box[2] > left and box[0] < right and 0.02 * height < box[1] < 0.96 * height

    extra = [_sign(ILLEGIBLE, box, size, 0.0) for box in blots if among_text(box)]
    patches = marks.leftovers(ink, [*(word.box for word in words), *blots], size)
    for box in list(filter(among_text, patches))[:MAX_SECOND_LOOKS]:
        beside = any(abs(word.y - (box[1] + box[3]) / 2) < 0.5 * size for word in words)
        again = read_words(image, _around(box, size)) if beside else []
        if again and all(word.confidence > 0.85 and word.text not in ".,:'-" for word in again):
            extra += [word._replace(size=size, stroke=0.0) for word in again]
        elif box[2] - box[0] > 1.3 * max(size, box[3] - box[1]):
            extra.append(_sign(ILLEGIBLE, box, size, 0.0))
    return words + extra


def _around(box: Box, size: float) -> Quad:
    left, top, right, bottom = (edge + side * 0.3 * size for edge, side in zip(box, (-1, -1, 1, 1), strict=True))
    return np.array([(left, top), (right, top), (right, bottom), (left, bottom)], np.float32)


def _tokens(words: Sequence[Reading], level: "Level", width: int, height: int) -> Iterator[Token]:
    heavy = 1.28 * median(word.stroke for word in words) if words else 0
    for word in words:
        left, top, right, bottom = word.box
        yield Token(
            word.text,
            level(left, word.y)[0],
            level(right, word.y)[0],
            level((left + right) / 2, word.y)[1],
            word.size,
            word.stroke > heavy,
            word.fixed,
            confidence=round(min(word.confidence, SURE), 3),
            box=(left / width, top / height, right / width, bottom / height),
        )


def _sideways(image: Grey, quad: Quad) -> Token | None:
    """A line that runs up or down the page, such as a fax's header beside a landscape table."""
    if extent(quad)[1] < 3 * extent(quad)[0]:
        return None
    readings = [read_line(np.rot90(strip(image, quad), turn)) for turn in (1, -1)]
    letters = max(readings, key=confidence)
    if confidence(letters) < 0.8 or len(letters) < 3:
        return None
    (left, top), (right, bottom) = (corner / image.shape[::-1] for corner in (quad.min(axis=0), quad.max(axis=0)))
    box = float(left), float(top), float(right), float(bottom)
    return Token("".join(letter.text for letter in letters).strip(), confidence=min(confidence(letters), SURE), box=box)


def _squared(quad: Quad) -> Quad:
    """A box round one or two characters leans with their shape, not with the line, so it is set level."""
    width, height = extent(quad)
    if width > 1.8 * height or abs(quad[1, 1] - quad[0, 1]) < 0.15 * width:
        return quad
    (x, y), reach = quad.mean(axis=0), max(width, height) / 2
    return _around((x - reach, y - reach, x + reach, y + reach), 0)


def _fused(quads: Sequence[Quad]) -> list[Quad]:
    """Pieces of one line that overlap, made one, so that no letter is read twice."""
    fused: list[Quad] = []
    ends: list[tuple[float, float, float]] = []
    for quad in sorted(quads, key=lambda quad: quad[0, 0]):
        (x, y), height = ((quad[0] + quad[3]) / 2).tolist(), extent(quad)[1]
        for index, (end, middle, other) in enumerate(ends):
            if x < end - 0.3 * height and abs(y - middle) < 0.25 * height and 0.75 < height / other < 1.33:
                quad = ordered(cv2.boxPoints(cv2.minAreaRect(np.vstack([fused.pop(index), quad]))))
                del ends[index]
                break
        fused.append(quad)
        ends.append((float(quad[1, 0]), float(quad[1:3, 1].mean()), height))
    return fused


def _sign(text: str, box: Box, size: float, certainty: float) -> Reading:
    return Reading(text, box, (box[1] + box[3]) / 2, size, certainty, 0.0)


def _inside(word: Reading, box: Box) -> bool:
    return box[0] < (word.box[0] + word.box[2]) / 2 < box[2] and box[1] < word.y < box[3]


def _evened(line: Sequence[Reading], usual: float, level: "Level") -> list[Reading]:
    """A line's size and weight are measured roughly, so small differences from the page's are dropped."""
    stroke = sum(word.stroke * len(word.text) for word in line) / sum(len(word.text) for word in line)
    drifts = [level((word.box[0] + word.box[2]) / 2, word.y)[1] for word in line]
    middle = sum(drifts) / len(drifts)
    return [
        word._replace(y=word.y + middle - drift, size=usual if word.size < 1.3 * usual else word.size, stroke=stroke)
        for word, drift in zip(line, drifts, strict=True)
    ]


def _is_wall(wall: marks.Segment, across: Sequence[marks.Segment], size: float, height: int) -> bool:
    """Whether an upright line belongs to a table or a box, unlike a tall letter or a streak down a fax."""
    x0, y0, x1, y1 = wall
    met = sum(
        left - size < x < right + size and abs(y - (first + (last - first) * (x - left) / (right - left))) < 0.4 * size
        for x, y in ((x0, y0), (x1, y1))
        for left, first, right, last in across
    )
    return y1 - y0 < 0.93 * height and met >= (1 if y1 - y0 > 2.2 * size else 2)


def _parted(quad: Quad, walls: Sequence[marks.Segment]) -> list[Quad]:
    """A line that runs through the walls of cells, cut at each."""
    (left, _), (right, _), y = quad[0], quad[1], quad[:, 1].mean()
    edge = 0.6 * extent(quad)[1]
    crossings = sorted(x0 + (x1 - x0) * (y - y0) / (y1 - y0) for x0, y0, x1, y1 in walls if y0 < y < y1)
    cuts = [0, *((x - left) / (right - left) for x in crossings if left + edge < x < right - edge), 1]
    top, bottom = quad[1] - quad[0], quad[2] - quad[3]
    return [
        np.array(
            [quad[0] + top * start, quad[0] + top * end, quad[3] + bottom * end, quad[3] + bottom * start], np.float32
        )
        for start, end in pairwise(cuts)
    ]


class Level:
    """Undoes the perspective of a photograph, in which lines lean more the further they are from the middle."""

    def __init__(
        self,
        quads: Sequence[Quad],
        across: Sequence[marks.Segment],
        down: Sequence[marks.Segment],
        width: int,
        height: int,
    ) -> None:
        self.x, self.y = width / 2, height / 2
        lines = [*across, *((*quad[0], *quad[1]) for quad in quads)]
        self.tilt = _fit(
            [((y0 + y1) / 2, (y1 - y0) / (x1 - x0), x1 - x0) for x0, y0, x1, y1 in lines if x1 - x0 > width / 6], height
        )
        self.lean = _fit(
            [((x0 + x1) / 2, (x1 - x0) / (y1 - y0), y1 - y0) for x0, y0, x1, y1 in down if y1 - y0 > height / 16], width
        )

    def __call__(self, x: float, y: float) -> tuple[float, float]:
        return x - (self.lean[0] * x + self.lean[1]) * (y - self.y), y - (self.tilt[0] * y + self.tilt[1]) * (
            x - self.x
        )


def _fit(samples: Sequence[tuple[float, float, float]], span: float) -> tuple[float, float]:
    """A slope as a straight function of position, from positions, slopes and weights."""
    kept = [sample for sample in samples if abs(sample[1]) < 0.12]
    if len(kept) < 3:
        return 0.0, 0.0
    at, slopes, weights = np.array(kept).T
    if np.ptp(at) < span / 5:
        return 0.0, float(np.average(slopes, weights=weights))
    rate, base = np.polyfit(at, slopes, 1, w=weights)
    return float(rate), float(base)
