"""Puts probes into the functions of a module, and has their comparisons tell their operands.

Every operator and call stays where it is, so errors, warnings and tracebacks are the plain code's. tracer.py provides
the `_morphcheck` names as built-ins.
"""

from __future__ import annotations

import ast
import re
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dates import date_reads, dated_names

SITE = 1 << 31
# The probe of every expression that reads the date, as mod.rs has it.
DATE = 1 << 51
METHODS = {"startswith": "start", "endswith": "end", "get": "key"}
METHODS.update(dict.fromkeys(["match", "fullmatch", "search"], "pattern"))
# These decorators compile a function's bytecode, and would not know our names.
COMPILING = re.compile(r"jit|vectorize|stencil|cfunc|overload|kernel|attr='(script|compile)'")
UNRUN = ("annotation", "returns", "type_params", "pattern")


class Instrumenter(ast.NodeTransformer):
    def __init__(self, tree: ast.Module, first: int) -> None:
        """`first` is the number of the file's first probe."""
        self.first, self.sites, self.depth = first, 0, 0
        # For each probe, where its source starts and ends: two lines and columns. An absent `else` has zeros.
        self.spans: list[int] = []
        # By the probe at its start: each function's literals, and the names that it reads.
        self.mentions: dict[int, tuple[list[Any], list[str]]] = {}
        self.open: list[tuple[list[Any], list[str]]] = []
        targets = [it for line in tree.body for it in getattr(line, "targets", [getattr(line, "target", None)])]
        self.tables = {it.id for it in targets if isinstance(it, ast.Name)}
        self.dated_names = dated_names(tree.body, set())
        self.date_reads: set[ast.AST] = set()

    def visit(self, node: Any) -> Any:
        visited = super().visit(node)
        if self.depth and node in self.date_reads and isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
            return ast.copy_location(ast.BoolOp(ast.Or(), [self.call("hit", node, DATE), visited]), node)
        return visited

    def probe(self, node: Any, start: Any = None) -> int:
        line = min(it.lineno for it in [node, *start]) if start else node and node.lineno
        self.spans += [line, 0 if start else node.col_offset, node.end_lineno, node.end_col_offset] if node else [0] * 4
        return self.first + len(self.spans) // 4 - 1

    def call(self, name: str, at: Any, *args: Any) -> Any:
        place = {"lineno": at.lineno, "col_offset": at.col_offset, "end_lineno": at.lineno}
        place["end_col_offset"] = at.col_offset
        given: list[Any] = [it if isinstance(it, ast.AST) else ast.Constant(it, **place) for it in args]
        return ast.Call(ast.Name(f"_morphcheck_{name}", ast.Load(), **place), given, [], **place)

    def statement(self, name: str, at: Any, probe: int) -> ast.stmt:
        call = self.call(name, at, probe)
        return ast.copy_location(ast.Expr(call), call)

    def hit(self, at: Any, probe: int) -> ast.stmt:
        """Counts in place, since a call would take longer than most statements."""
        call = self.call("counts", at, probe)
        count = ast.copy_location(ast.Subscript(call.func, call.args[0], ast.Store()), call)
        if sys.version_info < (3, 9):
            count.slice = ast.Index(count.slice)
        return ast.copy_location(ast.AugAssign(count, ast.Add(), ast.copy_location(ast.Constant(1), call)), call)

    def probed(self, node: Any) -> Any:
        if not self.depth or isinstance(node, ast.Starred):
            return node
        return ast.copy_location(ast.BoolOp(ast.Or(), [self.call("hit", node, self.probe(node)), node]), node)

    def operands(self, kind: str, left: Any, right: Any) -> tuple[Any, Any]:
        self.sites += 1
        site = self.first + SITE + self.sites
        return self.call("left", left, site, left), self.call("right", right, site, kind, right)

    def block(self, statements: list[Any]) -> list[Any]:
        found = []
        for statement in statements:
            is_text = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
            if self.depth and not is_text:
                found.append(self.hit(statement, self.probe(statement)))
            found.append(statement if is_text else self.visit(statement))
        return found

    def generic_visit(self, node: Any) -> Any:
        for field, value in ast.iter_fields(node):
            if isinstance(value, list) and value and isinstance(value[0], ast.stmt):
                value[:] = self.block(value)
            elif isinstance(value, list) and field not in UNRUN:
                value[:] = [self.visit(it) if isinstance(it, ast.AST) else it for it in value]
            elif isinstance(value, ast.AST) and field not in UNRUN:
                setattr(node, field, self.visit(value))
        return node

    def visit_Constant(self, node: ast.Constant) -> Any:
        if self.open:
            self.open[-1][0].append(node.value)
        return node

    def visit_Name(self, node: ast.Name) -> Any:
        if self.open:
            self.open[-1][1].append(node.id)
        return node

    def visit_FunctionDef(self, node: Any) -> Any:
        if any(COMPILING.search(ast.dump(it)) for it in node.decorator_list):
            return node
        entry, body = self.probe(node, [node, *node.decorator_list]), node.body
        self.date_reads.update(date_reads([*ast.walk(node)], self.dated_names))
        self.open.append(self.mentions.setdefault(entry, ([], [])))
        self.depth += 1
        node.body = self.block(body)
        node.body.insert(int(node.body[0] is body[0]), self.statement("enter", body[0], entry))
        self.depth -= 1
        self.open.pop()
        return node

    def visit_AsyncFunctionDef(self, node: Any) -> Any:
        return self.visit_FunctionDef(node)

    def visit_Lambda(self, node: Any) -> Any:
        self.depth += 1
        node.body = self.probed(self.visit(node.body))
        self.depth -= 1
        return node

    def visit_If(self, node: Any) -> Any:
        self.generic_visit(node)
        if self.depth and not node.orelse:
            node.orelse = [self.hit(node, self.probe(None))]
        return node

    def visit_ExceptHandler(self, node: Any) -> Any:
        self.generic_visit(node)
        if self.depth:
            node.body.insert(0, self.hit(node, self.probe(node)))
        return node

    def visit_For(self, node: Any) -> Any:
        self.generic_visit(node)
        if self.depth:
            node.body.insert(0, self.statement("turn", node, self.probe(None)))
        return node

    def visit_While(self, node: Any) -> Any:
        return self.visit_For(node)

    def visit_comprehension(self, node: Any) -> Any:
        self.generic_visit(node)
        if self.depth:
            node.ifs = [self.call("turn", node.iter, self.probe(None)), *map(self.probed, node.ifs)]
        return node

    def visit_ListComp(self, node: Any) -> Any:
        self.generic_visit(node)
        for field in ("elt", "key", "value"):
            if getattr(node, field, None):
                setattr(node, field, self.probed(getattr(node, field)))
        return node

    def visit_SetComp(self, node: Any) -> Any:
        return self.visit_ListComp(node)

    def visit_DictComp(self, node: Any) -> Any:
        return self.visit_ListComp(node)

    def visit_GeneratorExp(self, node: Any) -> Any:
        return self.visit_ListComp(node)

    def visit_BoolOp(self, node: Any) -> Any:
        self.generic_visit(node)
        node.values[1:] = map(self.probed, node.values[1:])
        return node

    def visit_IfExp(self, node: Any) -> Any:
        self.generic_visit(node)
        node.body, node.orelse = self.probed(node.body), self.probed(node.orelse)
        return node

    def visit_Compare(self, node: Any) -> Any:
        self.generic_visit(node)
        sides = [node.left, *node.comparators]
        for at, operator in enumerate(node.ops if self.depth else []):
            if not isinstance(operator, (ast.Is, ast.IsNot)):
                kind = "member" if isinstance(operator, (ast.In, ast.NotIn)) else "value"
                sides[at : at + 2] = self.operands(kind, *sides[at : at + 2])
        node.left, *node.comparators = sides
        return node

    def visit_Match(self, node: Any) -> Any:
        values = [it for case in node.cases for it in ast.walk(case.pattern) if isinstance(it, ast.Constant)]
        self.generic_visit(node)
        if self.depth and values:
            self.sites += 1
            listed = tuple(it.value for it in values)
            node.subject = self.call("among", node.subject, self.first + SITE + self.sites, listed, node.subject)
        return node

    def visit_Subscript(self, node: Any) -> Any:
        is_table = isinstance(node.value, ast.Name) and node.value.id in self.tables
        self.generic_visit(node)
        if self.depth and is_table and isinstance(node.ctx, ast.Load) and isinstance(node.slice, (ast.Name, ast.Call)):
            node.value, node.slice = self.operands("key", node.value, node.slice)
        return node

    def visit_Call(self, node: Any) -> Any:
        self.generic_visit(node)
        kind, args = METHODS.get(getattr(node.func, "attr", "")), node.args
        if not self.depth or not kind or not args or any(isinstance(it, ast.Starred) for it in args):
            return node
        if getattr(node.func.value, "id", "") == "re" and len(args) > 1:
            args[:2] = self.operands(kind, *args[:2])
        else:
            node.func.value, args[0] = self.operands(kind, node.func.value, args[0])
        return node
