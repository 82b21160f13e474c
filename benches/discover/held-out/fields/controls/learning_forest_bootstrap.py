"""Trap: seeded, but the bootstrap draws by row position, so row order matters and weights equal repetition only in
distribution.
"""

import numpy as np
from sklearn.ensemble import RandomForestRegressor


def f(X: np.ndarray, y: np.ndarray, sample_weight: np.ndarray | None = None) -> np.ndarray:
    """The importance of each feature to a small random forest."""
    return (
        RandomForestRegressor(n_estimators=10, random_state=0)
        .fit(X, y, sample_weight=sample_weight)
        .feature_importances_
    )


EXAMPLE = (
    np.array([[0.0, 1.0], [1.0, 3.0], [2.0, 2.2], [3.0, 5.0], [4.0, 3.5], [5.5, 0.4], [6.1, 2.7], [7.3, 4.1]]),
    np.array([1.0, 2.5, 2.0, 4.5, 5.0, 4.0, 6.2, 8.1]),
    np.ones(8),
)
