"""Pictures of pages, on which the boxes of their words fall in place."""

import io
import threading
from contextlib import closing
from pathlib import Path

from PIL import Image

from ascharted.core.errors import InputError
from ascharted.core.source import Box, Page
from ascharted.reading import picture
from ascharted.reading.formats import kind_of

DPI = 130
CROP_WIDTH = 1100
_pdfium = threading.Lock()  # PDFium is not thread-safe


def page_image(path: Path, page: Page, dpi: int = DPI) -> Image.Image:
    """The page, upright. Text files and DOCX have no picture, and their pages no words: asking is an InputError."""
    try:
        with path.open("rb") as file:
            kind = kind_of(file.read(1024), path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    index = (page.number or 1) - 1
    if kind == "pdf.document":
        from ascharted.reading.pdf.document import opened, rendered

        with _pdfium, opened(path) as document, closing(document[index]) as sheet:
            image = rendered(sheet, dpi)
    elif kind == "picture":
        with picture.opened(path) as source:
            image = picture.frame(source, index, "RGB")
        image.thumbnail((12 * dpi, 12 * dpi), Image.Resampling.BILINEAR)
    else:
        raise InputError(f"{path}: this kind of file has no page images")
    return image.rotate(page.rotation, Image.Resampling.BILINEAR, expand=True, fillcolor="white")


def boxes(page: Page, start: int, end: int) -> list[Box]:
    """Where the words of `page.text[start:end]` stand."""
    return [word.box for word in page.words if word.start < end and start < word.end]


def crop(path: Path, page: Page, start: int, end: int) -> bytes:
    """A PNG of `page.text[start:end]` as it stands on the page, with a little of what surrounds it."""
    found = boxes(page, start, end)
    if not found:
        raise InputError(f"{path}: those words have no place on a page image")
    image = page_image(path, page, 170)
    lefts, tops, rights, bottoms = zip(*found, strict=True)
    left, right = max(0.0, min(lefts) - 0.02) * image.width, min(1.0, max(rights) + 0.02) * image.width
    top, bottom = max(0.0, min(tops) - 0.006) * image.height, min(1.0, max(bottoms) + 0.006) * image.height
    part = image.crop((int(left), int(top), max(int(left) + 1, int(right)), max(int(top) + 1, int(bottom))))
    part.thumbnail((CROP_WIDTH, CROP_WIDTH))
    png = io.BytesIO()
    part.save(png, "PNG")
    return png.getvalue()
