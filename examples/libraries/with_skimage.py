"""scikit-image's filters, each as a function of one image."""

# scikit-image has no annotations.
# mypy: allow-untyped-calls

from typing import Any

import numpy as np
from numpy.typing import NDArray
from skimage import filters, measure, morphology, transform

Image = NDArray[Any]


def sobel(x: Image) -> Any:
    return filters.sobel(x)


def scharr(x: Image) -> Any:
    return filters.scharr(x)


def gaussian(x: Image) -> Any:
    return filters.gaussian(x, 1)


def dilation(x: Image) -> Any:
    return morphology.dilation(x)


def erosion(x: Image) -> Any:
    return morphology.erosion(x)


def opening(x: Image) -> Any:
    return morphology.opening(x, morphology.disk(2))


def closing(x: Image) -> Any:
    return morphology.closing(x, morphology.disk(2))


def resize(x: Image) -> Any:
    return transform.resize(x, (9, 9), order=1, mode="edge", anti_aliasing=False)


def label(x: Image) -> Any:
    return measure.label(x != 0)


def euler(x: Image) -> Any:
    return int(measure.euler_number(x != 0))


def dilate(x: Image, s: Image) -> Any:
    """The library doesn't turn the element, as the family's dilation does."""
    return morphology.dilation(x, np.flip(s))


def erode(x: Image, s: Image) -> Any:
    return morphology.erosion(x, s)
