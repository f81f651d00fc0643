"""One grammar for every dialect of dosing: 1-0-1, BD, q12h, "two tablets twice a day", tapers, syrups."""

from ascharted.clinical.dosing.amounts import find_amounts
from ascharted.clinical.dosing.frequency import find_frequencies
from ascharted.clinical.dosing.parse import dosing_extent, parse_dosing

__all__ = ["dosing_extent", "find_amounts", "find_frequencies", "parse_dosing"]
