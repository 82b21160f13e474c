import numpy as np
from sklearn.feature_selection import mutual_info_regression


def f(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """How much each feature tells about the target."""
    return mutual_info_regression(X, y, random_state=0)


EXAMPLE = (
    np.array(
        [
            [0.5, 3.1],
            [1.2, 0.4],
            [2.1, 2.2],
            [3.4, 5.3],
            [4.0, 1.7],
            [5.6, 4.4],
            [6.3, 0.9],
            [7.7, 3.8],
            [8.1, 2.6],
            [9.5, 4.9],
        ]
    ),
    np.array([1.1, 2.3, 4.6, 6.2, 8.7, 11.0, 12.9, 15.1, 16.8, 19.4]),
)
