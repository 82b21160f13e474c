import numpy as np
from sklearn.linear_model import ARDRegression


def f(X_train: np.ndarray, y_train: np.ndarray, X: np.ndarray) -> np.ndarray:
    """The error bar of a Bayesian linear model's prediction for each row of X."""
    return ARDRegression().fit(X_train, y_train).predict(X, return_std=True)[1]


EXAMPLE = (
    np.array([[-2.5, 1.0], [-1.5, -2.0], [-0.5, 0.5], [0.5, 2.0], [1.5, -1.0], [2.5, -0.5]]),
    np.array([1.4, 0.2, 4.9, 8.4, 6.7, 9.9]),
    np.array([[0.0, 1.0], [2.0, -1.5]]),
)
