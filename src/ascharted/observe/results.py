"""Results of tests, from tables, running text and reports."""

import datetime
from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from ascharted.clinical.facts import Fact, Result
from ascharted.clinical.lexicon import words
from ascharted.core.source import Span
from ascharted.observe.passage import Passage
from ascharted.observe.reports import worded_results
from ascharted.observe.result_tables import in_row, is_header
from ascharted.observe.values import again, in_prose

NOT_RESULTS = ("family", "past_history", "past_surgery", "advice")


def observe(passages: Sequence[Passage]) -> list[Fact]:
    return [*_with_echoes_dated(list(_measured(passages))), *worded_results(passages)]


def _measured(passages: Sequence[Passage]) -> Iterator[Result]:
    header: Sequence[Span] = ()
    days: list[datetime.date] = []
    label, source = "", ""
    last: tuple[int, Result] | None = None  # the latest value, and its line
    for passage in passages:
        text = passage.text
        if passage.span.source != source:
            header, days, label, source = (), [], "", passage.span.source
        if passage.struck or passage.context.section in NOT_RESULTS or not words(text):
            continue
        lead_in = label or (passage.heading.quote if passage.heading else "")
        lead_in = "microscopy" if passage.context.section == "microbiology" and "|" not in text else lead_in
        found: list[Result] = []
        if "|" in text and is_header(passage):
            header = passage.cells
        elif "|" in text:
            own = header if len(header) - len(passage.cells) in (-1, 0, 1) else ()
            found = in_row(passage, passage.columns or own, lead_in)
        elif passage.context.section != "identity":
            header = ()
        if not found and any(map(str.isdigit, text)):
            found = list(in_prose(passage, lead_in, days))
        if not found:
            dates = [date.value for date in passage.calendar.find(text)]
            days = dates if len(dates) > 1 and "   " in text else []
            if "|" not in text or len([cell for cell in passage.cells if cell.quote]) == 1:
                label = text if len(words(text)) <= 4 and not text.endswith(".") else ""
        last = (passage.line, found[-1]) if found else last
        if last and last[0] == passage.line and "|" not in text:
            found += (result for result in again(passage, last[1]) if all(result.value != it.value for it in found))
        yield from found


def _with_echoes_dated(results: Sequence[Result]) -> Iterator[Result]:
    """A note that repeats a laboratory's value is speaking of that specimen, whenever it was written."""
    reported = defaultdict[tuple[str, float | None], list[Result]](list)
    for result in results:
        if result.context.day and _is_reported(result):
            reported[result.test, result.value].append(result)
    for result in results:
        day = result.context.day or datetime.date.max
        same = [] if result.context.day and _is_reported(result) else reported[result.test, result.value]
        if before := [other.context for other in same if other.context.moment.date() <= day]:
            pick = min if result.context.kind == "other" and not result.context.day else max
            specimen = pick(before, key=lambda context: context.moment)
            result = replace(result, context=replace(result.context, day=specimen.day, time=specimen.time))
        yield result


def _is_reported(result: Result) -> bool:
    return result.context.kind == "laboratory" or "|" in result.evidence[0].quote
