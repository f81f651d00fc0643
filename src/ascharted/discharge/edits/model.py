"""The edits that a clinician can make. A `part` is the name of a field or of a list of the draft."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from ascharted.discharge.draft import Change

MAX_CHARACTERS = 5_000
Text = Annotated[str, Meta(max_length=MAX_CHARACTERS)]


class Base(Struct, frozen=True, tag=str.lower, tag_field="do", forbid_unknown_fields=True):
    pass


class Write(Base, frozen=True):
    """Add a line, or reword the one with this `id`. `places` is the unplaced statement that it comes from."""

    part: str
    text: Text
    id: str | None = None
    places: str | None = None


class Prescribe(Base, frozen=True):
    """The same for a medicine: `text` is the drug and its directions."""

    text: Text
    change: Change
    reason: Text = ""
    id: str | None = None
    places: str | None = None


class Remove(Base, frozen=True):
    part: str
    id: str


class Shift(Base, frozen=True):
    part: str
    id: str
    by: Literal[-1, 1]


class Confirm(Base, frozen=True):
    """The scan does say what OCR read."""

    part: str
    id: str


class Choose(Base, frozen=True):
    """Settle a flag with one of its `choices`, counted from 0."""

    flag: str
    choice: int


class Acknowledge(Base, frozen=True):
    """With no reason, the flag is open again."""

    flag: str
    reason: Text


Edit = Write | Prescribe | Remove | Shift | Confirm | Choose | Acknowledge
