"""Reads each page of a PDF from its text, or sends it to OCR where the text is missing or garbled."""

import re
from collections.abc import Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING

import pypdfium2 as pdfium
import pypdfium2.raw as raw
from msgspec.structs import replace

from ascharted.core.errors import InputError
from ascharted.core.source import Page
from ascharted.reading import limits
from ascharted.reading.job import Job, Tick
from ascharted.reading.layout.marks import Token
from ascharted.reading.layout.sheet import Sheet
from ascharted.reading.pdf.annotations import annotate
from ascharted.reading.pdf.drawing import Drawing
from ascharted.reading.pdf.words import TextLayer

if TYPE_CHECKING:
    from PIL.Image import Image

    from ascharted.reading.ocr.pages import Scan

DPI = 200
LONGEST_SIDE = 2800
GARBLE = re.compile("[\0-\x01\x03-\x08\x0e-\x1f\x80-\x9f\ue000-\uf8ff\ufffd]")
PICTURE_SHARE = 0.025  # of the page: a smaller picture is a logo or a signature
FEW_WORDS = 8  # a stamp
MARGIN = 0.12  # of the page's height: where letterheads, fax headers and footers stand


def pages(data: bytes, job: Job, tick: Tick) -> Iterator[Page]:
    with opened(data) as document:
        total = len(document)
        limits.enforce(total, job.limits.pages, "pages")
        if raw.FPDFDoc_GetAttachmentCount(document.raw) and b"/Collection" in data:
            raise InputError("unsupported: a PDF portfolio. Save the files in it separately.")
        items = (_read(document, index, job.force_ocr) for index in range(total))
        for item in items:
            if not isinstance(item, Page):
                from ascharted.reading.ocr.pages import recognised

                yield from recognised(chain([item], items), total, job, tick)
                return
            yield item
            if (item.number or 0) % 20 == 0:
                tick(item.number or 0, total, False)


def opened(data: bytes | Path) -> pdfium.PdfDocument:
    try:
        document = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise InputError("encrypted: it needs a password. Save a copy without one.") from None
        raise InputError("corrupt: the PDF is damaged or cut short. Export it again.") from None
    if document.get_formtype() == raw.FORMTYPE_XFA_FULL:
        raise InputError("unsupported: a dynamic XFA form. Print it to PDF.")
    document.init_forms()
    return document


def rendered(page: pdfium.PdfPage, dpi: int = DPI, grey: bool = False) -> "Image":
    scale = min(dpi / 72, LONGEST_SIDE / max(page.get_size()))
    image: Image = page.render(scale=scale, grayscale=grey).to_pil().copy()
    return image


def _read(document: pdfium.PdfDocument, index: int, force_ocr: bool) -> "Page | Scan":
    try:
        with closing(document[index]) as page:
            return _page(page, index + 1, force_ocr)
    except pdfium.PdfiumError:
        return Page("", index + 1, problem="corrupt: the page is damaged")
    except InputError as error:
        return Page("", index + 1, problem=str(error))


def _page(page: pdfium.PdfPage, number: int, force_ocr: bool) -> "Page | Scan":
    if force_ocr:
        return _scan(page, number)
    layer = TextLayer(page)
    frame = layer.frame
    drawing = Drawing(page, frame)
    if _garbled(layer.text):
        return _scan(page, number)
    recognised = len(layer.hidden) > len(layer.tokens)
    words = layer.tokens + layer.hidden if recognised else layer.tokens
    pictured = _unread_share(drawing, layer.hidden if recognised else []) > PICTURE_SHARE or drawing.curves > 40 + len(
        words
    )
    body = sum(MARGIN < word.y / frame.height < 1 - MARGIN for word in layer.tokens)
    if (pictured and body < FEW_WORDS) or (not words and (drawing.pictures or drawing.curves or layer.askew)):
        return _scan(page, number)
    usual = median(word.size for word in layer.hidden) if recognised else 0
    for word in layer.hidden:  # OCR programs stretch a stand-in font over each word
        word.confidence, word.fixed, word.size = 0.99, False, usual
    sheet = Sheet(words, drawing.rules, frame.width)
    sheet.tokens += drawing.signs(words)
    if layer.askew:
        sheet.asides.append(Token(" ".join(word.text for word in layer.askew)))
    problem = annotate(sheet, page, frame)
    sheet.tokens = _filled(sheet.tokens)
    rotation = float((page.get_rotation() - 90 * frame.turns) % 360)
    if pictured:
        return replace(_scan(page, number), typed=sheet, rotation=rotation, problem=problem)
    return replace(sheet.page(number, "ocr" if recognised else "text"), rotation=rotation, problem=problem)


def _filled(words: list[Token]) -> list[Token]:
    """Without the blanks of a form that a value is written over. A blank that was left empty says so, and stays."""
    blanks = [word for word in words if word.text.startswith("__") and not word.text.strip("_")]
    covered = {
        id(blank)
        for blank in blanks[:500]
        for word in words
        if abs(word.y - blank.y) < 0.8 * blank.size
        and word is not blank
        and blank.left < (word.left + word.right) / 2 < blank.right
        and word.text.strip("_")
    }
    return [word for word in words if id(word) not in covered]


def _scan(page: pdfium.PdfPage, number: int) -> "Scan":
    from ascharted.reading.ocr.pages import Scan

    return Scan(rendered(page, grey=True), number)


def _garbled(text: str) -> bool:
    """Whether the fonts give no true letters, as when a printer driver has renumbered them."""
    marks = "".join(text.split())
    if len(marks) < 20:
        return False
    letters = "".join(filter(str.isalpha, marks[:1500]))
    vowels = sum(map(letters.lower().count, "aeiouy"))
    odd = (
        sum(map(marks[:1500].count, "!\"#$&'@\\^`{}~")) > 0.2 * len(marks[:1500])
        and len(set(marks)) > 15
        and vowels < 0.25 * len(letters) + 1
    )
    return (
        odd or len(GARBLE.findall(marks)) > 0.15 * len(marks) or (len(letters) > 300 and vowels < 0.17 * len(letters))
    )


def _unread_share(drawing: Drawing, words: list[Token]) -> float:
    """How much of the page is pictures, outside its margins, that the words of an OCR layer do not account for."""
    area = 0.0
    for left, top, right, bottom in drawing.pictures[:2000]:
        size = (right - left) * (bottom - top)
        central = bottom > 1.5 * MARGIN * drawing.frame.height and top < (1 - MARGIN) * drawing.frame.height
        if (
            central
            and size > 500
            and sum(left < word.left < right and top < word.y < bottom for word in words) < size / 8000
        ):
            area += size
    return area / (drawing.frame.width * drawing.frame.height)
