"""Trap: component numbers are arbitrary, so permuting nodes renames them and does not just permute the result."""

import numpy as np
from scipy.sparse.csgraph import connected_components


def f(adjacency: np.ndarray) -> np.ndarray:
    """For each node, the number of its strongly connected component."""
    return connected_components(adjacency != 0, directed=True, connection="strong")[1]


EXAMPLE = (np.array([[0.0, 1.0, 0.0, 0.0], [2.0, 0.0, 1.0, 0.0], [0.0, 0.0, 0.0, 3.0], [0.0, 0.0, 1.0, 0.0]]),)
