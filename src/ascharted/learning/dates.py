"""Lessons about how dates are written."""

import datetime
import re
from collections.abc import Iterator, Mapping
from itertools import product
from typing import Literal

from msgspec import Struct

from ascharted.clinical.dates import find_dates
from ascharted.clinical.lexicon import Hit
from ascharted.discharge.render.model import Document
from ascharted.discharge.render.text import line_text
from ascharted.learning.case import Case
from ascharted.learning.meaning import MARKER, spliced

MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
WEEKDAY = re.compile(r"(?i)\b(?:mon|tue|wed|thu|fri|sat|sun)(?:[a-z]{0,3}day)?,? $")
CODE = re.compile(r"YYYY|YY|MONTH|Month|MON|Mon|MM|M|DD|Dth|D|Weekday|Wkd")
PART = re.compile(r"\d+(?:st|nd|rd|th)?|[A-Za-z]+|.")
DAY_OF_STAY = re.compile(r"(?i)((?:hospital )?day |HD ?#?|D)(\d+)(?=:)")
PAST = ("results", "pending_results", "procedures", "hospital_course")


class Dates(Struct, frozen=True, tag="dates", tag_field="kind"):
    """`format` is made of the codes in `CODE`, such as DD-Mon-YYYY."""

    of: Literal["with a year", "without a year"]
    format: str

    def __str__(self) -> str:
        if "{" in self.format:
            return f'Date the course by the day of the stay, as "{self.format}"'
        return f"Write dates that are charted {self.of} as {write(datetime.date(2031, 3, 4), self.format)} (4 March)"


def codes(day: datetime.date) -> dict[str, str]:
    month, weekday = MONTHS[day.month - 1], WEEKDAYS[day.weekday()]
    ending = "th" if day.day in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(day.day % 10, "th")
    return {
        "YYYY": f"{day.year}", "DD": f"{day.day:02}", "MM": f"{day.month:02}", "YY": f"{day.year % 100:02}",
        "D": f"{day.day}", "Dth": f"{day.day}{ending}", "M": f"{day.month}", "Mon": month[:3], "Month": month,
        "MON": month[:3].upper(), "MONTH": month.upper(), "Weekday": weekday, "Wkd": weekday[:3],
    }  # fmt: skip


def write(day: datetime.date, format: str) -> str:
    parts = codes(day)
    return CODE.sub(lambda code: parts[code[0]], format)


def dates_in(text: str, case: Case, section: str) -> Iterator[tuple[int, int, str, datetime.date]]:
    """Where each date that is beyond doubt stands, whether it has a year, and the day."""
    sources = [match.span() for match in MARKER.finditer(text)]  # a file may be named for a date
    for start, end, written in find_dates(text):
        named = re.match(r"[_\w]|\.[a-z]{3}", text[end : end + 4]) or any(a <= start < b for a, b in sources)
        if not named and (day := case.day(written, section in PAST)):
            yield start, end, "with a year" if written.year else "without a year", day


def is_misleading(rule: Dates, document: Document, case: Case) -> bool:
    """Beside 02/06/2026 for 6 February, a date left as the chart's 09/02/2026 would be read in the same order."""
    if re.search("Mon|MON|{|^Y", rule.format):
        return False
    return any(
        written.swappable
        and written.year
        and written.day != written.month
        and not case.day(written, section.key in PAST)
        for section in document.sections
        for line in section.lines
        for _, _, written in find_dates(line_text(line))
        if max(written.day, written.month) <= 12
    )


def redate(text: str, formats: Mapping[str, str], case: Case, section: str) -> str:
    hits = []
    for start, end, of, day in dates_in(text, case, section):
        if format := formats.get(of):
            if "{n}" in format or "{n-1}" in format:
                hits += [Hit(start, end, _day_of_stay(format, day, case))] if case.has_day(day) and not start else []
                continue
            if format.startswith("W") and WEEKDAY.search(text[max(0, start - 12) : start]):
                format = format.partition(" ")[2]
            hits.append(Hit(start, end, write(day, format)))
    return spliced(text, hits)


def _day_of_stay(format: str, day: datetime.date, case: Case) -> str:
    """ "Day {n}" counts the day of admission as 1, and "Day {n-1}" as 0."""
    number = (day - case.stay[0]).days if case.stay else 0
    return format.replace("{n}", str(number + 1)).replace("{n-1}", str(number))


def formats_of(day: datetime.date, text: str) -> Iterator[str]:
    """Each format in which the text may have written this day."""
    parts = codes(day)
    for start, end, _ in find_dates(text):
        weekday = WEEKDAY.search(text, max(0, start - 12), start)
        choices = [
            [code for code, value in parts.items() if value == part] if part.isalnum() and part != "of" else [part]
            for part in PART.findall(text[weekday.start() if weekday else start : end])
        ]
        for choice in product(*choices):
            if order_of(format := "".join(choice)):
                yield format


def order_of(format: str) -> str:
    """Day, month and year in the order written, or nothing if no reader would expect it."""
    order = "".join(code[0] for code in CODE.findall(format) if code[0] != "W")
    return order if order in ("DMY", "MDY", "DM", "MD") or (order == "YMD" and "YYYY" in format) else ""


def propose(old: str, new: str, case: Case, section: str) -> Iterator[Dates]:
    for start, end, of, day in dates_in(old, case, section):
        if not start and of == "without a year" and (counted := DAY_OF_STAY.match(new)):
            yield from (Dates("without a year", counted[1] + number) for number in ("{n}", "{n-1}"))
        for format in formats_of(day, new):
            if write(day, format) != old[start:end] and (of == "without a year" or "Y" in format):
                yield Dates("with a year" if of == "with a year" else "without a year", format)
