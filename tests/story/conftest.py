import pytest

from ascharted.core.source import Source
from ascharted.observe import diagnoses, events, follow_up, procedures
from ascharted.observe.structure import passages

TITLES = {
    "ed": "Emergency Department Note\nDate: 2026-03-02 09:00",
    "admission": "Admission Note\nDate: 2026-03-02 14:00",
    "operation": "Operative Report\nDate: 2026-03-03",
    "ward": "Progress Note\nDate: 2026-03-04",
    "later": "Progress Note\nDate: 2026-03-05",
    "nursing": "Nursing Note\nDate: 2026-03-05",
    "imaging": "Radiology Report\nDate: 2026-03-03",
    "discharge": "Discharge Summary\nDate of discharge: 2026-03-08",
}


@pytest.fixture
def chart():
    """The facts of a chart, from the body of each kind of note: chart(ward="...", discharge="...")."""

    def facts(**notes):
        sources = [Source.of_text(f"{at}.txt", f"{TITLES[kind]}\n\n{notes[kind]}") for at, kind in enumerate(notes)]
        read = passages(sources)
        return [fact for observer in (diagnoses, procedures, follow_up, events) for fact in observer.observe(read)]

    return facts
