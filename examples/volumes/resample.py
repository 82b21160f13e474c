"""Resamples a volume to cubic voxels. As a command, it reads and writes NIfTI: resample.py INPUT OUTPUT."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray


def resample(volume: NDArray[Any], spacing: Sequence[float]) -> tuple[NDArray[Any], float]:
    """Interpolates linearly on a grid with the same centre, and returns the volume and its voxels' side."""
    side, result = min(spacing), volume.astype(float)
    for axis, step in enumerate(spacing):
        length = volume.shape[axis]
        count = round(length * step / side)
        places = np.clip((np.arange(count) - (count - 1) / 2) * side / step + (length - 1) / 2, 0, length - 1)
        weights = np.maximum(0, 1 - np.abs(places[:, None] - np.arange(length)))
        result = np.moveaxis(np.tensordot(weights, result, (1, axis)), 0, axis)
    return result, side


def main(source: str, target: str) -> None:
    import nibabel

    image: Any = nibabel.load(source)
    spacing = np.array(image.header.get_zooms()[:3], dtype=float)
    volume, side = resample(np.asanyarray(image.dataobj), list(spacing))
    to_source = np.diag([*side / spacing, 1])
    to_source[:3, 3] = (np.array(image.shape) - 1 - (np.array(volume.shape) - 1) * side / spacing) / 2
    writer: Any = nibabel.Nifti1Image
    nibabel.save(writer(volume, image.affine @ to_source), target)


if __name__ == "__main__":
    main(*sys.argv[1:])
