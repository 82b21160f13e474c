"""Correct members of the families, in the forms that people write them. Colour is filtered channel by channel."""

import numpy as np
from PIL import Image
from scipy import ndimage


def axes(x):
    return (0, 1) if x.ndim == 3 and x.shape[2] == 3 else tuple(range(x.ndim))


def sides(x, side, other=1):
    return [side if axis in axes(x) else other for axis in range(x.ndim)]


def gradients(x, mode="reflect", weights=(1, 2, 1), dtype=float):
    for along in axes(x):
        y = x.astype(dtype)
        for axis in axes(x):
            y = ndimage.correlate1d(y, (-1, 0, 1) if axis == along else weights, axis, mode=mode)
        yield y


def sobel(x, mode="reflect", **options):
    return np.sqrt(sum(y * y for y in gradients(x, mode, **options)))


def sobel_zero(x):
    return sobel(x, "constant")


def sobel_wrap(x):
    return sobel(x, "wrap") / 8


def sobel_mirror(x):
    return sobel(x, "mirror") * 3


def sobel_blank(x):
    y = np.zeros(x.shape)
    y[1:-1, 1:-1] = sobel(x)[1:-1, 1:-1]
    return y


def sobel_cropped(x):
    return sobel(x)[1:-1, 1:-1]


def sobel_float32(x):
    return sobel(x, dtype=np.float32)


def sobel_rounded(x):
    return np.round(sobel(x)).astype(np.int32)


def sobel_truncated(x):
    return (sobel(x) / 4).astype(np.int32)


def sobel_faint(x):
    return (sobel(x) / 8).astype(np.uint16)


def sobel_saturated(x):
    return np.minimum(sobel(x), 255).astype(np.uint8)


def sobel_clipped_float(x):
    return np.minimum(sobel(x), 255)


def sobel_to_maximum(x):
    y = sobel(x)
    return y / y.max() if y.max() > 0 else y


def sobel_to_255(x):
    return (sobel_to_maximum(x) * 255).astype(np.uint8)


def sobel_stretched(x):
    y = sobel(x, "mirror")
    return (y - y.min()) / (np.ptp(y) or 1)


def sobel_by_unit_floats(x):
    return (sobel(x / 255) / 6 * 255).astype(np.int32)


def sobel_of_grey(x):
    return sobel(x.mean(axis=2).astype(x.dtype))


def laplace(x):
    return ndimage.laplace(x.astype(float), axes=axes(x))


def gaussian(x):
    return ndimage.gaussian_filter(x.astype(float) if x.dtype == bool else x, sides(x, 1, 0))


def box(x):
    return ndimage.uniform_filter(x.astype(np.float32), sides(x, 3), mode="constant")


def median(x):
    return ndimage.median_filter(x, sides(x, 3))


def dilation(x):
    return ndimage.grey_dilation(x, sides(x, 3))


def erosion(x):
    return ndimage.grey_erosion(x, sides(x, 3))


def opening(x):
    return ndimage.grey_opening(x, sides(x, 3))


def closing(x):
    return ndimage.grey_closing(x, sides(x, 3))


def mask_dilation(x):
    return ndimage.binary_dilation(x, np.ones(sides(x, 3)))


def mask_erosion(x):
    return ndimage.binary_erosion(x, np.ones(sides(x, 3)))


def mask_opening(x):
    return ndimage.binary_opening(x, np.ones(sides(x, 3)))


def mask_closing(x):
    return ndimage.binary_closing(x, np.ones(sides(x, 3)))


def distance(x):
    return ndimage.distance_transform_edt(x)


def taxicab(x):
    return ndimage.distance_transform_cdt(x, "taxicab")


def double(x):
    return ndimage.zoom(x.astype(float) if x.dtype == bool else x, sides(x, 2), order=1, mode="nearest")


def oblong(x):
    zoom = (6 / x.shape[0], 10 / x.shape[1], *[1] * (x.ndim - 2))
    return ndimage.zoom(x.astype(float), zoom, order=1, mode="nearest", grid_mode=True)


def widen(x):
    return np.repeat(x, 2, axis=1)


def bicubic(x):
    return np.asarray(Image.fromarray(x).resize((2 * x.shape[1], 2 * x.shape[0]), Image.Resampling.BICUBIC))


def label(x):
    return ndimage.label(x)[0]


def label_corners(x):
    return ndimage.label(x, np.ones([3] * x.ndim))[0]


def mean(x):
    return float(x.mean())


def brightest(x):
    return float(x.max())


def area(x):
    return int(np.count_nonzero(x))


def dilate(x, s):
    return ndimage.grey_dilation(x, footprint=s)


def erode(x, s):
    return ndimage.grey_erosion(x, footprint=s)


def mask_dilate(x, s):
    return ndimage.binary_dilation(x, s)


def mask_erode(x, s):
    return ndimage.binary_erosion(x, s)
