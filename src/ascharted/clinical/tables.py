"""Clinical knowledge: bundled CSV tables, followed by the user's own tables of the same name."""

import os
import unicodedata
from functools import cache
from pathlib import Path

from ascharted.clinical.site import with_settings
from ascharted.core.files import home, read_text
from ascharted.core.settings import current
from ascharted.core.tables import Row, parse_table

DATA = Path(__file__).parent / "data"


def user_folder() -> Path:
    return Path(current().tables or os.environ.get("ASCHARTED_TABLES") or home() / "tables")


@cache
def table(name: str, *required: str) -> list[Row]:
    """The user's rows come last, so where rows are keyed, theirs win."""
    rows = parse_table((DATA / f"{name}.csv").read_text("utf-8"), required, f"{name}.csv")
    return with_settings(name, rows + own_rows(name, *required))


def own_rows(name: str, *required: str) -> list[Row]:
    """Accents are composed, as they are in a chart's text."""
    path = user_folder() / f"{name}.csv"
    return parse_table(unicodedata.normalize("NFC", read_text(path)), required, str(path)) if path.is_file() else []
