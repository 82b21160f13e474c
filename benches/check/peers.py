"""Runs the job with a peer: peers.py PEER SIDE CASES."""

import sys

import numpy as np
from job import Image, check, sobel


def bare_loop(side: int, cases: int, exact: bool) -> None:
    random = np.random.default_rng(0)
    for _ in range(cases):
        check(random.integers(0, 256, (side, side), dtype=np.uint8), np.array_equal if exact else np.allclose)


def calls_alone(side: int, cases: int) -> None:
    """No checker can be quicker than the five calls of a case, on an image that is already there."""
    image = np.random.default_rng(0).integers(0, 256, (side, side), dtype=np.uint8)
    for _ in range(5 * cases):
        sobel(image)


def with_hypothesis(side: int, cases: int) -> None:
    from hypothesis import HealthCheck, given, settings
    from hypothesis.extra.numpy import arrays

    @settings(max_examples=cases, deadline=None, database=None, suppress_health_check=list(HealthCheck))
    @given(arrays(np.uint8, (side, side)))
    def symmetric(image: Image) -> None:
        check(image)

    symmetric()


if __name__ == "__main__":
    peer, side, cases = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
    if peer == "hypothesis":
        with_hypothesis(side, cases)
    elif peer == "calls":
        calls_alone(side, cases)
    else:
        bare_loop(side, cases, exact=peer == "exact")
