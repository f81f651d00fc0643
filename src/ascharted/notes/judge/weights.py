"""Turns measurements into the chance that a demand is met. evaluation/notes/fit.py writes the weights."""

import math
from collections.abc import Mapping

from ascharted.clinical.tables import table


def chance(demand: str, features: Mapping[str, float]) -> float:
    rows = table("notes/weights", "demand", "feature", "weight")
    weights = {row["feature"]: float(row["weight"]) for row in rows if row["demand"] == demand}
    return 1 / (1 + math.exp(-weights["constant"] - sum(weights[name] * value for name, value in features.items())))
