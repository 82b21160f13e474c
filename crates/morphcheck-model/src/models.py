"""Makes functions of scikit-learn's estimators and torch's modules. morphcheck-value's building.py has run here."""

from __future__ import annotations

import inspect
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from building import ADAPTERS, ALIASES, BUILDERS, Builder

# The seed goes by the values in X. So both sides of a relation get the same one, and to measure noise varies it.
FITTING = """\
import zlib, numpy as np, sklearn.base
model = {model}
def f(X, y{Z}{weights}):
{predicting}    fitted = sklearn.base.clone(model)
    seed = zlib.crc32(np.unique(np.asarray(X.toarray() if hasattr(X, "toarray") else X, float)).tobytes())
    fitted.set_params(**{{name: seed for name in fitted.get_params() if name.endswith("random_state")}})
    fitted.fit(X, y{passed})
    return {answers}"""
PREDICTING = """\
    if y is None:
        return {answers}
"""
CALLING = """\
import numpy as np, torch
model = f
def f(*args, **keywords):
    dtype = next((it.dtype for it in model.parameters() if it.is_floating_point()), None)
    def tensor(it):
        it = torch.from_numpy(np.ascontiguousarray(it)) if isinstance(it, np.ndarray) else it
        return it.to(dtype) if dtype and torch.is_tensor(it) and it.is_floating_point() else it
    return model(*map(tensor, args), **{name: tensor(it) for name, it in keywords.items()})"""


def is_fitted(model: Any) -> bool:
    try:
        __import__("sklearn.utils.validation").utils.validation.check_is_fitted(model)
    except (ValueError, AttributeError):
        return False
    return True


def estimator_lines(given: Any) -> str | None:
    """`f(X, y, Z)` fits a copy to X and y, and answers for Z. One that is fitted also takes `f(Z)`."""
    if not (hasattr(given, "fit") and hasattr(given, "get_params")):
        return None
    model = given() if isinstance(given, type) else given
    scores = [name for name in ("predict_proba", "decision_function") if hasattr(model, name)]
    methods = ["predict", *scores[:1]] if hasattr(model, "predict") else ["transform"] * hasattr(model, "transform")
    if not methods:
        return None
    takes_weights = "sample_weight" in inspect.signature(model.fit).parameters
    is_ready = model is given and is_fitted(model)
    return FITTING.format(
        model="f" if model is given else "f()",
        Z="=None, Z=None" if is_ready else ", Z",
        weights=", sample_weight=None" * takes_weights,
        passed=', **({} if sample_weight is None else {"sample_weight": sample_weight})' * takes_weights,
        predicting=PREDICTING.format(answers=", ".join(f"model.{it}(X)" for it in methods)) * is_ready,
        answers=", ".join(f"fitted.{it}(Z)" for it in methods),
    )


def module_lines(model: Any) -> str | None:
    """Arrays reach it as tensors of its own precision."""
    return CALLING if "torch" in sys.modules and isinstance(model, sys.modules["torch"].nn.Module) else None


def write_sparse(_: str, __: dict[str, Any], array: Any, put: Callable[[Any], str]) -> str:
    return f"sparse.csr_matrix({put(array)})"


def write_dataset(_: str, __: dict[str, Any], arrays: Any, put: Callable[[Any], str]) -> str:
    """For a relation in Python."""
    return put(arrays)


ADAPTERS.extend([estimator_lines, module_lines])
ALIASES["sparse"] = "scipy.sparse"
BUILDERS["sparse matrix"] = Builder(write_sparse, {"scipy": "scipy"}, {})
BUILDERS["dataset"] = Builder(write_dataset, {"numpy": "numpy"}, {})
