"""Sums up the differences that the rounds of a benchmark give."""
import random
import statistics
from collections.abc import Sequence


def middle_mean(values: Sequence[float]) -> float:
    """Of the middle half, so that a round which the machine disturbed does not count."""
    quarter = len(values) // 4
    return statistics.mean(sorted(values)[quarter:len(values) - quarter])


def standard_error(values: Sequence[float]) -> float:
    draw = random.Random(0)
    return statistics.stdev(middle_mean(draw.choices(values, k=len(values))) for _ in range(200))
