"""Finds where code reads today's date. One run can't show what such code does on other days."""

from __future__ import annotations

import ast
import re

# By name: how many arguments a function of `time` has when it takes the present for the one that is left out.
OF_THE_PRESENT = {"localtime": 0, "gmtime": 0, "ctime": 0, "asctime": 0, "strftime": 1}
# A `now` of anything else may be a simulation's.
CALENDARS = re.compile("datetime|^date$|timestamp|timezone|arrow|pendulum|^dt$", re.IGNORECASE)


def last_name(node: ast.AST | None) -> str:
    return str(getattr(node, "attr", getattr(node, "id", "")))


def reads_the_calendar(node: ast.AST) -> bool:
    if isinstance(node, ast.Attribute):
        return node.attr in ("today", "now", "utcnow") and bool(CALENDARS.search(last_name(node.value)))
    if not isinstance(node, ast.Call):
        return False
    if getattr(node.func, "attr", "") in ("today", "utcnow"):
        return True
    if node.args and getattr(node.args[0], "value", None) in ("now", "today"):
        return bool(CALENDARS.search(last_name(node.func)))
    return is_of_time(node) and OF_THE_PRESENT.get(last_name(node.func)) == len(node.args)


def is_of_time(call: ast.Call) -> bool:
    return isinstance(call.func, ast.Name) or last_name(getattr(call.func, "value", None)) == "time"


def reads_the_seconds(node: ast.AST) -> bool:
    is_bare = isinstance(node, ast.Call) and not node.args and not node.keywords and is_of_time(node)
    return is_bare and last_name(getattr(node, "func", None)) in ("time", "time_ns")


def date_reads(nodes: list[ast.AST], dated: set[str]) -> list[ast.AST]:
    """Among the nodes of one function or statement. `dated` are the names that were bound to a date as it was then."""
    nodes = [it for it in nodes if type(it) in (ast.Call, ast.Attribute) or (dated and type(it) is ast.Name)]
    seconds = [*filter(reads_the_seconds, nodes)]
    uses = [it for it in nodes if isinstance(it, (ast.Name, ast.Attribute)) and last_name(it) in dated]
    # Two readings are a stopwatch.
    return [*filter(reads_the_calendar, nodes), *uses, *(seconds if len(seconds) == 1 else [])]


def dated_names(statements: list[ast.stmt], dated: set[str]) -> set[str]:
    """With those that these statements bind to a date as they load: constants, aliases and parameters' defaults."""
    for statement in statements:
        bound: list[tuple[str, ast.AST | None]] = []
        if isinstance(statement, (ast.Assign, ast.AnnAssign)):
            targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
            bound = [(last_name(it), statement.value) for it in targets]
        elif isinstance(statement, ast.FunctionDef):
            own = statement.args
            pairs = [*zip(reversed(own.args), reversed(own.defaults)), *zip(own.kwonlyargs, own.kw_defaults)]
            bound = [(parameter.arg, default) for parameter, default in pairs]
        elif isinstance(statement, (ast.ClassDef, ast.If, ast.Try)):
            dated = dated_names(statement.body, dated)
        dated = dated | {name for name, value in bound if value and date_reads([*ast.walk(value)], dated)}
    return dated
