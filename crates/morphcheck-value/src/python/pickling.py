"""Objects as bytes, for the next call. Beyond `pickle`, this carries lambdas, local classes and sentinels."""

from __future__ import annotations

import functools
import importlib
import importlib.machinery
import importlib.util
import io
import marshal
import os
import pickle
import sys
import types

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from kinds import ANNOTATIONS, MAKERS, READERS, REDUCERS, registered_name, with_attribute

# Every Python from 3.8 reads it.
PROTOCOL = 4
# A linked list takes several levels for each link.
RECURSION_LIMIT = 12_000
MOST_LOCAL_CLASSES = 1000
# Each loads the files of the suite's other hosts, whose classes this one may be given.
NEIGHBOURS: list[Callable[[], None]] = []
# Where those hosts import from.
NEIGHBOURS_FOLDERS: list[str] = []
# Kept alive, since nothing else may hold a class that a call has made.
LOCAL_CLASSES: dict[int, type] = {}
# By class: the module and the path of each instance that has a name, by its id.
CONSTANTS: dict[type, dict[int, tuple[str, str, Any]]] = {}


def module_named(name: str) -> types.ModuleType:
    try:
        return sys.modules.get(name) or importlib.import_module(name)
    except ImportError:
        while NEIGHBOURS and name not in sys.modules:
            NEIGHBOURS.pop()()
        return importlib.import_module(name)


def at_path(found: Any, path: str) -> Any:
    for name in path.split("."):
        found = getattr(found, name, None)
    return found


def is_importable(value: Any) -> bool:
    return at_path(sys.modules.get(value.__module__), value.__qualname__) is value


def local_class(module: str, path: str, address: int = 0, fields: tuple[str, ...] | None = None) -> type:
    """A fork has its parent's classes at their addresses. Elsewhere the latest of that name stands for it."""
    known = [LOCAL_CLASSES[address]] if address in LOCAL_CLASSES else []
    named: list[type] = [it for it in known if it.__qualname__ == path] or [
        it for it in all_classes() if (it.__module__, it.__qualname__) == (module, path)
    ]
    if exact := [it for it in named if id(it) == address]:
        return LOCAL_CLASSES.setdefault(address, exact[0])
    if fields is not None:
        named = [it for it in named if getattr(it, "_fields", None) == fields]
        return named[-1] if named else importlib.import_module("collections").namedtuple(path.split(".")[-1], fields)
    if not named:
        raise pickle.UnpicklingError(f"the class {path} is not in {module}; define it at the top of a module")
    return named[-1]


def all_classes() -> list[type]:
    found: dict[int, type] = {id(object): object}
    waiting: list[type] = [object]
    for cls in waiting:
        below: list[type] = type.__subclasses__(cls)
        fresh = [it for it in below if id(it) not in found]
        found.update((id(it), it) for it in fresh)
        waiting += fresh
    return waiting


def class_named(name: str) -> type:
    module, _, path = name.partition(":")
    found = at_path(module_named(module), path)
    return found if isinstance(found, type) else local_class(module, path)


def bare_function(magic: bytes, code: bytes, module: str | None) -> types.FunctionType:
    if magic != importlib.util.MAGIC_NUMBER:
        raise pickle.UnpicklingError("it holds a function that another version of Python compiled")
    compiled = marshal.loads(code)
    names = vars(module_named(module)) if module else {"__builtins__": __builtins__}
    return types.FunctionType(compiled, names, closure=tuple(types.CellType() for _ in compiled.co_freevars))


def fill_function(function: types.FunctionType, state: tuple[dict[str, Any], list[Any], dict[str, Any]]) -> None:
    attributes, captured, names = state
    for name, value in attributes.items():
        setattr(function, name, value)
    for cell, value in zip(function.__closure__ or (), captured):
        cell.cell_contents = value
    function.__globals__.update(names)


def global_names(code: types.CodeType) -> list[str]:
    nested = [it for it in code.co_consts if isinstance(it, types.CodeType)]
    return [*code.co_names, *(name for it in nested for name in global_names(it))]


def reduced_function(function: types.FunctionType) -> tuple[Any, ...]:
    own = function.__globals__
    module = own.get("__name__") if getattr(sys.modules.get(own.get("__name__", "")), "__dict__", None) is own else None
    names = {} if module else {name: own[name] for name in global_names(function.__code__) if name in own}
    kept = ("__defaults__", "__kwdefaults__", "__name__", "__qualname__", "__module__", "__dict__")
    captured = [cell.cell_contents for cell in function.__closure__ or ()]
    state = ({name: getattr(function, name) for name in kept}, captured, names)
    arguments = (importlib.util.MAGIC_NUMBER, marshal.dumps(function.__code__, 2), module)
    return bare_function, arguments, state, None, None, fill_function


def constant_name(value: Any) -> tuple[str, str] | None:
    """Where an object that only equals itself stands as a constant, so that `is` can still find it."""
    cls = type(value)
    if cls not in CONSTANTS:
        modules = list(sys.modules.items()) if cls is object else [(cls.__module__, sys.modules.get(cls.__module__))]
        places = [(name, "", vars(module)) for name, module in modules if type(module) is types.ModuleType]
        places.append((cls.__module__, f"{cls.__qualname__}.", dict(vars(cls)) if is_importable(cls) else {}))
        CONSTANTS[cls] = {
            id(it): (module, prefix + name, it)
            for module, prefix, names in reversed(places)
            for name, it in list(names.items())
            if type(it) is cls
        }
    found = CONSTANTS[cls].get(id(value))
    return found and found[:2]


def constant(module: str, path: str, copy: bytes) -> Any:
    """The constant itself, unless it has changed since."""
    found = at_path(module_named(module), path)
    return found if found is not None and dumps(found, keeps_constants=False) == copy else loads(copy)


def made(kind: str, form: str, plain: Any) -> Any:
    array = plain if type(plain) is dict else importlib.import_module("numpy").asarray(plain)
    value = MAKERS[kind](array, form)
    return array if value is None else value


def view_of(name: str, items: list[Any]) -> Any:
    pairs = items if name == "items" else enumerate(items) if name == "values" else zip(items, items)
    return getattr(dict(pairs), name)()


class Pickler(pickle.Pickler):
    keeps_constants = True

    def reducer_override(self, value: Any) -> Any:
        cls: Any = type(value)
        if isinstance(value, type):
            if value.__module__ == "builtins" or is_importable(value):
                return NotImplemented
            if len(LOCAL_CLASSES) > MOST_LOCAL_CLASSES:
                LOCAL_CLASSES.clear()
            LOCAL_CLASSES[id(value)] = value
            fields = getattr(value, "_fields", None) if value.__bases__ == (tuple,) else None
            return local_class, (value.__module__, value.__qualname__, id(value), fields)
        if cls is types.FunctionType:
            return NotImplemented if is_importable(value) else reduced_function(value)
        if isinstance(value, types.ModuleType):
            return module_named, (value.__name__,)
        if cls.__module__ == "builtins" and cls.__name__ in ("dict_keys", "dict_values", "dict_items"):
            return view_of, (cls.__name__[5:], list(value))
        if cls is types.MappingProxyType:
            return mapping_proxy, (dict(value),)
        if cls is memoryview and (value.format, value.ndim) == ("B", 1):
            return memoryview, (bytearray(value),)
        if (name := registered_name(cls)) in REDUCERS and (reduced := REDUCERS[name](value)):
            return reduced
        if name in ANNOTATIONS and (description := READERS[name](value)):
            # A tensor's own pickle holds an address, and loses its gradient.
            arguments = (description.kind, description.form, description.plain)
            if description.is_made:
                return made, arguments
            if getattr(value, "is_leaf", False) and value.grad is not None:
                return made, arguments, ("grad", value.grad), None, None, with_attribute
        may_be_constant = self.keeps_constants and cls.__eq__ is object.__eq__ and not callable(value)
        if may_be_constant and (place := constant_name(value)):
            return constant, (*place, dumps(value, keeps_constants=False))
        return NotImplemented


def mapping_proxy(items: dict[Any, Any]) -> Any:
    return types.MappingProxyType(items)


class Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        module_named(module)
        return super().find_class(module, name)


def dumps(value: Any, keeps_constants: bool = True, shares: bool = True, kind: type[Pickler] = Pickler) -> bytes:
    """Without `shares`, equal values give equal bytes whichever of their parts are one object, and cycles fail."""
    pickler, limit = kind(written := io.BytesIO(), PROTOCOL), sys.getrecursionlimit()
    pickler.keeps_constants, pickler.fast = keeps_constants, not shares
    sys.setrecursionlimit(max(limit, RECURSION_LIMIT) if shares else limit)
    try:
        pickler.dump(value)
    finally:
        sys.setrecursionlimit(limit)
    return written.getvalue()


@functools.lru_cache(1024)
def has_copies(package: str) -> bool:
    own = getattr(sys.modules.get(package), "__spec__", None)
    others = (importlib.machinery.PathFinder.find_spec(package, [it]) for it in NEIGHBOURS_FOLDERS)
    # Any folder passes for a namespace package, which has no origin.
    specs: list[Any] = [it for it in (own, *others) if it and own and bool(it.origin) == bool(own.origin)]
    return len({os.path.realpath(it.origin or next(iter(it.submodule_search_locations or ()), "")) for it in specs}) > 1


def of_two_copies(value: Any) -> str | None:
    """A package with a class in it of which another host has its own copy. Here only one's methods would run."""
    packages = set()

    class Lister(Pickler):
        def reducer_override(self, part: Any) -> Any:
            packages.add(str(type(part).__module__).partition(".")[0])
            return super().reducer_override(part)

    if NEIGHBOURS_FOLDERS and type(value).__name__ != "ndarray":
        dumps(value, kind=Lister)
    return next(filter(has_copies, sorted(packages)), None)


def loads(pickled: bytes) -> Any:
    return Unpickler(io.BytesIO(pickled)).load()
