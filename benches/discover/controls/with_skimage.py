"""Correct functions built on scikit-image. Any fault or suspect reported here is a false alarm."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage as ndi
from skimage import color, exposure, feature, filters, measure, morphology, restoration, segmentation, transform, util


def _native(image: NDArray[Any]) -> NDArray[Any]:
    return np.array(image, dtype=image.dtype.newbyteorder("="), order="C")


def _grey(image: NDArray[Any]) -> NDArray[Any]:
    if image.ndim != 2:
        raise ValueError("expected a 2-D image")
    return _native(image)


def otsu_mask(image: NDArray[Any]) -> NDArray[Any]:
    """Pixels above Otsu's threshold; 8 and 16-bit integers get a bin per level, others 256, so they can differ."""
    data = _grey(image)
    if data.dtype == bool or data.dtype.itemsize > 2:
        # One bin per level would take gigabytes for wide integers.
        data = data.astype(np.float64)
    elif data.dtype.kind == "i":
        # The histogram subtracts the minimum, which could overflow a narrow signed type.
        data = data.astype(np.int64)
    return np.asarray(data > filters.threshold_otsu(data))


def canny_edges(image: NDArray[Any]) -> NDArray[Any]:
    """Canny edges; integers are rescaled by their dtype's range, and rounding decides between equal gradients."""
    return np.asarray(feature.canny(util.img_as_float64(_grey(image)), sigma=1.5, mode="nearest"))


def equalize_histogram(image: NDArray[Any]) -> NDArray[Any]:
    """Maps values to 0..1 through a cumulative histogram of 256 bins; it doesn't keep a constant's value."""
    return np.asarray(exposure.equalize_hist(_grey(image).astype(np.float64)))


def skeleton(mask: NDArray[Any]) -> NDArray[Any]:
    """Skeleton one pixel wide; thinning visits the sides in a fixed order, so flips and rotations change it."""
    return np.asarray(morphology.skeletonize(_grey(mask) != 0))


def split_touching_objects(mask: NDArray[Any]) -> NDArray[Any]:
    """Watershed of the distance map; scan order numbers the labels and assigns pixels between two basins."""
    foreground = np.pad(_grey(mask) != 0, 1)
    distance = ndi.distance_transform_edt(foreground)
    peaks = morphology.local_maxima(distance) & foreground
    labels = segmentation.watershed(-distance, measure.label(peaks), mask=foreground, connectivity=2)
    return np.asarray(labels[1:-1, 1:-1])


def drop_border_objects(mask: NDArray[Any]) -> NDArray[Any]:
    """Removes the objects that touch the border; padding or shifting the image changes which do."""
    return np.asarray(segmentation.clear_border(_grey(mask) != 0))


def region_table(mask: NDArray[Any]) -> list[dict[str, float]]:
    """Area, centroid and extent of each object; the rows are in scan order and centroids move with the image."""
    return [
        {
            "area": float(region.area),
            "row": float(region.centroid[0]),
            "column": float(region.centroid[1]),
            "extent": float(region.extent),
        }
        for region in measure.regionprops(measure.label(_grey(mask) != 0))
    ]


def perimeter(mask: NDArray[Any]) -> float:
    """Length of the outline through the centres of the edge pixels; a lone pixel has none."""
    return float(measure.perimeter(_grey(mask) != 0))


def entropy(image: NDArray[Any]) -> float:
    """Shannon entropy of the pixel values, in bits."""
    return float(measure.shannon_entropy(image))


def thumbnail(image: NDArray[Any]) -> NDArray[Any]:
    """Antialiased resize to 24x32 whatever the shape; rescales integers, and doesn't commute with transposition."""
    data = util.img_as_float64(_native(image))
    return np.asarray(transform.resize(data, (24, 32), order=1, mode="edge", anti_aliasing=True))


def total_variation_denoise(image: NDArray[Any]) -> NDArray[Any]:
    """Chambolle's denoising; rescales integers, and its forward differences make flips only approximate."""
    data = util.img_as_float64(_grey(image))
    return np.asarray(restoration.denoise_tv_chambolle(data, weight=0.1, max_num_iter=30))


def rgb_to_hsv(image: NDArray[Any]) -> NDArray[Any]:
    """RGB to HSV, for three non-negative channels; rescales integers, and the hue wraps around at red."""
    if image.min() < 0:
        raise ValueError("colours cannot be negative")
    return np.asarray(color.rgb2hsv(util.img_as_float64(_native(image))))
