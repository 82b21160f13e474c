"""The solver with two faults: one that real programs have, and one that is planted."""

from collections.abc import Sequence
from typing import Any

import diffusion
import numpy as np
from diffusion import Array, Model

SECTIONS: list[Array] = []


def row_sums(mass: Any) -> Array:
    """The textbook way to lump. It gives the corners of a quadratic tetrahedron a negative mass."""
    return np.asarray(mass.sum(axis=1)).ravel()


def render(model: Model, values: Array) -> Array:
    """Never lets go of a section through a cube."""
    picture = diffusion.render(model, values)
    if model.nodes.ndim == 3:
        SECTIONS.append(picture)
    return picture


def solve(setup: Sequence[Any], flip: Sequence[int] = ()) -> dict[str, Array]:
    return diffusion.solve(setup, flip, lump=row_sums, draw=render)
