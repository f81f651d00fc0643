"""The most that one file may ask of the readers. Each limit is far above what a real chart needs."""

from ascharted.core.errors import InputError

FILES = 20_000
PAGES = 5_000
PIXELS = 150_000_000
UNZIPPED_BYTES = 200 * 2**20
TEXT_BYTES = 20 * 2**20
LINE_CHARACTERS = 200_000
PAGE_CHARACTERS = 200_000
SILENT_SECONDS = 180.0  # a reader that finishes no page in this time has hung


def enforce(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(f"too large: {count:,} {what}, and the limit is {limit:,}. Split the file or save it smaller.")
