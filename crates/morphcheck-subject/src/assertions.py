"""Whether a relation in Python has claimed anything. It is run just before relation.py, in the same namespace."""

from __future__ import annotations

import ast
import dis
import functools
import inspect
import linecache
import os
import sys
import textwrap

TYPE_CHECKING = False
if TYPE_CHECKING:
    import types
    from typing import Any

# Functions whose first two arguments are the sides of a comparison, besides those whose names begin with "assert".
COMPARERS = ("array_equal", "array_equiv", "allclose", "isclose", "equal")
LIBRARY_PLACES = ("-packages", "<morphcheck>", "<frozen", os.path.dirname(os.__file__))
LIBRARY_ASSERTIONS = ("assert", "raises", "warns", "deprecated_call", "verify", "expect")
# Parts of the names, and whole values, by which a relation asks whether a result is nothing.
OF_NOTHING = ("nan", "isna", "null", "none", "finite", "empty", "len", "size", "shape", "false")
EMPTY = [ast.dump(ast.parse(it, mode="eval").body) for it in ("[]", "()", "{}", "set()")]


def called(node: ast.AST) -> str:
    return str(getattr(node.func, "attr", None) or getattr(node.func, "id", "")) if isinstance(node, ast.Call) else ""


def syntax(function: Any) -> tuple[list[ast.AST], int]:
    """Its tree, unless it has none of its own, and its first line."""
    try:
        lines, first = inspect.getsourcelines(function)
        is_lambda = getattr(function, "__name__", "") == "<lambda>"
        return [] if is_lambda else [ast.parse(textwrap.dedent("".join(lines)))], first
    except Exception:
        return [], 0


def unused_comparison(function: Any) -> int | None:
    """The line of a comparison whose result goes nowhere. Inside `with` or `try` one may be there to raise."""
    nodes, first = syntax(function)
    for node in nodes:
        if isinstance(node, ast.Expr) and (
            isinstance(node.value, ast.Compare) or called(node.value) in (*COMPARERS, "all", "any")
        ):
            return first + node.lineno - 1
        if not isinstance(node, (ast.With, ast.Try)):
            nodes += ast.iter_child_nodes(node)
    return None


def statements(function: Any) -> list[ast.AST]:
    trees: list[Any] = syntax(function)[0]
    return list(trees[0].body[0].body) if trees and isinstance(trees[0].body[0], ast.FunctionDef) else []


def own_nodes(function: Any) -> list[ast.AST]:
    """Without those of the functions that it defines."""
    nodes = statements(function)
    for node in nodes:
        if not isinstance(node, (ast.FunctionDef, ast.Lambda, ast.ClassDef)):
            nodes += ast.iter_child_nodes(node)
    return nodes


def must_return(function: Any) -> bool:
    """Whether it returns its claim, so that coming to its end without one is a mistake."""
    values = [it.value for it in own_nodes(function) if isinstance(it, ast.Return)]
    return bool(values) and all(it and getattr(it, "value", it) is not None for it in values)


def wants_answers(function: Any, subjects: list[bool]) -> bool:
    """Whether it uses the subjects' results, and nothing in it expects one to be None, NaN or empty."""
    code = getattr(function, "__code__", None)
    if code is None:
        return False
    names, nodes = {name for name, is_subject in zip(code.co_varnames, subjects) if is_subject}, lambda_nodes(code)

    def expects_nothing(node: ast.AST) -> bool:
        return (
            (isinstance(node, ast.Expr) and called(node.value) in names)
            or (isinstance(node, ast.Constant) and node.value in (None, "", b""))
            or isinstance(node, ast.Not)
            or (isinstance(node, ast.Compare) and any(ast.dump(it) in EMPTY for it in [node.left, *node.comparators]))
            or any(word in str(getattr(node, "attr", getattr(node, "id", ""))).lower() for word in OF_NOTHING)
        )

    nodes = nodes or own_nodes(function)
    return bool(nodes and names) and not any(map(expects_nothing, nodes))


def lambda_nodes(code: types.CodeType) -> list[ast.AST]:
    """Those of the lambdas on its first line, if it is one."""
    try:
        tree = ast.parse("".join(linecache.getlines(code.co_filename)) if code.co_name == "<lambda>" else "")
    except SyntaxError:
        return []
    own = [it for it in ast.walk(tree) if isinstance(it, ast.Lambda) and it.lineno == code.co_firstlineno]
    return [node for it in own for node in ast.walk(it)]


def is_assertion(node: ast.AST) -> bool:
    """Whether running this statement's first line puts something to a test."""

    def fails(block: list[ast.stmt]) -> bool:
        return any(
            isinstance(it, ast.Raise)
            or (isinstance(it, ast.Assert) and not getattr(it.test, "value", True))
            or (isinstance(it, ast.Expr) and called(it.value) == "fail")
            for it in block
        )

    if isinstance(node, ast.Assert):
        is_always_true = (ast.Tuple, ast.List, ast.GeneratorExp, ast.Lambda, ast.JoinedStr, ast.Constant)
        return not isinstance(node.test, is_always_true)
    if isinstance(node, ast.If):
        return fails(node.body) or fails(node.orelse)
    return isinstance(node, ast.Try) and any(map(fails, [node.body, node.orelse, *(it.body for it in node.handlers)]))


def always_asserts(function: Any) -> bool:
    """Whether an assertion stands at its top level, ahead of any `return`."""
    for statement in statements(function):
        if is_assertion(statement) or (
            isinstance(statement, ast.Expr) and called(statement.value).startswith("assert_")
        ):
            return True
        if any(isinstance(it, ast.Return) for it in ast.walk(statement)):
            break
    return False


@functools.lru_cache
def assertion_lines(filename: str) -> set[int] | None:
    """None where there is no source."""
    try:
        nodes = list(ast.walk(ast.parse("".join(linecache.getlines(filename)) or "?")))
    except SyntaxError:
        return None
    heads: list[Any] = [it.body[0] if isinstance(it, ast.Try) else it.test for it in nodes if is_assertion(it)]  # type: ignore[attr-defined]
    # `if all is well: return`, with a `raise` to follow.
    for block in (it.body for it in nodes if isinstance(it, (ast.FunctionDef, ast.For, ast.With))):
        heads += [it.test for it in block if isinstance(it, ast.If) and isinstance(block[-1], ast.Raise)]
    return {line for head in heads for line in range(head.lineno, head.end_lineno + 1)}


@functools.lru_cache
def loop_lines(filename: str) -> set[int]:
    """Those that hold a whole loop. Its body has run only when such a line comes up again."""
    nodes = ast.walk(ast.parse("".join(linecache.getlines(filename))))
    return {it.lineno for it in nodes if isinstance(it, (ast.For, ast.While)) and it.body[0].lineno == it.lineno}


class Watch:
    """Traces a relation until an assertion runs: in its own code, or as a library's function that is named like one."""

    def __init__(self, function: Any) -> None:
        self.has_asserted, self.latest = False, (0, 0)
        self.home = getattr(getattr(function, "__code__", None), "co_filename", "")

    def __call__(self, frame: types.FrameType, event: str, _: Any) -> Any:
        code = frame.f_code
        is_library = code.co_filename != self.home and any(part in code.co_filename for part in LIBRARY_PLACES)
        if is_library:
            self.has_asserted |= code.co_name.startswith(LIBRARY_ASSERTIONS)
        elif (lines := assertion_lines(code.co_filename)) is None:
            self.has_asserted |= any(it.opname == "RAISE_VARARGS" for it in dis.get_instructions(code))
        elif event == "line":
            line, earlier, self.latest = frame.f_lineno, self.latest, (id(frame), frame.f_lineno)
            self.has_asserted |= line in lines and (line not in loop_lines(code.co_filename) or earlier == self.latest)
        if self.has_asserted:
            sys.settrace(None)
        return None if is_library or self.has_asserted else self
