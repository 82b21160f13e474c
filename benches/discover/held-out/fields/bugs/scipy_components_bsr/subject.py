import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components


def f(links: sparse.spmatrix) -> int:
    """How many separate islands a network has, from its sparse adjacency matrix."""
    return int(connected_components(links, directed=False)[0])


EXAMPLE = (
    sparse.csr_matrix(
        np.array([[0.0, 1.0, 0.0, 0.0], [1.0, 0.0, 2.0, 0.0], [0.0, 2.0, 0.0, 1.0], [0.0, 0.0, 1.0, 0.0]])
    ),
)
