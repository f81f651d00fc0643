"""Set a document on PDF pages, and pass those pages through an imitation scanner."""

import io
import zlib
from collections.abc import Iterator
from pathlib import Path
from xml.sax.saxutils import escape

import numpy as np
import pypdfium2
from chart_markup import STRUCK, Block, Document, numbered, typed, unwrapped
from PIL import Image, ImageFilter
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase.pdfmetrics import stringWidth
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Flowable, Paragraph, Spacer, Table, XPreformatted

WIDTH, HEIGHT = A4
MARGIN, GUTTER, TOP, BOTTOM = 48, 22, HEIGHT - 72, 62
PRINTER_COLUMNS = 90
FONTS = {
    "ruled": ("Helvetica", "Helvetica-Bold", 10),
    "unruled": ("Times-Roman", "Times-Bold", 11),
    "columns": ("Helvetica", "Helvetica-Bold", 9.5),
    "fixed": ("Courier", "Courier", 9),
}


def marked(text: str) -> str:
    text.encode("cp1252")  # fails on a character that the built-in fonts lack
    return STRUCK.sub(r"<strike>\1</strike>", escape(text))


def style(layout: str, bold: bool = False) -> ParagraphStyle:
    regular, heavy, size = FONTS[layout]
    return ParagraphStyle("", fontName=heavy if bold else regular, fontSize=size, leading=1.25 * size)


def column_widths(block: Block, layout: str, width: float) -> list[float]:
    """Each column fits its longest word, and the rest is shared by the length of the cells."""
    font, _, size = FONTS[layout]
    columns = block.columns()
    least = [14 + max(stringWidth(w, font, size) for w in ["", *" ".join(cells).split()]) for cells in columns]
    wants = [1 + min(60, max(map(len, cells))) for cells in columns]
    return [low + (width - sum(least)) * want / sum(wants) for low, want in zip(least, wants, strict=True)]


def pieces(block: Block, layout: str, width: float) -> Iterator[tuple[Flowable, str]]:
    """The parts of a block that are never split across pages, each with its text."""
    if block.kind == "gap":
        yield Spacer(0, 7), ""
    elif layout == "fixed":
        for text in typed(block, PRINTER_COLUMNS):
            yield XPreformatted(marked(text), style(layout)), text
    elif block.kind == "table":
        widths = column_widths(block, layout, width)
        rules = [] if layout == "unruled" else [("GRID", (0, 0), (-1, -1), 0.5, "black")]
        for row, text in zip(block.rows, unwrapped(block), strict=True):
            cells = [Paragraph(marked(cell), style(layout)) for cell in row]
            yield Table([cells], widths, style=[("VALIGN", (0, 0), (-1, -1), "TOP"), *rules]), text
    else:
        if block.kind == "heading":
            yield Spacer(0, 6), ""
        yield Paragraph(marked(block.text), style(layout, bold=block.kind == "heading")), block.text


def draw_margins(canvas: Canvas, document: Document) -> None:
    canvas.setFont(FONTS[document.layout][0], 8.5)
    canvas.drawString(MARGIN, HEIGHT - 46, numbered(document.header, canvas.getPageNumber()))
    canvas.drawString(MARGIN, 36, numbered(document.footer, canvas.getPageNumber()))


def typeset(document: Document) -> tuple[bytes, list[list[str]]]:
    """The PDF, and the lines on each of its pages."""
    out = io.BytesIO()
    canvas = Canvas(out, pagesize=A4, invariant=True)
    columns = 2 if document.layout == "columns" else 1
    width = (WIDTH - 2 * MARGIN - GUTTER * (columns - 1)) / columns
    pages: list[list[str]] = [[]]
    column, y = 0, TOP
    for block in document.blocks:
        if block.kind == "page":
            column, y = columns, 0
            continue
        for piece, text in pieces(block, document.layout, width):
            height = piece.wrapOn(canvas, width, HEIGHT)[1]
            # The left column ends early, so that a short note still uses both.
            if y - height < (HEIGHT / 2 if column < columns - 1 else BOTTOM):
                column, y = column + 1, TOP
            if column >= columns:
                draw_margins(canvas, document)
                canvas.showPage()
                pages.append([])
                column = 0
            piece.drawOn(canvas, MARGIN + column * (width + GUTTER), y - height)
            y -= height + (0 if block.kind == "table" else 3)
            pages[-1].append(text)
        y -= 4 * (block.kind == "table")
    draw_margins(canvas, document)
    canvas.save()
    return out.getvalue(), pages


def scanned(page: pypdfium2.PdfPage, dpi: int, random: np.random.Generator) -> Image.Image:
    image = page.render(scale=dpi / 72).to_pil().convert("L")
    image = image.rotate(random.uniform(-1.2, 1.2), Image.Resampling.BICUBIC, fillcolor=255)
    pixels = 22 + 0.87 * np.asarray(image.filter(ImageFilter.GaussianBlur(0.5)))
    pixels += random.normal(0, 6, pixels.shape)
    pixels[random.random(pixels.shape) < 0.0001] = 70
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def write_scan(pdf: bytes, path: Path) -> None:
    random = np.random.default_rng(zlib.crc32(path.name.encode()))
    dpi = int(random.choice([150, 175, 200]))
    images = [scanned(page, dpi, random) for page in pypdfium2.PdfDocument(pdf)]
    if path.suffix == ".tiff":
        images[0].save(path, save_all=True, append_images=images[1:], dpi=(dpi, dpi), compression="tiff_lzw")
    elif path.suffix == ".jpg":
        if len(images) > 1:
            raise ValueError(f"{path.name} does not fit on one page")
        images[0].save(path, quality=70, dpi=(dpi, dpi))
    else:
        canvas = Canvas(str(path), pagesize=A4, invariant=True)
        for image in images:
            jpeg = io.BytesIO()
            image.save(jpeg, "JPEG", quality=70)
            jpeg.seek(0)
            canvas.drawImage(ImageReader(jpeg), 0, 0, WIDTH, HEIGHT)
            canvas.showPage()
        canvas.save()
