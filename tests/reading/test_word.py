import io

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls


@pytest.fixture
def page(read):
    def call(document):
        saved = io.BytesIO()
        document.save(saved)
        return read(saved.getvalue(), "letter.docx").pages[0]

    return call


def test_headers_lists_tables_and_footers(page):
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Ida Brandvold\tMRN 4471"
    document.sections[0].footer.paragraphs[0].text = "Ward 4"
    document.add_heading("Problems")
    for problem in ("Sepsis", "Gout"):
        document.add_paragraph(problem, "List Number")
    document.add_paragraph("Home with son", "List Bullet")
    table = document.add_table(3, 3)
    for row, texts in zip(
        table.rows, [("Drug", "Dose", "Note"), ("Senna", "", "at night"), ("None new", "", "x")], strict=True
    ):
        for cell, text in zip(row.cells, texts, strict=True):
            cell.text = text
    table.cell(2, 0).merge(table.cell(2, 1))
    read = page(document)
    assert read.text.split("\n") == [
        "Ida Brandvold | MRN 4471",
        "",
        "Problems",
        "1. Sepsis",
        "2. Gout",
        "- Home with son",
        "Drug | Dose | Note",
        "Senna |  | at night",
        "None new |  | x",
        "",
        "Ward 4",
    ]
    assert [read.text[slice(*part)] for part in read.emphasised] == ["Problems"]


def test_a_tracked_change_keeps_both_doses_apart(page):
    document = docx.Document()
    paragraph = document.add_paragraph("War")
    paragraph.add_run("farin ")
    paragraph._p.append(parse_xml(f"<w:del {nsdecls('w')}><w:r><w:delText>5</w:delText></w:r></w:del>"))
    paragraph._p.append(parse_xml(f"<w:ins {nsdecls('w')}><w:r><w:t>3</w:t></w:r></w:ins>"))
    paragraph.add_run(" mg, platelets 90 x10")
    paragraph.add_run("9").font.superscript = True
    read = page(document)
    assert read.text == "Warfarin 5 3 mg, platelets 90 x10⁹"
    assert [read.text[slice(*part)] for part in read.struck] == ["5"]


def test_a_deleted_digit_does_not_split_the_number(page):
    document = docx.Document()
    paragraph = document.add_paragraph("Morphine 1")
    paragraph._p.append(parse_xml(f"<w:del {nsdecls('w')}><w:r><w:delText>0</w:delText></w:r></w:del>"))
    paragraph.add_run("5 mg")
    read = page(document)
    assert read.text == "Morphine 0 15 mg"
    assert [read.text[slice(*part)] for part in read.struck] == ["0"]
