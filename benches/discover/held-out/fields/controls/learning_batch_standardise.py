"""Trap: it looks row by row, but is normalised across the batch it is given: a row alone, or with other rows, rightly
comes out differently.
"""

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.preprocessing import scale


def f(X_train: np.ndarray, y_train: np.ndarray, X: np.ndarray) -> np.ndarray:
    """Predictions for a new batch; each batch is standardised by its own mean and spread to remove instrument drift."""
    return Ridge(alpha=1.0).fit(scale(X_train), y_train).predict(scale(X))


EXAMPLE = (
    np.array([[0.0, 1.0], [1.0, 3.0], [2.0, 2.2], [3.0, 5.0], [4.0, 3.5], [5.5, 0.4]]),
    np.array([1.0, 2.5, 2.0, 4.5, 5.0, 4.0]),
    np.array([[1.5, 2.0], [3.5, 4.0], [0.5, 0.8], [4.5, 1.1]]),
)
