"""Numbers as they are spoken."""

import re

from ascharted.clinical.lexicon import Hit
from ascharted.clinical.quantities import Quantity, find_quantities

HUNDREDS = re.compile(r"(?i)one|two|three|four|five|six|seven|eight|nine|nineteen|twenty")


def spoken_amounts(text: str) -> list[Hit[Quantity]]:
    """Joins what speech splits: "one forty", "twenty eighteen", "twelve . five", "point five", "a year and a half"."""
    found: list[Hit[Quantity]] = []
    for hit in find_quantities(text):
        last, amount = found[-1] if found else None, hit.value
        gap = text[last.end : hit.start] if last else ""
        if not text[hit.start].isalpha() or amount.ordinal:
            found.append(hit)
        elif last and gap == " and " and amount.value == 0.5 and last.value.unit.name:
            found[-1] = Hit(last.start, hit.end, last.value._replace(value=last.value.value + 0.5))
        elif last and text[last.start].isalpha() and not last.value.unit.name and gap == " . " and amount.value < 10:
            found[-1] = Hit(last.start, hit.end, amount._replace(value=last.value.value + amount.value / 10))
        elif last and gap == " " and text[last.start : last.end].endswith(" zero") and amount.value < 10:
            found[-1] = Hit(last.start, hit.end, amount._replace(value=last.value.value + amount.value / 100))
        elif (
            last
            and gap == " "
            and HUNDREDS.fullmatch(text, last.start, last.end)
            and 10 <= amount.value < 100
            and "-m" not in text[hit.start : hit.end]
        ):
            found[-1] = Hit(last.start, hit.end, amount._replace(value=last.value.value * 100 + amount.value))
        elif (
            text[max(0, hit.start - 6) : hit.start] == "point "
            and amount.value < 10
            and not re.search(r"(?i)(?:this|that|some|one) point $", text[max(0, hit.start - 12) : hit.start])
        ):
            found.append(Hit(hit.start - 6, hit.end, amount._replace(value=amount.value / 10)))
        else:
            found.append(hit)
    return found
