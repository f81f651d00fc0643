"""Products from the FDA's NDC directory and from RxNorm, converted once into the user's tables folder."""

import io
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from ascharted.clinical.lexicon import words
from ascharted.clinical.tables import user_folder
from ascharted.core.errors import InputError
from ascharted.core.files import MAX_FILE_BYTES, decode, write
from ascharted.core.tables import read_table, to_csv

Member = Path | zipfile.Path
Products = Iterator[tuple[str, list[str]]]
NDC_COLUMNS = ("PROPRIETARYNAME", "PROPRIETARYNAMESUFFIX", "NONPROPRIETARYNAME", "SUBSTANCENAME")


@cache
def loaded_products() -> dict[tuple[str, ...], tuple[str, ...]]:
    """Ingredients by the words of a product's name."""
    files = sorted(user_folder().glob("products-*.csv"))
    rows = (row for file in files for row in read_table(file, ("name", "ingredients")))
    return {words(row["name"]): tuple(row.items_of("ingredients")) for row in rows}


def load(path: Path, canonical: Callable[[str], tuple[str, ...]]) -> tuple[Path, int]:
    """Convert a download, and return the table and its length. A name with several recipes is left out."""
    recipes: dict[tuple[str, ...], dict[frozenset[str], tuple[str, str]]] = defaultdict(dict)
    try:
        kind, products = _products(_members(path), path)
        for name, substances in products:
            ingredients = dict.fromkeys(part for item in substances if item.strip() for part in canonical(item))
            if ingredients and words(name):
                recipes[words(name)][frozenset(ingredients)] = (name.strip(), ";".join(ingredients))
    except (zipfile.BadZipFile, UnicodeDecodeError) as error:
        raise InputError(f"{path}: damaged ({error}). Download it again.") from error
    rows = sorted(row for found in recipes.values() if len(found) == 1 for row in found.values())
    if not rows:
        raise InputError(f"{path}: holds no products.")
    table = user_folder() / f"products-{kind}.csv"
    write(table, to_csv(("name", "ingredients"), rows))
    loaded_products.cache_clear()
    return table, len(rows)


def _members(path: Path) -> dict[str, Member]:
    if not path.exists():
        raise InputError(f"{path}: no such file or folder.")
    if path.is_dir():
        return {item.name.lower(): item for pattern in ("*/*", "*") for item in path.glob(pattern) if item.is_file()}
    if path.suffix.lower() != ".zip":
        return {path.name.lower(): path}
    archive = zipfile.ZipFile(path)
    if any(item.file_size > MAX_FILE_BYTES for item in archive.infolist()):
        raise InputError(f"{path}: holds a file larger than the limit of {MAX_FILE_BYTES // 2**20} MB.")
    return {Path(name).name.lower(): zipfile.Path(archive, name) for name in archive.namelist()}


def _products(members: dict[str, Member], path: Path) -> tuple[str, Products]:
    if "product.txt" in members:
        return "ndc", _ndc(members["product.txt"])
    if "rxnconso.rrf" in members and "rxnrel.rrf" in members:
        return "rxnorm", _rxnorm(members["rxnconso.rrf"], members["rxnrel.rrf"])
    raise InputError(f"{path}: expected a zip or folder with product.txt (NDC), or RXNCONSO.RRF and RXNREL.RRF.")


def _ndc(file: Member) -> Products:
    lines = io.StringIO(decode(file.read_bytes(), file.name))
    header = lines.readline().strip().upper().split("\t")
    if lacking := [column for column in NDC_COLUMNS if column not in header]:
        raise InputError(f"{file.name}: the header row has no column named {', '.join(lacking)}.")
    for line in lines:
        row = dict(zip(header, line.rstrip("\n").split("\t"), strict=False))
        brand, suffix, generic, substances = (row.get(column, "") for column in NDC_COLUMNS)
        yield f"{brand} {suffix}", substances.split(";")
        yield generic, substances.split(";")


def _rxnorm(concepts: Member, relations: Member) -> Products:
    names: dict[str, dict[str, str]] = {"IN": {}, "BN": {}}
    for cells in _cells(concepts, 15):
        if cells[11] == "RXNORM" and cells[12] in names:
            names[cells[12]][cells[0]] = cells[14]
    brands = defaultdict(list)
    for cells in _cells(relations, 8):  # the second concept is the trade name of the first
        if cells[7] == "tradename_of" and cells[0] in names["IN"] and cells[4] in names["BN"]:
            brands[names["BN"][cells[4]]].append(names["IN"][cells[0]])
    yield from brands.items()
    yield from ((name, [name]) for name in names["IN"].values())


def _cells(file: Member, least: int) -> Iterator[list[str]]:
    with file.open("r", encoding="utf-8-sig") as lines:
        for number, line in enumerate(lines, 1):
            if len(cells := line.split("|")) >= least:
                yield cells
            elif line.strip():
                raise InputError(f"{file.name}, line {number}: not a row of an RxNorm file.")
