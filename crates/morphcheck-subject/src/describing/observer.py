"""One version of a function as `compare` calls it, and the further questions that `compare` has about it.

The other files of this folder have run in this namespace.
"""

from __future__ import annotations

import ast
import contextlib
import dataclasses
import datetime
import decimal
import fractions
import importlib
import inspect
import random
import re
import sys
import types

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from describer import NONE, Describer, Parameter
    from docstring import Entry
    from hints import alternatives
    from observation import SCALARS, Observation
    from origins import source_of
    from usage import CALLABLES, by_use, of_types

    from examples import TAG

# Keywords of morphcheck's own: the seed, which also asks for the arguments afterwards; and a class to stand in.
SEED, INSTEAD = "_morphcheck_seed", "_morphcheck_instead"
# After a class's name in a recipe, for a subclass that adds nothing.
SUBCLASS = "'s subclass"
MODULES = {"datetime": datetime, "decimal": decimal, "fractions": fractions}
CLOCK = ("hour", "minute", "second", "microsecond")
# The values whose constructors take these attributes, so that they can be edited as numbers.
FIELDS: dict[type, tuple[str, ...]] = {
    datetime.timedelta: ("days", "seconds", "microseconds"),
    datetime.date: ("year", "month", "day"),
    datetime.datetime: ("year", "month", "day", *CLOCK, "tzinfo"),
    datetime.time: (*CLOCK, "tzinfo"),
    fractions.Fraction: ("numerator", "denominator"),
}
ANNOTATED = ("timedelta", "datetime", "date", "time", "Decimal", "Fraction", "Callable")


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
            given = {key: self.made(it) for key, it in value.arguments.items()}
            keywords = {key: it for key, it in given.items() if type(key) is str}
            cls = self.class_of(self.objects.class_name(type(value)))
            return cls(*(it for key, it in given.items() if key not in keywords), **keywords)
        if hasattr(value, "__post_init__") and dataclasses.is_dataclass(value) and not isinstance(value, type):
            dataclasses.replace(value)  # An edit of its fields must pass its own checks.
        return value

    def has_recipe(self, value: Any, depth: int = 0) -> bool:
        parts = value.values() if type(value) is dict else value if type(value) in (list, tuple) else ()
        inner = (it for it in parts if type(it) not in (int, float, str) and depth < 4)
        return isinstance(value, self.objects.Recipe) or any(self.has_recipe(it, depth + 1) for it in inner)

    def __call__(self, /, *args: Any, **keywords: Any) -> Any:
        """Returns the result alone; or given a seed, with each argument as it is afterwards, and as it was before."""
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
        result = observation.of(function(*given[: len(args)], **dict(zip(keywords, given[len(args) :]))))
        if seed is None:
            return (result,)
        is_fixed = (type(it) in (str, int, *SCALARS) or callable(it) for it in given)
        return result, tuple(None if fixed else observation.of(it) for it, fixed in zip(given, is_fixed)), tuple(before)


class Comparer(Describer):
    def __init__(self, module: Any, path: str, host: Any) -> None:
        self.host, self.path, self.observer = host, path, Observer(module, path, host)
        function, self.suffix, self.takes_instance = member(module, path)
        super().__init__(function, module, path)
        if isinstance(function, type):
            self.inner = function.__init__  # type: ignore[misc]
            self.docstring += f"\n\n{inspect.cleandoc(self.inner.__doc__ or '')}" * inspect.isfunction(self.inner)
        self.has_numpy = "numpy" in sys.modules

    def __call__(self, question: str, *arguments: Any, **keywords: Any) -> Any:
        module, _, path = keywords.get(INSTEAD, f"new :{self.path}")[len("new ") :].partition(":")
        is_own = not module and path == self.path
        asked = (
            self if is_own else Comparer(importlib.import_module(module) if module else self.module, path, self.host)
        )
        return getattr(asked, question)(*arguments)

    def editable(self, value: Any) -> Any:
        """With recipes in place of the objects that numbers or text make."""
        kind: Any = type(value)
        if kind in (list, tuple):
            return kind(map(self.editable, value))
        if kind is dict:
            return {key: self.editable(it) for key, it in value.items()}
        if kind is type(iter([])):
            return self.observer.objects.recipe_class("new builtins:iter")({0: list(value)})
        if kind in (range, slice):
            fields: Any = {0: value.start, 1: value.stop, 2: value.step}
        elif kind is decimal.Decimal or kind is bytearray:
            fields = {0: bytes(value) if kind is bytearray else str(value)}
        elif kind in FIELDS:
            fields = {name: getattr(value, name) for name in FIELDS[kind] if getattr(value, name) is not None}
        else:
            return value
        return self.observer.objects.recipe_class(f"new {kind.__module__}:{kind.__name__}")(fields)

    def evaluated(self, text: str) -> Any:
        value = eval(text, dict(MODULES))
        if isinstance(value, types.FunctionType):
            setattr(value, TAG, text)
        return self.editable(value)

    def described(self, parameter: Parameter, entry: Entry) -> dict[str, Any]:
        found = super().described(parameter, entry)
        names = getattr(inspect.unwrap(self.inner), "__globals__", {})
        annotated = [] if parameter.annotation is NONE else alternatives(parameter.annotation, names)
        outer = " ".join(str(getattr(it, "__name__", it)).partition("[")[0].rpartition(".")[2] for it in annotated)
        is_unknown = not found["kinds"] and not found["choices"]
        texts = of_types(outer or entry.kind, ANNOTATED) + by_use(self.inner, parameter.name, is_unknown)
        if "callable" in found["kinds"] or (re.fullmatch("key|pred(icate)?|func|fn", parameter.name) and not annotated):
            texts += CALLABLES
        if re.search("Iterable|Iterator", outer) or re.fullmatch(r"\W*itera(ble|tor)s?\W*\d*\W*", parameter.name):
            texts.append("iter(['b', 'a', 'ab'])" if "[str]" in str(parameter.annotation) else "iter([3, 1, 2, 1])")
        # Unlike a guess, these are values of a type that the function expects.
        return {**found, "further": [*map(self.evaluated, dict.fromkeys(texts))]}

    def outline(self) -> dict[str, Any] | None:
        """None if this version lacks the function."""
        if self.function is None:
            return None
        function = inspect.unwrap(self.function)
        module = sys.modules.get(getattr(function, "__module__", None) or "")
        file = getattr(getattr(function, "__code__", None), "co_filename", None) or getattr(module, "__file__", None)
        outline = {"file": file, "name": getattr(function, "__qualname__", ""), "has_numpy": self.has_numpy}
        is_waiting = inspect.iscoroutinefunction(self.function) or inspect.isasyncgenfunction(self.function)
        return {**outline, "suffix": self.suffix, "classes": self.classes(), "is_async": is_waiting}

    def classes(self) -> dict[str, str]:
        """By parameter, the recipe's name for the class of this package that it takes."""
        parameters, found = self.parameters({}), {}
        names = getattr(inspect.unwrap(self.inner), "__globals__", {})
        for at, parameter in enumerate(parameters):
            if self.takes_instance and (at == 0 or parameter.name == "other"):
                found[parameter.name] = f"new :{self.path.rpartition('.')[0]}"
                continue
            for cls in alternatives(parameter.annotation, names):
                is_own = isinstance(cls, type) and cls.__module__.partition(".")[0] == self.observer.package
                if (
                    is_own
                    and inspect.isfunction(cls.__init__)
                    and not dataclasses.is_dataclass(cls)
                    and not hasattr(cls, "_member_map_")
                ):
                    is_here = member(self.module, cls.__qualname__)[0] is cls
                    found[parameter.name] = f"new {'' if is_here else cls.__module__}:{cls.__qualname__}"
        return found

    def written(self, value: Any, imports: set[str]) -> str:
        if isinstance(value, self.observer.objects.Recipe):
            given = ((key, self.written(it, imports)) for key, it in value.arguments.items())
            name = self.observer.objects.class_name(type(value))
            maker = source_of(self.observer.class_of(name.replace(SUBCLASS, "")), imports)
            maker = f'type("Sub", ({maker},), {{}})' if SUBCLASS in name else maker
            return f"{maker}({', '.join(f'{key}={it}' if type(key) is str else it for key, it in given)})"
        if type(value) is dict and self.observer.has_recipe(value):
            return "{" + ", ".join(f"{key!r}: {self.written(it, imports)}" for key, it in value.items()) + "}"
        if self.observer.has_recipe(value):
            items = ", ".join(self.written(it, imports) for it in value)
            return f"[{items}]" if type(value) is list else f"({items},)"
        if (own := self.editable(value)) is not value and self.observer.has_recipe(own):
            return self.written(own, imports)
        if isinstance(value, types.FunctionType) and not hasattr(value, TAG) and (text := lambda_text(value)):
            return text
        return source_of(value, imports)

    def source(self, value: Any) -> tuple[str, list[str]]:
        imports: set[str] = set()
        return self.written(value, imports), sorted(imports)

    def representation(self, value: Any) -> str:
        return repr(value)

    def passes(self, script: str) -> bool:
        """Whether a reproduction runs to its end, with this version as `f`."""
        try:
            exec(script, {"f": self.function})
        except Exception:
            return False
        return True


def lambda_text(function: types.FunctionType) -> str:
    """Of one that a test has passed, if its file still has it."""
    code = function.__code__
    with contextlib.suppress(OSError, SyntaxError, AttributeError), open(code.co_filename, "rb") as file:
        for node in ast.walk(ast.parse(file.read())):
            if isinstance(node, ast.Lambda) and node.lineno == code.co_firstlineno and not code.co_freevars:
                own = eval(ast.unparse(node), {}).__code__ if not node.args.defaults else None
                if own and (own.co_code, own.co_names, own.co_consts) == (code.co_code, code.co_names, code.co_consts):
                    return ast.unparse(node)
    return ""
