"""Build synthetic charts: SOURCE_DIR/NAME/{chart.txt, gold.json} becomes OUT_DIR/NAME/{docs/, text/, gold.json}.

docs/ holds the files that a user would hand over, and text/ what a careful reader sees in them, with a form feed
between pages. chart_markup.py describes chart.txt. The same source always gives the same files.
"""

import argparse
import io
import shutil
import zipfile
from pathlib import Path

import docx
from chart_markup import STRUCK, Document, numbered, parse, typed, unwrapped
from chart_pages import typeset, write_scan
from docx.text.paragraph import Paragraph

WRAP_COLUMNS = 78


def page_lines(document: Document) -> list[list[str]]:
    """The lines on each page, for formats that break pages only where told to."""
    pages: list[list[str]] = [[]]
    for block in document.blocks:
        if block.kind == "page":
            pages.append([])
        else:
            pages[-1] += typed(block, WRAP_COLUMNS) if document.layout == "wrapped" else unwrapped(block)
    return pages


def add_runs(paragraph: Paragraph, text: str) -> None:
    for n, part in enumerate(STRUCK.split(text)):
        paragraph.add_run(part).font.strike = True if n % 2 else None


def write_docx(document: Document, path: Path) -> None:
    word = docx.Document()
    word.sections[0].header.paragraphs[0].text = numbered(document.header, 1)
    word.sections[0].footer.paragraphs[0].text = numbered(document.footer, 1)
    for block in document.blocks:
        if block.kind == "page":
            word.add_page_break()
        elif block.kind == "table":
            table = word.add_table(0, len(block.rows[0]), "Table Grid" if document.layout == "ruled" else None)
            for row in block.rows:
                for cell, text in zip(table.add_row().cells, row, strict=True):
                    add_runs(cell.paragraphs[0], text)
        else:
            add_runs(word.add_paragraph(style="Heading 2" if block.kind == "heading" else None), block.text)
    saved = io.BytesIO()
    word.save(saved)
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(path, "w") as target:
        for name in source.namelist():  # copied to drop the time of saving
            target.writestr(zipfile.ZipInfo(name), source.read(name), zipfile.ZIP_DEFLATED)


def write_document(document: Document, chart: Path) -> None:
    path = chart / "docs" / document.name
    pdf, pages = (b"", page_lines(document)) if path.suffix in (".txt", ".docx") else typeset(document)
    text = "\f".join(document.page_text(lines, n) for n, lines in enumerate(pages, 1))
    (chart / "text" / f"{path.stem}.txt").write_text(text, "utf-8")
    if path.suffix == ".txt":
        path.write_text(text, "utf-8")
    elif path.suffix == ".docx":
        write_docx(document, path)
    elif document.scan:
        write_scan(pdf, path)
    else:
        path.write_bytes(pdf)


def build_chart(source: Path, chart: Path) -> None:
    documents = parse((source / "chart.txt").read_text("utf-8"))
    if len({document.name.stem for document in documents}) < len(documents):
        raise ValueError(f"{source}: two documents share a name")
    for folder in (chart / "docs", chart / "text"):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
    for document in documents:
        write_document(document, chart)
    shutil.copyfile(source / "gold.json", chart / "gold.json")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source_dir", type=Path)
    parser.add_argument("out_dir", type=Path)
    args = parser.parse_args()
    sources = sorted(path.parent for path in args.source_dir.glob("*/chart.txt"))
    if not sources:
        parser.error(f"no NAME/chart.txt under {args.source_dir}")
    for source in sources:
        build_chart(source, args.out_dir / source.name)
    print(f"built {len(sources)} charts in {args.out_dir}")


if __name__ == "__main__":
    main()
