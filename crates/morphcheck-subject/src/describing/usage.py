"""Values for a parameter, from what a function's source does with it. Each is Python text, so that it can be shown."""

from __future__ import annotations

import ast
import inspect
import re
import types

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dates import date_reads
    from hints import MOST_LEVELS, syntax_of, unwrapped

CALLABLES = [
    "lambda x: x",
    "lambda x: x % 2",
    "lambda x: x > 1",
    "lambda *xs: sum(xs)",
    "str",
    "lambda x: -x",
    "lambda: 0",
]
BY_TYPE = {
    "None": ["None"],
    "bool": ["True", "False"],
    "int": ["2", "0", "-3"],
    "Integral": ["2", "0", "-3"],
    "float": ["0.5", "-2.0"],
    "Real": ["0.5", "2"],
    "Number": ["0.5", "2"],
    "complex": ["1 + 2j"],
    "str": ["'ab'", "'12'", "'Two words, here'"],
    "bytes": ["b'ab'"],
    "bytearray": ["bytearray(b'ab')"],
    "list": ["[3, 1, 2]"],
    "tuple": ["(3, 1)"],
    "set": ["{1, 2}"],
    "dict": ["{'a': 1, 'b': 2}"],
    "Mapping": ["{'a': 1, 'b': 2}"],
    "range": ["range(1, 7, 2)"],
    "slice": ["slice(1, 3)"],
    "Callable": CALLABLES,
    "timedelta": ["datetime.timedelta(seconds=90)", "datetime.timedelta(days=400, seconds=5, microseconds=7)"],
    "datetime": [
        "datetime.datetime(2020, 2, 29, 12, 30, 5)",
        "datetime.datetime(1999, 12, 31)",
        "datetime.datetime(2020, 2, 29, 23, 30, tzinfo=datetime.timezone(datetime.timedelta(hours=-11)))",
    ],
    "date": ["datetime.date(2020, 2, 29)", "datetime.date(1999, 12, 31)"],
    "time": ["datetime.time(12, 30, 5)"],
    "Decimal": ["decimal.Decimal('1.25')", "decimal.Decimal('-30')"],
    "Fraction": ["fractions.Fraction(3, 4)"],
}
# For code that reads the date. At any hour, one of the two zones is in another day than this machine.
PRESENT = {
    "datetime": [
        "datetime.datetime.now()",
        "datetime.datetime.now(datetime.timezone(datetime.timedelta(hours=14)))",
        "datetime.datetime.now(datetime.timezone(datetime.timedelta(hours=-12)))",
    ],
    "date": [f"datetime.date.today() + datetime.timedelta({days})" for days in (0, -1, 1)],
}
SAMPLES = {"dict": {}, "set": set(), "str": "", "list": []}
LISTS_OF = {
    "dict": "[{'a': 1, 'b': 2}, {'a': 3, 'b': 2}]",
    "str": "['b', 'a', 'Two words', 'a']",
    "pair": "[(2, 5), (1, 3), (2, 4)]",
}


def of_types(text: str, wanted: Any = BY_TYPE) -> list[str]:
    return [it for word in re.findall(r"\w+", text) if word in wanted for it in BY_TYPE[word]]


def goes_by_the_date(function: Any, depth: int = 0) -> bool:
    function = unwrapped(function)
    if not isinstance(function, types.FunctionType) or depth == MOST_LEVELS:
        return False
    nodes = syntax_of(function)
    callees = {getattr(it.func, "id", "") for it in nodes if isinstance(it, ast.Call)}
    return bool(date_reads(nodes, set())) or any(
        goes_by_the_date(function.__globals__.get(it), depth + 1) for it in callees
    )


def near_the_present(texts: list[str], function: Any) -> list[str]:
    """Of the kinds of date that are among `texts`, if the function reads the date."""
    found = [it for kind, own in PRESENT.items() if BY_TYPE[kind][0] in texts for it in own]
    return found if found and goes_by_the_date(function) else []


def is_name(node: Any, name: str) -> bool:
    return isinstance(node, ast.Name) and node.id == name


def kind_by_use(nodes: list[ast.AST], name: str) -> tuple[str, list[str]]:
    """The built-in type that has all the attributes which are read of it, and the texts that it is indexed by."""
    attributes = {it.attr for it in nodes if isinstance(it, ast.Attribute) and is_name(it.value, name)}
    indices = [it.slice for it in nodes if isinstance(it, ast.Subscript) and is_name(it.value, name)]
    calls = [it for it in nodes if isinstance(it, ast.Call) and getattr(it.func, "attr", "") == "get"]
    indices += [it.args[0] for it in calls if it.args and is_name(getattr(it.func, "value", None), name)]
    keys = [it.value for it in indices if isinstance(it, ast.Constant) and type(it.value) is str]
    fitting = [kind for kind, it in SAMPLES.items() if attributes and all(hasattr(it, own) for own in attributes)]
    return "dict" if keys else fitting[0] if len(fitting) == 1 else "", list(dict.fromkeys(keys))


def records(keys: list[str]) -> list[str]:
    return [repr(dict.fromkeys(keys, value)) for value in (2, "ab", [3, 1])]


def by_use(function: Any, name: str, is_unknown: bool, depth: int = 0) -> list[str]:
    """The types that it tests for. Of a parameter that nothing else tells of, also those that its uses need."""
    function = unwrapped(function)
    if not isinstance(function, types.FunctionType) or depth == MOST_LEVELS:
        return []
    nodes, found = syntax_of(function), []
    kind, keys = kind_by_use(nodes, name)
    if is_unknown and kind:
        found += records(keys) if keys else BY_TYPE[kind]
    for node in nodes:
        if isinstance(node, ast.Compare) and is_name(node.left, name) and isinstance(node.ops[0], (ast.Is, ast.IsNot)):
            found += [repr(it.value) for it in node.comparators if isinstance(it, ast.Constant)]
        elif isinstance(node, (ast.For, ast.comprehension)) and is_name(node.iter, name) and is_unknown:
            kind, keys = kind_by_use(nodes, node.target.id) if isinstance(node.target, ast.Name) else ("pair", [])
            found += [f"[{it}, {it}]" for it in records(keys)] if keys else [LISTS_OF[kind]] if kind in LISTS_OF else []
        elif not isinstance(node, ast.Call):
            continue
        elif is_name(node.func, name):
            found += CALLABLES
        elif is_name(node.func, "isinstance") and len(node.args) == 2 and is_name(node.args[0], name):
            found += of_types(" ".join(getattr(it, "id", getattr(it, "attr", "")) for it in ast.walk(node.args[1])))
        elif getattr(node.func, "attr", "") == "join" and is_unknown and any(is_name(it, name) for it in node.args):
            found.append(LISTS_OF["str"])
        elif inspect.isfunction(callee := unwrapped(function.__globals__.get(getattr(node.func, "id", "")))):
            given = [*zip(callee.__code__.co_varnames, node.args), *((it.arg, it.value) for it in node.keywords)]
            owns = [own for own, value in given if own and is_name(value, name)]
            found += [it for own in owns for it in by_use(callee, own, is_unknown, depth + 1)]
    return found
