"""Calls to start from: those in a docstring's examples, and those that the user writes."""

from __future__ import annotations

import ast
import contextlib
import copy
import doctest
import importlib
import io
import signal
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Call = tuple[list[Any], dict[str, Any]]

MOST_EXAMPLES = 8
TICKS = 20
SPY, TAG = "_morphcheck_spy", "_morphcheck_source"


class Overdue(BaseException):
    """An example's own `except Exception` must not catch it."""


def seed_generators() -> None:
    """The global ones. reproduction.rs writes the same into scripts."""
    importlib.import_module("random").seed(0)
    if "numpy" in sys.modules:
        sys.modules["numpy"].random.seed(0)


def namespace(function: Any, module: Any) -> dict[str, Any]:
    home = sys.modules.get(getattr(function, "__module__", None) or "")
    names = {**getattr(home, "__dict__", {}), **vars(module)}
    package = module.__name__.partition(".")[0]
    if package in sys.modules:
        names.setdefault(package, sys.modules[package])
    with contextlib.suppress(ImportError):
        names["np"] = importlib.import_module("numpy")
    return names


def written_call(text: str, names: dict[str, Any], function: Any) -> Call:
    tree = ast.parse(text.strip(), mode="eval")
    if (
        not isinstance(tree.body, ast.Call)
        or eval(compile(ast.Expression(tree.body.func), "<example>", "eval"), names) is not function
    ):
        raise ValueError("it is no call of f")
    tree.body.func = ast.copy_location(ast.Name(SPY, ast.Load()), tree.body)
    seed_generators()
    call: Call = eval(compile(tree, "<example>", "eval"), {**names, SPY: lambda *args, **keywords: ([*args], keywords)})
    return call


def last_name(node: ast.AST) -> str:
    return str(getattr(node, "attr", getattr(node, "id", "")))


def statements(docstring: str) -> list[ast.stmt]:
    found: list[ast.stmt] = []
    with contextlib.suppress(ValueError):
        for example in doctest.DocTestParser().get_examples(docstring):
            with contextlib.suppress(SyntaxError):
                found += ast.parse(example.source).body
    return found


def leading_to(name: str, all_statements: list[ast.stmt]) -> list[ast.stmt]:
    """Those that call it, and those that they depend on. The rest mostly draw."""
    kept: list[ast.stmt] = []
    needed: set[str] = set()
    for statement in reversed(all_statements):
        nodes = list(ast.walk(statement))
        stored = [it for it in nodes if isinstance(getattr(it, "ctx", None), ast.Store)]
        changed = {last_name(part) for it in stored for part in ast.walk(it)}
        changed |= {(it.asname or it.name).partition(".")[0] for it in nodes if isinstance(it, ast.alias)}
        changed.add(getattr(statement, "name", ""))
        if changed & (needed | {"*"}) or any(isinstance(it, ast.Call) and last_name(it.func) == name for it in nodes):
            kept.insert(0, statement)
            needed |= {it.id for it in nodes if isinstance(it, ast.Name)}
    return kept


def tagging(node: ast.AST) -> ast.expr:
    """A decorator that leaves a function's source on it, for a reproduction."""
    return ast.Call(ast.Name(TAG, ast.Load()), [ast.Constant(getattr(ast, "unparse", lambda _: "")(node))], [])


def tagged(node: ast.expr) -> ast.expr:
    return ast.Call(tagging(node), [node], []) if isinstance(node, ast.Lambda) else node


def docstring_calls(docstring: str, name: str, names: dict[str, Any], function: Any, seconds: float) -> list[Call]:
    calls: list[Call] = []

    def spy(callee: Any) -> Any:
        def noting(*args: Any, **keywords: Any) -> Any:
            with contextlib.suppress(Exception):
                calls.append(copy.deepcopy(([*args], keywords)))
            return callee(*args, **keywords)

        return noting if callee is function else callee

    ticks, began = 0, time.process_time()

    def stop(*_: Any) -> None:
        # The ticks of a suspension come as one. So do those of a long call of C, which the processor's time shows.
        nonlocal ticks
        ticks += 1
        if ticks >= TICKS or time.process_time() - began >= seconds:
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise Overdue

    def with_tag(text: str, made: Any) -> Any:
        setattr(made, TAG, text)
        return made

    names = {**names, SPY: spy, TAG: lambda text: lambda made: with_tag(text, made)}
    seed_generators()
    handler = signal.signal(signal.SIGALRM, stop)
    signal.setitimer(signal.ITIMER_REAL, seconds / TICKS, seconds / TICKS)
    try:
        for statement in leading_to(name, statements(docstring)):
            if isinstance(statement, ast.FunctionDef):
                statement.decorator_list.insert(0, tagging(statement))
            elif isinstance(statement, ast.Assign):
                statement.value = tagged(statement.value)
            for call in [it for it in ast.walk(statement) if isinstance(it, ast.Call)]:
                call.args = [tagged(it) for it in call.args]
                for keyword in call.keywords:
                    keyword.value = tagged(keyword.value)
                if last_name(call.func) == name:
                    call.func = ast.Call(ast.Name(SPY, ast.Load()), [call.func], [])
                elif last_name(call.func) == "default_rng" and not call.args and not call.keywords:
                    # Or no two runs would start from the same calls.
                    call.args.append(ast.Constant(0))
            module = ast.fix_missing_locations(ast.Module([statement], []))
            with contextlib.suppress(Exception, SystemExit), contextlib.redirect_stdout(io.StringIO()):
                exec(compile(module, "<example>", "exec"), names)
            if len(calls) >= MOST_EXAMPLES:
                break
    except Overdue:
        pass
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, handler)
    return calls[:MOST_EXAMPLES]
