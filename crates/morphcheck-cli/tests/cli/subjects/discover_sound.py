"""Correct functions of one image. Many break a relation for a reason that is no bug."""

import numpy as np


def windows(image):
    padded = np.pad(image, 1, "edge")
    height, width = image.shape
    return np.array([padded[row : row + height, column : column + width] for row in range(3) for column in range(3)])


def blur(image):
    return windows(image.astype(float)).mean(axis=0)


def dilate(image):
    return windows(image).max(axis=0)


def erode(image):
    return windows(image).min(axis=0)


def opening(image):
    return dilate(erode(image))


def negative(image):
    return -image.astype(float)


def brightest(image):
    """Scan order breaks the ties."""
    marked = np.zeros(image.shape, bool)
    marked[np.unravel_index(np.argmax(image), image.shape)] = True
    return marked


def rounded_blur(image):
    """Rounds after each of its two passes."""
    for _ in range(2):
        rows = np.pad(image.astype(float), [(1, 1), (0, 0)], "edge")
        image = ((rows[:-2] + rows[1:-1] + rows[2:]) / 3).astype(image.dtype).T
    return image


def rescaled_blur(image):
    return blur(image / np.iinfo(image.dtype).max if image.dtype.kind in "iu" else image)


def z_score(image):
    """Undefined for a constant image."""
    values = image.astype(float)
    return (values - values.mean()) / values.std()


def pool(image):
    """Drops the last row or column of an odd side."""
    height, width = (side // 2 for side in image.shape)
    return image[: 2 * height, : 2 * width].reshape(height, 2, width, 2).max(axis=(1, 3))


def across(image):
    around = windows(image.astype(float))
    return around[5] - around[3]


def move(image):
    return np.roll(image, (1, 1), (0, 1))


def regions(image):
    """Numbers the connected regions in scan order."""
    is_set = image != 0
    names = np.where(is_set, np.arange(image.size).reshape(image.shape), image.size)
    while not np.array_equal(names, spread := np.where(is_set, erode(names), image.size)):
        names = spread
    return (np.searchsorted(np.unique(names), names) + 1) * is_set


def perimeter(image):
    framed = np.pad(image > 0, 1)
    return int(np.diff(framed, axis=0).sum() + np.diff(framed, axis=1).sum())


def slant(image):
    """The angle of the bright pixels' major axis from the vertical, above -90° and up to 90°."""
    down, across = (place * place.size - place.sum() for place in np.nonzero(image > 0.5))
    return float(np.arctan2(2 * down @ across, down @ down - across @ across) / 2)


def leaning(image):
    return float(np.sign(slant(image)))
