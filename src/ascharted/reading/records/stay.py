"""The stays that a record spans, and the choice of one."""

import datetime
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from ascharted.core.errors import InputError

Day = datetime.date | None

INPATIENT = frozenset({"IMP", "ACUTE", "NONAC", "SS", "OBSENC"})  # HL7's ActEncounterCode
STAMP = re.compile(r"(\d{4})(?:-?(\d\d)(?:-?(\d\d)(?:T?(\d\d):?(\d\d))?)?)?")
LEAD_IN = datetime.timedelta(days=1)  # tests in the emergency department come before the admission
MOST_NAMED = 12


def written(stamp: str | None) -> str:
    """An HL7 or FHIR time in ISO form, as exact as it is given, on the clock that it was written by."""
    if not (match := STAMP.match(stamp or "")) or match[1] < "1850":
        return ""
    date = "-".join(filter(None, match.groups()[:3]))
    return f"{date} {match[4]}:{match[5]}" if match[4] else date


def day(stamp: str | None, last: bool = False) -> Day:
    """A bare year or month is its first day or, with `last`, about its last."""
    date = written(stamp)[:10]
    with suppress(ValueError):
        return datetime.date.fromisoformat(date + ("-12-28" if last else "-01-01")[len(date) - 4 :]) if date else None
    return None


class Stay(NamedTuple):
    """With no dates, it holds everything."""

    ids: tuple[str, ...] = ()
    start: Day = None
    end: Day = None

    def holds(self, when: Day) -> bool:
        return not self.follows(when and when + LEAD_IN) and not self.precedes(when)

    def follows(self, when: Day) -> bool:
        return bool(when and self.start and when < self.start)

    def precedes(self, when: Day) -> bool:
        return bool(when and self.end and self.end < when)


def choose(stays: Sequence[Stay], wanted: str | None, own: Stay | None) -> Stay:
    """The stay named by its id or by a day in it; else the one that the document is about; else the latest."""
    ordered = sorted(stays, key=lambda stay: stay.start or datetime.date.min, reverse=True)
    ordered = [own, *ordered] if own else ordered
    if wanted is None:
        return ordered[0] if ordered else Stay()
    when = day(wanted) if re.fullmatch(r"\d{4}-\d\d-\d\d", wanted) else None
    named = [stay for stay in ordered if wanted in stay.ids or (when and stay.start == when)]
    named += [stay for stay in ordered if when and stay.start and stay.start <= when and not stay.precedes(when)]
    if not named:
        starts = list(dict.fromkeys(str(stay.start) for stay in ordered if stay.start))[:MOST_NAMED]
        known = f"Its stays begin on {', '.join(starts)}" if starts else "It dates no stay"
        raise InputError(f"it holds no admission '{wanted}'. {known}.")
    return named[0]
