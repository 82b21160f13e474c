"""Describes any Python value that formulas have no type for: by its kind if it has one, else by its fields."""

from __future__ import annotations

import collections.abc
import functools
import importlib
import re
import sys
import types

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from kinds import CONTENT, MAKERS, OPAQUE, OWN, PLAIN, READERS, READINGS, Description, Reader, registered_name
    from pickling import class_named, constant_name, dumps, is_importable, loads, made

MOST_LETTERS = 200
ADDRESS = " at 0x[0-9a-f]+"


def class_name(cls: type) -> str:
    return f"{cls.__module__}:{cls.__qualname__}"


@functools.lru_cache(1024)
def readers_of(cls: Any) -> list[Reader]:
    return [READERS[name] for name in map(registered_name, cls.__mro__) if name in READERS]


@functools.lru_cache(1024)
def record_fields(cls: Any) -> tuple[str, ...] | None:
    """The fields of a dataclass or named tuple that they say everything about, and that can be found by its name."""
    if not is_importable(cls):
        return None
    if issubclass(cls, tuple):
        return cls._fields if hasattr(cls, "_make") and cls.__eq__ is tuple.__eq__ else None
    if not hasattr(cls, "__dataclass_fields__") or readers_of(cls) or issubclass(cls, BaseException):
        return None
    fields = sys.modules["dataclasses"].fields(cls)
    is_generated = getattr(getattr(cls.__eq__, "__code__", None), "co_filename", "").startswith("<string>")
    return tuple(it.name for it in fields) if is_generated and all(it.compare for it in fields) else None


class Recipe:
    """A call of a class that is yet to be made, so that each version of a subject makes an object of its own."""

    def __init__(self, arguments: dict[Any, Any]) -> None:
        """They go by name, or by position under numbers."""
        self.arguments = arguments


@functools.lru_cache(1024)
def recipe_class(name: str) -> Any:
    """`name` is that of a record's class: `new module:Class`."""
    module, _, path = name.partition(":")
    return type("Recipe", (Recipe,), {"__module__": module, "__qualname__": path})


def as_record(value: Any) -> dict[str, Any] | None:
    if isinstance(value, Recipe):
        return value.arguments
    if type(value) is types.SimpleNamespace:
        return vars(value)
    cls: Any = type(value)
    names = record_fields(cls)
    if names is None or not all(name in names for name in getattr(value, "__dict__", ())):
        return None
    return {name: getattr(value, name) for name in names} if all(hasattr(value, name) for name in names) else None


def from_record(name: str, fields: dict[str, Any]) -> Any:
    if name.startswith("new "):
        return recipe_class(name)(fields)
    cls: Any = class_named(name)
    if hasattr(cls, "_make"):
        return cls._make(fields.values())
    instance = cls.__new__(cls)
    for field, value in fields.items():
        object.__setattr__(instance, field, value)
    return instance


def uncompared(cls: type) -> list[str]:
    return [name for name, field in getattr(cls, "__dataclass_fields__", {}).items() if not field.compare]


def fields_of(value: Any) -> dict[str, Any] | None:
    """What `copy` would take from it. None if it has state that Python can't read."""
    cls: Any = type(value)
    try:
        reduced = value.__reduce_ex__(4)
    except Exception:
        return None
    if isinstance(reduced, str):
        return {"its name": f"{getattr(value, '__module__', '')}:{reduced}"}
    parts: list[Any] = [*reduced, None, None, None]
    arguments, state, items, pairs = parts[1:5]
    if type(state) is tuple and len(state) == 2 and all(it is None or type(it) is dict for it in state):
        state = {**(state[0] or {}), **(state[1] or {})}
    fields = dict(state) if type(state) is dict else {} if state is None else {"its state": state}
    others = {"its arguments": [it for it in arguments if it is not cls], "its items": [*(items or ()), *(pairs or ())]}
    fields.update((name, part) for name, part in others.items() if part)
    ignored = uncompared(cls)
    return {
        name: part
        for name, part in fields.items()
        if name not in ignored and not isinstance(getattr(cls, str(name), None), functools.cached_property)
    }


def as_table(root: Any) -> list[Any]:
    """The fields of each object that `root` reaches, with numbers for the objects in them, so that it ends."""
    numbers, waiting = {id(root): 0}, [root]

    def outline(value: Any) -> str:
        fields = getattr(value, "__dict__", {"": value})
        return repr([it for it in fields.values() if isinstance(it, (int, float, str))])

    def linked(value: Any) -> Any:
        cls: Any = type(value)
        if isinstance(value, dict):
            pairs = [(linked(key), linked(item)) for key, item in value.items()]
            return dict(pairs) if all(type(key) is str for key in value) else pairs
        if isinstance(value, (list, tuple, set, frozenset)):
            return [linked(it) for it in (value if isinstance(value, (list, tuple)) else sorted(value, key=outline))]
        # A bound method or a closure may lead back to the object that holds it.
        leads_on = cls is types.MethodType or (cls is types.FunctionType and value.__closure__)
        if not leads_on and (cls.__module__ == "builtins" or readers_of(cls) or fields_of(value) is None):
            return value
        if id(value) not in numbers:
            numbers[id(value)] = len(waiting)
            waiting.append(value)
        return f"<object {numbers[id(value)]}>"

    def own_fields(value: Any) -> Any:
        if type(value) is not types.FunctionType:
            return fields_of(value)
        return [value.__qualname__, [cell.cell_contents for cell in value.__closure__ or ()]]

    return [(class_name(type(it)), linked(own_fields(it))) for it in waiting]


def plain_of(value: Any) -> Any:
    """What a formula's functions see of a class that says it is an array. Comparisons see more."""
    if not (hasattr(type(value), "__array__") or hasattr(value, "__array_interface__")):
        return None
    try:
        array = importlib.import_module("numpy").asarray(value)
    except Exception:
        return None
    return array[()] if array.dtype.kind in "biufc" else None


def inner_parts(values: list[Any]) -> list[Any]:
    """What a call could change in place within lists, tuples and dicts. A copy gives its own in the same order."""
    waiting, parts, seen = list(values), [], set(map(id, values))
    for value in waiting:
        for item in value.values() if type(value) is dict else value if type(value) in (list, tuple) else ():
            if not isinstance(item, (int, float, str, bytes, type(None))) and id(item) not in seen:
                seen.add(id(item))
                waiting.append(item)
                parts.append(item)
    return parts


class Rest:
    """What was left in an iterator. Reading that used it up, so the next call gets another over the same items."""

    def __init__(self, items: list[Any]) -> None:
        self.items = items


def lasting(value: Any) -> Any:
    is_iterator = type(value).__module__ in ("builtins", "itertools") and isinstance(value, collections.abc.Iterator)
    return Rest(list(value)) if is_iterator else value


def describe(value: Any, is_tangled: bool) -> Description:
    cls: Any = type(value)
    for reader in readers_of(cls):
        if description := reader(value):
            return description
    if cls is object:
        place = constant_name(value)
        return Description(CONTENT, labels=":".join(place)) if place else Description(OPAQUE)
    if isinstance(value, (collections.abc.MappingView, types.MappingProxyType)) and cls.__module__ == "builtins":
        items = dict(value) if isinstance(value, types.MappingProxyType) else list(value)  # type: ignore[call-overload]
        return Description(OWN if isinstance(value, collections.abc.Set) else PLAIN, plain=items)
    fields = fields_of(value)
    content: Any = {"its objects": as_table(value)} if is_tangled and fields is not None else fields
    has_own = cls.__eq__ is not object.__eq__
    # Fields that `==` leaves out still tell two states of a node apart.
    form = " ".join(repr(getattr(value, name, None)) for name in uncompared(cls))
    equality = OWN if has_own else OPAQUE if fields is None else CONTENT
    return Description(equality, form=re.sub(ADDRESS, "", form), content=content, plain=plain_of(value))


def text_of(value: Any) -> str:
    """Its `repr`, if that is short and the same in every process."""
    try:
        is_long = isinstance(value, collections.abc.Sized) and len(value) > MOST_LETTERS
        text = "" if is_long else repr(value)
    except Exception:
        return ""
    text = re.sub(ADDRESS, "", text) if callable(value) else text
    return text if len(text) <= MOST_LETTERS and "\n" not in text and " at 0x" not in text else ""


def parts_of(value: Any, is_tangled: bool) -> tuple[Description, list[str], bytes | None]:
    """Its description; its class, kind, form, text and reading; and its pickle, if it needs one and can have one."""
    if type(value) is Rest:
        description, name, value = Description(PLAIN, plain=value.items), "builtins:iterator", iter(value.items)
    else:
        description, name = describe(value, is_tangled), class_name(type(value))
    try:
        pickled = None if description.is_made else dumps(value)
    except Exception:
        pickled = None
    kind = description.kind if pickled or description.is_made or description.kind not in MAKERS else ""
    text = description.text or ""
    if description.text is None and description.equality in (CONTENT, OWN) and not is_tangled:
        text = text_of(value)
    return description, [name, kind or name, description.form, text, READINGS.get(kind, "")], pickled


def rebuilt(name: str, kind: str, form: str, pickled: bytes | None, plain: Any) -> Any:
    if pickled is not None:
        return loads(pickled)
    if kind == "record":
        return from_record(name, plain)
    if kind in MAKERS:
        return made(kind, form, plain)
    raise TypeError("Python can't pickle it")
