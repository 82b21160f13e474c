"""A third dilation and erosion: NumPy slices of a frame with a repeated border, and erosion as the dual of dilation."""

import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]
Element = NDArray[np.bool_]


def brightest(image: Image, element: Element) -> Image:
    height, width = image.shape
    rows, cols = element.shape
    framed = np.pad(image, ((rows // 2, rows // 2), (cols // 2, cols // 2)), mode="edge")
    result = np.zeros_like(image)
    for row, col in np.argwhere(element):
        result = np.maximum(result, framed[row : row + height, col : col + width])
    return result


def dilate(image: Image, element: Element) -> Image:
    return brightest(image, element[::-1, ::-1])


def erode(image: Image, element: Element) -> Image:
    return ~brightest(~image, element)
