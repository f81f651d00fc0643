from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascharted.clinical.dates import Calendar, closest_order, find_dates, proven_order
from ascharted.clinical.sentences import sentences

FORMS = ["%Y-%m-%d", "%d/%m/%Y", "%d.%m.%y", "%d-%b-%Y", "%B %d, %Y", "%d %B %Y", "%Y-%b-%d", "%d%b%Y", "%d-%b-%y"]


def written(*texts):
    return [hit.value for text in texts for hit in find_dates(text)]


@given(st.dates(date(2001, 1, 1), date(2030, 12, 31)), st.sampled_from(FORMS))
def test_a_date_in_any_spelling_is_read_back(day, form):
    assert [hit.value for hit in Calendar("dmy", day).find(f"Seen on {day:{form}} at 10:30.")] == [day]


@pytest.mark.parametrize("text", ["BP 128/76", "5/325 mg", "1-0-1", "10-10-10 units", "she may 2 or 3 times"])
def test_other_numbers_are_not_dates(text):
    assert not find_dates(text)


def test_an_unproven_order_reads_nothing():
    assert not Calendar().find("03/04/2026")
    assert Calendar().find("13/04/2026")[0].value == date(2026, 4, 13)


def test_the_order_is_proven_or_follows_from_one_stay():
    assert proven_order(written("03/04/2026", "03/25/2026")) == "mdy"
    assert closest_order(written("03/04/2026", "05/04/2026", "08/04/2026")) == "dmy"
    assert closest_order(written("03/04/2026")) is None


def test_a_date_with_no_year_crosses_new_year():
    assert Calendar("dmy", date(2026, 12, 30)).find("2 Jan")[0].value == date(2027, 1, 2)


@pytest.mark.parametrize(
    "marked",
    [
        "Grew E. coli.¦Seen by Dr. Amsel.¦on 2 L.¦Better.",
        "Tab. Zyxorin 5 mg p.o. daily.¦Take 1 tab.¦Review.",
    ],
)
def test_sentences(marked):
    text = marked.replace("¦", " ")
    assert [text[start:end] for start, end in sentences(text)] == marked.split("¦")
