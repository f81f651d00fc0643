"""Tells the latest stay from an earlier one whose papers are in the same chart."""

import datetime
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from ascharted.clinical.facts import Detail
from ascharted.observe import allergies
from ascharted.observe.leaving import stated_dates
from ascharted.observe.passage import Passage

LASTING = ("allergies", "past_history", "past_surgery")


class Stays(NamedTuple):
    latest: list[Passage]  # with the allergies and past history of earlier stays
    earlier: list[Passage]
    ended: Detail | None = None  # the last discharge before this admission


def stays(passages: Sequence[Passage]) -> Stays:
    """A stay is over when a summary gives both its ends, and both come before another admission.

    One date is not enough, since it may be misread.
    """
    summaries = [passage for passage in passages if passage.context.kind == "discharge"]
    stated = [fact for passage in summaries for fact in _dates(passage)]
    starts = [fact for fact in stated if fact.field == "admission_date"]
    admitted = max({fact.text for fact in starts} | {str(p.context.day) for p in passages if _admits(p)}, default="")
    ends = [
        fact
        for fact in stated
        if fact.field == "discharge_date"
        and any(
            start.evidence[0].source == fact.evidence[0].source and start.text <= fact.text < admitted
            for start in starts
        )
    ]
    if not ends:
        return Stays(list(passages), [])
    ended = max(ends, key=lambda fact: fact.text)
    is_earlier = _written_by(passages, datetime.date.fromisoformat(ended.text), {fact.context.note for fact in ends})
    earlier = [passage for passage in passages if passage.context.note in is_earlier]
    kept = (passage if passage.context.note not in is_earlier else _lasting(passage) for passage in passages)
    return Stays([passage for passage in kept if passage], earlier, ended)


def _dates(passage: Passage) -> list[Detail]:
    """However long ago they were."""
    anytime = replace(passage, calendar=replace(passage.calendar, near=None))
    return [fact for fact in stated_dates(anytime) if not fact.doubt and fact.weight >= 3]


def _admits(passage: Passage) -> bool:
    context = passage.context
    return context.kind == "admission" and context.day is not None and context.section != "identity"


def _written_by(passages: Sequence[Passage], last: datetime.date, summaries: set[int]) -> set[int]:
    """The notes dated no later than `last`, and the undated notes of a file that holds nothing later."""
    files: dict[str, dict[int, bool | None]] = defaultdict(dict)
    for passage in passages:
        note, day = passage.context.note, passage.context.day
        notes = files[passage.span.source]
        if notes.get(note) is not False:  # a report that runs on into this stay belongs to it
            notes[note] = note in summaries or (day <= last if day else notes.get(note))
    return {
        note
        for notes in files.values()
        for note, earlier in notes.items()
        if earlier or (earlier is None and True in notes.values() and False not in notes.values())
    }


def _lasting(passage: Passage) -> Passage | None:
    section = passage.context.section
    if section not in LASTING and not allergies.observe([passage]):
        return None
    context = replace(passage.context, kind="other", day=None, section=section if section in LASTING else "identity")
    return replace(passage, context=context)
