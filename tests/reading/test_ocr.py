import io
import subprocess
import sys

import numpy as np
import pypdfium2
import pytest
from PIL import Image, ImageDraw
from reportlab.lib.utils import ImageReader

from ascharted.reading import read_chart, read_file
from ascharted.reading.images import page_image

ORDERS = ["Warfarin 2.5 mg each evening", "Metformin 500 mg 1-0-1 after food", "Allergies: Penicillin"]


def orders(canvas):
    for row, line in enumerate(ORDERS):
        canvas.drawString(72, 700 - 16 * row, line)


@pytest.fixture
def scan(drawn):
    """The picture of a drawn page, at 200 dots an inch."""
    return lambda draw=orders: (
        pypdfium2.PdfDocument(drawn(draw).read_bytes())[0].render(scale=200 / 72).to_pil().convert("L")
    )


def saved(image, kind="PNG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


@pytest.mark.parametrize("turn", [2, 90, 177, 270])
def test_a_turned_scan_is_read_upright_and_its_boxes_land_on_the_words(scan, read, tmp_path, turn):
    page = read(saved(scan().rotate(turn, Image.Resampling.BICUBIC, expand=True, fillcolor=255)), "scan.png").pages[0]
    assert (page.text.split("\n"), page.origin, page.problem) == (ORDERS, "ocr", None)
    image = page_image(tmp_path / "scan.png", page).convert("L").point(lambda value: 255 * (value < 140))
    ink = [edge / size for edge, size in zip(image.getbbox(), image.size * 2, strict=True)]
    boxes = np.array([word.box for word in page.words])
    assert ink == pytest.approx([*boxes[:, :2].min(axis=0), *boxes[:, 2:].max(axis=0)], abs=0.008)


def test_a_fax_has_text_blank_and_unreadable_pages(scan, read):
    rng = np.random.default_rng(3)
    speckled = np.where(rng.random((2200, 1700)) < 0.002, 0, np.asarray(scan())).astype(np.uint8)
    blank = np.where(rng.random((2200, 1700)) < 0.002, 0, 255).astype(np.uint8)
    scrawled = Image.new("L", (1700, 2200), 255)
    ImageDraw.Draw(scrawled).line(rng.integers(300, 1300, 60).tolist(), fill=0, width=7)
    pages = [
        image.point(lambda value: 255 * (value > 150)).convert("1")
        for image in (Image.fromarray(speckled), Image.fromarray(blank), scrawled)
    ]
    source = read(saved(pages[0], "TIFF", save_all=True, append_images=pages[1:], compression="group4"), "fax.tif")
    assert source.pages[0].text.split("\n") == ORDERS
    assert [bool(page.problem) for page in source.pages] == [False, False, True]


def test_a_scanned_form_keeps_cells_strikes_ticks_and_blots(scan, read):
    rows = [
        ["Drug", "Dose", "Timing"],
        ["Aspirin", "", "morning"],
        ["Naproxen", "250 mg", "twice daily"],
        ["Senna", "15 mg", ""],
    ]

    def draw(canvas):
        canvas.grid([70, 170, 250, 350], [714 - 20 * row for row in range(5)])
        for row, cells in enumerate(rows):
            for x, cell in zip((74, 174, 254), cells, strict=True):
                canvas.drawString(x, 700 - 20 * row, cell)
        canvas.line(72, 663, 320, 663)
        canvas.ellipse(174, 679, 210, 688, fill=1)
        for y, label in ((610, "Home with support"), (594, "Nursing home")):
            canvas.rect(72, y - 1, 9, 9)
            canvas.drawString(88, y, label)
        canvas.lines([(72, 609, 81, 618), (72, 618, 81, 609)])

    page = read(saved(scan(draw).rotate(1, Image.Resampling.BICUBIC, fillcolor=255)), "form.png").pages[0]
    rows[1][1] = "[illegible]"
    assert [line for line in page.text.split("\n") if line] == [
        *map(" | ".join, rows),
        "☒ Home with support",
        "☐ Nursing home",
    ]
    assert [page.text[slice(*part)] for part in page.struck] == rows[2]


def test_a_lone_tick_is_not_a_letter_or_a_digit(scan, read):
    rows = [["Drug", "Stop", "Days"], ["Digoxin", "✓", "1"], ["Senna", "", "7"], ["Iron", "✓", "14"]]

    def draw(canvas):
        for row, cells in enumerate(rows):
            for column, cell in enumerate(cells):
                canvas.drawString(72 + 70 * column, 700 - 18 * row, cell)

    assert read(saved(scan(draw)), "ticks.png").text.split("\n") == list(map(" | ".join, rows))


def test_the_spaces_of_a_typewriter_are_not_gutters(scan, read):
    def draw(canvas):
        canvas.setFont("Courier", 10)
        orders(canvas)

    assert read(saved(scan(draw)), "printout.png").text.split("\n") == ORDERS


def test_a_letterhead_does_not_make_typed_text_a_scan(scan, drawn):
    letterhead = ImageReader(scan(lambda canvas: canvas.drawString(200, 760, "Harbour Hospital")))
    page = read_chart(
        [
            drawn(
                lambda canvas: (
                    canvas.drawImage(letterhead, 0, -60, 612, 852),
                    canvas.translate(0, -100),
                    orders(canvas),
                )
            )
        ]
    )[0].pages[0]
    assert (page.text.split("\n"), page.origin) == (ORDERS, "text")


@pytest.mark.parametrize("typed", [1, 20])
def test_typed_text_does_not_hide_a_scanned_body(scan, drawn, typed):
    body = ImageReader(scan().crop((0, 0, 1700, 700)))

    def draw(canvas):
        canvas.drawImage(body, 0, 100, 612, 252)
        for row in range(typed):
            canvas.drawString(72, 760 - 14 * row, f"Sent: 12 May from Ward {row + 1}")

    page = read_chart([drawn(draw)])[0].pages[0]
    assert page.origin == "ocr"
    assert page.text.split("\n")[-3:] == ORDERS
    assert page.text.count("Sent: 12 May") == typed


def test_a_recognised_page_is_kept_and_progress_is_told(drawn, tmp_path):
    path, cache, told = drawn(orders), tmp_path / "cache", []
    first = read_file(path, "a.pdf", force_ocr=True, cache=cache, progress=lambda *state: told.append(state))
    assert (first.pages[0].origin, told[-1]) == ("ocr", ("Recognising a.pdf", 1, 1))
    (kept,) = cache.iterdir()
    kept.write_bytes(kept.read_bytes().replace(b"Warfarin", b"Recalled"))
    assert read_file(path, "a.pdf", force_ocr=True, cache=cache).text.startswith("Recalled")
    kept.write_bytes(b"damaged")
    assert read_file(path, "a.pdf", force_ocr=True, cache=cache) == first


def test_telemetry_is_off_before_onnxruntime_loads(monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    script = (
        "import os, sys\n"
        "def watch(event, arguments):\n"
        "    if event == 'import' and arguments[0] == 'onnxruntime':\n"
        "        os._exit(7 if os.environ.get('ORT_DISABLE_TELEMETRY') == '1' else 1)\n"
        "sys.addaudithook(watch)\n"
        "from ascharted.reading.ocr import models, pages\n"
        "models.session(models.RECOGNISER, 1)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 7
