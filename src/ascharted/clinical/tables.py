"""Clinical knowledge: bundled CSV tables, followed by the user's own tables of the same name."""

import os
from functools import cache
from pathlib import Path

from ascharted.clinical.site import with_settings
from ascharted.core.files import home
from ascharted.core.settings import current
from ascharted.core.tables import Row, parse_table, read_table

DATA = Path(__file__).parent / "data"


def user_folder() -> Path:
    return Path(current().tables or os.environ.get("ASCHARTED_TABLES") or home() / "tables")


@cache
def table(name: str, *required: str) -> list[Row]:
    """The user's rows come last, so where rows are keyed, theirs win."""
    rows = parse_table((DATA / f"{name}.csv").read_text("utf-8"), required, f"{name}.csv")
    own = user_folder() / f"{name}.csv"
    return with_settings(name, rows + read_table(own, required) if own.is_file() else rows)
