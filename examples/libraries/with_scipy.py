"""SciPy's filters, each as a function of one image."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

Image = NDArray[Any]


def sobel(x: Image) -> Any:
    return np.hypot(ndimage.sobel(x.astype(float), 0), ndimage.sobel(x.astype(float), 1))


def laplace(x: Image) -> Any:
    return ndimage.laplace(x.astype(float))


def gaussian(x: Image) -> Any:
    return ndimage.gaussian_filter(x, 1.5)


def median(x: Image) -> Any:
    return ndimage.median_filter(x, 3)


def dilation(x: Image) -> Any:
    return ndimage.grey_dilation(x, size=3)


def erosion(x: Image) -> Any:
    return ndimage.grey_erosion(x, size=3)


def opening(x: Image) -> Any:
    return ndimage.grey_opening(x, size=3)


def closing(x: Image) -> Any:
    return ndimage.binary_closing(x)


def distance(x: Image) -> Any:
    return ndimage.distance_transform_edt(x)


def zoom(x: Image) -> Any:
    return ndimage.zoom(x, 2, order=1, mode="nearest")


def default_zoom(x: Image) -> Any:
    return ndimage.zoom(x, 0.5, order=1)


def label(x: Image) -> Any:
    return ndimage.label(x)[0]


def objects(x: Image) -> Any:
    return int(ndimage.label(x > x.mean())[1])


def dilate(x: Image, s: Image) -> Any:
    return ndimage.grey_dilation(x, footprint=s)


def erode(x: Image, s: Image) -> Any:
    return ndimage.grey_erosion(x, footprint=s)
