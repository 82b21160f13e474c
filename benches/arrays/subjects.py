"""The functions that both contenders check."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Image = NDArray[Any]


def neighbours(image: Image) -> Image:
    """About as cheap as a filter can be, so that nearly all the time is the checker's."""
    mean: Image = (image + np.roll(image, 1, 0)) / 2
    return mean


def box(image: Image) -> Image:
    from scipy import ndimage

    blurred: Image = ndimage.uniform_filter(image, 3, mode="wrap")
    return blurred


def sobel(image: Image) -> Image:
    from scipy import ndimage

    levels = image if image.dtype.kind == "f" else image.astype(float)
    magnitude: Image = np.hypot(ndimage.sobel(levels, 0), ndimage.sobel(levels, 1))
    return magnitude


def mirrored(image: Image) -> Image:
    return image[::-1]
