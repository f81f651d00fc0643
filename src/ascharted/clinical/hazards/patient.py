"""What the checks know of the patient."""

import re

from msgspec import Struct

from ascharted.clinical.facts import Allergy, Detail, Diagnosis, Result

WEIGHT = re.compile(r"(?<![\d.,])(\d{1,4}(?:[.,]\d{1,2})?) ?(kg|kilo|lb|pound|g\b|gram)", re.IGNORECASE)
KILOGRAMS = {"k": 1.0, "l": 0.4536, "p": 0.4536, "g": 0.001}


class Patient(Struct, frozen=True, kw_only=True):
    allergies: tuple[Allergy, ...] = ()
    results: tuple[Result, ...] = ()
    diagnoses: tuple[Diagnosis, ...] = ()
    age_years: float | None = None
    sex: str | None = None
    weights: tuple[Detail, ...] = ()

    def lowest_weight(self) -> tuple[float, Detail] | None:
        """In kilograms, with the entry that gives it."""
        found = [
            (float(match[1].replace(",", ".")) * KILOGRAMS[match[2][0].lower()], detail)
            for detail in self.weights
            if (match := WEIGHT.search(detail.text))
        ]
        least = 20 if (self.age_years or 0) >= 16 else 0.4  # a smaller figure is a gain or a loss
        return min((item for item in found if item[0] >= least), key=lambda item: item[0], default=None)
