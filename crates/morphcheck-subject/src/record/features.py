"""What tells one call from another: a few words for each argument, and its size. Nothing here runs the value's code."""

from __future__ import annotations

import gc
import itertools
import sys
import types

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

CONTAINERS = (list, tuple, set, frozenset)
MOST_PARTS = 50_000
MOST_OPTION_LETTERS = 24


def is_array(value: Any) -> bool:
    return issubclass(type(value), getattr(sys.modules.get("numpy"), "ndarray", ()))


def type_words(value: Any, depth: int = 0) -> str:
    """Such as `f8[2]` for a float64 array with two axes, or `list(int)`."""
    kind = type(value)
    if is_array(value):
        name = "" if kind.__name__ == "ndarray" else f"{kind.__name__} "
        return f"{name}{value.dtype.kind}{value.dtype.itemsize}[{value.ndim}]"
    if kind in CONTAINERS and depth < 2:
        return f"{kind.__name__}({','.join(sorted({type_words(it, depth + 1) for it in itertools.islice(value, 4)}))})"
    return kind.__name__


def option_words(value: Any) -> str | None:
    """Its value, if it could be an option's."""
    kind = type(value)
    if kind is bool or (kind is str and len(value) <= MOST_OPTION_LETTERS and "/" not in value):
        return repr(value)
    if kind in (int, float):
        return repr(value) if value in (-1, 0, 1, 2, 3) or value != value else "negative" if value < 0 else "positive"
    if kind is tuple and len(value) <= 3 and all(type(it) is int for it in value):
        return f"({', '.join(str(option_words(it)) for it in value)})"
    if issubclass(kind, type):
        return str(value.__name__)
    return repr(vars(value).get("_name_")) if kind.__class__.__module__ == "enum" else None


def glance(args: tuple[Any, ...], keywords: dict[str, Any]) -> tuple[Any, Any]:
    """The arguments' types; and those with their options, dtypes and rough sizes. Far quicker than the words above."""
    kinds, details = [*keywords], []
    ndarray = getattr(sys.modules.get("numpy"), "ndarray", None)
    for value in (*args, *keywords.values()):
        kind = type(value)
        kinds.append(kind.__name__)
        if kind is bool or (kind is str and len(value) <= MOST_OPTION_LETTERS):
            details.append(value)
        elif kind is ndarray:
            details.append((value.dtype.num, value.ndim, value.size.bit_length()))
        elif kind is list or kind is tuple:
            details.append(len(value).bit_length())
    return tuple(kinds), (*kinds, *details)


def weight(values: list[Any], most: int) -> int:
    """Roughly their bytes, with those of all that they hold. The count stops once it is past `most`."""
    waiting, seen, total = list(values), set(), 0
    for value in waiting:
        kind = type(value)
        if kind in (int, float) or id(value) in seen:
            total += 8
            continue
        seen.add(id(value))
        parts: Any = ()
        if is_array(value):
            total += value.nbytes
        elif kind in (str, bytes, bytearray):
            total += len(value)
        elif kind in CONTAINERS or kind is dict:
            parts = value.values() if kind is dict else value
        elif not issubclass(kind, (type, types.ModuleType, types.FunctionType)):
            # This reaches slots and the fields of compiled classes too.
            parts = gc.get_referents(value)
        total += 8
        if total > most or len(waiting) + len(parts) > MOST_PARTS:
            return most + 1
        waiting += parts
    return total
