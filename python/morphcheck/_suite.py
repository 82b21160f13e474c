"""The arguments of `check`, as the text of a suite."""

from __future__ import annotations

import functools
import hashlib
import inspect
import json
import numbers
import os
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from morphcheck._engine import MODULE
from morphcheck._report import SuiteError

# Since 3.14, reading a signature evaluates its annotations, which may name what only a type checker imports.
LAZILY: dict[str, Any] = {"annotation_format": 3} if sys.version_info >= (3, 14) else {}


# By the name of a type, an input that has such values.
PLAIN_KINDS = {"int": '{"int": [0, 99]}', "float": '{"float": [0, 1]}', "str": '{"text": {}}'}
STANDARD = os.path.join(os.path.dirname(os.__file__), "")
KEPT = re.compile(rf"(?:{MODULE}:)?(callable_\d+)")


def toml(value: object) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, numbers.Integral):
        return str(int(value))
    if isinstance(value, numbers.Real):
        return repr(float(value))
    if isinstance(value, (str, os.PathLike)):
        return json.dumps(os.fspath(value), ensure_ascii=False).replace("\x7f", "\\u007f")
    if isinstance(value, Mapping):
        return "{ " + ", ".join(f"{toml(str(key))} = {toml(item)}" for key, item in value.items()) + " }"
    if isinstance(value, (list, tuple, range)):
        return "[" + ", ".join(map(toml, value)) + "]"
    if hasattr(value, "tolist") and not isinstance(value, type):
        return toml(value.tolist())
    raise SuiteError(
        f"a suite can't hold {value!r:.80}: it takes numbers, text, lists and dicts of those, and arrays as inputs"
    )


def fits_toml(value: Any) -> bool:
    """Whether a suite's text gives it back as it is."""
    if type(value) is dict:
        return all(type(key) is str and fits_toml(key) and fits_toml(item) for key, item in value.items())
    if type(value) is list:
        return all(map(fits_toml, value))
    if type(value) is str:
        return not any("\ud800" <= letter <= "\udfff" for letter in value)
    return type(value) in (bool, float) or (type(value) is int and value.bit_length() < 64)


def fits_npy(value: Any) -> bool:
    is_own = type(value).__module__ == "numpy" and type(value).__name__ in ("ndarray", "memmap")
    return is_own and value.ndim > 0 and value.dtype.kind in "biuf" and value.itemsize <= 8


def name_of(function: object) -> str:
    if isinstance(function, str):
        return function
    while isinstance(function, functools.partial):
        function = function.func
    return str(getattr(function, "__name__", type(function).__name__)).strip("<>")


def found_as(function: object, written: Callable[[str], str]) -> str | None:
    """Where another process would find a function, if any would. `written` gives the form of a file's path."""
    module, name = sys.modules.get(getattr(function, "__module__", None) or ""), getattr(function, "__qualname__", None)
    name = name if isinstance(name, str) else name_of(function)
    found = functools.reduce(lambda owner, part: getattr(owner, part, None), name.split("."), module)
    if module is None or found is not function:
        return None
    file = getattr(module, "__file__", None) or ""
    if module.__name__ != "__main__" and (not file.endswith(".py") or "-packages" in file or file.startswith(STANDARD)):
        return f"{module.__name__}:{name}"
    return f"{written(file)}:{name}" if file.endswith(".py") else None


def is_array(value: object) -> bool:
    return (hasattr(value, "__array__") or hasattr(value, "__array_interface__")) and getattr(value, "ndim", 1) > 0


def is_program(value: object) -> bool:
    """An estimator is no callable, and the host makes one of it."""
    return callable(value) or (hasattr(value, "fit") and hasattr(value, "get_params"))


def is_span(value: object) -> bool:
    return isinstance(value, range) and value.step == 1 and bool(value)


class Suite:
    """Arrays are written into `folder`, and what text can't hold is kept for the hosts."""

    def __init__(self, folder: Path, libraries: Mapping[str, str | None]) -> None:
        self.folder = folder
        self.libraries = {key: library for key, library in libraries.items() if library is not None}
        self.callables: dict[str, object] = {}
        self.tables: dict[str, dict[str, Any]] = {"subject": {}, "helpers": {}, "inputs": {}, "relations": {}}
        # A relation may call a subject by the function's own name.
        self.aliases: dict[str, str] = {}
        # A saved failure has its own inputs, so these stand in for them in its suite.
        self.stand_ins: dict[str, str] = {}

    def keep(self, function: object) -> str:
        name = f"callable_{len(self.callables)}"
        self.callables[name] = function
        return f"{MODULE}:{name}"

    def add_programs(self, table: str, programs: Mapping[str, object]) -> None:
        for name, program in programs.items():
            if is_program(program):
                self.aliases[name_of(program)] = name
                program = self.keep(program)
            elif not isinstance(program, (str, Mapping)):
                raise SuiteError(
                    f"`{name}` is a {type(program).__name__}; pass the function itself, or subjects by name, "
                    'as in {"f": {"c": "sobel.c:sobel", "args": [...]}}'
                )
            self.tables[table][name] = {"python": program, **self.libraries} if isinstance(program, str) else program

    def save(self, name: str, value: object) -> Path:
        import numpy

        if hasattr(value, "filled") and hasattr(value, "mask"):
            raise SuiteError(f"the input {name} would lose its mask; pass the data and the mask as two inputs")
        path = self.folder / f"{name}.npy"
        array = numpy.asarray(value)
        if array.dtype.kind not in "biuf" or array.itemsize > 8:
            raise SuiteError(
                f"the input {name} has dtype {array.dtype}; arrays of booleans, integers and floats are supported"
            )
        numpy.save(path, array)
        self.stand_ins[str(path)] = f"{name}-{hashlib.sha256(path.read_bytes()).hexdigest()[:12]}.npy"
        return path

    def with_kept_values(self, kind: Any) -> Any:
        """An input kind, with `python` in place of each `values` that text can't hold."""
        if isinstance(kind, list):
            return [self.with_kept_values(it) for it in kind]
        if not isinstance(kind, Mapping):
            return kind
        values = kind.get("values")
        if "like" in kind and not isinstance(kind["like"], (str, os.PathLike, Mapping)):
            return {**kind, "like": {"python": self.keep([kind["like"]])}}
        if "record" in kind and isinstance(kind["record"], Mapping):
            return {**kind, "record": {name: self.with_kept_values(it) for name, it in kind["record"].items()}}
        if not isinstance(values, (list, tuple)):
            return {key: self.with_kept_values(it) for key, it in kind.items()}
        others = {key: it for key, it in kind.items() if key != "values"}
        if fits_toml(list(values)):
            return kind
        kept = self.keep(values)
        self.stand_ins[kept] = "[None]"
        return {"python": kept, **others}

    def add_input(self, name: str, given: object) -> None:
        if not str(name).isidentifier():
            raise SuiteError(f"a formula can't name the input {name!r}")
        if isinstance(given, type) and (kind := PLAIN_KINDS.get(given.__name__)):
            raise SuiteError(f"the input {name} is a type; write {kind} for its values, or a list for the type itself")
        is_many = isinstance(given, Iterable) and not isinstance(given, (str, bytes, Mapping)) and not is_array(given)
        is_many = is_many and not is_span(given) and not hasattr(given, "adj")  # A graph iterates over its nodes.
        kinds: list[object] = []
        files: list[object] = []
        values: list[object] = []
        for index, item in enumerate(given if is_many and isinstance(given, Iterable) else [given]):
            if fits_npy(item):
                item = self.save(f"{name}[{index}]" if is_many else name, item)
            if is_span(item) or isinstance(item, Mapping):
                kinds.append({"int": [item[0], item[-1]]} if isinstance(item, range) else item)
            elif isinstance(item, range):
                values += item
            elif type(item) is str and not (set(item) & set("*?[{/.") or os.path.exists(item)):
                raise SuiteError(f'there is no file {item!r}; for the text itself, write {{"values": [{toml(item)}]}}')
            else:
                (files if type(item) is str or isinstance(item, os.PathLike) else values).append(item)
        kinds += [{key: items} for key, items in (("files", files), ("values", values)) if items]
        if not kinds:
            raise SuiteError(f"the input {name} has no values")
        self.tables["inputs"][name] = self.with_kept_values(kinds[0] if len(kinds) == 1 else kinds)

    def arguments(self, relation: Any) -> list[str]:
        """Parameters with defaults keep them, unless the suite has something of that name."""
        known = {*self.tables["subject"], *self.tables["helpers"], *self.tables["inputs"]}
        names: list[str] = []
        for position, parameter in enumerate(inspect.signature(relation, **LAZILY).parameters.values()):
            name = parameter.name if parameter.name in known else self.aliases.get(parameter.name, parameter.name)
            is_next = position == len(names) and parameter.kind <= parameter.POSITIONAL_OR_KEYWORD
            if is_next and (name in known or parameter.default is parameter.empty):
                names.append(name)
            elif name in known:
                raise SuiteError(
                    f"{name_of(relation)} is given `{name}` by position; put it among the first parameters"
                )
        return names

    def add_relations(self, given: object) -> None:
        listed = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        named: Iterable[tuple[str, Any]] = [(name_of(it) if callable(it) else str(it), it) for it in listed]
        if isinstance(given, Mapping):
            named = given.items()
        for name, relation in named:
            keys = {"holds": relation}
            if isinstance(relation, Mapping):
                relation = keys = {key.replace("_", "-"): it for key, it in relation.items()}
            if callable(keys.get("holds")):
                function = keys.pop("holds")
                relation = {"python": self.keep(function), "args": self.arguments(function), **self.libraries, **keys}
            own, count = name, 1
            while own in self.tables["relations"]:
                count += 1
                own = f"{name}-{count}"
            self.tables["relations"][own] = relation

    def text(self, keys: Mapping[str, object]) -> str:
        lines = [f"{toml(key.replace('_', '-'))} = {toml(value)}" for key, value in keys.items() if value is not None]
        for heading, table in self.tables.items():
            if table:
                lines += [f"[{heading}]", *(f"{toml(name)} = {toml(value)}" for name, value in table.items())]
        return "\n".join(lines) + "\n"

    def named_text(self, keys: Mapping[str, object]) -> str | None:
        """The suite as `replay` can run it, unless one of its functions lives only in this process."""
        text = self.text(keys)
        for own, stand_in in self.stand_ins.items():
            text = text.replace(toml(own), toml(stand_in))
        for name, function in self.callables.items():
            if (own := toml(f"{MODULE}:{name}")) in text:
                # To load a script's function, `replay` would run the script.
                place = found_as(function, os.path.relpath)
                if place is None or getattr(function, "__module__", None) == "__main__":
                    return None
                text = text.replace(own, toml(place))
        # saved.rs knows such a suite by this line.
        return f"# morphcheck.check\n{text}"

    def in_own_words(self, message: str) -> str:
        """With the caller's names for what it passed."""
        named = KEPT.sub(lambda it: name_of(self.callables[it[1]]) if it[1] in self.callables else it[0], message)
        return re.sub(re.escape(os.path.join(self.folder, "")) + r"(\S+)\.npy", r"\1", named)
