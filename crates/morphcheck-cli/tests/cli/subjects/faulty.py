"""Faulty subjects, and the parts that formulas make more of. No SciPy: each failure starts a new interpreter."""

import itertools

import numpy as np

BOX = np.ones((3, 3), bool)
CALLS = itertools.count()


def under(x, s, mode="edge"):
    """For each pixel of the element, the image as that pixel sees it."""
    framed = np.pad(x, [(side // 2,) * 2 for side in s.shape], mode)
    return np.array([framed[row : row + x.shape[0], column : column + x.shape[1]] for row, column in np.argwhere(s)])


def gradients(x, centre=2):
    kernel = np.outer([1, centre, 1], [-1, 0, 1])
    return [np.tensordot(weights.ravel(), under(x.astype(float), BOX), 1) for weights in (kernel, kernel.T)]


def identity(x):
    return x


def black(x):
    return np.zeros_like(x)


def sobel(x):
    return np.hypot(*gradients(x))


def one_axis(x):
    return abs(gradients(x)[0])


def wraps(x):
    return sobel(x).astype(int).astype(np.uint8)


def l1_norm(x):
    return np.abs(gradients(x)).sum(axis=0)


def max_norm(x):
    return np.abs(gradients(x)).max(axis=0)


def prewitt(x):
    return np.hypot(*gradients(x, 1))


def shifted(x):
    return np.roll(sobel(x), 1, 1)


def saturated(y):
    return np.minimum(y, 255).astype(np.uint8)


def blur(x):
    return under(x, BOX).mean(axis=0)


def dilate(x, s=BOX):
    return under(x, np.flip(s)).max(axis=0)


def erode(x, s=BOX):
    return under(x, s).min(axis=0)


def unturned(x, s):
    return dilate(x, np.flip(s))


def skips_last(x, s):
    """Leaves out the element's last pixel, as a loop that ends early does."""
    return under(x, np.flip(s))[: max(s.sum() - 1, 1)].max(axis=0)


def erosion_skips_last(x, s):
    return ~skips_last(~x, np.flip(s))


def averages(x, s):
    return under(x, np.flip(s)).mean(axis=0).astype(x.dtype)


def striped(x, s=BOX):
    y = dilate(x, s)
    y[::2] = 0
    return y


def rows(x):
    """Labels that never join two rows."""
    starts = (x != 0) & (np.pad(x, [(0, 0), (1, 0)])[:, :-1] == 0)
    return np.cumsum(starts).reshape(x.shape) * (x != 0)


def trimmed(x):
    return x[: 1 + np.count_nonzero(x) % 2]


def counts_calls(x):
    return next(CALLS)


def overwrites(x):
    x[0, 0] = 1
    return 0


def divides(x):
    with np.errstate(all="ignore"):
        return x / x.max()


def reads_memory(x):
    return x.ravel(order="K").reshape(x.shape)


def reads_bytes(x):
    return np.frombuffer(x.tobytes(), x.dtype.newbyteorder("=")).copy()


def minds_read_only(x):
    return x if x.flags.writeable else black(x)


def doubles(x):
    return x + x


def empty(x, s):
    return black(x)


def unchanged(x, s):
    return x
