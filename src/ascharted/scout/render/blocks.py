"""The parts of an outline. All text in them is plain: each format escapes it."""

from collections.abc import Sequence

from msgspec import Struct

DRAFT = "DRAFT: not yet approved."
"""Stands once near the top of each format. Signing replaces it."""


class Link(Struct, frozen=True):
    text: str
    url: str


class Strong(Struct, frozen=True):
    text: str


class Cites(Struct, frozen=True):
    links: Sequence[Link]
    more: int = 0


Line = Sequence[str | Link | Strong | Cites]


class Heading(Struct, frozen=True):
    level: int
    text: str


class Paragraph(Struct, frozen=True):
    line: Line
    style: str = ""  # "note" for our own caveats, "alert" for what must not be missed


class Bullets(Struct, frozen=True):
    lines: Sequence[Line]
    numbered: bool = False


class Table(Struct, frozen=True):
    header: Sequence[str]
    rows: Sequence[Sequence[Line]]


class Picture(Struct, frozen=True):
    name: str
    description: str
    svg: str


Block = Heading | Paragraph | Bullets | Table | Picture
