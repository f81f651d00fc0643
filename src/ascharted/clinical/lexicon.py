"""Finds known phrases in text, in time that grows with the text and not with the number of phrases."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Generic, NamedTuple, Protocol, TypeVar

T = TypeVar("T")

TOKEN = re.compile(r"[^\W\d_]+|\d+(?:\.\d+)?|[&+?#%]")
# What may stand between two words of one phrase: "co-amoxiclav", "C/S", "D.O.B", "Crohn's".
JOINER = re.compile(r"\s*(?:[-‐‑–/'’_]\s*)?|\. ?")


class Hit(NamedTuple, Generic[T]):
    start: int
    end: int
    value: T


class Located(Protocol):
    """Anything found at a place in a text."""

    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...


def located(*groups: Iterable[Located]) -> list[Located]:
    """Finds of several kinds, as one list."""
    return [item for group in groups for item in group]


def blanked(text: str, *groups: Iterable[Located]) -> str:
    """The text with spaces in place of what was found, so that offsets hold."""
    for item in located(*groups):
        start, end = min(item.start, len(text)), min(item.end, len(text))
        text = text[:start] + " " * (end - start) + text[end:]
    return text


def words(text: str) -> tuple[str, ...]:
    """Lower-case words and numbers, as phrases are compared."""
    return tuple(TOKEN.findall(text.lower()))


@lru_cache(maxsize=4096)
def tokens(text: str) -> tuple[Hit[str], ...]:
    """`words`, with their offsets. Cached, since several lexicons read each sentence."""
    return tuple(Hit(*match.span(), match[0].lower()) for match in TOKEN.finditer(text))


class Lexicon(Generic[T]):
    """Phrases and what they mean. A later entry replaces an earlier one.

    Case is ignored, except that a phrase written as `=ALL` must be in just that case.
    """

    def __init__(self, entries: Iterable[tuple[str, T]]) -> None:
        self._values: dict[tuple[str, ...], T] = {}
        self._cased: dict[tuple[str, ...], T] = {}
        self._longest: dict[str, int] = {}
        for phrase, value in entries:
            if key := words(phrase):
                if phrase.startswith("="):
                    self._cased[tuple(TOKEN.findall(phrase))] = value
                else:
                    self._values[key] = value
                if len(key) > self._longest.get(key[0], 0):
                    self._longest[key[0]] = len(key)
        self._cased_keys = {tuple(word.lower() for word in key) for key in self._cased}

    def get(self, phrase: str) -> T | None:
        """The meaning of a whole phrase."""
        return self._cased.get(tuple(TOKEN.findall(phrase)), self._values.get(words(phrase)))

    def find(self, text: str) -> list[Hit[T]]:
        """Whole-word matches from left to right, the longest at each place, none overlapping."""
        found: list[Hit[T]] = []
        parts = tokens(text)
        for at, first in enumerate(parts):
            if first.value not in self._longest or (found and first.start < found[-1].end):
                continue
            run = [first]
            for part in parts[at + 1 : at + self._longest[first.value]]:
                gap = text[run[-1].end : part.start]
                if gap != " " and (not JOINER.fullmatch(gap) or (gap == ". " and len(run[-1].value) > 3)):
                    break
                run.append(part)
            key = tuple(part.value for part in run)
            while key:
                end = run[len(key) - 1].end
                if key in self._cased_keys and (value := self.get(text[first.start : end])) is not None:
                    found.append(Hit(first.start, end, value))
                    break
                if key in self._values:
                    found.append(Hit(first.start, end, self._values[key]))
                    break
                key = key[:-1]
        return found

    def first(self, text: str) -> Hit[T] | None:
        return next(iter(self.find(text)), None)
