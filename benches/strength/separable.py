"""A second Sobel in Python: two separable passes over NumPy slices, a repeated border, and slopes as floats."""

import numpy as np
from numpy.typing import NDArray

Levels = NDArray[np.float64]


def slope(framed: Levels) -> Levels:
    """From left to right."""
    smoothed = (framed[:-2] + 2 * framed[1:-1] + framed[2:]) / 4
    return (smoothed[:, 2:] - smoothed[:, :-2]) / 2


def sobel(image: NDArray[np.uint8]) -> Levels:
    framed = np.pad(image.astype(np.float64), 1, mode="edge")
    gx = slope(framed)
    gy = slope(framed.T).T
    return np.asarray(np.sqrt(gx**2 + gy**2))
