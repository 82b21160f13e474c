"""What a function's source, and the documentation of what it calls, say about its work."""

from __future__ import annotations

import ast
import inspect
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from hints import named_in, syntax_of, unwrapped

MOST_HELPERS = 8
# These sections speak of other functions, or draw random data.
ASIDE = re.compile(r"^(examples?|see also|references)\n-+\n.*?(?=^\w[\w ]*\n-+\n|\Z)", re.M | re.S)


def notes_on(function: Any) -> str:
    documentation = ASIDE.sub("", (inspect.getdoc(function) or "").lower())
    return f"{getattr(function, '__module__', '')}.{getattr(function, '__name__', '')} {documentation}".lower()


def code_of(nodes: list[ast.AST]) -> str:
    """Without its docstring or comments."""
    definition: Any = nodes[1]
    body = definition.body[1 if ast.get_docstring(definition) else 0 :]
    return "\n".join(map(getattr(ast, "unparse", ast.dump), body))


def about(function: Any) -> tuple[str, str, list[str]]:
    """Its source with that of its helpers; their documentation with that of their callees; and the names in it."""
    own = [unwrapped(function)]
    sources: list[str] = []
    notes, words = [notes_on(function)], []
    for current in own:
        nodes = syntax_of(current) if inspect.isfunction(current) else []
        if len(nodes) < 2 or not isinstance(nodes[1], ast.FunctionDef):
            continue
        sources.append(code_of(nodes))
        first = current.__code__.co_varnames[:1]
        for node in nodes:
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                words.append(node.value)
            elif isinstance(node, ast.Attribute) and getattr(node.value, "id", None) in first:
                words += [node.attr] * all(getattr(it, "func", None) is not node for it in nodes)
            elif isinstance(node, ast.Call) and callable(callee := named_in(node.func, current.__globals__)):
                notes.append(notes_on(callee))
                is_helper = getattr(callee, "__module__", None) == current.__module__ and len(own) < MOST_HELPERS
                own += [unwrapped(callee)] * (is_helper and unwrapped(callee) not in own)
    short = [it for it in dict.fromkeys(words) if 0 < len(it) <= 32]
    return "\n".join(sources), " ".join(" ".join(dict.fromkeys(notes)).split()), short
