"""Form values, typed notes and strike-outs, which PDF keeps apart from the page's text."""

from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from ascharted.core.source import Box
from ascharted.reading.layout.marks import Rule, Token
from ascharted.reading.layout.sheet import Sheet
from ascharted.reading.pdf.frame import Frame
from ascharted.reading.pdf.native import wide_text

SIZE = 10.0
SILENT = {raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP}


def annotate(sheet: Sheet, page: pdfium.PdfPage, frame: Frame) -> str | None:
    """Add the page's annotations to its sheet. Returns the problem with any that cannot be read."""
    problem = None
    for index in range(raw.FPDFPage_GetAnnotCount(page.raw)):
        note = raw.FPDFPage_GetAnnot(page.raw, index)
        kind, rect = raw.FPDFAnnot_GetSubtype(note), raw.FS_RECTF()
        raw.FPDFAnnot_GetRect(note, rect)
        box = frame.place(rect.left, min(rect.bottom, rect.top), rect.right, max(rect.bottom, rect.top))
        if kind in SILENT or raw.FPDFAnnot_GetFlags(note) & raw.FPDF_ANNOT_FLAG_HIDDEN:
            pass
        elif kind == raw.FPDF_ANNOT_WIDGET:
            _write(sheet, _value(page, note), box, frame)
        else:
            text = wide_text(raw.FPDFAnnot_GetStringValue, note, b"Contents")
            if kind == raw.FPDF_ANNOT_STRIKEOUT:
                sheet.rules.across += map(_through, _marked(note, frame) or [box])
            elif (
                kind in (raw.FPDF_ANNOT_LINE, raw.FPDF_ANNOT_INK)
                and box[3] - box[1] < 1.5 * SIZE
                and box[2] - box[0] > 3 * (box[3] - box[1])
            ):
                sheet.rules.across.append(_through(box))
            elif kind == raw.FPDF_ANNOT_INK:
                problem = "a handwritten mark on this page was not read"
            if kind == raw.FPDF_ANNOT_FREETEXT and not _covers(box, sheet):
                _write(sheet, text, box, frame)
            elif text.strip():
                sheet.asides.append(Token(" ".join(text.split()), box=frame.fractions(*box)))
        raw.FPDFPage_CloseAnnot(note)
    return problem


def _through(box: Box) -> Rule:
    return Rule((box[1] + box[3]) / 2, box[0], box[2])


def _marked(note: Any, frame: Frame) -> list[Box]:
    boxes = []
    for index in range(raw.FPDFAnnot_CountAttachmentPoints(note)):
        quad = raw.FS_QUADPOINTSF()
        raw.FPDFAnnot_GetAttachmentPoints(note, index, quad)
        xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
        boxes.append(frame.place(min(xs), min(ys), max(xs), max(ys)))
    return boxes


def _covers(box: Box, sheet: Sheet) -> bool:
    return any(
        box[0] < word.right and word.left < box[2] and box[1] < word.y < box[3] and word.text.strip("_.")
        for word in sheet.tokens
    )


def _value(page: pdfium.PdfPage, note: Any) -> str:
    if not page.formenv:  # a field whose form was lost when files were merged
        state = wide_text(raw.FPDFAnnot_GetStringValue, note, b"AS")
        return ("☐" if state == "Off" else "☒") if state else wide_text(raw.FPDFAnnot_GetStringValue, note, b"V")
    form = page.formenv.raw
    kind = raw.FPDFAnnot_GetFormFieldType(form, note)
    if kind in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON):
        return "☒" if raw.FPDFAnnot_IsChecked(form, note) else "☐"
    chosen = [
        wide_text(raw.FPDFAnnot_GetOptionLabel, form, note, index)
        for index in range(
            raw.FPDFAnnot_GetOptionCount(form, note)
            if kind in (raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)
            else 0
        )
        if raw.FPDFAnnot_IsOptionSelected(form, note, index)
    ]
    return ", ".join(chosen) or wide_text(raw.FPDFAnnot_GetFormFieldValue, form, note)


def _write(sheet: Sheet, text: str, box: Box, frame: Frame) -> None:
    """Set text in a box, a token to each line, on the line of the label beside it if there is one."""
    left, top, right, bottom = box
    lines = [" ".join(line.split()) for line in text.splitlines() if line.strip()]
    if not lines:
        return
    step = min((bottom - top) / len(lines), 2 * SIZE if len(lines) == 1 else 1.3 * SIZE)
    y = top + step / 2
    beside = [
        word for word in sheet.tokens if top - 0.3 * SIZE < word.y < top + max(step, SIZE) and word.text.strip("_")
    ]
    label = min(beside, key=lambda word: abs(word.right - left), default=None)
    size = label.size if label else SIZE
    y = label.y if label else y
    for line in lines:
        start = max(left, label.right + label.space) if label and label.left < left else left
        end = max(start + 1, min(right, left + 0.5 * size * len(line)))
        where = frame.fractions(left, y - step / 2, right, y + step / 2)
        sheet.tokens.append(Token(line, start, end, y, size, order=label.order if label else 0, box=where))
        y += max(step, 0.95 * size)
