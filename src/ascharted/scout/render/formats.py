"""Prints an outline as Markdown, or as one HTML file that loads nothing and runs nothing."""

import re
from collections.abc import Sequence
from html import escape
from pathlib import Path

from ascharted.scout.render.blocks import Block, Bullets, Cites, Heading, Line, Link, Paragraph, Picture, Strong, Table

MARKUP = re.compile(r"[\\`*_\[\]<>|~$]|&(?=#?\w+;)")
BLOCK_START = re.compile(r"^(\d*)([-+#=.)])(?= |$|#)")


def markdown(blocks: Sequence[Block]) -> str:
    return "\n\n".join(map(_markdown_block, blocks)) + "\n"


def _markdown_block(block: Block) -> str:
    match block:
        case Heading(level, text):
            return f"{'#' * level} {_plain(text)}"
        case Paragraph(line, style):
            return {"alert": "> ", "note": "> "}.get(style, "") + _markdown(line)
        case Bullets(lines, numbered):
            return "\n".join(f"{f'{n}.' if numbered else '-'} {_markdown(line)}" for n, line in enumerate(lines, 1))
        case Table(header, rows):
            cells = [header, ["---"] * len(header), *([_markdown(cell) for cell in row] for row in rows)]
            return "\n".join(f"| {' | '.join(row)} |" for row in cells)
        case Picture(name, description):
            return f"![{description}]({name})"


def _plain(text: str) -> str:
    return MARKUP.sub(r"\\\g<0>", re.sub(r"\s+", " ", text))


def _markdown(line: Line) -> str:
    def one(part: str | Link | Strong | Cites) -> str:
        match part:
            case Link(text, url):
                return f"[{_plain(text)}]({url})" if url.startswith("https://") else _plain(text)
            case Strong(text):
                return f"**{_plain(text)}**"
            case Cites(links, more):
                return f" ({', '.join(map(one, links))}{f' and {more} more' if more else ''})"
            case _:
                return _plain(part)

    return BLOCK_START.sub(r"\1\\\2", "".join(map(one, line)).strip())


def html(blocks: Sequence[Block], title: str) -> str:
    style = (Path(__file__).parent / "report.css").read_text("utf-8")
    sections = [block.text for block in blocks if isinstance(block, Heading) and block.level == 2]
    contents = "".join(f'<a href="#{anchor(text)}">{escape(text)}</a>' for text in sections)
    return (
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
        f'<meta name="referrer" content="no-referrer">\n<title>{escape(title)}</title>\n<style>\n{style}</style>\n'
        f'<nav aria-label="Contents">{contents}</nav>\n<main>\n'
        + "\n".join(map(_html_block, blocks))
        + "\n</main>\n</html>\n"
    )


def anchor(text: str) -> str:
    return re.sub(r"\W+", "-", text.lower()).strip("-")


def _html_block(block: Block) -> str:
    match block:
        case Heading(level, text):
            return f'<h{level} id="{anchor(text)}">{escape(text)}</h{level}>'
        case Paragraph(line, style):
            return f'<p class="{style}">{_html(line)}</p>'
        case Bullets(lines, numbered):
            tag = "ol" if numbered else "ul"
            return f"<{tag}>{''.join(f'<li>{_html(line)}</li>' for line in lines)}</{tag}>"
        case Table(header, rows):
            head = "".join(f"<th>{escape(cell)}</th>" for cell in header)
            body = "\n".join(f"<tr>{''.join(map(_cell, row))}</tr>" for row in rows)
            return f'<div class="table"><table><thead><tr>{head}</tr></thead><tbody>\n{body}</tbody></table></div>'
        case Picture(_, _, svg):
            return f"<figure>{svg}</figure>"


def _cell(line: Line) -> str:
    short = len(line) == 1 and isinstance(line[0], str) and len(line[0]) <= len("2000-01-01")
    return f"<td{' class=short' * short}>{_html(line)}</td>"


def _html(line: Line) -> str:
    def one(part: str | Link | Strong | Cites) -> str:
        match part:
            case Link(text, url):
                return f'<a href="{escape(url)}">{escape(text)}</a>' if url else escape(text)
            case Strong(text):
                return f"<strong>{escape(text)}</strong>"
            case Cites(links, more):
                return f' <span class="cites">{" ".join(map(one, links))}{f" +{more}" if more else ""}</span>'
            case _:
                return escape(part)

    return "".join(map(one, line))
