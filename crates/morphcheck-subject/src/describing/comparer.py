"""The further questions that `compare` has about a function. The other files of this folder have run here."""

from __future__ import annotations

import ast
import contextlib
import ctypes
import dataclasses
import datetime
import decimal
import fractions
import importlib
import inspect
import io
import re
import sys
import types

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from constants import matching
    from describer import NONE, Describer, Parameter
    from docstring import Entry
    from hints import alternatives
    from observation import Observation
    from observer import INSTEAD, SUBCLASS, THEN, Observer, member
    from origins import source_of
    from states import histories
    from usage import CALLABLES, by_use, near_the_present, of_types

    from examples import TAG

MODULES = {"datetime": datetime, "decimal": decimal, "fractions": fractions, "io": io}
CLOCK = ("hour", "minute", "second", "microsecond")
# The values whose constructors take these attributes, so that they can be edited as numbers.
FIELDS: dict[type, tuple[str, ...]] = {
    datetime.timedelta: ("days", "seconds", "microseconds"),
    datetime.date: ("year", "month", "day"),
    datetime.datetime: ("year", "month", "day", *CLOCK, "tzinfo"),
    datetime.time: (*CLOCK, "tzinfo"),
    fractions.Fraction: ("numerator", "denominator"),
}
M_PERTURB = -6
STREAM = "file_?(obj(ect)?|like)|fp|fh|fobj|stream"
ANNOTATED = ("timedelta", "datetime", "date", "time", "Decimal", "Fraction", "Callable")


class Comparer(Describer):
    def __init__(self, module: Any, path: str, host: Any) -> None:
        self.path, self.observer = path, Observer(module, path, host)
        function, self.suffix, self.takes_instance = member(module, path)
        super().__init__(function, module, path, host)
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
        elif kind in (io.StringIO, io.BytesIO):
            return self.observer.objects.recipe_class(f"new io:{kind.__name__}")({0: value.getvalue()})
        elif kind in FIELDS:
            fields = {name: getattr(value, name) for name in FIELDS[kind] if getattr(value, name) is not None}
        else:
            return value
        return self.observer.objects.recipe_class(f"new {kind.__module__}:{kind.__name__}")(fields)

    def states(self, recipe: Any) -> list[Any]:
        """The recipe, each time followed by calls that change its object."""
        observer, class_for = self.observer, self.observer.objects.recipe_class
        found = histories(lambda: observer.made(recipe), Observation(observer.package).of)
        steps = [[class_for(f"new :{name}")(dict(enumerate(given))) for name, given in it] for it in found]
        return [type(recipe)({**recipe.arguments, THEN: it}) for it in steps]

    def matches(self, texts: list[str]) -> list[str]:
        """Of those that may be regular expressions."""
        return [found for it in texts if re.search(r"[|\[\\?*+]", it) for found in matching(it)]

    def errors(self) -> dict[str, list[str]]:
        """By name, the bases of the package's own exceptions."""
        found, waiting = {}, [Exception]
        while waiting:
            cls = waiting.pop()
            waiting += type.__subclasses__(cls)
            if cls.__module__.partition(".")[0] == self.observer.package:
                found[cls.__name__] = [it.__name__ for it in cls.__mro__ if not it.__name__.startswith("_")]
        return found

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
            # Only items that are equal but not alike show which of them is kept.
            texts += [] if annotated else ["iter([1, 1.0, 2.0, 2])"]
        if re.search(r"\b(Text|Binary|String|Bytes)?IO\b", outer) or (
            not annotated and re.fullmatch(STREAM, parameter.name)
        ):
            texts += [r"io.StringIO('1\n[2, 3]\n')", r"io.BytesIO(b'1\n[2, 3]\n')"]
        texts += near_the_present(texts, self.inner)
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
        return {
            **outline,
            "suffix": self.suffix,
            "classes": self.classes(),
            "is_async": is_waiting,
            "errors": self.errors(),
        }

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
            if steps := value.arguments.get(THEN):
                fresh = self.written(type(value)({**value.arguments, THEN: []}), imports)
                calls = (f"it.{type(it).__qualname__}({repr([*it.arguments.values()])[1:-1]})" for it in steps)
                return f"[it := {fresh}, {', '.join(calls)}][0]"
            given = ((key, self.written(it, imports)) for key, it in value.arguments.items() if key != THEN)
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

    def soil(self, byte: int) -> None:
        """Fills the memory that is next handed out, so that a result shows where nothing has set it."""
        with contextlib.suppress(AttributeError):
            ctypes.CDLL(None).mallopt(M_PERTURB, byte ^ 0xFF)
        # NumPy and malloc each keep seven free blocks of every small size, which that doesn't reach.
        if numpy := sys.modules.get("numpy"):
            for size in range(1, 1040):
                [numpy.full(size, byte, "uint8") for _ in range(8)]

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
