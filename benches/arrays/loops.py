"""The same checks by hand: loops.py CHECKS SUBJECT DTYPE SIDE CASES."""

import sys
from collections.abc import Callable

import numpy as np
import subjects
from subjects import Image

Subject = Callable[[Image], Image]
RADIUS = 8


def arithmetic(f: Subject, x: Image) -> None:
    y = f(x)
    assert np.allclose(f(2 * x + 1), 2 * y + 1)
    assert y.max() <= x.max()
    assert np.isclose(y.mean(), x.mean())


def interior(image: Image, rim: int) -> Image:
    return image[rim:-rim, rim:-rim]


def edges(f: Subject, x: Image) -> None:
    def agree(a: Image, b: Image) -> bool:
        return np.allclose(a, b, atol=1e-5) if x.dtype.kind == "f" else np.array_equal(a, b)

    def shift(image: Image) -> Image:
        return np.roll(image, (1, 2), (0, 1))

    turns: list[Subject] = [np.rot90, np.transpose, np.fliplr, np.flipud]
    y = f(x)
    for turn in turns:
        assert agree(f(turn(x)), turn(y))
    framed = np.pad(x, RADIUS + 3)
    assert agree(interior(f(shift(framed)), RADIUS + 2), interior(shift(f(framed)), RADIUS + 2))
    assert not interior(f(np.pad(np.full_like(x, x.max()), RADIUS, "edge")), RADIUS).any()


def step_edge(f: Subject, x: Image) -> None:
    step, middle = np.zeros_like(x), len(x) // 2
    step[:, middle:] = 1
    assert f(step)[middle, middle - 2 : middle + 2].any()


def main(checks: str, name: str, dtype: str, side: int, cases: int) -> None:
    f, random = getattr(subjects, name), np.random.default_rng(0)
    for _ in range(cases):
        x: Image
        if dtype == "uint8":
            x = random.integers(0, 256, (side, side), dtype=np.uint8)
        else:
            x = random.random((side, side), dtype=np.float32)
        (arithmetic if checks == "arithmetic" else edges)(f, x)
    if checks == "edges":
        step_edge(f, x)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], sys.argv[3], int(sys.argv[4]), int(sys.argv[5]))
