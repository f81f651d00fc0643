from functools import cache

import pytest

from ascharted.discharge.render.text import to_text
from ascharted.learning.memory import Memory
from ascharted.learning.simulation.run import shown, stays, teach


@cache
def generated():
    return list(stays(lambda text, patient: text, 3, "tests", 8))


@pytest.fixture(scope="session")
def ward():
    """Eight generated patients. The third and the sixth leave against advice."""
    return generated()


class Doctor:
    def __init__(self, name="Dr Wen"):
        self.memory = Memory(clinician=name)

    def edits(self, edit, *patients):
        """`edit` takes the plain draft's text and the patient's facts."""
        for stay in patients:
            teach(self.memory, stay._replace(wanted=edit(stay.plain, stay.patient)))
        return self

    def sees(self, stay):
        return to_text(shown(getattr(stay, "outcome", stay), self.memory))


@pytest.fixture(scope="session")
def doctor():
    return Doctor
