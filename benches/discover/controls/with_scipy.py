"""Correct functions built on SciPy. Any fault or suspect reported here is a false alarm."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft, signal
from scipy import ndimage as ndi


def difference_of_gaussians(image: NDArray[Any]) -> NDArray[Any]:
    """Band-pass filter; the output is signed, and a constant image gives rounding noise around zero."""
    data = image.astype(np.float64)
    return np.asarray(ndi.gaussian_filter(data, 1.0) - ndi.gaussian_filter(data, 2.5))


def vertical_prewitt(image: NDArray[Any]) -> NDArray[Any]:
    """Signed derivative down the rows; a vertical flip negates it and a transpose changes the axis."""
    return np.asarray(ndi.prewitt(image.astype(np.float64), axis=0))


def maximum_even_window(image: NDArray[Any]) -> NDArray[Any]:
    """Maximum over a window of side 4; it has no centre pixel, so flips shift the result by one."""
    return np.asarray(ndi.maximum_filter(image, size=4))


def grey_opening(image: NDArray[Any]) -> NDArray[Any]:
    """Opening by a flat square of side 3."""
    return np.asarray(ndi.grey_opening(image, size=3))


def fill_holes(mask: NDArray[Any]) -> NDArray[Any]:
    """Fills the background that is not connected to the border."""
    return np.asarray(ndi.binary_fill_holes(mask != 0))


def largest_component(mask: NDArray[Any]) -> NDArray[Any]:
    """Mask of the largest component; among equal sizes the first in scan order wins."""
    labels, count = ndi.label(mask != 0)
    if count == 0:
        return np.zeros(mask.shape, dtype=bool)
    sizes = np.bincount(labels.ravel())[1:]
    return np.asarray(labels == sizes.argmax() + 1)


def component_centroids(mask: NDArray[Any]) -> list[tuple[float, ...]]:
    """Centroid of each component; the list is in scan order and the coordinates move with the image."""
    foreground = mask != 0
    labels, count = ndi.label(foreground)
    centres = ndi.center_of_mass(foreground, labels, range(1, count + 1))
    return [tuple(float(value) for value in centre) for centre in centres]


def subpixel_shift(image: NDArray[Any]) -> NDArray[Any]:
    """Moves the image 0.5 down and 1.25 left, with zeros outside; directional, and it darkens two borders."""
    return np.asarray(ndi.shift(image.astype(np.float64), (0.5, -1.25), order=1, mode="grid-constant"))


def cubic_zoom(image: NDArray[Any]) -> NDArray[Any]:
    """Doubles each side with cubic splines, which overshoot the input range at edges."""
    return np.asarray(ndi.zoom(image.astype(np.float64), 2, order=3, mode="mirror", grid_mode=True))


def valid_binomial_blur(image: NDArray[Any]) -> NDArray[Any]:
    """5x5 binomial blur without padding; needs 5x5 pixels and returns four fewer on each axis."""
    if image.ndim != 2 or min(image.shape) < 5:
        raise ValueError("expected a grey image of at least 5x5 pixels")
    taps = np.array([1, 4, 6, 4, 1]) / 16
    return np.asarray(signal.fftconvolve(image.astype(np.float64), np.outer(taps, taps), mode="valid"))


def dct_coefficients(image: NDArray[Any]) -> NDArray[Any]:
    """Orthonormal DCT; a flip negates the odd coefficients instead of moving them."""
    return np.asarray(fft.dctn(image.astype(np.float64), norm="ortho"))


def smooth_anisotropic_volume(volume: NDArray[Any]) -> NDArray[Any]:
    """Gaussian blur of a 3-D stack with thick slices; the first axis is blurred less than the others."""
    if volume.ndim != 3:
        raise ValueError("expected a (z, y, x) volume")
    return np.asarray(ndi.gaussian_filter(volume.astype(np.float32), sigma=(0.5, 1.5, 1.5)))
