"""One version of a function as `compare` calls it. The other files of this folder have run here."""

from __future__ import annotations

import copy
import dataclasses
import importlib
import inspect
import random
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from observation import SCALARS, Observation


# Keywords of morphcheck's own: the seed, which also asks for the arguments afterwards; and a class to stand in.
SEED, INSTEAD = "_morphcheck_seed", "_morphcheck_instead"
# After a class's name in a recipe, for a subclass that adds nothing.
SUBCLASS = "'s subclass"
# Among a recipe's arguments, the calls of methods that follow. Each is a recipe whose class is its method.
THEN = "<then>"


def member(module: Any, path: str) -> tuple[Any, str, bool]:
    """The function, or None; what follows the path in source; and whether it is given an instance first."""
    owner, found = None, module
    for name in path.split("."):
        owner, found = found, getattr(found, name, None)
    declared = inspect.getattr_static(owner, name, None) if isinstance(owner, type) else None
    for getter in ("fget", "func"):
        if "property" in type(declared).__name__.lower() and hasattr(declared, getter):
            return getattr(declared, getter), f".{getter}", True
    is_method = callable(declared) and not isinstance(declared, (staticmethod, classmethod, type))
    return found if callable(found) else None, "", is_method


class Observer:
    def __init__(self, module: Any, path: str, host: Any) -> None:
        self.module, self.path, self.objects, self.refusal = module, path, host.objects(), host.UnsendableError
        self.__wrapped__ = member(module, path)[0]
        self.package = getattr(module, "__name__", "").partition(".")[0]

    def class_of(self, name: str) -> Any:
        """`name` is a recipe's. One with no module is in this version's own."""
        module, _, path = name[len("new ") :].partition(":")
        cls = member(importlib.import_module(module) if module else self.module, path.replace(SUBCLASS, ""))[0]
        return type("Sub", (cls,), {"__module__": cls.__module__}) if SUBCLASS in path else cls

    def made(self, value: Any) -> Any:
        """With an object in place of each recipe."""
        if type(value) is tuple:
            return tuple(map(self.made, value)) if self.has_recipe(value) else value
        if type(value) in (list, dict) and self.has_recipe(value):
            return (
                [*map(self.made, value)] if type(value) is list else {key: self.made(it) for key, it in value.items()}
            )
        if isinstance(value, self.objects.Recipe):
            given = {key: self.made(it) for key, it in value.arguments.items() if key != THEN}
            keywords = {key: it for key, it in given.items() if type(key) is str}
            cls = self.class_of(self.objects.class_name(type(value)))
            instance = cls(*(it for key, it in given.items() if key not in keywords), **keywords)
            for step in value.arguments.get(THEN, ()):
                getattr(instance, type(step).__qualname__)(*copy.deepcopy([*step.arguments.values()]))
            return instance
        if hasattr(value, "__post_init__") and dataclasses.is_dataclass(value) and not isinstance(value, type):
            dataclasses.replace(value)  # An edit of its fields must pass its own checks.
        return value

    def has_recipe(self, value: Any, depth: int = 0) -> bool:
        parts = value.values() if type(value) is dict else value if type(value) in (list, tuple) else ()
        inner = (it for it in parts if type(it) not in (int, float, str) and depth < 4)
        return isinstance(value, self.objects.Recipe) or any(self.has_recipe(it, depth + 1) for it in inner)

    def __call__(self, /, *args: Any, **keywords: Any) -> Any:
        """Returns the result alone; or given a seed, with the parts that observation.rs reads."""
        seed, instead = keywords.pop(SEED, None), keywords.pop(INSTEAD, None)
        function, observation = self.class_of(instead) if instead else self.__wrapped__, Observation(self.package)
        random.seed(seed or 0)
        if "numpy.random" in sys.modules:
            sys.modules["numpy.random"].seed(seed or 0)
        given = [*args, *keywords.values()]
        try:
            # Looking at an object may change it, so a second one is made for that.
            before = [observation.of(self.made(it)) if self.has_recipe(it) else None for it in given]
            given = [*map(self.made, given)]
        except Exception as error:
            raise self.refusal(b"D", f"can't be given an argument: {type(error).__name__}: {error}") from None
        returned = function(*given[: len(args)], **dict(zip(keywords, given[len(args) :])))
        result = observation.of(returned)
        if seed is None:
            return (result,)
        is_fixed = (type(it) in (str, int, *SCALARS) or callable(it) for it in given)
        after = tuple(None if fixed else observation.of(it) for it, fixed in zip(given, is_fixed))
        is_mutable = type(returned).__hash__ is None
        return (
            result,
            after,
            tuple(before),
            next((at for at, it in enumerate(given) if it is returned and is_mutable), None),
        )
