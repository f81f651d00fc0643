"""Bootstrap intervals and measures of agreement."""

from collections.abc import Sequence

import numpy as np

RESAMPLES = 4000
FEWEST_CASES = 8  # with fewer, a bootstrap interval is far too narrow to trust

Interval = tuple[float, float]


def interval(values: Sequence[float]) -> Interval | None:
    """The 95% percentile bootstrap interval of a mean. It is paired when the values are differences by case."""
    if len(values) < FEWEST_CASES:
        return None
    random, sample = np.random.default_rng(0), np.array(values)
    means = [
        sample[random.integers(len(sample), size=(100, len(sample)))].mean(axis=1) for _ in range(RESAMPLES // 100)
    ]
    low, high = np.percentile(means, [2.5, 97.5])
    return float(low), float(high)


def kendall_tau(pairs: Sequence[tuple[float, float]]) -> float | None:
    """Tau-b, which allows for ties. None when either side has only one value."""
    if len(pairs) < 2:
        return None
    values, totals = np.array(pairs).round(9), np.zeros((2, 2))
    for at in range(1, len(values)):
        signs = np.sign(values[:at] - values[at])
        totals += signs.T @ signs
    untied = totals[0, 0] * totals[1, 1]
    return float(totals[0, 1] / np.sqrt(untied)) if untied else None


def cohen_kappa(pairs: Sequence[tuple[bool, bool]]) -> float | None:
    if not pairs:
        return None
    first, second = np.mean(pairs, axis=0)
    by_chance = first * second + (1 - first) * (1 - second)
    agreed = np.mean([one == other for one, other in pairs])
    return float((agreed - by_chance) / (1 - by_chance)) if by_chance < 1 else None
