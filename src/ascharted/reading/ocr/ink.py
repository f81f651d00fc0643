"""What a scan holds besides words: ruled lines, tick boxes, and ink that could not be read."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from ascharted.core.source import Box
from ascharted.reading.ocr.models import Grey

Segment = tuple[float, float, float, float]
"""The x and y of one end of a ruled line, then of the other."""


class Ruling(NamedTuple):
    across: list[Segment]
    down: list[Segment]
    mask: Grey


def ruling(image: Grey, size: float) -> Ruling:
    reach = int(0.4 * size) | 1  # thin and darker than its surroundings, so also on a shaded row
    faint = (cv2.morphologyEx(image, cv2.MORPH_BLACKHAT, np.ones((reach, reach), np.uint8)) > 40).astype(np.uint8)
    across, across_mask = _long_runs(faint, size, 3.0)
    down, down_mask = _long_runs(np.ascontiguousarray(faint.T), size, 1.15)
    return Ruling(across, [(x0, y0, x1, y1) for y0, x0, y1, x1 in down], np.maximum(across_mask, down_mask.T))


def _long_runs(ink: Grey, size: float, length: float) -> tuple[list[Segment], Grey]:
    """Thin level strokes, at least `length` times the size of the type, that may lean a little."""
    runs = cv2.morphologyEx(
        cv2.dilate(ink, np.ones((2, 1), np.uint8)), cv2.MORPH_OPEN, np.ones((1, int(length * size) | 1), np.uint8)
    )
    runs = cv2.morphologyEx(runs, cv2.MORPH_CLOSE, np.ones((1, int(0.6 * size) | 1), np.uint8))
    mask = np.zeros_like(ink)
    segments = []
    for outline in cv2.findContours(runs, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, width, height = cv2.boundingRect(outline)
        part = runs[y : y + height, x : x + width]
        if cv2.contourArea(outline) / width < 0.25 * size:
            ends = [y + float(np.nonzero(side)[0].mean()) for side in (part[:, :3], part[:, -3:])]
            segments.append((float(x), ends[0], float(x + width), ends[1]))
            cv2.drawContours(mask, [outline], -1, 1, cv2.FILLED)
    return segments, mask


def tick_boxes(ink: Grey, size: float) -> Iterator[tuple[Box, bool]]:
    """Small squares with four whole sides and square corners, unlike any letter, and whether each is marked."""
    for outline in cv2.findContours(ink, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        if not 4 <= len(outline) < 200:
            continue
        x, y, width, height = cv2.boundingRect(outline)
        if not (0.7 * size < height < 1.5 * size and height >= 14 and abs(width - height) <= 0.1 * height):
            continue
        if cv2.contourArea(outline, oriented=True) > -0.94 * (width - 1) * (height - 1):
            continue
        part, edge = ink[y : y + height, x : x + width], max(3, height // 5)
        if (inside := part[edge:-edge, edge:-edge].mean()) < 0.75:
            yield (x, y, x + width, y + height), bool(inside > 0.1)


def blots(ink: Grey, size: float) -> list[Box]:
    """Words that were scribbled out or smudged solid."""
    side = int(0.42 * size) | 1
    solid = cv2.morphologyEx(ink, cv2.MORPH_OPEN, np.ones((side, side), np.uint8))
    solid = cv2.dilate(solid, np.ones((1, side), np.uint8))
    return [
        box
        for box in _patches(solid)
        if 1.5 * size < box[2] - box[0] < 12 * size and box[3] - box[1] < min(2 * size, 0.7 * (box[2] - box[0]))
    ]


def leftovers(ink: Grey, read: Sequence[Box], size: float) -> list[Box]:
    """Patches of ink, the size of a letter or more, that no word accounts for."""
    rest, reach = ink.copy(), 0.3 * size
    for left, top, right, bottom in read:
        rest[max(0, int(top - reach)) : int(bottom + reach), max(0, int(left - reach)) : int(right + reach)] = 0
    _, labels, measures, _ = cv2.connectedComponentsWithStats(rest)
    rest = (measures[:, cv2.CC_STAT_AREA] > 0.6 * size).take(labels.astype(np.intp)).astype(
        np.uint8
    ) & rest  # without the speckle
    patches = _patches(cv2.morphologyEx(rest, cv2.MORPH_CLOSE, np.ones((3, int(0.6 * size) | 1), np.uint8)))
    return [
        (left, top, right, bottom)
        for left, top, right, bottom in patches
        if 0.45 * size < bottom - top < 4 * size
        and right - left > 0.25 * size
        and 0.08 < rest[int(top) : int(bottom), int(left) : int(right)].mean() < 0.7
    ]


def _patches(mask: Grey) -> list[Box]:
    outlines = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    return [(x, y, x + width, y + height) for x, y, width, height in map(cv2.boundingRect, outlines)]
