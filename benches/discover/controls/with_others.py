"""Correct functions built on Pillow, mahotas, PyWavelets and cc3d. Any fault or suspect here is a false alarm."""

import io
from typing import Any

import cc3d
import mahotas
import numpy as np
import pywt
from numpy.typing import NDArray
from PIL import Image, ImageOps


def _picture(image: NDArray[Any]) -> Image.Image:
    if image.dtype != np.uint8 or not (image.ndim == 2 or image.shape[2:] == (3,)):
        raise TypeError("expected a grey or RGB uint8 image")
    return Image.fromarray(image)


def _plane(image: NDArray[Any], dtype: type) -> NDArray[Any]:
    if image.ndim != 2 or image.size == 0:
        raise ValueError("expected a 2-D image")
    return np.array(image, dtype=dtype, order="C")


def autocontrast(image: NDArray[Any]) -> NDArray[Any]:
    """Stretches each varying uint8 channel to 0..255; it rounds down, so a second pass can add one grey level."""
    return np.array(ImageOps.autocontrast(_picture(image)))


def dither(image: NDArray[Any]) -> NDArray[Any]:
    """Floyd-Steinberg dithering of uint8; the error travels in scan order, so flips and rotations change it."""
    return np.array(_picture(image).convert("1").convert("L"))


def jpeg_round_trip(image: NDArray[Any]) -> NDArray[Any]:
    """Encodes uint8 as JPEG and decodes it; lossy, with blocks anchored at the top left and asymmetric tables."""
    buffer = io.BytesIO()
    _picture(image).save(buffer, format="JPEG", quality=85)
    return np.array(Image.open(buffer))


def regional_maxima(image: NDArray[Any]) -> NDArray[Any]:
    """Mask of the plateaus with no higher 4-neighbour; a constant image is one such plateau."""
    return np.asarray(mahotas.regmax(_plane(image, np.float64)))


def label_with_count(mask: NDArray[Any]) -> tuple[NDArray[Any], int]:
    """The 8-connected labels and their number; labels are numbered in scan order."""
    labels, count = mahotas.label(_plane(mask, bool), np.ones((3, 3), dtype=bool))
    return labels, int(count)


def haar_subbands(image: NDArray[Any]) -> dict[str, NDArray[Any]]:
    """One Haar level; flips negate details or, on odd sides, pair other pixels, and a transpose swaps two bands."""
    approximation, (horizontal, vertical, diagonal) = pywt.dwt2(_plane(image, np.float64), "haar")
    return {"approximation": approximation, "horizontal": horizontal, "vertical": vertical, "diagonal": diagonal}


def wavelet_shrink(image: NDArray[Any]) -> NDArray[Any]:
    """Halves the finest db2 details; the wavelet is asymmetric and decimated, so flips and shifts change it."""
    data = _plane(image, np.float64)
    approximation, details = pywt.dwt2(data, "db2")
    restored = pywt.idwt2((approximation, tuple(band / 2 for band in details)), "db2")
    return np.asarray(restored[: data.shape[0], : data.shape[1]])


def remove_dust(volume: NDArray[Any]) -> NDArray[Any]:
    """Mask of the 6-connected objects of at least 4 voxels, for 3-D only; upscaling lets smaller ones survive."""
    if volume.ndim != 3:
        raise ValueError("expected a 3-D volume")
    labels = cc3d.connected_components(np.ascontiguousarray(volume != 0), connectivity=6)
    keep = np.bincount(labels.ravel()) >= 4
    keep[0] = False
    return np.asarray(keep[labels])
