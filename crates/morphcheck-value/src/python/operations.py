"""What a formula does to objects, where only their own methods know the meaning. operation.rs has the other side."""

from __future__ import annotations

import ast
import builtins
import importlib.util
import itertools
import operator
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from kinds import despite_rounding

# The reply where a comparison is false, and rounding in the objects' floats may be why.
NEAR = "near"
MODULES = {"np": "numpy", "pd": "pandas"}
MOST_VALUES = 100_000
OF_ONE_OBJECT = ("len", "abs", "str", "int", "float", "bool", "list")
REDUCTIONS = ("sum", "mean", "min", "max")
OF_ITEMS = {"sum": sum, "min": min, "max": max, "sorted": sorted}


def compared(name: str, a: Any, b: Any, is_exact: bool) -> bool | str | None:
    """None where Python gives no plain yes or no."""
    compare = getattr(operator, name)
    try:
        answer = compare(a, b)
        if not isinstance(answer, bool):
            shapes = {tuple(it.shape) for it in (a, b) if getattr(it, "shape", ())}
            if "bool" not in str(getattr(answer, "dtype", "")) or len(shapes) > 1:
                return None
            answer = bool(answer.all())
        if answer or name in ("lt", "gt"):
            return answer
        excused = None if is_exact else despite_rounding(compare, a, b)
        return NEAR if excused is None else excused
    except Exception:
        return None


def subscript(parts: list[Any]) -> Any:
    keys = tuple(... if part is None else slice(*part) if len(part) == 3 else part[0] for part in parts)
    return keys[0] if len(keys) == 1 else keys


def function(name: str, arguments: list[Any]) -> Any:
    """A formula's function, with its defaults filled in. NotImplemented leaves it to the formula."""
    first, *rest = arguments
    if name in ("min", "max") and len(first) == 1:
        first = first[0]
    name = name.replace("np.", "")
    ufunc = getattr(sys.modules.get("numpy"), name, None)
    if name in OF_ONE_OBJECT and type(first) not in (list, tuple, set, dict):
        return getattr(builtins, name)(first)
    if name == "asarray" and hasattr(first, "__array_ufunc__"):
        # This begins each `np.NAME(...)`, and NumPy would leave the labels on.
        return first
    if name == "round":
        return round(first, *rest[:1])
    if name in OF_ITEMS and type(first) in (list, tuple, set) and not any(rest):
        reduce: Callable[[Any], Any] = OF_ITEMS[name]  # type: ignore[assignment]
        return sum(list(first)[1:], next(iter(first))) if name == "sum" else reduce(first)
    is_more_than_elements = hasattr(first, "units") or hasattr(first, "mask")
    if name in REDUCTIONS and is_more_than_elements and hasattr(first, "__array_function__") and not any(rest):
        return getattr(first, name)(axis=rest[0] if rest else None)
    if hasattr(ufunc, "nin") and any(hasattr(it, "__array_ufunc__") for it in arguments):
        return ufunc(*arguments[: ufunc.nin])  # type: ignore[misc, union-attr]
    return NotImplemented


def method(name: str, args: list[Any], keywords: dict[str, Any]) -> Any:
    """That of the first argument, or a module's function such as `np.linalg.norm`."""
    module, _, name = name.rpartition(".")
    if not module:
        return getattr(args[0], name)(*args[1:], **keywords)
    return getattr(importlib.import_module(module.replace("np", "numpy")), name)(*args, **keywords)


OPERATIONS: dict[str, Callable[..., Any]] = {
    "compare": lambda questions: [compared(*question) for question in questions],
    "attribute": getattr,
    "index": lambda value, parts: value[subscript(parts)],
    "method": method,
    "items": list,
    "function": function,
}


def operate(name: str, *operands: Any) -> tuple[bool, Any]:
    """Whether it gave a result; and that, or why not."""
    try:
        result = (OPERATIONS.get(name) or getattr(operator, name))(*operands)
    except Exception as error:
        return False, f"{type(error).__name__}: {error}"[:300]
    return (False, "") if result is NotImplemented else (True, result)


def evaluated(expression: str, module: Any) -> tuple[Any, ...]:
    """The values of a `python` input. Its names are those of the subject's module, `np`, and any module's."""
    tree, names = ast.parse(expression.strip(), mode="eval"), {}
    for name in {it.id for it in ast.walk(tree) if isinstance(it, ast.Name)}:
        if hasattr(module, name):
            names[name] = getattr(module, name)
        elif not hasattr(builtins, name) and importlib.util.find_spec(MODULES.get(name, name)):
            names[name] = importlib.import_module(MODULES.get(name, name))
    values = eval(compile(tree, "<input>", "eval"), names)
    if isinstance(values, (str, bytes, dict)) or not hasattr(values, "__iter__"):
        raise TypeError(f"it gives a {type(values).__name__}, and not a list of values")
    return tuple(itertools.islice(values, MOST_VALUES + 1))
