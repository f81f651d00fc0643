"""The most that one file may ask of the readers. The limits that a site may change are in core.settings."""

from ascharted.core.errors import InputError

PIXELS = 150_000_000
UNZIPPED_BYTES = 200 * 2**20
TEXT_BYTES = 20 * 2**20
RECORD_BYTES = 100 * 2**20
LINE_CHARACTERS = 200_000
PAGE_CHARACTERS = 200_000


def enforce(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(f"too large: {count:,} {what}, and the limit is {limit:,}. Split the file or save it smaller.")
