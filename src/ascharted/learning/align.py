"""Which section and line of an edited summary came from which of the draft."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import replace
from rapidfuzz import fuzz

from ascharted.clinical.dates import find_dates
from ascharted.clinical.lexicon import Hit, words
from ascharted.discharge.render.model import Document, Line, Section
from ascharted.learning.meaning import MARKER, judge, spliced

SEPARATOR = re.compile(r"(?<=[.!?]) |[;,] | [|/·•] ")
ALIKE, SOMEWHAT_ALIKE, FOUND = 70, 45, 75  # scores out of 100
MOST_JUDGED = 400  # pairs of leftover lines in one section


class Edit(NamedTuple):
    """One section before and after. `pairs` gives the place of each surviving line, by its place in the draft."""

    old: Section
    new: Section
    pairs: dict[int, int]

    @property
    def key(self) -> str:
        return self.new.key

    @property
    def removed(self) -> set[int]:
        return set(range(len(self.old.lines))) - set(self.pairs)

    @property
    def added(self) -> list[int]:
        return sorted(set(range(len(self.new.lines))) - set(self.pairs.values()))


def align(before: Document, after: Document) -> list[Edit]:
    """In the edited order, followed by the sections that were removed."""
    old = {section.key: section for section in before.sections}
    gone = [section for section in before.sections if section.key not in {it.key for it in after.sections}]
    fresh = [section for section in after.sections if section.key not in old and section.title]
    places = {section.key: at for document in (before, after) for at, section in enumerate(document.sections)}
    scores = [
        [
            _likeness(_whole(one), _whole(other))
            + fuzz.token_set_ratio(one.title.lower(), other.title.lower()) / 10
            - abs(places[one.key] - places[other.key]) / 10
            for other in fresh
        ]
        for one in gone
    ]
    renamed = {fresh[b].key: gone[a].key for a, b in _best(scores, SOMEWHAT_ALIKE + 10).items()}
    edits = []
    for section in after.sections:
        key = renamed.get(section.key, section.key)
        source = old.pop(key, Section(key, ""))
        edits.append(_edit(source, replace(section, key=key, layout=source.layout)))
    return edits + [Edit(section, Section(key, ""), {}) for key, section in old.items()]


def undated(text: str) -> str:
    return spliced(text, [Hit(start, end, "") for start, end, _ in find_dates(text)])


def _whole(section: Section) -> str:
    return _bare(" ".join(line.text for line in section.lines)[:2000])


def _bare(text: str) -> str:
    return " ".join(words(undated(MARKER.sub(" marker ", text))))


def _likeness(one: str, other: str) -> float:
    return 100 if one == other else (fuzz.token_set_ratio(one, other) + fuzz.ratio(one, other)) / 2


def _best(scores: Sequence[Sequence[float]], least: float) -> dict[int, int]:
    ranked = sorted((-score, abs(a - b), a, b) for a, row in enumerate(scores) for b, score in enumerate(row))
    pairs: dict[int, int] = {}
    taken = set()
    for score, _, a, b in ranked:
        if -score >= least and a not in pairs and b not in taken:
            pairs[a] = b
            taken.add(b)
    return pairs


def _edit(old: Section, new: Section) -> Edit:
    new = _unjoined(old, new)
    before, after = ([_bare(line.text) for line in section.lines] for section in (old, new))
    scores = [[_likeness(one, other) for other in after] for one in before]
    edit = Edit(old, new, _best(scores, ALIKE))
    leftover = [(a, b) for a in sorted(edit.removed) for b in edit.added][:MOST_JUDGED]
    for a, b in sorted(leftover, key=lambda pair: -scores[pair[0]][pair[1]]):
        if a in edit.pairs or b in edit.pairs.values():
            continue
        verdict = judge(undated(old.lines[a].text), undated(new.lines[b].text), new.key)
        alike = scores[a][b] >= SOMEWHAT_ALIKE
        same_name = before[a].split()[:1] == after[b].split()[:1] and (alike or new.key == "medications")
        in_place = a == b and len(before) == len(after) and (old.layout == "fields" or not old.title)
        if verdict == "same" or same_name or (in_place and new.key != "signature") or (verdict == "reworded" and alike):
            edit.pairs[a] = b
    return edit


def _unjoined(old: Section, new: Section) -> Section:
    """Cuts paragraphs back into the draft's lines, and notes what joined them."""
    lines: list[Line] = []
    joiners = Counter[str]()
    for line in new.lines:
        cuts = _cuts(line.text, [it.text for it in old.lines]) if len(new.lines) < len(old.lines) else []
        joiners.update(cut[0] for cut in cuts)
        edges = [0, *(edge for cut in cuts for edge in cut.span()), len(line.text)]
        lines += [replace(line, text=line.text[a:b]) for a, b in zip(edges[::2], edges[1::2], strict=True)]
    if joiners.total() < max(1, len(new.lines) - 1):
        return new
    return replace(new, lines=tuple(lines), form=replace(new.form, joiner=joiners.most_common(1)[0][0]))


def _cuts(paragraph: str, lines: Sequence[str]) -> list[re.Match[str]]:
    lower, found = paragraph.lower(), list[tuple[int, int]]()
    if len(lower) != len(paragraph):
        return []
    sought = (undated(line).strip(" :().").lower() for line in lines if len(line) < len(paragraph))
    for line in sorted(sought, key=len, reverse=True):
        if line and (place := fuzz.partial_ratio_alignment(line, lower, score_cutoff=FOUND - 10)):
            start, end = place.dest_start, place.dest_end
            if lower[start:end].count("\0") < (end - start) / 4:
                found.append((start, end))
                lower = lower[:start] + "\0" * (end - start) + lower[end:]
    separators = list(SEPARATOR.finditer(paragraph))
    if len(found) < 2 or not separators:
        return []
    gaps = list(pairwise(edge for span in sorted(found) for edge in span))[1::2]
    kinds = Counter(
        kind for end, start in gaps for kind in {it[0] for it in separators if end - 8 <= it.start() <= start + 8}
    )
    joiner = max(kinds, key=lambda kind: (kinds[kind], kind != ", "), default="")
    marks = [mark for mark in separators if mark[0] == joiner]
    nearest = {min(marks, key=lambda it: max(end - it.start(), it.start() - start, 0)) for end, start in gaps if marks}
    if joiner != ", ":  # between the draft's lines may stand others, added or reworded past recognition
        whole = [(start + 8, end - 8) for start, end in found]
        nearest |= {mark for mark in marks if not any(start < mark.start() < end for start, end in whole)}
    return sorted(nearest, key=lambda mark: mark.start())
