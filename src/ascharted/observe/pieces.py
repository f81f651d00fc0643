"""Where a passage stands under its heading, and how one that never ends is cut to size."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from ascharted.observe.passage import Passage

LONGEST = 1000  # characters
PIECE = re.compile(rf".{{1,{LONGEST}}}(?:$|(?<=[,;] ))|.{{1,{LONGEST}}}(?<= )|.{{1,{LONGEST}}}", re.DOTALL)


def bounded(passages: Sequence[Passage]) -> list[Passage]:
    """Each name in a sentence is weighed against the others, so a very long one is read in pieces."""
    found = []
    for passage in passages:
        if len(passage.text) <= LONGEST:
            found.append(passage)
        else:
            spans = (passage.span.part(*piece.span()).strip() for piece in PIECE.finditer(passage.text))
            found += [replace(passage, span=span) for span in spans]
    return found


def follows_heading(passage: Passage) -> bool:
    """It is the first thing under its heading."""
    heading, start = passage.heading, passage.span.start
    return bool(heading and start and 0 <= start - (heading.start or 0) - len(heading.quote) < 6)
