"""Answers `discover`'s questions about one function. The other files of this folder have run in this namespace."""

from __future__ import annotations

import contextlib
import functools
import inspect
import io
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from about import about
    from docstring import Entry, literals, read_docstring, written_signatures
    from hints import alternatives, annotated_kinds, annotated_rank, annotated_values, compared_with
    from origins import source_of, working_functions

    from examples import docstring_calls, namespace, seed_generators, written_call

# Of `*args`, and of a function whose signature is not known.
MOST_UNNAMED = 3
MOST_CHOICES = 24
NONE = inspect.Parameter.empty
PLAIN = (bool, int, float, complex, str, bytes, type(None))


class Parameter:
    def __init__(self, name: str, is_required: bool, is_positional: bool, default: Any = NONE) -> None:
        self.name, self.is_required, self.is_positional, self.default = name, is_required, is_positional, default
        self.annotation: Any = NONE
        self.documented_as = name
        # Whether a caller may give it by position.
        self.has_position = is_positional


def unnamed(name: str) -> list[Parameter]:
    found = [Parameter(f"{name}{number + 1}", False, True) for number in range(MOST_UNNAMED)]
    for parameter in found:
        parameter.documented_as = name
    return found


def inspected(function: Any) -> tuple[list[Parameter], bool] | None:
    """With whether it takes further keywords. None if the signature says nothing."""
    # Since 3.14, reading a signature evaluates its annotations, which may name what only a type checker imports.
    lazily: dict[str, Any] = {"annotation_format": 3} if sys.version_info >= (3, 14) else {}
    try:
        declared = list(inspect.signature(function, **lazily).parameters.values())
    except (TypeError, ValueError):
        return None
    if (
        declared
        and all(it.kind in (it.VAR_POSITIONAL, it.VAR_KEYWORD) for it in declared)
        and declared[0].name == "args"
    ):
        return None
    found: list[Parameter] = []
    for it in (it for it in declared if it.kind != it.VAR_KEYWORD):
        is_required = it.default is NONE
        is_positional = it.kind == it.POSITIONAL_ONLY or (it.kind == it.POSITIONAL_OR_KEYWORD and is_required)
        own = (
            unnamed(it.name)
            if it.kind == it.VAR_POSITIONAL
            else [Parameter(it.name, is_required, is_positional, it.default)]
        )
        for parameter in own:
            parameter.annotation, parameter.has_position = it.annotation, it.kind != it.KEYWORD_ONLY
        found += own
    return found, any(it.kind == it.VAR_KEYWORD for it in declared)


def written(signatures: list[list[tuple[str, bool, str]]]) -> list[Parameter]:
    """Those of all its overloads. Only what they all begin with goes by position."""
    found: dict[str, Parameter] = {}
    for signature in signatures:
        names = [name for name, _, _ in signature]
        for at, (name, _, default) in enumerate(signature):
            if name.startswith("*") and name[1:].isidentifier():
                found.update((it.name, it) for it in unnamed(name[1:]))
            elif name.isidentifier() and name not in found:
                is_required = all((name, True, "") in other for other in signatures)
                is_shared = all(other[: at + 1] == signature[: at + 1] for other in signatures)
                is_positional = "/" in names[at:] or (is_required and is_shared and "*" not in names[:at])
                found[name] = Parameter(name, is_required, is_positional, *literals([default]))
                found[name].has_position = "*" not in names[:at]
    return list(found.values())


def is_plain(value: Any) -> bool:
    return all(map(is_plain, value)) if type(value) in (tuple, list) else type(value) in PLAIN


class Describer:
    def __init__(self, function: Any, module: Any, name: str, host: Any) -> None:
        self.host = host
        self.function, self.module, self.name = function, module, getattr(function, "__name__", name.split(".")[-1])
        # A partial has the docstring of its class, and a callable object may have one on its `__call__`.
        self.inner = function.func if isinstance(function, functools.partial) else function
        self.docstring = inspect.getdoc(self.inner) or ""
        if not inspect.isroutine(self.inner) and inspect.isfunction(call := type(self.inner).__call__):
            self.inner, self.docstring = call, f"{inspect.cleandoc(call.__doc__ or '')}\n\n{self.docstring}"

    def __call__(self, question: str, *arguments: Any) -> Any:
        return getattr(self, question)(*arguments)

    def parameters(self, entries: dict[str, Entry]) -> list[Parameter]:
        found, takes_more = inspected(self.function) or (written(written_signatures(self.docstring, self.name)), None)
        if takes_more is None and not found:
            found, takes_more = unnamed("argument"), True
            found[0].is_required = True
        known = {name for it in found for name in (it.name, it.documented_as)}
        more = [
            name for name, it in entries.items() if takes_more and it.kind and name.isidentifier() and name not in known
        ]
        return found + [Parameter(name, False, False) for name in more if not name.endswith("args")]

    def described(self, parameter: Parameter, entry: Entry) -> dict[str, Any]:
        names, default = getattr(inspect.unwrap(self.inner), "__globals__", {}), parameter.default
        annotated = [] if parameter.annotation is NONE else alternatives(parameter.annotation, names)
        kinds = [kind for it in annotated for kind in annotated_kinds(it, names)]
        choices = [("annotation", it) for it in annotated_values(parameter.annotation, names)] if annotated else []
        source = "annotation" if kinds or choices else "docstring" if entry.kinds() else ""
        is_open = source != "annotation" or "str" in kinds
        if source != "annotation":
            is_sequence = type(default) in (tuple, list)
            kinds = (
                entry.kinds()
                + Entry(
                    f"{type(default).__name__} {type(default[0]).__name__ if is_sequence and default else ''}"
                ).kinds()
            )
            choices = (
                [("annotation", it) for it in annotated_values(type(default), {})] if hasattr(default, "_name_") else []
            )
        if is_open:
            choices += [("docstring", it) for it in entry.choices()]
            is_listed = any(type(it) is str for _, it in choices)
            choices += [("description", it) for it in entry.words() if "str" in kinds and not is_listed]
        if not any(type(it) is str for _, it in choices):
            choices += [("source", it) for it in compared_with(self.inner, parameter.name)]
        stated = entry.default() if parameter.name == parameter.documented_as else []
        return {
            "name": parameter.name,
            "is_required": parameter.is_required,
            "is_positional": parameter.is_positional,
            "has_position": parameter.has_position,
            "default": [default] if is_plain(default) or hasattr(default, "_name_") else [],
            "stated_default": [it for it in stated if type(default) is not bool or type(it) is bool],
            "kinds": kinds,
            "rank": annotated_rank(annotated, names),
            "source": source or ("default" if kinds else ""),
            "choices": choices[:MOST_CHOICES],
            "text": " ".join(f"{entry.kind} {entry.text}".lower().split()),
        }

    def signature(self) -> dict[str, Any]:
        entries, general = read_docstring(self.docstring)
        parameters = [self.described(it, entries.get(it.documented_as, Entry())) for it in self.parameters(entries)]
        return {"parameters": parameters, "text": " ".join(general.lower().split())}

    def takes_any_keyword(self) -> bool:
        return (inspected(self.function) or ([], True))[1]

    def names(self) -> dict[str, Any]:
        return {self.name: self.function, **namespace(self.inner, self.module)}

    def examples(self, seconds: float) -> list[Any]:
        return docstring_calls(self.docstring, self.name, self.names(), self.function, seconds)

    def call(self, text: str) -> Any:
        return written_call(text, {**self.names(), "f": self.function}, self.function)

    def value(self, text: str) -> Any:
        """A word that names nothing is text, since a shell takes its quotes away."""
        is_word = text.replace("-", "_").isidentifier() and text not in ("None", "True", "False")
        found = self.names().get(text, text) if is_word else eval(text, self.names())
        return text if is_word and callable(found) else found

    def identity(self) -> str:
        return f"{getattr(self.function, '__module__', '')}:{getattr(self.function, '__qualname__', '')}"

    def source(self, value: Any) -> tuple[str, list[str]]:
        imports: set[str] = set()
        return source_of(value, imports), sorted(imports)

    def built_source(self, kind: str, form: str, content: Any) -> tuple[str, list[str]]:
        imports: set[str] = set()
        taker = self.host.objects().Taker(self.function, self.host.libraries)
        text, own = taker.source(kind, form, content, lambda value: source_of(value, imports))
        return text, own + sorted(imports)

    def sketch(self) -> dict[str, Any]:
        """What tells the domains whether it is a function of theirs, and what it may be excused."""
        source, notes, words = about(self.inner)
        classes = {it.name: names for it, names in self.host.objects().annotated_classes(self.function)}
        adapting = getattr(self.function, "adapting", "")
        return {"classes": classes, "source": source + adapting, "notes": notes, "words": words, "adapting": adapting}

    def fails(self, script: str) -> bool | None:
        """Whether an assertion fails in this script. None if something else goes wrong."""
        try:
            with contextlib.redirect_stdout(io.StringIO()):
                exec(script, {"f": self.function})
        except AssertionError:
            return True
        except Exception:
            return None
        return False

    def workers(self, args: list[Any], keywords: dict[str, Any]) -> list[str]:
        return working_functions(self.function, args, keywords)

    def seed(self) -> None:
        seed_generators()
