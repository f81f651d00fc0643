"""The words of a PDF page's text layer. PDFium is asked about each word's ends, and about each letter only at need."""

import ctypes
import math
import re
from collections import Counter, defaultdict
from typing import NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from ascharted.reading import limits
from ascharted.reading.layout.marks import Token
from ascharted.reading.pdf import native
from ascharted.reading.pdf.frame import Frame

WORD = re.compile(r"[^\s\0\x02\ufffe]+[\x02\ufffe]?")  # PDFium gives these two for a hyphen that ends a line
SUSPECT = re.compile(r"10[-−]?\d|\d{5}|\d[a-z]{0,3}/|[a-z]\d")  # may hide a superscript or a lost space
BOLD = re.compile(rb"bold|black|heavy|demi|-bd", re.IGNORECASE)
FIXED = re.compile(rb"cour|mono(?!type)|consol|typewriter|fixed|menlo|lettergothic|lucidacon", re.IGNORECASE)
UNNAMED = re.compile(rb"(?:^|\+)[A-Z]{1,2}\d+$")  # as printer drivers leave them


class Face(NamedTuple):
    size: float
    drop: float  # from the top of a letter's box to the middle of its line
    bold: bool
    fixed: bool
    level: bool
    hidden: bool
    font: int


def _evenly_spaced(words: list[Token]) -> bool:
    """Whether a font is of fixed width, whatever it is called."""
    sample = {word.text: word for word in words[:60] if len(word.text) > 2 and not word.text[0].isdigit()}
    pitches = sorted((word.right - word.left) / (len(text) * word.size) for text, word in sample.items())
    odd = len(pitches) // 8
    return len(pitches) > 3 and pitches[-1 - odd] - pitches[odd] < 0.015


class TextLayer:
    def __init__(self, page: pdfium.PdfPage) -> None:
        self.page = page.get_textpage()
        self.handle = native.address(self.page.raw)
        self.count = self.page.count_chars()
        limits.enforce(self.count, limits.PAGE_CHARACTERS, "characters on one page")
        self.text = self._text()
        self.frame = Frame(page.get_bbox(), self._turns() if self.count else page.get_rotation() // 90)
        self.faces: dict[tuple[int, int], Face] = {}
        self.rect = (ctypes.c_float * 4)()
        self.tokens: list[Token] = []
        self.hidden: list[Token] = []
        self.askew: list[Token] = []
        self.by_font: defaultdict[int, list[Token]] = defaultdict(list)
        self._read()
        for words in self.by_font.values():
            if _evenly_spaced(words):
                for word in words:
                    word.fixed = True

    def _text(self) -> str:
        """One character for each of PDFium's indices."""
        text: str = self.page.get_text_range(errors="replace")
        if len(text) == self.count:
            return text
        codes = (raw.FPDFText_GetUnicode(self.page.raw, index) for index in range(self.count))
        return "".join(chr(code) if 0 < code < 0xD800 or 0xDFFF < code < 0x110000 else "\ufffd" for code in codes)

    def _turns(self) -> int:
        starts = [word.start() for word in WORD.finditer(self.text)]
        angles = (raw.FPDFText_GetCharAngle(self.page.raw, index) for index in starts[:: len(starts) // 15 + 1])
        return next(
            (turns for turns, _ in Counter(-round(angle / (math.pi / 2)) % 4 for angle in angles).most_common(1)), 0
        )

    def _read(self) -> None:
        handle, rect, target, place = self.handle, self.rect, ctypes.addressof(self.rect), self.frame.place
        for word in WORD.finditer(self.text):
            start, end = word.span()
            native.character_box(handle, start, target)
            left, top, right, bottom = place(rect[0], rect[3], rect[2], rect[1])
            face = self._face(start, top, bottom)
            if end - start > 1:
                native.character_box(handle, end - 1, target)
                _, _, right, last_bottom = place(rect[0], rect[3], rect[2], rect[1])
                text = word[0]
                uneven = (
                    abs(last_bottom - bottom) > 0.12 * face.size
                    or not 0.15 < (right - left) / (face.size * (end - start)) < 0.85
                )
                if face.level and (uneven or text[0] == text[1] or (not text.isalpha() and SUSPECT.search(text))):
                    self._spell(start, end)
                    continue
            self._add(word[0], start, left, right, top, face)

    def _spell(self, start: int, end: int) -> None:
        """A word that may change size or line part-way, or have its letters printed twice."""
        pieces: list[tuple[list[str], int, float, list[float], float, Face]] = []
        previous = -math.inf
        for index in range(start, end):
            native.character_box(self.handle, index, ctypes.addressof(self.rect))
            left, top, right, bottom = self.frame.place(self.rect[0], self.rect[3], self.rect[2], self.rect[1])
            face = self._face(index, top, bottom)
            if pieces:
                letters, _, _, rights, piece_top, piece_face = pieces[-1]
                if self.text[index] == letters[-1] and 0 < abs(left - previous) < 0.1 * face.size:
                    continue
                same = (
                    abs(face.size - piece_face.size) < 0.1 * face.size
                    and abs(top + face.drop - piece_top - piece_face.drop) < 0.15 * face.size
                )
                if same and previous - 0.1 * face.size < left < rights[-1] + 0.2 * face.size:
                    letters.append(self.text[index])
                    rights.append(right)
                    previous = left
                    continue
            pieces.append(([self.text[index]], index, left, [right], top, face))
            previous = left
        for letters, index, left, rights, top, face in pieces:
            self._add("".join(letters), index, left, rights[-1], top, face)

    def _add(self, text: str, index: int, left: float, right: float, top: float, face: Face) -> None:
        if text[-1] in "\x02\ufffe":
            text = text[:-1] + "-"
        y, size = top + face.drop, face.size
        box = self.frame.fractions(left, y - 0.6 * size, right, y + 0.6 * size)
        token = Token(text, left, right, y, size, face.bold, face.fixed, index + 1, box=box if face.level else None)
        self.by_font[face.font].append(token)
        (self.hidden if face.hidden else self.tokens if face.level else self.askew).append(token)

    def _face(self, index: int, top: float, bottom: float) -> Face:
        owner = native.character_object(self.handle, index)
        key = native.object_font(owner), int((bottom - top) * 50)
        face = self.faces.get(key)
        if face is None:
            face = self.faces[key] = self._describe(index, top, key[0])
        return face

    def _describe(self, index: int, top: float, font: int) -> Face:
        page = self.page.raw
        matrix, name, flags = raw.FS_MATRIX(), ctypes.create_string_buffer(256), ctypes.c_int()
        x, y = ctypes.c_double(), ctypes.c_double()
        raw.FPDFText_GetMatrix(page, index, matrix)
        raw.FPDFText_GetFontInfo(page, index, name, len(name), flags)
        raw.FPDFText_GetCharOrigin(page, index, x, y)
        size = max(abs(raw.FPDFText_GetFontSize(page, index)) * math.hypot(matrix.c, matrix.d), 0.1)
        baseline = self.frame.place(x.value, y.value, x.value, y.value)[1]
        if not 0.3 * size < baseline - top < 2.5 * size:  # a Type 3 font has a scale of its own
            size = max(baseline - top, 1.0) * 1.2
        slant = (math.atan2(matrix.b, matrix.a) / (math.pi / 2) - self.frame.turns + 2) % 4 - 2
        mode = raw.FPDFTextObj_GetTextRenderMode(raw.FPDFText_GetTextObject(page, index))
        bold = bool(BOLD.search(name.value)) or mode == raw.FPDF_TEXTRENDERMODE_FILL_STROKE
        if UNNAMED.search(name.value):  # the weight is a guess from the stems, so a name outranks it
            bold = bold or raw.FPDFText_GetFontWeight(page, index) >= 600
        fixed = bool(FIXED.search(name.value) or flags.value & 1)
        return Face(
            size,
            baseline - 0.3 * size - top,
            bold,
            fixed,
            abs(slant) < 0.08,
            mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE,
            font,
        )
