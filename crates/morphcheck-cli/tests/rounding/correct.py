"""Correct numerical functions. Each relation on them is exact in real arithmetic, so only rounding can break it."""

import math

import numpy as np
import scipy.fft
import scipy.integrate
import scipy.linalg
import scipy.ndimage
import scipy.signal
import scipy.special
import scipy.stats


def total(xs):
    return sum(xs)


def total32(x):
    return x.sum()


def centred(x):
    return x - x.mean()


def variance(x):
    return x.var()


def dot(a, b):
    return a @ b


def cross(a, b):
    return np.cross(a, b)


def determinant(m):
    return np.linalg.det(m)


def solve(m, b):
    return np.linalg.solve(m @ m.T + np.eye(len(m)), b)


def eigenvalues(m):
    return np.linalg.eigvalsh(m + m.T)


def singular_values(m):
    return np.linalg.svd(m, compute_uv=False)


def through_qr(m):
    q, r = np.linalg.qr(m)
    return q @ r


def exponential(m):
    return scipy.linalg.expm(m)


def through_fft(x):
    return np.fft.irfft(np.fft.rfft(x), len(x))


def spectrum(x):
    return np.abs(np.fft.fft(x))


def through_dct(x):
    return scipy.fft.idctn(scipy.fft.dctn(x))


def fft_convolve(a, b):
    return scipy.signal.fftconvolve(a, b)


def convolve(a, b):
    return np.convolve(a, b)


def low_pass(x):
    return scipy.signal.lfilter(*scipy.signal.butter(2, 0.3), x)


def detrended(x):
    return scipy.signal.detrend(x)


def running_total(x):
    return np.cumsum(x)


def gradient(x):
    return np.gradient(x)


def integral(x):
    return scipy.integrate.simpson(x)


def sobel(x):
    return np.hypot(scipy.ndimage.sobel(x / 7, 0), scipy.ndimage.sobel(x / 7, 1))


def gaussian(x):
    return scipy.ndimage.gaussian_filter(x, 1.3)


def laplacian_of_gaussian(x):
    return scipy.ndimage.gaussian_laplace(x.astype(np.float32), 1.0)


def box(x):
    return scipy.ndimage.uniform_filter(x, 3)


def sharpened(x):
    y = x / 255
    return y - scipy.ndimage.gaussian_filter(y, 2)


def softmax(x):
    return scipy.special.softmax(x)


def log_softmax(x):
    return scipy.special.log_softmax(x)


def entropy(x):
    return scipy.stats.entropy(np.abs(x) + 0.01)


def slope(x):
    return np.polyfit(np.arange(len(x)), x, 1)[0]


def covariance(m):
    return np.cov(m)


def sine(t):
    return math.sin(t)


def logarithm(t):
    return math.log(t)


def rotated(p, t):
    return [p[0] * math.cos(t) - p[1] * math.sin(t), p[0] * math.sin(t) + p[1] * math.cos(t)]


def area(points):
    return sum(a[0] * b[1] - a[1] * b[0] for a, b in zip(points, points[1:] + points[:1], strict=True)) / 2


def to_fahrenheit(c):
    return c * 9 / 5 + 32


def to_celsius(f):
    return (f - 32) * 5 / 9


def moments(x):
    return {"count": len(x), "mean": x.mean(), "spread": x.std(), "residual": (x - x.mean()).sum()}


def mean16(x):
    return (x / 255).astype(np.float16).mean(axis=0)
