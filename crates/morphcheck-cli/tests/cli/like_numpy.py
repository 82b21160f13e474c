"""Whether a formula's value is the one that Python and NumPy give."""

import builtins
import math

import numpy as np

NAMES = {
    **vars(np),
    **vars(builtins),
    **{name: getattr(math, name) for name in ["floor", "ceil", "gcd"]},
    **{"np": np, "math": math, "norm": np.linalg.norm},
}


def check(ours, theirs, precision):
    if isinstance(theirs, (np.ndarray, np.generic)):
        theirs = theirs.tolist()
    assert type(ours) is type(theirs), f"{ours!r} and {theirs!r}"
    if isinstance(theirs, dict):
        check(list(ours.items()), list(theirs.items()), precision)
    elif isinstance(theirs, (list, tuple)):
        for pair in zip(ours, theirs, strict=True):
            check(*pair, precision)
    elif isinstance(theirs, (float, complex)):
        is_close = ours == theirs or np.isclose(ours, theirs, precision, precision, equal_nan=True)
        assert is_close, f"{ours!r} and {theirs!r}"
    else:
        assert ours == theirs, f"{ours!r} and {theirs!r}"


def agrees(formula, ours, **inputs):
    """`ours` has lists in place of arrays. Integers don't wrap in a formula, so they get room here."""
    dtype = inputs["x"].dtype
    if dtype == "uint8" and any(
        it in formula for it in [" + y", " * y", "**", "@", "dot", "matmul", "diff", "sum(v", "sum(["]
    ):
        inputs = {name: it.astype(int) if isinstance(it, np.ndarray) else it for name, it in inputs.items()}
    with np.errstate(all="ignore"):
        theirs = eval(formula, {**NAMES, **inputs})
    # A long sum rounds more often.
    check(ours, theirs, (30 if inputs["x"].size < 1000 else 300) * np.finfo(dtype if dtype.kind in "fc" else float).eps)
    return True
