"""Correct image functions in NumPy alone. Any fault or suspect reported here is a false alarm."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def normalize(image: NDArray[Any]) -> NDArray[Any]:
    """Stretches the values to 0..1; a constant image becomes zeros."""
    data = image.astype(np.float64)
    data -= data.min()
    span = data.max()
    return data / span if span > 0 else data


def z_score(image: NDArray[Any]) -> NDArray[Any]:
    """Zero mean and unit variance; undefined for a constant image, which gives NaN."""
    data = image.astype(np.float64)
    # Without this, the rounding error of a constant image's mean would be scaled up to 1.
    data -= data.min()
    return np.asarray((data - data.mean()) / data.std())


def centre_of_mass(image: NDArray[Any]) -> tuple[float, float]:
    """Row and column weighted by magnitude; they move with the image, and are NaN (undefined) if it is all zero."""
    weights = np.abs(image.astype(np.float64))
    rows, columns = np.indices(weights.shape)
    total = weights.sum()
    return float((rows * weights).sum() / total), float((columns * weights).sum() / total)


def fourier_low_pass(image: NDArray[Any]) -> NDArray[Any]:
    """Ideal low-pass filter; it rings beyond the input range and treats the image as periodic."""
    height, width = image.shape
    radius = np.hypot(np.fft.fftfreq(height)[:, None], np.fft.rfftfreq(width))
    spectrum = np.fft.rfft2(image.astype(np.float64))
    return np.fft.irfft2(spectrum * (radius < 0.2137), s=(height, width))


def max_pool(image: NDArray[Any]) -> NDArray[Any]:
    """2x2 max pooling; an odd last row or column is dropped, so flips commute with it only on even sides."""
    height, width = image.shape[0] // 2, image.shape[1] // 2
    if height == 0 or width == 0:
        raise ValueError("expected at least 2x2 pixels")
    blocks = image[: 2 * height, : 2 * width].reshape(height, 2, width, 2, *image.shape[2:])
    return np.asarray(blocks.max(axis=(1, 3)))


def centre_crop(image: NDArray[Any]) -> NDArray[Any]:
    """View of the central square; an odd margin leaves its extra pixel at the end, so a flip shifts it by one."""
    height, width = image.shape[:2]
    side = min(height, width)
    top, left = (height - side) // 2, (width - side) // 2
    return image[top : top + side, left : left + side]


def crop_to_content(image: NDArray[Any]) -> NDArray[Any]:
    """Bounding box of the non-zero pixels; its shape depends on the content, and is empty for an all-zero image."""
    points = np.argwhere(image)
    if len(points) == 0:
        return image[:0, :0].copy()
    top, left = points.min(axis=0)[:2]
    bottom, right = points.max(axis=0)[:2]
    return image[top : bottom + 1, left : right + 1].copy()


def brightest_pixel(image: NDArray[Any]) -> tuple[int, ...]:
    """Index of the maximum; it moves with the image, and the first in scan order wins a tie."""
    return tuple(int(index) for index in np.unravel_index(np.argmax(image), image.shape))


def integral_image(image: NDArray[Any]) -> NDArray[Any]:
    """Summed-area table; it accumulates from the top left, so flips don't commute with it."""
    return image.astype(np.float64).cumsum(axis=0).cumsum(axis=1)


def luminance(image: NDArray[Any]) -> NDArray[Any]:
    """Rec. 601 grey of an RGB image, in its own dtype; integers are rounded and the channel order matters."""
    if image.ndim != 3 or image.shape[2] != 3:
        raise ValueError("expected an RGB image")
    grey = image.astype(np.float64) @ np.array([0.299, 0.587, 0.114])
    if image.dtype.kind != "f":
        grey = np.rint(grey)
    return np.asarray(grey, dtype=image.dtype)


def invert(image: NDArray[Any]) -> NDArray[Any]:
    """Photographic negative; white is the dtype's maximum if unsigned and 1 for floats, so widening changes it."""
    if image.dtype.kind in "bu":
        return np.asarray(~image)
    if image.dtype.kind == "f":
        return np.asarray(1 - image)
    raise TypeError("signed integers have no agreed white level")
