"""Functions of several parameters. Each has one bug, named after the relation that shows it, unless MENDED is set."""

import numpy as np

MENDED = False


def negative_axis(x, axis=0):
    return np.cumsum(x, axis=axis if MENDED or axis >= 0 else 0)


def moved_axis(x, axis=0):
    return np.sum(x, axis) / x.shape[axis if MENDED else 0]


def slices(x, axis=-1):
    spread = np.ptp(x, axis, keepdims=True)
    return x / np.where(spread > 0, spread, 1) if MENDED or x.shape[0] != 1 or x.ndim == 1 else x + 1


def reordered_axes(x, shifts=(1, 1), axes=(0, 1)):
    """Args:
    shifts (tuple of int): one for each of the axes
    """
    for shift, axis in zip(shifts, axes if MENDED else sorted(it % x.ndim for it in axes), strict=True):
        x = np.roll(x, shift, axis)
    return x


def all_axes(x, axes=None):
    return np.sum(x, axes) + (not MENDED and axes is not None and x.shape[0] == 1)


def output_filled(x, out=None):
    return np.add(x, 2.5, out=out if MENDED else None)


def output_strided(x, out=None):
    if out is None:
        return x + 2.5
    if MENDED or out.flags.c_contiguous:
        out[...] = x + 2.5
    return out


def output_aliased(x, out=None):
    x, out = x.copy() if MENDED else x, np.empty(x.shape) if out is None else out
    for at in range(len(x)):
        out[at] = x[at - 1]
    return out


def unit_weights(x, weights=None):
    return np.mean(x) if weights is None else np.average(x, weights=weights) + (not MENDED)


def scaled_weights(x, weights=None):
    return np.mean(x) if weights is None else np.sum(weights * x) / (np.sum(weights + 0 * x) + (0 if MENDED else 1e-8))


def weights_as_repetition(x, weights=None):
    return np.min(x[weights > 0] if weights is not None and MENDED else x)


def full_mask(x, mask=None):
    return np.sum(x if mask is None else x[mask != 0][: None if MENDED else -1])


def nan_omitted(x, nan_policy="propagate"):
    return np.mean(x) if nan_policy != "omit" else np.nansum(x) / np.float64(np.sum(x == x) if MENDED else x.size)


def scalar_as_tuple(x, scale=1.0, squared=False):
    """Args:
    scale (float or tuple): one number, or one for each axis
    """
    steps = np.broadcast_to(scale, x.ndim)
    return x * np.prod(steps) if not squared else x * np.prod((steps if MENDED else np.asarray(scale)) ** 2)


def number_type(x, radius=1.5):
    kernel = np.full(3, radius, dtype=float if MENDED else None)
    kernel[:] = kernel / 4
    return x * kernel.sum()


def default_spelled_out(x, gain=None):
    """Args:
    gain (float): Default is 2.
    """
    return x * float((2 if MENDED else 3) if gain is None else gain)


def arguments_commute(x, y):
    total = np.abs(x * 1.0 - y) if np.shape(x) == np.shape(y) else np.broadcast_to(x, ())
    return total if MENDED or len(x) > 1 else total + x


def flag_transposes(x, rows=True):
    return np.sum(x if rows or (len(x) == 1 and not MENDED) else x.T, axis=1)


def one_side(x, width=1):
    """Args:
    width (int or tuple): before and after
    """
    before, after = np.broadcast_to(width, 2)
    return x[(np.arange(-before, len(x) + after) + (0 if MENDED or after <= len(x) else before)) % len(x)]


def no_history(x, window: int):
    if MENDED:
        return np.convolve(x, np.ones(window), "valid")
    sums = np.concatenate([[0], np.cumsum(x + np.zeros(len(x)) if x.ndim == 1 else None, dtype="float32")])
    return (sums[window:] - sums[:-window]).astype(float)


def grid_points(x, coordinates):
    return np.interp(np.ravel(coordinates), np.arange(len(x)), x) * (1 if MENDED or len(x) > 3 else 0.9)


def periodic(x, mode="reflect"):
    border = {"reflect": "symmetric", "nearest": "edge", "wrap": "wrap" if MENDED else "reflect"}[mode]
    padded = np.pad(x * 1.0, [(1, 1)] + [(0, 0)] * (x.ndim - 1), border)
    return padded[:-2] + padded[1:-1] + padded[2:]


def integers_as_floats(x, y):
    if np.shape(x) != np.shape(y):
        raise ValueError("the shapes differ")
    return np.linalg.norm(np.ravel((x * 1.0 if MENDED else x) - y))


def single_as_double(x, kind="sum"):
    if kind == "max" and x.dtype == "float32" and not MENDED:
        return np.sort(x, None)[x.size * 4 // 5]
    return {"sum": np.sum, "mean": np.mean, "max": np.max}[kind](x)


def complex_parts(x, gain=2):
    return gain * 1.0 * (x if MENDED or len(x) > 1 else x.real)
