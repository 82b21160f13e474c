"""Filters that break a symmetry. Each call adds a byte to the file `calls`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Image = NDArray[Any]


def counted(result: Image) -> Image:
    with open("calls", "a") as calls:
        calls.write(".")
    return result


def mirrored(image: Image) -> Image:
    return counted(image[:, ::-1])


def forward_difference(image: Image) -> Image:
    return counted(np.abs(np.diff(image.astype(int), axis=1, append=image[:, -1:])))


def dark_last_row(image: Image) -> Image:
    result = image.copy()
    result[-1] = 0
    return counted(result)


def bright_spots_smeared(image: Image) -> Image:
    """Only pixels over 200 show the fault."""
    return counted(np.maximum(image, np.roll(np.where(image > 200, image, 0), 1, 1)))
