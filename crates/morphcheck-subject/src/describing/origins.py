"""Where things come from: the source that makes an argument again, and the functions that do a call's work."""

from __future__ import annotations

import ast
import contextlib
import dataclasses
import enum
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from examples import TAG


def public_path(value: Any, imports: set[str]) -> str | None:
    """By the shortest module that offers it."""
    name = getattr(value, "__qualname__", getattr(value, "__name__", ""))
    parts = (getattr(value, "__module__", None) or type(value).__module__).split(".")
    for module in (".".join(parts[:count]) for count in range(1, len(parts) + 1)):
        if getattr(sys.modules.get(module), name, None) is value:
            if module in ("builtins", "numpy"):
                return f"np.{name}" if module == "numpy" else str(name)
            imports.add(f"import {module}")
            return f"{module}.{name}"
    return None


def source_of(value: Any, imports: set[str]) -> str:
    """An expression, in which `np` is NumPy. It adds the lines that it needs to `imports`."""
    cls = type(value)
    with contextlib.suppress(Exception):
        if cls.__module__ == "builtins" and repr(ast.literal_eval(repr(value))) == repr(value):
            return repr(value)
    if cls in (list, tuple, set, frozenset):
        items = "".join(f"{source_of(it, imports)}, " for it in value)
        return (
            f"[{items[:-2]}]"
            if cls is list
            else f"({items[:-1]})"
            if cls is tuple
            else f"{cls.__name__}([{items[:-2]}])"
        )
    if cls is dict:
        return (
            "{" + ", ".join(f"{source_of(key, imports)}: {source_of(it, imports)}" for key, it in value.items()) + "}"
        )
    if cls in (float, complex):
        return f'{cls.__name__}("{value}")'
    if (
        cls.__module__.startswith("numpy")
        and hasattr(value, "newbyteorder")
        and hasattr(value, "kind")
        and not value.names
    ):
        return f'np.dtype("{value}")'
    if cls.__module__ == "numpy" and hasattr(value, "dtype") and value.dtype.kind in "biufcSU":
        made = f'np.array({source_of(value.tolist(), imports)}, dtype="{value.dtype}")'
        return made if cls.__name__ == "ndarray" else f"{made}[()]"
    if text := getattr(value, TAG, ""):
        imports.update([text] if text.startswith("def ") else [])
        return str(value.__name__ if text.startswith("def ") else text)
    if path := public_path(value, imports):
        return path
    needs: set[str] = set()
    if maker := public_path(cls, needs):
        fields = getattr(cls, "_fields", None) or (
            dataclasses.is_dataclass(cls) and [it.name for it in dataclasses.fields(cls) if it.init]
        )
        if isinstance(value, enum.Enum) or fields:
            imports |= needs
            given = ", ".join(f"{it}={source_of(getattr(value, it), imports)}" for it in fields or ())
            return (
                f"{maker}({given})"
                if fields
                else f"{maker}.{value.name}"
                if value.name
                else f"{maker}({value.value!r})"
            )
    # The host's own pickles may name its module.
    imports.add("import pickle")
    return f"pickle.loads({__import__('pickle').dumps(value, 4)!r})"


def is_worked_out(result: Any, arguments: list[Any]) -> bool:
    """It is neither an argument, as from a function that checks one, nor room for a result."""
    if not hasattr(arguments[0], "ndim"):
        return isinstance(result, (list, str, float)) and not any(it is result for it in arguments)
    np = sys.modules["numpy"]
    is_blank = not isinstance(result, (np.ndarray, float)) or (np.size(result) > 1 and not np.any(result))
    return not is_blank and not any(np.array_equal(it, result) for it in arguments)


def working_functions(function: Any, args: list[Any], keywords: dict[str, Any]) -> list[str]:
    """Those of its package that compute something from its data in this call, and the function itself."""
    package = (getattr(function, "__module__", None) or "").partition(".")[0]
    found = {f"{getattr(function, '__module__', '')}:{getattr(function, '__name__', '')}"}
    given: dict[int, list[Any]] = {}
    data = [it for it in (*args, *keywords.values()) if hasattr(it, "ndim")] or [*args[:1], None]

    def note(frame: Any, event: str, result: Any) -> None:
        module, code = frame.f_globals.get("__name__", ""), frame.f_code
        # A decorator's wrapper is not its module's function of that name.
        if module.partition(".")[0] != package or code.co_name not in frame.f_globals:
            return
        if event == "call":
            given[id(frame)] = [it for it in frame.f_locals.values() if type(it) is type(data[0])]
        elif event == "return" and (arguments := given.pop(id(frame), None)):
            with contextlib.suppress(Exception):
                if is_worked_out(result, arguments):
                    found.add(f"{module}:{code.co_name}")

    sys.setprofile(note)
    try:
        with contextlib.suppress(Exception):
            function(*args, **keywords)
    finally:
        sys.setprofile(None)
    return sorted(found)
