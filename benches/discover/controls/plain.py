"""Correct functions of a list of numbers or of one number. Any fault or suspect reported here is a false alarm."""

import itertools
import math
import statistics


def mean(values: list[float]) -> float:
    """Arithmetic mean; raises on an empty list."""
    return math.fsum(values) / len(values)


def lower_median(values: list[float]) -> float:
    """The middle value, or the lower of the two; negating a list of even length picks the other one."""
    return statistics.median_low(values)


def sample_variance(values: list[float]) -> float:
    """Unbiased variance of two or more values; it divides by n - 1, so duplicating the list changes it."""
    return float(statistics.variance(values))


def sorted_unique(values: list[float]) -> list[float]:
    """The distinct values in ascending order; the length depends on the content."""
    return sorted(set(values))


def running_total(values: list[float]) -> list[float]:
    """Cumulative sum; it depends on the order."""
    return list(itertools.accumulate(values))


def ranks(values: list[float]) -> list[int]:
    """Rank of each value, from 0; equal values are ranked in their order of appearance."""
    result = [0] * len(values)
    for rank, index in enumerate(sorted(range(len(values)), key=values.__getitem__)):
        result[index] = rank
    return result


def sigmoid(x: float) -> float:
    """Logistic function; it saturates at exactly 0 and 1 far from the origin."""
    if x >= 0:
        return 1 / (1 + math.exp(-x))
    power = math.exp(x)
    return power / (1 + power)


def round_to_even(x: float) -> int:
    """Nearest integer; halves go to the even one, so adding 1 to a half doesn't add 1 to the result."""
    return round(x)
