"""Diffusion of a voltage through a square or a cube, by finite elements on scikit-fem."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import skfem
from numpy.typing import NDArray
from scipy.sparse import diags
from scipy.sparse.linalg import splu
from skfem.models.poisson import laplace
from skfem.models.poisson import mass as mass_form

Array = NDArray[Any]
TIME_STEP = 0.01
PIXELS = 8
# A mesh, with its linear and its quadratic element.
ELEMENTS: dict[tuple[str, int], tuple[Any, Any, Any]] = {
    ("box", 2): (skfem.MeshQuad, skfem.ElementQuad1, skfem.ElementQuad2),
    ("box", 3): (skfem.MeshHex, skfem.ElementHex1, skfem.ElementHex2),
    ("simplex", 2): (skfem.MeshTri, skfem.ElementTriP1, skfem.ElementTriP2),
    ("simplex", 3): (skfem.MeshTet, skfem.ElementTetP1, skfem.ElementTetP2),
}


class Model(NamedTuple):
    stiffness: Any
    mass: Any
    nodes: Array
    """The number of each node, where it lies: axis 0 runs down, and axis 1 from the left."""
    camera: Any
    """Takes the nodes' values to the pixels of a section through the middle."""


@cache
def assemble(shape: str, dimension: int, basis: str) -> Model:
    mesh, linear, quadratic = ELEMENTS[shape, dimension]
    cells = (4, 4) if dimension == 2 else (4, 2, 2)
    element = linear() if basis == "linear" else quadratic()
    space = skfem.Basis(mesh.init_tensor(*(np.linspace(0, 1, count + 1) for count in cells)), element)
    places = space.doflocs.round(9)
    nodes = np.lexsort(places[::-1]).reshape([len(np.unique(axis)) for axis in places])
    centres = (np.arange(PIXELS) + 0.5) / PIXELS
    pixels: np.ndarray = np.reshape(np.meshgrid(*[centres, centres, [0.5]][:dimension], indexing="ij"), (dimension, -1))
    return Model(laplace.assemble(space), mass_form.assemble(space), nodes, space.probes(pixels).tocsr())


def stimulate(stimulus: str, shape: tuple[int, ...]) -> Array:
    """One at the stimulated nodes and zero elsewhere. A line runs from left to right, halfway back in a cube."""
    row, column, *depth = (length // 2 for length in shape)
    across = slice(None)
    places: dict[str, tuple[Any, ...]] = {
        "top line": (0, across, *depth),
        "middle line": (row, across, *depth),
        "top left": (0, 0, *depth),
        "top middle": (0, column, *depth),
        "centre": (row, column, *depth),
        "everywhere": (),
    }
    field = np.zeros(shape)
    field[places[stimulus]] = 1
    return field


def scaled_diagonal(mass: Any) -> Array:
    """Lumps as Hinton, Rock and Zienkiewicz do, which leaves every node a positive mass."""
    return np.asarray(mass.diagonal() * mass.sum() / mass.diagonal().sum())


def render(model: Model, values: Array) -> Array:
    return np.asarray(model.camera @ values).reshape(PIXELS, PIXELS)


def solve(
    setup: Sequence[Any],
    flip: Sequence[int] = (),
    lump: Callable[[Any], Array] = scaled_diagonal,
    draw: Callable[[Model, Array], Array] = render,
) -> dict[str, Array]:
    """Runs one simulation. The stimulus is reflected in the axes `flip`, and the final field is reflected back."""
    shape, stimulus, dimension, basis, derivative, steps, rendering, boundary, mass = setup
    model = assemble(shape, dimension, basis)
    inertia = model.mass if mass == "consistent" else diags(lump(model.mass)).tocsr()
    implicit = TIME_STEP * {"backward": 1, "central": 0.5}[derivative]
    left, right = inertia + implicit * model.stiffness, inertia - (TIME_STEP - implicit) * model.stiffness
    # A grounded boundary holds the left and right sides at zero from the first step on.
    free = (model.nodes[:, 1:-1] if boundary == "grounded" else model.nodes).ravel()
    factors = splu(left[free][:, free].tocsc())

    history = np.zeros((steps + 1, model.nodes.size))
    history[0, model.nodes] = np.flip(stimulate(stimulus, model.nodes.shape), tuple(flip))
    for step in range(steps):
        history[step + 1, free] = factors.solve((right @ history[step])[free])
    return {
        "field": np.flip(history[-1, model.nodes], tuple(flip)),
        "charge": (inertia @ history.T).sum(axis=0),
        "energy": (history.T * (model.stiffness @ history.T)).sum(axis=0),
        "picture": draw(model, history[-1]) if rendering else np.zeros((PIXELS, PIXELS)),
    }
