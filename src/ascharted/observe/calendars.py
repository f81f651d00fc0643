"""Decides, once for each document, whether it writes the day or the month first."""

from collections.abc import Sequence

from ascharted.clinical.dates import Calendar, DateOrder, closest_order, find_dates, middle, proven_order
from ascharted.core.settings import current
from ascharted.core.source import Source


def calendars(sources: Sequence[Source], order: DateOrder | None = None) -> dict[str, Calendar]:
    """A document's own dates decide; failing that the site's `order`, and then the dates of the whole chart."""
    written = {
        source.id: [date.value for page in source.pages for line in page.text.split("\n") for date in find_dates(line)]
        for source in sources
    }
    every = [date for dates in written.values() for date in dates]
    # A bare "3/7" or "5/10" is as likely a duration or a score as a date, so it has a say only as a last resort.
    certain = [date for date in every if date.year is not None or not date.swappable]
    usual = order or current().date_order or proven_order(every) or closest_order(certain) or closest_order(every)
    near = middle(every, usual)
    return {id: Calendar(proven_order(dates) or usual, near) for id, dates in written.items()}
