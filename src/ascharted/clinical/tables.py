"""Clinical knowledge: bundled CSV tables, followed by the user's own tables of the same name."""

import os
import unicodedata
from functools import cache
from pathlib import Path

from ascharted.clinical.site import with_settings
from ascharted.core.errors import InputError
from ascharted.core.files import home, read_text
from ascharted.core.settings import current
from ascharted.core.tables import Row, parse_table

DATA = Path(__file__).parent / "data"


def user_folder() -> Path:
    return Path(current().tables or os.environ.get("ASCHARTED_TABLES") or home() / "tables")


def check_user_folder() -> None:
    """Refuse a folder whose tables would go unread, since a site relies on its rules."""
    folder = user_folder()
    if not folder.is_dir():
        if os.environ.get("ASCHARTED_TABLES") and not current().tables:
            raise InputError(f"ASCHARTED_TABLES names {folder}, which is not a folder.")
        return
    bundled = sorted(path.relative_to(DATA) for path in DATA.rglob("*.csv"))
    for path in sorted(path for place in {name.parent for name in bundled} for path in (folder / place).glob("*")):
        meant = [folder / name for name in bundled if name.stem == path.stem.lower()]
        if meant and path.suffix.lower() in (".csv", ".xlsx") and not any(map(Path.is_file, meant)):
            raise InputError(f"{path} would not be read. Save it as {' or '.join(map(str, meant))}.")


@cache
def table(name: str, *required: str) -> list[Row]:
    """The user's rows come last, so where rows are keyed, theirs win."""
    rows = parse_table((DATA / f"{name}.csv").read_text("utf-8"), required, f"{name}.csv")
    return with_settings(name, rows + own_rows(name, *required))


def own_rows(name: str, *required: str) -> list[Row]:
    """Accents are composed, as they are in a chart's text."""
    path = user_folder() / f"{name}.csv"
    return parse_table(unicodedata.normalize("NFC", read_text(path)), required, str(path)) if path.is_file() else []
