"""Builds the objects that a domain has made, and fits models to be called. Each domain's own Python follows this.

A builder writes an expression, which is both run and printed. So a reproduction makes just what the subject got.
"""

from __future__ import annotations

import functools
import importlib.util
import json
import re
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from arrays import annotated_classes

    # Gives the text that stands for a value in an expression.
    Put = Callable[[Any], str]
    Writer = Callable[[str, "dict[str, Any]", Any, Put], str]

# By the name that expressions have for each.
ALIASES = {"np": "numpy", "datetime": "datetime"}
# Each gives lines that turn a model called `f` into a function of that name, or None if it is no model of its sort.
ADAPTERS: list[Callable[[Any], str | None]] = []


class InapplicableError(Exception):
    """This library has no such view."""


class Builder:
    def __init__(self, write: Writer, modules: dict[str, str], classes: dict[str, str]) -> None:
        """`modules` goes by library. `classes` has what each annotation asks for: a library, or "library.Class"."""
        self.write, self.modules, self.classes = write, modules, classes


BUILDERS: dict[str, Builder] = {}


class Taker:
    """A function, and by kind the library that its subject states."""

    def __init__(self, function: Any, stated: dict[str, str]) -> None:
        self.function, self.stated = function, stated
        self.known: dict[tuple[str, str], str] = {}

    def choose(self, kind: str, own: str) -> str:
        builder, stated = BUILDERS[kind], self.stated.get(kind, "")
        named = {name for _, names in annotated_classes(self.function) for name in names}
        annotated = [wanted for name, wanted in builder.classes.items() if name in named]
        imported = [library for library, module in builder.modules.items() if module in sys.modules]
        for wanted in filter(None, (own, *annotated, stated, *imported)):
            if wanted.startswith(stated):
                return wanted
        installed = (library for library, module in builder.modules.items() if importlib.util.find_spec(module))
        return next(installed, next(iter(builder.modules)))

    def expression(self, kind: str, form: str, content: Any) -> tuple[str, list[Any]]:
        """In it, `_[0]` is the first of the values."""
        parsed = parsed_form(form)
        values: list[Any] = []
        key = kind, parsed.get("library", "")
        if key not in self.known:
            self.known[key] = self.choose(*key)

        def put(value: Any) -> str:
            values.append(value)
            return f"_[{len(values) - 1}]"

        return BUILDERS[kind].write(self.known[key], parsed, content, put), values

    def build(self, kind: str, form: str, content: Any) -> Any:
        expression, values = self.expression(kind, form, content)
        return compiled(expression)(values)

    def source(self, kind: str, form: str, content: Any, literal: Callable[[Any], str]) -> tuple[str, list[str]]:
        """With its imports."""
        expression, values = self.expression(kind, form, content)
        used = aliases_in(expression).items()
        imports = [f"import {module}" + f" as {alias}" * (alias != module) for alias, module in used]
        return re.sub(r"_\[(\d+)\]", lambda it: literal(values[int(it[1])]), expression), imports


parsed_form = functools.lru_cache(256)(json.loads)


def aliases_in(expression: str) -> dict[str, str]:
    return {alias: module for alias, module in ALIASES.items() if re.search(rf"(?<![\w.]){alias}\.", expression)}


@functools.lru_cache(1024)
def compiled(expression: str) -> Any:
    modules = {alias: importlib.import_module(module) for alias, module in aliases_in(expression).items()}
    return eval(f"lambda _: {expression}", modules)


def adapted(model: Any) -> Any:
    """A function in place of a model. Its `adapting` has the lines that made it."""
    lines = next(filter(None, (adapter(model) for adapter in ADAPTERS)), None)
    if lines is None:
        return model
    names = {"f": model, "__name__": type(model).__module__}
    exec(compile(lines, "<morphcheck>", "exec", dont_inherit=True), names)
    names["f"].adapting, names["f"].__doc__ = lines, model.__doc__
    names["f"].adapted_class = type(model).__name__
    return names["f"]
