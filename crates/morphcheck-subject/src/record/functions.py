"""Finds the public functions and methods of the recorded module, and their names."""

from __future__ import annotations

import functools
import sys
import types

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from imports import MODULE, MODULES, is_within
    from spool import Sample, note
    from watching import StandIn, watch_code

# By the id of each function that is watched. Each sample keeps its function alive.
SAMPLES: dict[int, Sample] = {}


def is_callable_value(value: Any) -> bool:
    """Classes and generic aliases can be called too, but are no functions."""
    kind = type(value)
    is_alias = kind.__module__ in ("typing", "typing_extensions") or kind.__name__.endswith("GenericAlias")
    return callable(value) and not issubclass(kind, type) and not is_alias


def text_attribute(value: Any, name: str) -> str:
    try:
        found = getattr(value, name, "")
    except Exception:
        return ""
    return found if isinstance(found, str) else ""


def is_borrowed(function: Any) -> bool:
    """Whether it is another package's public function, which the recorded module has only imported."""
    home = text_attribute(function, "__module__")
    if home.startswith("_") or is_within(home, MODULE.partition(".")[0]):
        return False
    names = getattr(sys.modules.get(home), "__dict__", {})
    return not any(names is own for own in MODULES.values()) and any(it is function for it in list(names.values()))


def offered(module: str, names: dict[str, Any]) -> dict[str, Any]:
    """The public functions of a module. A name that it imports lazily is sought below it, so that nothing is loaded."""
    listed = names.get("__all__")
    listed = [it for it in listed if isinstance(it, str)] if isinstance(listed, (list, tuple, set)) else []
    below = [own for name, own in list(MODULES.items()) if is_within(name, module)]
    lazy = {name: own[name] for name in listed if name not in names for own in below if name in own}
    return {
        name: value
        for name, value in {**lazy, **names}.items()
        if not name.startswith("_") and is_callable_value(value) and (name in listed or not is_borrowed(value))
    }


def public_modules() -> list[tuple[str, dict[str, Any]]]:
    return sorted((it for it in list(MODULES.items()) if "._" not in it[0][len(MODULE) :]), key=lambda it: it[0])


def original(value: Any) -> Any:
    return object.__getattribute__(value, "function") if type(value) is StandIn else value


def names_of(function: Any, found: list[str]) -> list[str]:
    """Where it is defined, if it can be found there; where it was found; and where the packages above offer it."""
    home, path = text_attribute(function, "__module__"), text_attribute(function, "__qualname__")
    names = getattr(sys.modules.get(home), "__dict__", {})
    home = next((name for name, own in list(MODULES.items()) if own is names), home)
    defining = [f"{home}:{path}"] if original(names.get(path)) is function else []
    above = []
    for package in (MODULE.rsplit(".", levels)[0] for levels in range(1, MODULE.count(".") + 1)):
        members = list(getattr(sys.modules.get(package), "__dict__", {}).items())
        above += [f"{package}:{name}" for name, it in members if original(it) is function and name[:1] != "_"]
    return list(dict.fromkeys([*defining, *found, *above]))


def python_code_of(function: Any) -> tuple[Any, Any] | None:
    """The Python function that a call to it runs, and the object that this gets first, if any."""
    kind: Any = type(function)
    if kind is types.MethodType:
        inner, owner = function.__func__, function.__self__
    elif kind is types.FunctionType:
        inner, owner = function, None
    elif kind is functools._lru_cache_wrapper:
        inner, owner = function.__wrapped__, None
    else:
        inner, owner = next((vars(it)["__call__"] for it in kind.__mro__ if "__call__" in vars(it)), None), function
    return (inner, owner) if type(inner) is types.FunctionType else None


def watch_class(cls: type) -> None:
    """Its constructor's calls go by its own name. A method's have None in place of the instance."""
    for name, declared in list(vars(cls).items()):
        function = getattr(declared, "__func__", None) if type(declared) in (staticmethod, classmethod) else declared
        is_public = name[:1] != "_" or name in ("__init__", "__call__", "__getitem__", "__setitem__", "__contains__")
        if type(function) is types.FunctionType and is_public and id(function) not in SAMPLES:
            own = f"{cls.__module__}:{cls.__qualname__}" + f".{name}" * (name != "__init__")
            SAMPLES[id(function)] = sample = Sample(function, lambda _, found: found)
            sample.found.append(own)
            if type(declared) is not staticmethod:
                sample.in_place_of_first = () if name == "__init__" or type(declared) is classmethod else (None,)
            watch_code(function, None, sample)


def watch_functions() -> None:
    """Watches those that aren't watched yet."""
    note("imported")
    for _, names in public_modules():
        for name, value in list(names.items()):
            if (
                issubclass(type(value), type)
                and name[:1] != "_"
                and is_within(text_attribute(value, "__module__"), MODULE)
            ):
                watch_class(value)
    fresh = []
    for module, names in public_modules():
        for name, value in offered(module, names).items():
            function = original(value)
            if id(function) not in SAMPLES:
                SAMPLES[id(function)] = Sample(function, names_of)
                fresh.append(SAMPLES[id(function)])
            if f"{module}:{name}" not in SAMPLES[id(function)].found:
                SAMPLES[id(function)].found.append(f"{module}:{name}")
    # What a compiled callable wraps may be compiled from its bytecode at the first call, so that must stay.
    values = (original(it) for names in list(MODULES.values()) for it in list(names.values()) if is_callable_value(it))
    compiled = {id(getattr(it, "__dict__", {}).get("__wrapped__")) for it in values if not python_code_of(it)}
    stand_ins = {}
    for sample in fresh:
        if not (code := python_code_of(sample.function)):
            stand_ins[id(sample.function)] = StandIn(sample)
        elif id(code[0]) not in compiled:
            watch_code(*code, sample)
    for loaded in list(sys.modules.values()) if stand_ins else ():
        # Reading an attribute would load a lazy module.
        names = object.__getattribute__(loaded, "__dict__") if issubclass(type(loaded), types.ModuleType) else {}
        names.update({name: stand_ins[id(it)] for name, it in list(names.items()) if id(it) in stand_ins})
