"""What a site's settings add to the clinical tables."""

from copy import copy
from math import inf
from typing import get_args

from ascharted.clinical.facts import Section
from ascharted.core.errors import InputError
from ascharted.core.settings import Bounds, current
from ascharted.core.tables import Row, column_name

HEADINGS, TESTS = "cues/sections", "measured_tests"


def with_settings(name: str, rows: list[Row]) -> list[Row]:
    if name == HEADINGS:
        return rows + [_heading(*pair) for pair in current().headings.items()]
    if name == TESTS:
        return rows + [_critical(*pair, rows) for pair in current().critical.items()]
    return rows


def _heading(section: str, phrases: tuple[str, ...]) -> Row:
    row = Row(meaning=column_name(section), phrases=";".join(phrases))
    row.where = f"Settings, headings.{section}"
    if row["meaning"] not in (known := get_args(Section)[1:]):
        raise InputError(f"{row.where}: no such section. Choose from {', '.join(known)}.")
    return row


def _critical(test: str, bounds: Bounds, rows: list[Row]) -> Row:
    row = next((copy(row) for row in reversed(rows) if column_name(row["test"]) == column_name(test)), None)
    if row is None:
        raise InputError(f"Settings, critical.{test}: no such test. Use a name in the first column of {TESTS}.csv.")
    row.where = f"Settings, critical.{test}"
    low, high = _bounds(row["critical"])
    low, high = low if bounds.low is None else bounds.low, high if bounds.high is None else bounds.high
    usual_low, usual_high = _bounds(row["usual"])
    if low >= min(high, usual_high) or high <= usual_low:
        raise InputError(f"{row.where}: every usual value would be critical. Give the limits in {row['unit']}.")
    row["critical"] = "..".join("" if abs(bound) == inf else f"{bound:f}" for bound in (low, high))
    return row


def _bounds(text: str) -> tuple[float, float]:
    low, _, high = text.partition("..")
    return float(low or -inf), float(high or inf)
