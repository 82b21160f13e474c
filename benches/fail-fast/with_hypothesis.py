"""Finds and shrinks one failure of the four symmetries, and prints its pixels: with_hypothesis.py SUBJECT SIDE SEED."""

import sys
from collections.abc import Callable

import numpy as np
import subjects
from hypothesis import Phase, given, seed, settings
from hypothesis.extra.numpy import array_shapes, arrays
from subjects import Image

SYMMETRIES: list[Callable[[Image], Image]] = [np.rot90, np.transpose, np.fliplr, np.flipud]


class Asymmetric(Exception):
    pass


def main(name: str, side: int, number: int) -> None:
    f = getattr(subjects, name)

    @seed(number)
    @settings(deadline=None, database=None, report_multiple_bugs=False, phases=[Phase.generate, Phase.shrink])
    @given(arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=side)))
    def symmetric(image: Image) -> None:
        result = f(image)
        if not all(np.array_equal(f(turn(image)), turn(result)) for turn in SYMMETRIES):
            raise Asymmetric(image)

    try:
        symmetric()
    except Asymmetric as failure:
        print(failure.args[0].tolist())


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
