"""Products from the FDA's NDC directory and from RxNorm, converted once into the user's tables folder."""

from functools import cache

from ascharted.clinical.lexicon import words
from ascharted.clinical.tables import user_folder
from ascharted.core.tables import read_table


@cache
def loaded_products() -> dict[tuple[str, ...], tuple[str, ...]]:
    """Ingredients by the words of a product's name."""
    files = sorted(user_folder().glob("products-*.csv"))
    rows = (row for file in files for row in read_table(file, ("name", "ingredients")))
    return {words(row["name"]): tuple(row.items_of("ingredients")) for row in rows}
