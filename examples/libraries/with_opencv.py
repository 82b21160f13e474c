"""OpenCV's filters, each as a function of one image."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Image = NDArray[Any]


def sobel(x: Image) -> Any:
    return np.hypot(cv2.Sobel(x, cv2.CV_32F, 1, 0), cv2.Sobel(x, cv2.CV_32F, 0, 1))


def gaussian(x: Image) -> Any:
    return cv2.GaussianBlur(x, (5, 5), 0)


def median(x: Image) -> Any:
    return cv2.medianBlur(x, 3)


def dilation(x: Image) -> Any:
    return cv2.dilate(x, np.ones((3, 5), np.uint8))


def erosion(x: Image) -> Any:
    return cv2.erode(x, np.ones((3, 5), np.uint8))


def opening(x: Image) -> Any:
    return cv2.morphologyEx(x, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))


def even_opening(x: Image) -> Any:
    return cv2.morphologyEx(x, cv2.MORPH_OPEN, np.ones((2, 2), np.uint8))


def closing(x: Image) -> Any:
    return cv2.morphologyEx(x, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))


def distance(x: Image) -> Any:
    return cv2.distanceTransform(x, cv2.DIST_L1, 3)


def resize(x: Image) -> Any:
    return cv2.resize(x, None, fx=2, fy=2, interpolation=cv2.INTER_LINEAR)


def area_resize(x: Image) -> Any:
    return cv2.resize(x, (4, 4), interpolation=cv2.INTER_AREA)


def label(x: Image) -> Any:
    return cv2.connectedComponents(x)[1]


def area(x: Image) -> Any:
    return int(cv2.countNonZero(x))


def dilate(x: Image, s: Image) -> Any:
    """The library doesn't turn the element, as the family's dilation does."""
    return cv2.dilate(x, np.flip(s).astype(np.uint8))


def erode(x: Image, s: Image) -> Any:
    return cv2.erode(x, s.astype(np.uint8))
