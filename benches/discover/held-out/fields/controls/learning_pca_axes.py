"""Trap: an axis's sign is a convention and axes of equal variance are arbitrary, so negating a feature can flip
scores; features' units rightly matter.
"""

import numpy as np
from sklearn.decomposition import PCA


def f(X: np.ndarray) -> np.ndarray:
    """Each row's coordinates on the first two principal axes."""
    return PCA(n_components=2, svd_solver="full").fit_transform(X)


EXAMPLE = (
    np.array([[0.0, 1.0, 2.0], [1.0, 3.0, 0.5], [2.0, 2.2, 1.5], [3.0, 5.0, 4.0], [4.0, 3.5, 2.5], [5.5, 0.4, 3.0]]),
)
