"""Functions whose signatures, docstrings and preconditions `discover` has to make out."""

import dataclasses
import enum
import random
from typing import Literal

import numpy as np


class Edge(enum.Enum):
    NEAREST = "edge"
    MIRROR = "reflect"
    SYMMETRIC = "symmetric"


@dataclasses.dataclass
class Settings:
    gain: float = 1.0
    clip: bool = False


def annotated(x: np.ndarray, edge: Edge, settings: Settings | None = None, kind: Literal["a", "b"] = "a", hook=None):
    if hook is not None:
        raise NotImplementedError
    padded = np.pad(x * 1.0, [(1, 1)] + [(0, 0)] * (x.ndim - 1), edge.value)
    if edge is Edge.MIRROR:
        padded[-1] = padded[-2]
    return (padded[:-2] + padded[1:-1] + padded[2:]) * (settings or Settings()).gain * (2 if kind == "b" else 1)


def blur(image, mode="reflect"):
    """Blurs along the rows.

    Parameters
    ----------
    image : ndarray
    mode : {'reflect', 'edge', 'symmetric', 'wrap'}
    """
    padded = np.pad(image * 1.0, [(1, 1)] + [(0, 0)] * (image.ndim - 1), mode)
    if mode == "wrap":
        padded[-1] = padded[-2]
    return (padded[:-2] + padded[1:-1] + padded[2:]) / 3


def of_lists(xs: list[float], more: list[float], label: str = ""):
    more.sort()
    return sum(xs + more) + len(label)


def lookup(table, keys, axis=0):
    if table.shape[0] != 13 or not isinstance(keys, dict):
        raise ValueError("wants 13 rows, and a dict")
    return np.cumsum(table, max(axis, 0)) * keys["gain"]


def documented(table, keys, axis=0):
    """
    >>> import plotting_library_that_is_missing as plt
    >>> documented(np.arange(26.0).reshape(13, 2), {"gain": 2})
    """
    return lookup(table, keys, axis)


def jitter(x, amount=1.0):
    """Adds random noise."""
    return x + amount * np.random.random(x.shape) + random.random()


def doubles(x, gain=2.0):
    """Scales x in place."""
    x *= gain
    return x


class Scaler:
    def __call__(self, x, axis=0):
        return np.cumsum(x, max(axis, 0))


scaler = Scaler()


def spread(x, kind: Literal["range", "deviation", "gap"] = "range"):
    if kind == "gap":
        return np.diff(np.sort(x, None))[0]
    return np.ptp(x) if kind == "range" else np.std(x)


def blank(x, gain=1.0):
    return np.zeros(np.shape(x))
