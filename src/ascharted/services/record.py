"""The one shape that every registry's records are turned into."""

import re
from collections.abc import Mapping
from typing import Literal

from msgspec import Struct

from ascharted.core.source import Source, Span

CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")  # FDA's records hold stray ones, such as Windows' trade mark sign

Kind = Literal[
    "classification", "clearance", "fda_summary", "adverse_event", "recall", "article", "trial", "advisory_note",
    "search", "tally",
]  # fmt: skip


class Record(Struct, frozen=True):
    """Named fields under a cite id. Its text, which claims quote, is one `name: value` line a field."""

    id: str
    kind: Kind
    title: str
    fields: dict[str, str]
    url: str = ""

    @classmethod
    def of(cls, id: str, kind: Kind, title: str, fields: Mapping[str, object], url: str = "") -> "Record":
        """Empty fields are dropped, and lists are joined with semicolons."""
        flat = {name: text for name, value in fields.items() if (text := _flatten(value))}
        return cls(id, kind, _flatten(title) or id, flat, url)

    def get(self, *names: str) -> str:
        """The values of those fields that it has."""
        return ". ".join(self.fields[name] for name in names if name in self.fields)

    def updated(self, **fields: object) -> "Record":
        return Record.of(self.id, self.kind, self.title, {**self.fields, **fields}, self.url)

    @property
    def text(self) -> str:
        return "\n".join(f"{name}: {value}" for name, value in self.fields.items())

    @property
    def source(self) -> Source:
        return Source.of_text(self.id, self.text, self.kind)

    def quote(self, *names: str) -> tuple[Span, ...]:
        return tuple(Span(self.id, f"{name}: {self.fields[name]}") for name in names if name in self.fields)


class Found(Struct, frozen=True):
    """A search's records. It is `complete` when every match was fetched."""

    total: int
    records: list[Record]
    complete: bool


def _flatten(value: object) -> str:
    if isinstance(value, list):
        return "; ".join(dict.fromkeys(filter(None, map(_flatten, value))))
    return "" if value is None else " ".join(CONTROL.sub(" ", str(value)).split())
