"""Gives a function its arrays as the kind that `arrays` or an annotation asks for."""

from __future__ import annotations

import functools
import inspect
import re
import sys
import types

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from kinds import ANNOTATIONS, MAKERS, registered_name


def annotated_classes(function: Any) -> list[tuple[Any, list[str]]]:
    """Each parameter, with the classes that its annotation names and their bases, as "library.Class"."""
    function = getattr(function, "forward", function)
    names = getattr(inspect.unwrap(function), "__globals__", {})
    # Since 3.14, reading a signature evaluates its annotations, which may name what only a type checker imports.
    lazily: dict[str, Any] = {"annotation_format": 3} if sys.version_info >= (3, 14) else {}

    def classes(annotation: Any) -> list[str]:
        annotation = getattr(annotation, "__forward_arg__", annotation)
        if isinstance(annotation, str):
            found: list[str] = []
            for path in re.findall(r"[\w.]+", annotation):
                first, *rest = path.split(".")
                named = functools.reduce(lambda it, name: getattr(it, name, None), rest, names.get(first))
                found += classes(named) if named is not None and not isinstance(named, str) else [path]
            return found
        own = [registered_name(it) for it in getattr(annotation, "__mro__", ())]
        if isinstance(annotation, types.ModuleType):
            own = [annotation.__name__]
        parts = [*getattr(annotation, "__args__", ()), *getattr(annotation, "__constraints__", ())]
        parts += filter(None, [getattr(annotation, "__bound__", None)])
        return own + [name for part in parts for name in classes(part)]

    try:
        parameters = inspect.signature(function, **lazily).parameters.values()
    except (TypeError, ValueError):
        return []
    return [(it, classes(it.annotation)) for it in parameters]


def annotated_kinds(function: Any) -> dict[Any, str]:
    """The kind of array that each parameter's annotation asks for, by its name and by its position."""
    kinds: dict[Any, str] = {}
    for position, (parameter, named) in enumerate(annotated_classes(function)):
        wanted = [ANNOTATIONS[name] for name in named if name in ANNOTATIONS]
        if wanted and not any(name.endswith(".ndarray") for name in named):
            kinds[parameter.name] = wanted[0]
            is_rest = parameter.kind == parameter.VAR_POSITIONAL
            kinds.update(dict.fromkeys(range(position, position + (64 if is_rest else 1)), wanted[0]))
    return kinds


def with_arrays_as(kind: str, value: Any, done: dict[int, Any], refuse: Callable[[str], Exception]) -> Any:
    """`done` has those that were made already, so that one array stays one object."""
    if not holds_array(value):
        return value
    if type(value) in (list, tuple):
        return type(value)(with_arrays_as(kind, it, done, refuse) for it in value)
    if type(value) is dict:
        return {key: with_arrays_as(kind, it, done, refuse) for key, it in value.items()}
    if id(value) not in done:
        done[id(value)] = MAKERS[kind](value, "")
    if done[id(value)] is None:
        raise refuse(f'takes arrays = "{kind}", which has no form for {value.dtype} in {value.ndim} axes')
    return done[id(value)]


def holds_array(value: Any) -> bool:
    if type(value) in (list, tuple, dict):
        return any(map(holds_array, value.values() if type(value) is dict else value))
    return registered_name(type(value)) == "numpy.ndarray"


def taking(function: Any, described: Any, kind: str | None, refuse: Callable[[str], Exception]) -> Any:
    """`described` has the annotations. A relation's `answers` are results, which stay as they are."""
    kinds = {} if kind or described is not function else annotated_kinds(described)
    if not kind and not kinds:
        return function

    def call(*args: Any, **keywords: Any) -> Any:
        done: dict[int, Any] = {}

        def sent(key: Any, value: Any) -> Any:
            own = None if key == "answers" and described is not function else kind or kinds.get(key)
            return with_arrays_as(own, value, done, refuse) if own else value

        return function(*map(sent, range(len(args)), args), **{key: sent(key, it) for key, it in keywords.items()})

    call.__wrapped__ = described  # type: ignore[attr-defined]
    return call
