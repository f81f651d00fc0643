"""What is drawn on a PDF page besides its text: rules, tick boxes and pictures."""

import ctypes
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from ascharted.core.source import Box
from ascharted.reading.layout.marks import Rule, Rules, Token
from ascharted.reading.pdf import native
from ascharted.reading.pdf.frame import Frame

THIN = 2.6  # points: anything thicker is a shape, not a rule
MAX_SEGMENTS = 4000
MAX_DEPTH = 12
MAX_SHAPES = 1500
TICKS = frozenset("xX✓✔✗✘√")


class Drawing:
    def __init__(self, page: pdfium.PdfPage, frame: Frame) -> None:
        self.frame = frame
        self.rules = Rules()
        self.pictures: list[Box] = []
        self.squares: list[Box] = []
        self.tiles: list[Box] = []  # squares and discs with no outline
        self.marks: list[Box] = []  # other small shapes: ticks, bullets, or letters turned to outlines
        self.curves = 0
        self._edges = [ctypes.c_float() for _ in range(4)]
        self._walk(
            native.page_object, native.address(page.raw), raw.FPDFPage_CountObjects(page.raw), pdfium.PdfMatrix(), 0
        )

    def _walk(self, child: Callable[..., int], parent: int, count: int, matrix: pdfium.PdfMatrix, depth: int) -> None:
        for index in range(count):
            handle = child(parent, index)
            kind = native.object_type(handle)
            if kind == raw.FPDF_PAGEOBJ_TEXT:
                continue
            item = ctypes.cast(handle, raw.FPDF_PAGEOBJECT)
            if kind == raw.FPDF_PAGEOBJ_FORM and depth < MAX_DEPTH:
                inner = _matrix(item).multiply(matrix)
                self._walk(native.form_object, handle, raw.FPDFFormObj_CountObjects(item), inner, depth + 1)
            elif kind in (raw.FPDF_PAGEOBJ_PATH, raw.FPDF_PAGEOBJ_IMAGE):
                raw.FPDFPageObj_GetBounds(item, *self._edges)
                left, bottom, right, top = [edge.value for edge in self._edges]
                box = (
                    self.frame.place(*matrix.on_rect(left, bottom, right, top))
                    if depth
                    else self.frame.place(left, bottom, right, top)
                )
                if self._rule(box):
                    continue
                if kind == raw.FPDF_PAGEOBJ_IMAGE:
                    self.pictures.append(box)
                else:
                    self._shape(item, box, matrix)

    def _rule(self, box: Box) -> bool:
        left, top, right, bottom = box
        width, height = right - left, bottom - top
        if height <= THIN and width > 2 * height:
            self.rules.across.append(Rule((top + bottom) / 2, left, right))
        elif width <= THIN and height > 2 * width:
            self.rules.down.append(Rule((left + right) / 2, top, bottom))
        else:
            return False
        return True

    def _shape(self, item: Any, box: Box, outer: pdfium.PdfMatrix) -> None:
        left, top, right, bottom = box
        count = raw.FPDFPath_CountSegments(item)
        fill, stroke = ctypes.c_int(), ctypes.c_int()
        raw.FPDFPath_GetDrawMode(item, fill, stroke)
        if max(right - left, bottom - top) < 17:
            square = count > 4 and abs(right - left - bottom + top) < 0.12 * (right - left)
            (self.marks if not square else self.squares if stroke.value and right - left > 6 else self.tiles).append(
                box
            )
            self.curves += count > 8
        elif count <= 5 and not stroke.value:  # shading parts rows as a rule does, unless it is white on white
            colour = [ctypes.c_uint() for _ in range(4)]
            raw.FPDFPageObj_GetFillColor(item, *colour)
            if min(part.value for part in colour[:3]) < 255:
                self.rules.across += [Rule(top, left, right), Rule(bottom, left, right)]
        elif count > 40 and not stroke.value:
            self.curves += count // 20
        elif count <= MAX_SEGMENTS:
            for (x0, y0, _), (x1, y1, straight) in pairwise(_points(item, count, _matrix(item).multiply(outer))):
                if straight:
                    self._rule(self.frame.place(min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)))

    def signs(self, words: Sequence[Token]) -> list[Token]:
        """Tick boxes and bullets that are drawn as shapes. A letter that ticks a box becomes the box."""
        shapes = [*self.squares, *self.tiles, *self.marks]
        if len(shapes) > MAX_SHAPES:
            return []
        signs: list[Token] = []
        done: list[Box] = []
        for box in sorted([*self.squares, *self.tiles], key=lambda box: box[0] - box[2]):
            left, top, right, bottom = box
            if any(_within(box, other) for other in done):
                continue
            done.append(box)
            level = [word for word in words if top - 2 < word.y < bottom + 2]
            inside = [word for word in level if left < (word.left + word.right) / 2 < right]
            within = [shape for shape in shapes if _within(shape, box)]
            ticked = any(shape in self.marks or shape[2] - shape[0] < 0.8 * (right - left) for shape in within)
            if inside:
                inside[0].text = "☒" if inside[0].text in TICKS else inside[0].text
            elif right - left > 6 and (ticked or any(shape in self.squares for shape in within)):
                signs.append(
                    Token(
                        "☒" if ticked else "☐",
                        left,
                        right,
                        (top + bottom) / 2,
                        bottom - top,
                        box=self.frame.fractions(*box),
                    )
                )
            elif (
                2 < right - left <= 6
                and (item := min(level, key=lambda word: abs(word.left - right), default=None))
                and 0 < item.left - right < 2 * item.size
            ):
                signs.append(
                    Token("•", left, right, item.y, item.size, order=item.order, box=self.frame.fractions(*box))
                )
        return signs


def _within(inner: Box, outer: Box) -> bool:
    return outer[0] < (inner[0] + inner[2]) / 2 < outer[2] and outer[1] < (inner[1] + inner[3]) / 2 < outer[3]


def _matrix(item: Any) -> pdfium.PdfMatrix:
    matrix = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(item, matrix)
    return pdfium.PdfMatrix.from_raw(matrix)


def _points(item: Any, count: int, matrix: pdfium.PdfMatrix) -> Iterator[tuple[float, float, bool]]:
    x, y = ctypes.c_float(), ctypes.c_float()
    for index in range(count):
        segment = raw.FPDFPath_GetPathSegment(item, index)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        yield *matrix.on_point(x.value, y.value), raw.FPDFPathSegment_GetType(segment) == raw.FPDF_SEGMENT_LINETO
