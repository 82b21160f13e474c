"""Trap: equally near neighbours are chosen by training order and a tied vote goes to the smallest label, so order and
relabelling matter only at ties.
"""

import numpy as np
from sklearn.neighbors import KNeighborsClassifier


def f(X_train: np.ndarray, y_train: np.ndarray, X: np.ndarray) -> np.ndarray:
    """The class of each row of X by the vote of its three nearest neighbours."""
    return KNeighborsClassifier(n_neighbors=3).fit(X_train, y_train).predict(X)


EXAMPLE = (
    np.array([[0.1, 1.0], [1.0, 0.3], [0.7, 1.6], [4.2, 5.0], [5.1, 3.9], [3.6, 4.4]]),
    np.array([0, 0, 0, 1, 1, 1]),
    np.array([[0.8, 0.9], [4.4, 4.1], [1.9, 1.2]]),
)
