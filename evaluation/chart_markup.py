"""The markup of chart.txt, which holds all the documents of one synthetic chart.

    === NAME.EXT LAYOUT [scan]   starts a document; LAYOUTS lists what each format takes
    @header TEXT, @footer TEXT   repeat on every page; {page} is the page number
    @page                        starts a new page
    # TEXT                       a heading
    | a | b |                    a table row; a blank line ends the table
    ~~TEXT~~                     struck through

Any other line is a paragraph. JPG and TIFF are always scans; `scan` makes a PDF image-only.
"""

import re
import textwrap
from dataclasses import dataclass, field
from pathlib import Path

PRINTED = ("ruled", "unruled", "columns", "fixed")
LAYOUTS = {".pdf": PRINTED, ".jpg": PRINTED, ".tiff": PRINTED, ".docx": PRINTED[:2], ".txt": ("wrapped", "plain")}
STRUCK = re.compile(r"~~(.+?)~~", re.DOTALL)


@dataclass
class Block:
    kind: str  # heading, paragraph, table, gap or page
    text: str = ""
    rows: list[list[str]] = field(default_factory=list)

    def columns(self) -> list[tuple[str, ...]]:
        return list(zip(*self.rows, strict=True))


@dataclass
class Document:
    name: Path
    layout: str
    scan: bool
    header: str = ""
    footer: str = ""
    blocks: list[Block] = field(default_factory=list)

    def page_text(self, lines: list[str], number: int) -> str:
        """One page as a careful reader sees it."""
        text = "\n".join([numbered(self.header, number), *lines, numbered(self.footer, number)])
        return STRUCK.sub(r"[struck through: \1]", text).strip("\n") + "\n"


def numbered(text: str, page: int) -> str:
    return text.replace("{page}", str(page))


def parse(source: str) -> list[Document]:
    return [parse_document(part.rstrip().splitlines()) for part in re.split(r"^=== ", source, flags=re.MULTILINE)[1:]]


def parse_document(lines: list[str]) -> Document:
    match = re.fullmatch(r"(.+\.\w+) (\w+)( scan)?", lines[0])
    if not match or match[2] not in LAYOUTS.get(Path(match[1]).suffix, ()):
        raise ValueError(f"unknown format or layout: {lines[0]}")
    name = Path(match[1])
    document = Document(name, match[2], scan=bool(match[3]) or name.suffix in (".jpg", ".tiff"))
    blocks = document.blocks
    for line in lines[1:]:
        word, _, rest = line.partition(" ")
        if word == "@header":
            document.header = rest
        elif word == "@footer":
            document.footer = rest
        elif word == "@page":
            blocks.append(Block("page"))
        elif word == "#":
            blocks.append(Block("heading", rest))
        elif word == "|":
            if not blocks or blocks[-1].kind != "table":
                blocks.append(Block("table"))
            blocks[-1].rows.append([cell.strip() for cell in rest.rstrip().removesuffix("|").split("|")])
        else:
            blocks.append(Block("paragraph" if line.strip() else "gap", line))
    return document


def typed(block: Block, width: int) -> list[str]:
    """A block as a line printer sets it: one string for a paragraph, or one for each table row."""
    if block.kind != "table":
        return [textwrap.fill(block.text, width, break_on_hyphens=False)]
    widths = [max(1, *map(len, column)) for column in block.columns()]
    while sum(widths) + 2 * (len(widths) - 1) > width:
        widths[widths.index(max(widths))] -= 1
    return [typed_row(row, widths) for row in block.rows]


def typed_row(row: list[str], widths: list[int]) -> str:
    cells = [textwrap.wrap(cell, width) for cell, width in zip(row, widths, strict=True)]
    lines = [
        "  ".join("".join(cell[n : n + 1]).ljust(width) for cell, width in zip(cells, widths, strict=True)).rstrip()
        for n in range(max(map(len, cells)))
    ]
    return "\n".join(lines)


def unwrapped(block: Block) -> list[str]:
    return [" | ".join(row) for row in block.rows] or [block.text]
