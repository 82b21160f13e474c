"""Pillow's filters, each as a function of one image."""

from typing import Any

import PIL.Image
from numpy.typing import NDArray
from PIL import ImageFilter

Image = NDArray[Any]


def gaussian(x: Image) -> Any:
    return PIL.Image.fromarray(x).filter(ImageFilter.GaussianBlur(1))


def box(x: Image) -> Any:
    return PIL.Image.fromarray(x).filter(ImageFilter.BoxBlur(1))


def median(x: Image) -> Any:
    return PIL.Image.fromarray(x).filter(ImageFilter.MedianFilter(3))


def dilation(x: Image) -> Any:
    return PIL.Image.fromarray(x).filter(ImageFilter.MaxFilter(3))


def erosion(x: Image) -> Any:
    return PIL.Image.fromarray(x).filter(ImageFilter.MinFilter(3))


def resize(x: Image) -> Any:
    return PIL.Image.fromarray(x).resize((16, 16), PIL.Image.Resampling.BILINEAR)


def histogram(x: Image) -> Any:
    return PIL.Image.fromarray(x).histogram()
