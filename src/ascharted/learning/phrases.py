"""Lessons that put one phrase for another, wherever it stands or only between certain neighbours."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from msgspec import Struct

from ascharted.clinical.dates import find_dates
from ascharted.clinical.dosing import find_amounts
from ascharted.clinical.drugs import find_drugs
from ascharted.clinical.labs import find_tests
from ascharted.clinical.lexicon import Hit, words
from ascharted.clinical.terms import BRITISH, find_terms
from ascharted.discharge.render.lines import LABELS
from ascharted.learning.meaning import MARKER, spliced

TOKEN = re.compile(r"[^\W\d_]+|\d+(?:[.,]\d+)*|.")
START, END = "<start>", "<end>"
SMALL_NUMBERS = frozenset(map(str, (*range(25), 52)))
OURS = frozenset(words(" ".join((*LABELS.values(), "before reason plan"))))
MOST_TOKENS, LONGEST_NEW, MOST_HUNKS = 15, 200, 12


class Token(NamedTuple):
    start: int
    end: int
    text: str
    kind: str  # <date>, <number>, <marker>, <drug>, <test>, <term>, or nothing

    @property
    def neighbour(self) -> str:
        """How a lesson names it. A value or a name is known by its kind alone."""
        lower = self.text.lower()
        return self.kind or ("<word>" if self.text.istitle() and len(lower) > 2 and lower not in OURS else lower)


@lru_cache(maxsize=8192)
def tokens(text: str) -> tuple[Token, ...]:
    """Words, numbers and single other characters. A marker or a date is one token."""
    whole = {start: (end, "<date>") for start, end, date in find_dates(text) if date.year or not date.swappable}
    whole |= {match.start(): (match.end(), "<marker>") for match in MARKER.finditer(text)}
    kinds = {at: "<term>" for start, end, _ in find_terms(text) for at in range(start, end)}
    kinds |= {at: "<test>" for start, end, _ in find_tests(text) for at in range(start, end)}
    kinds |= {at: "<drug>" for start, end, _ in find_drugs(text) for at in range(start, end)}
    found: list[Token] = []
    at = 0
    while match := TOKEN.match(text, at):
        kind = "<number>" if match[0][0].isdigit() else kinds.get(at, "") if match[0].isalpha() else ""
        end, kind = whole.get(at, (match.end(), kind))
        found.append(Token(at, end, text[at:end], kind))
        at = end
    return tuple(found)


class Phrase(Struct, frozen=True, omit_defaults=True, tag="phrase", tag_field="kind"):
    old: str
    new: str
    after: tuple[str, ...] = ()  # the tokens that must come just before, blanks aside
    before: tuple[str, ...] = ()

    def __str__(self) -> str:
        what = f'"{self.new}" for "{self.old}"' if self.old else f'"{self.new}"'
        sides = (("after", self.after), ("before", self.before))
        places = "".join(f' {side} "{" ".join(near)}"' for side, near in sides if near)
        return f"Write {what}{places}" if self.new else f'Leave out "{self.old}"{places}'

    @property
    def worded(self) -> bool:
        ends = (self.old[:1], self.old[-1:], self.new[:1], self.new[-1:])
        return all(map(str.isalnum, ends))

    def apply(self, text: str) -> str:
        if self.old.lower() not in text.lower():
            return text
        parts, sought = tokens(text), [part.lower() for part in TOKEN.findall(self.old)]
        exact = (self.old.isupper() and len(self.old) < 6) or self.old.lower() == self.new.lower()
        hits: list[Hit[str]] = []
        for at in range(len(parts) - len(sought) + 1):
            end = at + len(sought)
            if [part.text.lower() for part in parts[at:end]] != sought or not self._fits(parts, at, end):
                continue
            start = parts[at].start if at < len(parts) else len(text)
            found = text[start : start + len(self.old)]
            done = any(text.startswith(self.new, start - shift) for shift in self._shifts() if shift <= start)
            if not (done or (exact and found != self.old) or (hits and start < hits[-1].end)):
                capital = (found[:1].isupper() and not exact) or (start == 0 and found[:1].isupper())
                new = self.new[:1].upper() + self.new[1:] if capital and self.new[:2].islower() else self.new
                hits.append(Hit(start, start + len(found), new))
        return spliced(text, hits)

    def _shifts(self) -> list[int]:
        """Where the new phrase would start, counting back from the old, in a line that has it already."""
        if not self.old:
            return [0, len(self.new)]
        at = self.new.lower().find(self.old.lower())
        return [at] if at >= 0 and len(self.new) > len(self.old) else []

    def _fits(self, parts: Sequence[Token], at: int, end: int) -> bool:
        if not self.old and at and parts[at - 1].text == " " and not self.new.endswith((" ", "(", "*", "[")):
            return False  # an insertion goes on one side of a blank only
        if not self.old and at < len(parts) and parts[at].text == " " and self.new.endswith((" ", "(", "[")):
            return False
        left, right = neighbours(parts, at, end)
        return left[len(left) - len(self.after) :] == self.after and right[: len(self.before)] == self.before


class Spelling(Struct, frozen=True, tag="american spelling", tag_field="kind"):
    def __str__(self) -> str:
        return "Spell medical words the American way"

    def apply(self, text: str) -> str:
        def respelt(token: Token) -> str:
            word = BRITISH.sub("", token.text.lower())
            return word.upper() if token.text.isupper() else word.capitalize() if token.text.istitle() else word

        terms = [(start, end) for start, end, _ in (*find_terms(text), *find_tests(text))]
        named = (it for it in tokens(text) if it.text.isalpha() and any(a <= it.start < b for a, b in terms))
        return spliced(text, [Hit(it.start, it.end, respelt(it)) for it in named if BRITISH.search(it.text.lower())])


def neighbours(parts: Sequence[Token], at: int, end: int) -> tuple[tuple[str, ...], tuple[str, ...]]:
    left = [part.neighbour for part in parts[max(0, at - 7) : at] if part.text != " "]
    right = [part.neighbour for part in parts[end : end + 5] if part.text != " "]
    return (START, *left)[-3:], (*right, END)[:2]


def propose(old: str, new: str) -> Iterator[Phrase]:
    """For each stretch that differs, and each run of neighbouring ones, from the widest lesson to the narrowest."""
    before, after = tokens(old), tokens(new)
    for a, b, c, d in _stretches(before, after):
        if a < b and c < d and before[a].text == after[c].text == " ":
            a, c = a + 1, c + 1
        was, now = ("".join(part.text for part in parts) for parts in (before[a:b], after[c:d]))
        changed = (*before[a:b], *after[c:d])
        if was == now or b - a > MOST_TOKENS or len(now) > LONGEST_NEW or any(map(_is_particular, changed)):
            continue
        carried = [part for part in before[a:b] if part.text.isalpha() and part.text.lower() in words(now)]
        if len(carried) > 2 or any(part.kind for part in carried) or find_amounts(was):
            continue  # what a change leaves as it was is the patient's, and no part of the lesson
        if was.lower() == now.lower() and len(was) > 4:
            continue
        if len(now) > 3 and now[:1].isupper() and now[1:2].islower() and (a == 0 or was[:1].isupper() > was.isupper()):
            now = now[0].lower() + now[1:] if was[:1].isupper() and was.lower() != now.lower() else now
        if was[1:].islower() and was.lower() != now.lower():
            was = was.lower()
        left, right = neighbours(before, a, b)
        bare = not any(map(str.isalnum, was))  # marks and insertions at an end of the line belong to that end
        for lefts, rights in product(range(bare and a == 0, 4), range(bare and b == len(before), 3)):
            if (lefts or rights or was.strip()) and lefts + rights < 4:
                yield Phrase(was, now, left[-lefts:] if lefts else (), right[:rights])


def _is_particular(token: Token) -> bool:
    """Small whole numbers belong to wording such as "2 times a day" and "6/52"."""
    return token.kind in ("<date>", "<marker>") or (token.kind == "<number>" and token.text not in SMALL_NUMBERS)


def _stretches(before: Sequence[Token], after: Sequence[Token]) -> Iterator[tuple[int, int, int, int]]:
    """Blanks are matched last, since one blank is like any other."""
    places = [[at for at, part in enumerate(parts) if part.text != " "] for parts in (before, after)]
    old, new = ([parts[at].text for at in ats] for parts, ats in zip((before, after), places, strict=True))
    blocks = SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
    kept = [(places[0][a + n], places[1][b + n]) for a, b, size in blocks for n in range(size)]
    hunks = []
    for (a, c), (b, d) in zip([(-1, -1), *kept], [*kept, (len(before), len(after))], strict=True):
        a, c = a + 1, c + 1
        while a < b and c < d and before[b - 1].text == after[d - 1].text:
            b, d = b - 1, d - 1
        while a < b and c < d and before[a].text == after[c].text:
            a, c = a + 1, c + 1
        if a < b or c < d:
            hunks.append((a, b, c, d))
    for at, (a, b, c, d) in enumerate(hunks[:MOST_HUNKS]):
        yield a, b, c, d
        yield from ((a, far, c, end) for near, far, _, end in hunks[at + 1 : at + 4] if near - b <= 7)
        for back, on in ((2, 0), (0, 2), (1, 0), (0, 1)):  # "daily" becomes "a day" only as part of "twice daily"
            wider = (*before[max(0, a - back) : a], *before[b : b + on])
            if len(wider) == back + on and min(a, c) >= back and all(it.neighbour == it.text.lower() for it in wider):
                yield a - back, b + on, c - back, d + on
        for (x, y), (z, w) in _halves(before, a, b, after, c, d):
            yield x, y, z, w


def _halves(
    before: Sequence[Token], a: int, b: int, after: Sequence[Token], c: int, d: int
) -> Iterator[tuple[tuple[int, int], tuple[int, int]]]:
    """Two changes side by side, as in "PO twice daily", read as one. Each way to part them is a guess to be tested."""
    blanks = [[at for at in range(x, y) if parts[at].text == " "] for parts, x, y in ((before, a, b), (after, c, d))]
    for one, other in product(blanks[0][:4], blanks[1][:5]):
        yield (a, one), (c, other)
        yield (one + 1, b), (other + 1, d)
    first = [
        next((at for at in range(x, y) if parts[at].text.isalnum()), x)
        for parts, x, y in ((before, a, b), (after, c, d))
    ]
    last = [
        next((at + 1 for at in reversed(range(x, y)) if parts[at].text.isalnum()), y)
        for parts, x, y in ((before, a, b), (after, c, d))
    ]
    yield (first[0], last[0]), (first[1], last[1])
