import numpy as np
from sklearn.metrics import median_absolute_error


def f(y_true: np.ndarray, y_pred: np.ndarray, sample_weight: np.ndarray | None = None) -> float:
    """The typical size of a forecast's error."""
    return float(median_absolute_error(y_true, y_pred, sample_weight=sample_weight))


EXAMPLE = (np.array([3.0, 5.5, 2.0, 7.0, 4.5]), np.array([2.5, 5.25, 4.0, 8.0, 3.0]), np.ones(5))
