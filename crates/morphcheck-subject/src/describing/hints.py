"""The values that a parameter's annotation allows, and those that the function's source compares it with."""

from __future__ import annotations

import ast
import collections.abc
import contextlib
import dataclasses
import enum
import functools
import inspect
import re
import sys
import textwrap
import types
import typing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from docstring import Entry

ITEMS: dict[Any, list[Any]] = {
    int: [2, 1, 0, 3],
    float: [0.5, 2.0, 0.0, 1.5],
    str: ["b", "a", "Two words", ""],
    bytes: [b"b", b"abc", b"\0\xff", b""],
    bool: [False, True],
    complex: [1 + 2j, 0j],
}
PLAIN_KINDS = {int: "int", float: "float", bool: "bool", str: "str"}
MOST_LEVELS = 4


def resolved(annotation: Any, names: dict[str, Any]) -> Any:
    """Text that can't be evaluated, as where only a type checker imports its names, stays text."""
    text = getattr(annotation, "__forward_arg__", annotation)
    if isinstance(text, str):
        with contextlib.suppress(Exception):
            return eval(text, {**vars(typing), **names})
        return text
    return annotation


def alternatives(annotation: Any, names: dict[str, Any]) -> list[Any]:
    annotation = resolved(annotation, names)
    origin = typing.get_origin(annotation)
    if origin is typing.Union or type(annotation).__name__ == "UnionType":
        return [it for part in annotation.__args__ for it in alternatives(part, names)]
    for wrapper in ("__metadata__", "__supertype__", "__value__"):
        if wrapper in dir(annotation):
            inner = annotation.__origin__ if wrapper == "__metadata__" else getattr(annotation, wrapper)
            return alternatives(inner, names)
    return [annotation]


def list_depth(annotation: Any, names: dict[str, Any]) -> int:
    """How deep its lists of numbers nest, or 0."""
    origin, parts = typing.get_origin(annotation) or annotation, typing.get_args(annotation)
    if origin not in (list, collections.abc.Sequence, collections.abc.Iterable, collections.abc.MutableSequence):
        return 0
    inner = alternatives(parts[0], names)[0] if parts else float
    return 1 if inner in (int, float, complex) else (depth := list_depth(inner, names)) and depth + 1


def annotated_rank(annotations: list[Any], names: dict[str, Any]) -> int | None:
    """That of its lists, if all the alternatives but None state the same."""
    depths = {typing.get_args(it) and list_depth(it, names) for it in annotations if it not in (None, type(None))}
    return (depths.pop() or None) if len(depths) == 1 else None


def annotated_kinds(annotation: Any, names: dict[str, Any]) -> list[str]:
    if isinstance(annotation, str):
        return Entry(annotation).kinds()
    if list_depth(annotation, names):
        return ["array", "list", *(["whole"] if re.search(r"\[int\b", str(annotation)) else [])]
    if isinstance(annotation, type) and annotation in PLAIN_KINDS:
        return [PLAIN_KINDS[annotation]]
    if typing.get_origin(annotation) is collections.abc.Callable:
        return ["callable"]
    if typing.get_origin(annotation) is tuple and {*annotation.__args__} <= {int, float, ...}:
        return ["sequence", *(["floats"] if float in annotation.__args__ else [])]
    package = str(getattr(annotation, "__module__", "")).partition(".")[0].lower()
    return ["array", package] if re.search("array|tensor|image", str(annotation).lower()) else []


def instances(cls: Any, depth: int) -> list[Any]:
    """Of a dataclass or a named tuple: a plain one, and those that differ from it in one field."""
    names = vars(sys.modules[cls.__module__])
    fields = inspect.signature(cls).parameters.values()
    options = {it.name: annotated_values(it.annotation, names, depth + 1) for it in fields}
    plain = {it.name: options[it.name][0] for it in fields if it.default is it.empty and options[it.name]}
    found = []
    for change in [{}, *({name: value} for name, values in options.items() for value in values)]:
        with contextlib.suppress(Exception):
            found.append(cls(**{**plain, **change}))
    return found


def annotated_values(annotation: Any, names: dict[str, Any], depth: int = 0) -> list[Any]:
    found: list[Any] = []
    for own in alternatives(annotation, names) if depth < MOST_LEVELS else []:
        origin, parts = typing.get_origin(own) or own, typing.get_args(own)
        if own is None or own is type(None):
            found.append(None)
        elif origin is typing.Literal:
            found += parts
        elif not isinstance(origin, type):
            continue
        elif issubclass(origin, enum.Enum):
            found += list(origin)
        elif dataclasses.is_dataclass(origin) or hasattr(origin, "_fields"):
            found += instances(origin, depth)
        elif origin in ITEMS:
            # The catalog has more values for a whole argument.
            found += ITEMS[origin] if depth or origin not in PLAIN_KINDS else []
        elif depth or not list_depth(own, names):
            found += containers(origin, [annotated_values(it, names, depth + 1) for it in parts or (str, int)], parts)
    return found


def containers(cls: type, items: list[list[Any]], parts: tuple[Any, ...]) -> list[Any]:
    if cls is tuple and parts and ... not in parts:
        return [tuple(own[(turn + at) % len(own)] for at, own in enumerate(items)) for turn in range(3) if all(items)]
    if issubclass(cls, collections.abc.Mapping):
        return [dict(zip(items[0][:count], items[-1])) for count in (3, 1, 0)]
    if not issubclass(cls, collections.abc.Iterable) or "array" in cls.__name__.lower() or not items[0]:
        return []
    make: Any = cls if cls in (tuple, set, frozenset) else list
    with contextlib.suppress(TypeError):
        return [make(it) for it in (items[0][:3], items[0][:2] * 2, items[0][:1], [])]
    return []


@functools.lru_cache(256)
def syntax_of(function: types.FunctionType) -> list[ast.AST]:
    try:
        return list(ast.walk(ast.parse(textwrap.dedent(inspect.getsource(function)))))
    except (OSError, TypeError, SyntaxError):
        return []


def unwrapped(function: Any) -> Any:
    return inspect.unwrap(function) if callable(function) else function


def named_in(node: ast.AST, names: dict[str, Any]) -> Any:
    if isinstance(node, ast.Attribute):
        return getattr(named_in(node.value, names), node.attr, None)
    return names.get(node.id) if isinstance(node, ast.Name) else None


def compared_with(function: Any, name: str, depth: int = 0) -> list[Any]:
    """Also in the functions that it hands the parameter on to."""
    function = unwrapped(function)
    if not isinstance(function, types.FunctionType) or depth == MOST_LEVELS:
        return []

    def is_it(node: ast.AST | None) -> bool:
        return isinstance(node, ast.Name) and node.id == name

    def named(node: ast.AST) -> Any:
        return named_in(node, function.__globals__)

    def constants(node: ast.AST) -> list[Any]:
        if isinstance(node, (ast.Dict, ast.List, ast.Tuple, ast.Set)):
            return [it for part in getattr(node, "keys", getattr(node, "elts", [])) if part for it in constants(part)]
        value: Any = node.value if isinstance(node, ast.Constant) else named(node)
        return (
            sorted(value, key=repr)
            if type(value) in (set, frozenset)
            else [*value]
            if type(value) in (dict, list, tuple)
            else [value]
        )

    found: list[Any] = []
    for node in syntax_of(function):
        if isinstance(node, ast.Compare) and is_it(node.left):
            found += constants(node.comparators[0])
        elif isinstance(node, ast.Subscript) and is_it(node.slice):
            found += constants(node.value)
        elif is_it(getattr(node, "subject", None)):
            patterns = [it for case in getattr(node, "cases", []) for it in ast.walk(case.pattern)]
            found += [it.value for it in patterns if isinstance(it, ast.Constant)]
        elif isinstance(node, ast.Call) and inspect.isfunction(callee := unwrapped(named(node.func))):
            given = [
                *zip(callee.__code__.co_varnames, node.args),
                *((it.arg, it.value) for it in node.keywords),
            ]
            found += [
                it for own, value in given if own and is_it(value) for it in compared_with(callee, own, depth + 1)
            ]
    return [it for it in found if type(it) is str or (depth == 0 and type(it) in (int, float) and abs(it) <= 1000)]
