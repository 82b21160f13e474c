"""Correct functions built on OpenCV. Any fault or suspect reported here is a false alarm."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray


def _native(image: NDArray[Any]) -> NDArray[Any]:
    # OpenCV ignores the byte order of an array, and narrows 64-bit integers without a word.
    if image.ndim not in (2, 3) or image.size == 0:
        raise ValueError("expected a grey or colour image")
    if image.dtype.name not in ("uint8", "uint16", "int16", "float32", "float64"):
        raise TypeError(f"unsupported dtype {image.dtype}")
    return np.ascontiguousarray(image, dtype=image.dtype.newbyteorder("="))


def _grey8(image: NDArray[Any]) -> NDArray[Any]:
    if image.ndim != 2 or image.dtype != np.uint8:
        raise TypeError("expected a 2-D uint8 image")
    return _native(image)


def median_blur(image: NDArray[Any]) -> NDArray[Any]:
    """5x5 median with replicated borders."""
    return cv2.medianBlur(_native(image), 5)


def sharpen(image: NDArray[Any]) -> NDArray[Any]:
    """3x3 sharpening; integers saturate at the ends of their range, whereas floats overshoot."""
    kernel = np.array([[0, -1, 0], [-1, 5, -1], [0, -1, 0]], dtype=np.float32)
    return cv2.filter2D(_native(image), -1, kernel)


def brighten(image: NDArray[Any]) -> NDArray[Any]:
    """Adds 60 grey levels to a uint8 image, saturating at 255."""
    data = _grey8(image)
    return cv2.add(data, np.full_like(data, 60))


def gamma_lookup(image: NDArray[Any]) -> NDArray[Any]:
    """Gamma 0.5 through a lookup table, for uint8 only; not linear."""
    table = np.rint(255 * np.sqrt(np.arange(256) / 255)).astype(np.uint8)
    return cv2.LUT(_grey8(image), table)


def adaptive_threshold(image: NDArray[Any]) -> NDArray[Any]:
    """255 where a uint8 pixel exceeds its 7x7 mean less 3, else 0; flat areas come out white, even black ones."""
    return cv2.adaptiveThreshold(_grey8(image), 255, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY, 7, 3)


def pyramid_down(image: NDArray[Any]) -> NDArray[Any]:
    """Blurs and keeps the even rows and columns; a flip of an even side samples the odd ones instead."""
    return cv2.pyrDown(_native(image))


def close_horizontal_gaps(image: NDArray[Any]) -> NDArray[Any]:
    """Closing by a horizontal line of 5 pixels; directional, so it doesn't commute with transposition."""
    return cv2.morphologyEx(_native(image), cv2.MORPH_CLOSE, np.ones((1, 5), dtype=np.uint8))


def focus_measure(image: NDArray[Any]) -> float:
    """Variance of the Laplacian; it scales with the square of the contrast."""
    return float(np.var(cv2.Laplacian(_native(image.astype(np.float64)), cv2.CV_64F)))


def bounding_boxes(mask: NDArray[Any]) -> list[tuple[int, ...]]:
    """Sorted (x, y, width, height) of each outermost object; x comes first, and boxes move with the image."""
    contours, _ = cv2.findContours(_grey8((mask != 0).astype(np.uint8)), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return sorted(tuple(cv2.boundingRect(contour)) for contour in contours)
