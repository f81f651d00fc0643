"""The part of a record that is written for people: a CDA section's text, or FHIR's XHTML."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from lxml import etree

from ascharted.clinical.lexicon import words
from ascharted.core.errors import InputError
from ascharted.core.source import CELL
from ascharted.core.statement import MISSING
from ascharted.reading.records.sheet import FOLLOW_UP, NOTHING, PLAN, Line, Sheet, tidy

Element = etree._Element
Key = tuple[str, ...]

BLOCKS = frozenset({"paragraph", "list", "item", "table", "tr", "caption", "p", "div", "ul", "ol", "li", "pre", "br"})
TITLES = frozenset({"caption", "h1", "h2", "h3", "h4", "h5", "h6"})
DELETED = frozenset({"del", "s", "strike"})
# Words of a coded name that do not tell one entry from another.
NAMES_NOTHING = frozenset({"acute", "chronic", "oral", "left", "right", "insulin", "sodium", "vitamin", "total"})
CAPTION = re.compile(
    r"(?i)(?!no\b|nil\b)(?:\w+ ){0,3}(?:problems|medications|allergies|reactions|results|diagnos[ei]s|procedures):?"
)
CODES = re.compile(r"(?i)\b(?:code|system|snomed|loinc|rxnorm|icd|cpt|udi)\b")
NO_TASK = re.compile(r"(?i)^(?:problem|assessment)s?$")
WRAPPED = re.compile(r"(?<=[^\n]{70}[a-z,]) *\n *(?=[^\W\d])")


class Block(NamedTuple):
    """A paragraph, an item or a table's row."""

    cells: tuple[str, ...]
    element: Element
    header: tuple[str, ...] = ()
    title: bool = False

    @property
    def text(self) -> str:
        return CELL.join(self.cells)


def parse(markup: bytes) -> Element:
    """No entity is resolved, and nothing is fetched. The parser refuses nesting deeper than 256."""
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
    try:
        root = etree.fromstring(markup.lstrip(b" \t\r\n"), parser)
    except etree.XMLSyntaxError as error:
        raise InputError(f"corrupt: the XML is malformed or nested too deeply, at line {error.lineno}") from error
    if root.getroottree().docinfo.doctype:  # type: ignore[union-attr]
        raise InputError("unsupported: XML with a DOCTYPE, whose entities are never resolved. Export it again.")
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def pieces(element: Element) -> Iterator[str]:
    """An element's text, with line breaks between its blocks, and less what is marked as deleted."""
    if element.tag in DELETED or element.get("revised") == "delete":
        return
    edge = "\n" if element.tag in BLOCKS | TITLES else " " if element.tag in ("td", "th") else ""
    yield edge + ("^" if element.tag == "sup" else "") + (element.text or "").replace("\n", " ")
    for child in element:
        yield from pieces(child)
        yield (child.tail or "").replace("\n", " ")
    yield edge


def text_of(element: Element | None) -> str:
    return "" if element is None else tidy("".join(pieces(element)))


def blocks(element: Element) -> Iterator[Block]:
    if element.tag == "table":
        yield from _rows(element)
    elif element.tag in TITLES or not any(
        inner.tag in ("table", "list", "ul", "ol", *TITLES) for inner in element.iterdescendants()
    ):
        yield from _lines("".join(pieces(element)), element)
    else:
        loose = element.text or ""
        for child in element:
            if child.tag in BLOCKS | TITLES or child.find(".//table") is not None:
                yield from _lines(loose, element)
                yield from blocks(child)
                loose = ""
            else:
                loose += "".join(pieces(child))
            loose += child.tail or ""
        yield from _lines(loose, element)


def _lines(text: str, element: Element) -> Iterator[Block]:
    text = re.sub(" +", " ", text)
    return (
        Block((tidy(line),), element, title=element.tag in TITLES)
        for line in WRAPPED.sub(" ", text).split("\n")
        if line.strip()
    )


def _rows(table: Element) -> Iterator[Block]:
    header: tuple[str, ...] = ()
    for part in table:
        if part.tag == "caption":
            yield from blocks(part)
        for row in [part] if part.tag == "tr" else part.findall("tr"):
            cells = tuple(text_of(cell) for cell in row)
            if part.tag == "thead" or all(cell.tag == "th" for cell in row):
                header = cells if len(cells) > 1 else ()
            elif any(cells):
                yield Block(cells, row, header)


def key_of(name: str, value: str = "") -> Key:
    """The words by which an entry is known in the narrative."""
    said = [word.removesuffix("s") for word in words(name)]
    telling = next((word for word in said if len(word) > 3 and word not in NAMES_NOTHING), None)
    return (*([telling] if telling else said), *(word.removesuffix("s") for word in words(value)[:1]))


def words_of(block: Block) -> set[str]:
    return {word.removesuffix("s") for word in words(block.text)}


def add_rest(sheet: Sheet, heading: str, found: Sequence[Block], coded: Iterable[Key], entry: str) -> None:
    """Add the narrative that the `coded` entries do not account for, so that nothing written for people is lost."""
    keys: dict[str, set[Key]] = defaultdict(set)
    for key in filter(None, coded):
        keys[key[-1]].add(key)
    for block in found:
        said, first = words_of(block), next(filter(None, block.cells), "")
        told = any(said.issuperset(key) for word in said for key in keys.get(word, ()))
        if told or (keys and (block.title or CAPTION.fullmatch(block.text))) or not said:
            continue
        if NOTHING.fullmatch(block.text.replace("|", "")) or NOTHING.fullmatch(first) or MISSING in first:
            continue
        if len(block.header) == len(block.cells) and heading not in (PLAN, FOLLOW_UP):
            sheet.row(
                heading, [it for it in zip(block.header, block.cells, strict=True) if not CODES.search(it[0])], entry
            )
        elif cells := [
            cell for title, cell in zip_longest(block.header, block.cells) if cell and not NO_TASK.search(title or "")
        ]:
            bullet = "- " if block.element.tag in ("item", "li") and not re.match(r"\W", first) else ""
            sheet.sections[heading].append(Line(bullet + CELL.join(cells), entry))
