"""A result as data that two versions of a program can be compared by, though each has classes of its own.

An object becomes a dict, in which each key is the Python that gets that part from `{}`. morphcheck-compare's
difference.rs reads these.
"""

from __future__ import annotations

import collections.abc
import dataclasses
import enum
import functools
import itertools
import os
import pathlib
import re
import sys
import types

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

CLASS, PRIVATE, RAISES = "type({}).__name__", "<private>", "<raises>"
# Of an iterator so many items are taken, and fewer of one within another.
MOST_ITEMS, MOST_INNER_ITEMS = 500, 50
DEEPEST = 12
SCALARS = (bool, float, complex, bytes, type(None))
ADDRESS = re.compile(" at 0x[0-9a-f]+")


def as_in_the_checkout(text: str) -> str:
    """That a version runs from a copy of the files is our doing, and no difference."""
    text = text.replace(os.environ.get("MORPHCHECK_TREE", ""), "")
    finders: list[Any] = [it for it in sys.meta_path if type(it).__name__ == "RevisionFinder"]
    for finder in finders:
        text = text.replace(finder.real_tree[:-1], finder.checkout[:-1])
    return ADDRESS.sub("", text)


class Observation:
    def __init__(self, package: str) -> None:
        """The objects of `package` are opened. Other libraries' stay as they are, for the registry of kinds."""
        self.package = package
        self.open: list[int] = []
        self.in_iterator = self.in_property = False

    def of(self, value: Any) -> Any:
        kind = type(value)
        if kind is str:
            return as_in_the_checkout(value) if "/" in value else ADDRESS.sub("", value)
        if kind is int:
            return value if value.bit_length() < 120 else {CLASS: "int", "hex({})": hex(value)}
        if kind in SCALARS:
            return value
        if id(value) in self.open or len(self.open) >= DEEPEST:
            return {CLASS: kind.__name__, PRIVATE: {} if id(value) in self.open else {"": self.text(repr, value)}}
        self.open.append(id(value))
        try:
            return self.opened(value)
        finally:
            self.open.pop()

    def opened(self, value: Any) -> Any:
        kind = type(value)
        if kind is list or kind is tuple:
            return kind(map(self.of, value))
        if kind is dict and all(type(it) in (str, int, *SCALARS) for it in value):
            return {key: self.of(it) for key, it in value.items()}
        if kind is set and all(type(it) in (str, int, *SCALARS) for it in value):
            return value
        if isinstance(value, collections.abc.Iterator):
            return self.items(value)
        if kind in (types.FunctionType, types.MethodType, functools.partial):
            return {CLASS: "<function>", PRIVATE: self.captured(value)}
        if isinstance(value, pathlib.PurePath):
            return {CLASS: kind.__name__, "str({})": self.of(str(value))}
        if isinstance(value, (type, types.ModuleType)):
            return {CLASS: kind.__name__, "{}.__name__": value.__name__}
        is_own = kind.__module__.partition(".")[0] == self.package and not hasattr(kind, "__array__")
        is_container = isinstance(value, (list, tuple, dict, set, frozenset, collections.deque, BaseException))
        is_generic = is_container or dataclasses.is_dataclass(value) or kind is types.SimpleNamespace
        return self.instance(value) if is_own or is_generic else value

    def items(self, iterator: Any) -> Any:
        """A generator, a `map` and a `chain` are one type. An error on the way is the call's."""
        count, outer = MOST_INNER_ITEMS if self.in_iterator else MOST_ITEMS, self.in_iterator
        self.in_iterator = True
        try:
            return {
                CLASS: "<iterator>",
                f"list(islice({{}}, {count}))": [*map(self.of, itertools.islice(iterator, count))],
            }
        finally:
            self.in_iterator = outer

    def captured(self, function: Any) -> dict[str, Any]:
        """A function that is returned is not called, so only its being made in the same way shows it to be the same."""
        if type(function) is functools.partial:
            return {"function": self.of(function.func), "arguments": self.of((function.args, function.keywords))}
        cells = [it.cell_contents for it in getattr(function, "__closure__", None) or () if it != types.CellType()]
        return {"name": getattr(function, "__name__", ""), "cells": self.of(cells)}

    def text(self, read: Any, value: Any) -> Any:
        try:
            return self.of(read(value))
        except Exception as error:
            return {RAISES: type(error).__name__}

    def instance(self, value: Any) -> dict[str, Any]:
        kind: Any = type(value)
        found: dict[str, Any] = {CLASS: kind.__name__}
        slots = [
            name for base in kind.__mro__ for name, it in vars(base).items() if type(it) is types.MemberDescriptorType
        ]
        names = [
            *getattr(value, "__dict__", ()),
            *(it for it in slots if not it.startswith("__") and hasattr(value, it)),
        ]
        if isinstance(value, enum.Enum):
            return {**found, "{}.name": value.name, "{}.value": self.of(value.value)}
        found.update((f"{{}}.{it}", self.of(getattr(value, it))) for it in names if not it.startswith("_"))
        private = {it: self.of(getattr(value, it)) for it in names if it.startswith("_")}
        if self.in_property:
            return {**found, **self.contents(value)}
        # A property may give another such object, and so on without end.
        self.in_property = True
        try:
            for name in public_properties(kind):
                found[f"{{}}.{name}"] = self.text(functools.partial(lambda own, it: getattr(it, own), name), value)
        finally:
            self.in_property = False
        found.update(self.contents(value))
        for read in (repr, str):
            if isinstance(getattr(kind, f"__{read.__name__}__"), types.FunctionType) and is_written(
                kind, read.__name__
            ):
                found[f"{read.__name__}({{}})"] = self.text(read, value)
        return {**found, PRIVATE: private}

    def contents(self, value: Any) -> dict[str, Any]:
        for base in (int, float, str, bytes):
            if isinstance(value, base):
                return {f"{base.__name__}({{}})": self.text(base, value)}
        if isinstance(value, BaseException):
            return {"{}.args": self.of(value.args)}
        if isinstance(value, collections.abc.Mapping) and type(value).__name__ == "OrderedDict":
            return {"list({}.items())": self.text(lambda it: list(it.items()), value)}
        if isinstance(value, collections.abc.Mapping):
            return {"sorted({}.items(), key=repr)": self.text(lambda it: sorted(it.items(), key=repr), value)}
        if isinstance(value, collections.abc.Set):
            return {"sorted({}, key=repr)": self.text(lambda it: sorted(it, key=repr), value)}
        if isinstance(value, collections.abc.Iterable):
            return {
                f"list(islice({{}}, {MOST_ITEMS}))": self.text(lambda it: [*itertools.islice(it, MOST_ITEMS)], value)
            }
        return {}


@functools.lru_cache(1024)
def public_properties(cls: Any) -> list[str]:
    members = {name: it for base in reversed(cls.__mro__) for name, it in vars(base).items() if name[:1] != "_"}
    return [name for name, it in members.items() if "property" in type(it).__name__.lower()]


def is_written(cls: Any, method: str) -> bool:
    """One that a dataclass or a named tuple generates only says the fields again, with every digit."""
    function = getattr(cls, f"__{method}__")
    return not hasattr(cls, "_fields") and not getattr(
        function, "__wrapped__", function
    ).__code__.co_filename.startswith("<")
