"""A site's settings: one TOML file, in force for the whole process."""

import sys
from functools import cache
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from ascharted.core.errors import InputError
from ascharted.core.files import home, read_text

FILE_NAME = "settings.toml"
MOST_CHARACTERS = 1_000_000

Count = Annotated[int, Meta(ge=1)]


class Limits(Struct, frozen=True, forbid_unknown_fields=True):
    files: Count = 20_000  # in a chart
    pages: Count = 5_000  # in a file
    seconds: Annotated[float, Meta(gt=0, le=86_400)] = 180.0  # a reader that finishes no page in this time has hung


class Bounds(Struct, frozen=True, forbid_unknown_fields=True):
    """A result outside these is critical. A side that is left out keeps its bundled limit."""

    low: Annotated[float, Meta(ge=0, le=1e9)] | None = None
    high: Annotated[float, Meta(ge=0, le=1e9)] | None = None


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    date_order: Literal["dmy", "mdy"] | None = None
    tables: str | None = None  # the folder of the site's formulary and rules
    letterhead: tuple[str, ...] = ()
    headings: dict[str, tuple[str, ...]] = {}  # by the section that they open
    critical: dict[str, Bounds] = {}  # by test
    limits: Limits = Limits()


_chosen: Settings | None = None


def current() -> Settings:
    return _chosen or _at_home(home())


def use(settings: Settings | None) -> None:
    """Put these in force, or with None those of the home folder. All that was built from tables is built afresh."""
    global _chosen
    if settings or _chosen:
        _chosen = settings
        modules = [module for name, module in list(sys.modules.items()) if name.startswith("ascharted.")]
        for value in [value for module in modules for value in vars(module).values()]:
            if hasattr(value, "cache_clear"):
                value.cache_clear()


@cache
def _at_home(folder: Path) -> Settings:
    return load(folder / FILE_NAME) if (folder / FILE_NAME).exists() else Settings()


def load(path: Path) -> Settings:
    import tomllib

    text = read_text(path)
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"{path}: longer than the limit of {MOST_CHARACTERS:,} characters.")
    try:
        written = tomllib.loads(text)
        if isinstance(letterhead := written.get("letterhead"), str):
            written["letterhead"] = letterhead.strip().splitlines()
        if isinstance(order := written.get("date_order"), str):
            written["date_order"] = order.strip().lower()
        settings = msgspec.convert(written, Settings, strict=False)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: not valid TOML: {error}") from error
    except msgspec.ValidationError as error:
        raise InputError(
            f"{path}: {str(error).replace('$.', '').replace('enum ', '')}. See docs/settings.md."
        ) from error
    if settings.tables is None:
        return settings
    tables = (path.parent / Path(settings.tables).expanduser()).absolute()
    if not tables.is_dir():
        raise InputError(f"{path}: `tables` names {tables}, which is not a folder.")
    return replace(settings, tables=str(tables))
