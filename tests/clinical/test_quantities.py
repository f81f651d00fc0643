import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascharted.clinical.quantities import find_quantities


def shown(text):
    return "; ".join(
        f"{q.comparator}{q.value:.10g}{'' if q.high is None else f'..{q.high:g}'} {q.unit.name}".strip()
        for _, _, q in find_quantities(text)
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("digoxin 62.5mcg", "62.5 mcg"),
        ("give .5 mg", "0.5 mg"),
        ("2,5 mg", "2.5 mg"),
        ("1,204 scans", "1204"),
        ("platelets 1,50,000", "150000"),
        ("1.2 lakh", "120000"),
        ("2.4 million units", "2400000 units"),
        ("twenty-five milligrams", "25 mg"),
        ("three hundred and twelve adults", "312"),
        ("two thousand five hundred", "2500"),
        ("two point five mg", "2.5 mg"),
        ("two and three", "2; 3"),
        ("twenty thirty", "20; 30"),
        ("point three milligrams", "0.3 mg"),
        ("one in four", "0.25"),
        ("half a tablet", "0.5 tablets"),
        ("1½ tabs", "1.5 tablets"),
        ("1 1/2 tablets", "1.5 tablets"),
        ("two and a half weeks", "2.5 weeks"),
        ("two-thirds of readers", "0.6666666667"),
        ("a third reader", "3"),
        ("for a week", "1 weeks"),
        ("7-10 days", "7..10 days"),
        ("between 4 and 30 mm", "4..30 mm"),
        ("from 10 to 20 mg", "10; 20 mg"),
        ("1-0-1", "1; 0; 1"),
        ("BP 128/82 mmHg", "128 mmHg; 82 mmHg"),
        ("15 mg/kg/day", "15 mg/kg/days"),
        ("creatinine 1.4 mg per dL", "1.4 mg/dL"),
        ("eGFR <30", "<30"),
        ("at least 6 mm", "≥6 mm"),
        ("65 years or older", "≥65 years"),
        ("about 40 percent", "~40 %"),
        ("balance -600 mL", "-600 mL"),
        ("cough x3d", "3 days"),
        ("HbA1c, B12 and SpO2", ""),
        ("62F, 101.2 °F", "62; 101.2 °F"),
        ("aged 40 c/o pain", "40"),
    ],
)
def test_reading(text, expected):
    assert shown(text) == expected


def test_conversion():
    grams, milligrams, millilitres = (hit.value for hit in find_quantities("0.5 g, 500 mg, 500 mL"))
    assert grams.to("mg") == milligrams.value
    assert millilitres.to("mg") is None
    assert (grams.to("mcg"), grams.to("mL")) == (500_000, None)


@given(st.integers(0, 10**9))
def test_grouping_changes_no_value(number):
    assert shown(f"took {number:,} mg") == shown(f"took {number}mg") == f"{number} mg"


@given(st.text("0123456789.,/- ½xmg%", max_size=30))
def test_hits_are_in_order_and_apart(text):
    edges = [edge for hit in find_quantities(text) for edge in hit[:2]]
    assert edges == sorted(edges)
