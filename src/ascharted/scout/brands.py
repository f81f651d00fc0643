"""Product names, as papers and adverse-event reports write them."""

import re
from collections.abc import Iterable

from ascharted.clinical.cues import cues
from ascharted.clinical.lexicon import Lexicon, words
from ascharted.scout.vocabulary import known_words, stems
from ascharted.services.record import Record

VERSION = re.compile(r"v?\d+(\.\w+)*|version|ver", re.IGNORECASE)
COMPANY_FILLER = frozenset({"the", "beijing", "shanghai", "shenzhen", "guangzhou", "suzhou", "hangzhou", "jiangsu"})


def product(device: Record) -> str:
    """Its name without versions and models, which is the same for each clearance of one product."""
    name = re.split(r"[(,;]", device.title.replace("™", "").replace("®", ""))[0]
    return " ".join(word for word in name.split() if not VERSION.fullmatch(word)) or device.title


def maker(device: Record) -> str:
    """One key for the many spellings of a company."""
    return next((word for word in words(device.get("applicant")) if word not in COMPANY_FILLER), "")


def brand(device: Record) -> str | None:
    """The shortest start of its name that is no ordinary word: "AVIEW", but "Rapid ICH"."""
    parts = product(device).split()
    if device.title == device.id or not parts:
        return None
    first = parts[0]
    coined = (
        len(parts) == 1
        or first.lower() == maker(device)
        or (first[1:] != first[1:].lower() and not device.title.isupper())
    )
    name = first if coined and not _is_ordinary(first) and len(first) > 3 else " ".join(parts[:2])
    return name if len(name) > 2 and name.isascii() and not _is_ordinary(name) else None


def brands(devices: Iterable[Record]) -> Lexicon[str]:
    """A one-word brand matches only with its own capitals, or in all capitals as MAUDE writes it."""
    names = sorted(set(filter(None, map(brand, devices))))
    forms = [(name, name) for name in names if len(words(name)) > 1]
    return Lexicon(
        [*forms, *((f"={form}", name) for name in names if len(words(name)) == 1 for form in (name, name.upper()))]
    )


def _is_ordinary(word: str) -> bool:
    return all(part in known_words() or cues("scout_question").get(part) for part in stems(word.lower()))
