"""The job that every contender does: SciPy's Sobel magnitude under four symmetries."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

Image = NDArray[Any]
SYMMETRIES: list[Callable[[Image], Image]] = [np.rot90, np.transpose, np.fliplr, np.flipud]


def sobel(image: Image) -> Image:
    levels = image.astype(float)
    magnitude: Image = np.hypot(ndimage.sobel(levels, 0), ndimage.sobel(levels, 1))
    return magnitude


def check(image: Image, agree: Callable[[Image, Image], bool] = np.array_equal) -> None:
    result = sobel(image)
    for turn in SYMMETRIES:
        assert agree(sobel(turn(image)), turn(result))
