"""Curated lessons, with which a new clinician can start."""

from ascharted.learning.additions import Sentence
from ascharted.learning.dates import Dates
from ascharted.learning.layout import Setting
from ascharted.learning.memory import Lesson, Rule, Tally
from ascharted.learning.phrases import Phrase


def _lesson(rule: Rule, section: str) -> Lesson:
    """With the least weight, so that one edit undoes it."""
    return Lesson(rule, {section: Tally(weight=1)})


def seeds() -> dict[str, list[Lesson]]:
    spelt_out = {
        "OD": "once daily", "QD": "once daily", "qd": "once daily", "BD": "twice daily", "BID": "twice daily",
        "TDS": "three times daily", "TID": "three times daily", "QDS": "four times daily", "QID": "four times daily",
        "QOD": "every other day", "QHS": "at bedtime", "nocte": "at night", "mane": "every morning",
        "PRN": "as needed", "PO": "by mouth", "SC": "subcutaneous", "SQ": "subcutaneous", "IU": "units",
        "µg": "micrograms", "mcg": "micrograms",
    }  # fmt: skip
    sign_off = Sentence("Reviewed and signed by: ________________")
    return {
        "plain-dosing": [_lesson(Phrase(old, new), "medications") for old, new in spelt_out.items()],
        "uk": [
            _lesson(Dates("with a year", "DD-Mon-YYYY"), "patient"),
            _lesson(Setting("title", "Clinical summary"), "hospital_course"),
            _lesson(Setting("title", "Investigation results"), "results"),
            _lesson(sign_off, "signature"),
        ],
        "us": [
            _lesson(Dates("with a year", "Mon D, YYYY"), "patient"),
            _lesson(Setting("title", "Brief hospital course"), "hospital_course"),
            _lesson(Setting("title", "Pertinent results"), "results"),
            _lesson(sign_off, "signature"),
        ],
    }
