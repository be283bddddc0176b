"""Sums up a benchmark's rounds, and says when there have been enough."""
import random
import statistics
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

Round = TypeVar("Round")


class Estimate(NamedTuple):
    value: float
    error: float

    def is_clear_of(self, target: float) -> bool:
        """On either side, so that more rounds favour neither verdict."""
        return abs(self.value - target) >= 2 * self.error


def batches(rounds: int) -> list[int]:
    """A figure that lies too near its target to tell gets more rounds, up to four times as many."""
    return [max(1, rounds), *[rounds // 4] * 12]


def middle_mean(values: Sequence[float]) -> float:
    """Of the middle half, so that a launch which the machine disturbed does not count."""
    quarter = len(values) // 4
    return statistics.fmean(sorted(values)[quarter:len(values) - quarter])


def estimate(rounds: Sequence[Round], figure: Callable[[Sequence[Round]], float]) -> Estimate:
    """The standard error comes from drawing whole rounds anew."""
    draw = random.Random(0)
    return Estimate(figure(rounds), statistics.stdev(figure(draw.choices(rounds, k=len(rounds))) for _ in range(200)))
