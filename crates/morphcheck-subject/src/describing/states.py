"""Calls that bring a fresh object into another state, so that its methods aren't tried on empty ones alone."""

from __future__ import annotations

import contextlib
import inspect
import itertools

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Step = tuple[str, tuple[Any, ...]]

MOST_METHODS, MOST_CHANGERS = 60, 12
# Three values of each sort, for a method's first, second and third argument.
SORTS: list[list[Any]] = [[2, 0, 1], ["b", "a", "c"], [[3, 1], [2], [1, 1]], [{"b": 2}, {"a": 1}, {"c": 0}]]


def calls_of(method: Any, name: str) -> list[list[Step]]:
    """For each sort of argument, three calls."""
    try:
        parameters = [*inspect.signature(method).parameters.values()]
    except (TypeError, ValueError):
        return []
    needed = sum(it.default is it.empty and it.kind <= it.POSITIONAL_OR_KEYWORD for it in parameters)
    counts = [needed] if needed or not parameters else [1, 0]
    return [
        [(name, tuple(sort[(turn + at) % 3] for at in range(count))) for turn in range(3)]
        for count in counts
        for sort in SORTS[: None if count else 1]
    ]


def after(make: Callable[[], Any], steps: list[Step], look: Callable[[Any], Any]) -> str | None:
    """An object's state after these calls, unless one fails."""
    with contextlib.suppress(Exception):
        instance = make()
        for name, arguments in steps:
            getattr(instance, name)(*(it.copy() if isinstance(it, (list, dict)) else it for it in arguments))
        return repr(look(instance))
    return None


def changers(make: Callable[[], Any], start: list[Step], look: Callable[[Any], Any]) -> list[list[Step]]:
    """For each method that changes the object's state after `start`, some calls that do."""
    instance, state = make(), after(make, start, look)
    found: list[list[Step]] = []
    names = [it for it in dir(type(instance)) if not it.startswith("_") or it in ("__setitem__", "__delitem__")]
    methods = [it for it in names if inspect.isroutine(inspect.getattr_static(instance, it))]
    for name in methods[:MOST_METHODS]:
        tries = (it[:count] for it in calls_of(getattr(instance, name), name) for count in (3, 1))
        found += itertools.islice((it for it in tries if after(make, start + it, look) not in (state, None)), 1)
    return found[:MOST_CHANGERS]


def histories(make: Callable[[], Any], look: Callable[[Any], Any]) -> list[list[Step]]:
    """Calls of one method; and those that only then have something to change, such as a removal."""
    if after(make, [], look) is None or after(make, [], look) != after(make, [], look):
        return []
    first = changers(make, [], look)
    return first + [start + more[:1] for start in first[:2] for more in changers(make, start, look)]
