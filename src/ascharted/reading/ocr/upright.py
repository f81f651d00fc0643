"""Cleans a scan, finds its lines of text, and turns it so that they lie level and the right way up."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from ascharted.reading.ocr.models import Grey, Quad, find_lines, ordered, read_line

DETECTION_SIDE = 960  # pixels along a page's longer side, when looking for lines
SMALLEST_LINE = 11  # pixels at that size; a page of smaller print is looked at again, larger
INK = 150


class Upright(NamedTuple):
    image: Grey
    quads: list[Quad]
    rotation: float


def cleaned(image: Grey) -> Grey:
    """Dark ink on white, without the shadows of a photograph or the grey of a faint copy."""
    small = cv2.resize(image, None, fx=1 / 8, fy=1 / 8, interpolation=cv2.INTER_AREA)
    paper = cv2.morphologyEx(small, cv2.MORPH_CLOSE, np.ones((11, 11), np.uint8))
    if np.median(small) < 60 and np.percentile(image[::4, ::4], 99.8) > 150 and (small > 150).mean() < 0.05:
        return cleaned(255 - image)  # a screenshot in dark mode
    paper = cv2.resize(cv2.blur(paper, (3, 3)), image.shape[::-1])
    even = cv2.divide(image, np.maximum(paper, 1), scale=255)
    darkest = float(np.percentile(even[::3, ::3], 0.1))
    if 60 < darkest < 205:
        even = cv2.convertScaleAbs(
            np.maximum(even, int(darkest)), alpha=255 / (255 - darkest), beta=-darkest * 255 / (255 - darkest)
        )
    return _without_streaks(even)


def _without_streaks(image: Grey) -> Grey:
    """Dirt on a scanner's glass draws a thin line down the whole page. It is kept only where a letter crosses it."""
    ink, margin = image < INK, len(image) // 12
    share = np.minimum(ink.mean(axis=0), 2 * ink[:margin].mean(axis=0))
    streaks = np.flatnonzero((share > 0.3) & (ink[-margin:].mean(axis=0) > 0.2))
    for group in np.split(streaks, np.flatnonzero(np.diff(streaks) > 1) + 1):
        if 0 < len(group) < 6 and group[0] > 1 and group[-1] < image.shape[1] - 2:
            before, after = group[0] - 2, group[-1] + 2
            image[:, before + 1 : after] = np.minimum(image[:, before], image[:, after])[:, None]
    return image


def extent(quad: Quad) -> tuple[float, float]:
    return math.dist(quad[0], quad[1]), math.dist(quad[0], quad[3])


def strip(image: Grey, quad: Quad) -> Grey:
    """The picture of one line, laid level."""
    width, height = (max(2, round(side)) for side in extent(quad))
    matrix = cv2.getAffineTransform(quad[:3], np.array([[0, 0], [width, 0], [width, height]], np.float32))
    return cv2.warpAffine(image, matrix, (width, height), flags=cv2.INTER_CUBIC, borderValue=255)


def lines_in(image: Grey, threads: int) -> list[Quad]:
    scale = min(1.5, DETECTION_SIDE / math.sqrt(image.size * 1.35))
    quads = find_lines(image, scale, threads)
    heights = sorted(min(extent(quad)) * scale for quad in quads)
    if heights and heights[len(heights) // 2] < SMALLEST_LINE:
        return find_lines(image, scale * 1.6, threads)
    if not quads and (image < INK).mean() > 0.002:  # speckle can hide every line
        return find_lines(cv2.GaussianBlur(image, (0, 0), 1.5), scale * 1.3, threads)
    return quads


def upright(image: Grey, quads: list[Quad]) -> Upright:
    sizes = [extent(quad) for quad in quads]
    standing = sum(down for across, down in sizes if down > 2 * across)
    turn = 90.0 if standing > sum(across for across, down in sizes if across > 2 * down) else 0.0
    page = turned(Upright(image, quads, 0.0), turn)
    if _upside_down(page):
        page = turned(page, 180.0)
    slope = _slope(page.quads)
    return turned(page, round(slope, 2)) if abs(slope) > 0.15 else page


def turned(page: Upright, degrees: float) -> Upright:
    if not degrees:
        return page
    image = np.asarray(
        Image.fromarray(page.image).rotate(degrees, Image.Resampling.BILINEAR, expand=True, fillcolor=255)
    )
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    before, after = (np.array(picture.shape[::-1]) / 2 for picture in (page.image, image))
    quads = [ordered((quad - before) @ np.array([[cos, -sin], [sin, cos]]) + after) for quad in page.quads]
    return Upright(image, quads, (page.rotation + degrees) % 360)


def _slope(quads: Sequence[Quad]) -> float:
    """The lean of the middle line, in degrees, counting lines by their length."""
    long = [quad for quad in quads if extent(quad)[0] > 4 * extent(quad)[1]]
    if not long:
        return 0.0
    leans = [math.degrees(math.atan2(quad[1, 1] - quad[0, 1], quad[1, 0] - quad[0, 0])) for quad in long]
    weights = np.array([extent(quad)[0] for quad in long]) ** 2
    order = np.argsort(leans)
    return leans[int(order[np.searchsorted(np.cumsum(weights[order]), weights.sum() / 2)])]


def _upside_down(page: Upright) -> bool:
    """Read the start of a few lines both ways up. A fax's header may face the other way, so it has no vote."""
    long = (
        sorted((quad for quad in page.quads if extent(quad)[0] > 3 * extent(quad)[1]), key=lambda quad: quad[0, 1])
        or page.quads
    )
    samples = [strip(page.image, quad) for quad in long[len(long) // 6 :: max(1, len(long) // 6)][:5]]
    lead = 0.0
    for sample in samples:
        part = sample[:, : 7 * sample.shape[0]]
        lead += _legible(part) - _legible(part[::-1, ::-1])
        if abs(lead) > 9:
            break
    return lead < -1


def _legible(part: Grey) -> float:
    return sum(letter.confidence**8 for letter in read_line(part) if letter.text.isalnum())
