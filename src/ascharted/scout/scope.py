"""A scope: the small file that says what a report is about, and overrules its judgements."""

import re
import tomllib
from pathlib import Path

import msgspec
from msgspec import Struct

from ascharted.core.errors import InputError
from ascharted.core.files import read_text

DATA = Path(__file__).parent / "data"
DEFAULT = "lung-nodule"
ANY = "any"
MAX_ITEMS = 500
MAX_TERM_LENGTH = 200
HEADER = """\
# Edit this file, then run again with --scope FILE. Synonyms of known terms are added for you.
#   product_codes   every device under these is relevant, unless its name says otherwise
#   broad_codes     devices under these are judged one by one
#   search_terms    further names for the subject;  exclusions: words that rule a record out
#   include, exclude   cite ids, such as "K123456" or "PMID:123", that overrule any judgement

"""


class Scope(Struct, frozen=True, forbid_unknown_fields=True):
    title: str = ""
    condition: tuple[str, ...] = ()
    device: tuple[str, ...] = ()
    anatomy: tuple[str, ...] = ()
    modality: tuple[str, ...] = ()
    technology: tuple[str, ...] = ()
    task: tuple[str, ...] = ()
    product_codes: tuple[str, ...] = ()
    broad_codes: tuple[str, ...] = ()
    search_terms: tuple[str, ...] = ()
    exclusions: tuple[str, ...] = ()
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()

    @property
    def has_subject(self) -> bool:
        return bool(self.condition or self.device or self.search_terms or self.modality or self.anatomy)


def load(name: str) -> Scope:
    """A bundled scope by name, or the user's file."""
    bundled = {path.stem: path for path in (DATA / "scopes").glob("*.toml")}
    path = bundled.get(name, Path(name))
    if not path.is_file():
        raise InputError(f"No scope file '{name}'. Give a file, '{ANY}', or one of: {', '.join(sorted(bundled))}.")
    try:
        fields = {key.lower(): _tidy(key.lower(), value) for key, value in tomllib.loads(read_text(path)).items()}
        scope = msgspec.convert(fields, Scope)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: {error}") from error
    if not scope.has_subject:
        raise InputError(f"{path}: give a condition, a device, a modality or search_terms.")
    return scope


def _tidy(key: str, value: object) -> object:
    """One item needs no brackets, and codes and ids may be typed in any case."""
    if key == "title" or not isinstance(value, str | list):
        return value
    items = [item for raw in (value.split(",") if isinstance(value, str) else value) if (item := str(raw).strip())]
    if len(items) > MAX_ITEMS or any(len(item) > MAX_TERM_LENGTH for item in items):
        raise ValueError(f"{key} may hold {MAX_ITEMS} items of {MAX_TERM_LENGTH} characters.")
    if key.endswith("_codes") and (bad := [item for item in items if not re.fullmatch("[A-Za-z]{3}", item)]):
        raise ValueError(f"{key}: '{bad[0]}' is not a product code, which has three letters.")
    if bad := [item for item in items if not re.search("[A-Za-z0-9]", item)]:
        raise ValueError(f"{key}: '{bad[0]}' has no word that the registries can search for.")
    exact = key in ("product_codes", "broad_codes", "include", "exclude")
    return [item.upper().replace(" ", "") for item in items] if exact else items


def dumps(scope: Scope) -> str:
    import tomli_w

    return HEADER + tomli_w.dumps(msgspec.to_builtins(scope))
