"""What the Python host adds for relations that are functions. morphcheck-formula's script.rs has the other side.

Such a function gets stand-ins for the subjects. At the first call whose answer isn't known it is aborted, and once
morphcheck has made that call it is run again. So its calls are isolated and shown like a formula's.
"""

from __future__ import annotations

import ast
import builtins
import collections
import functools
import hashlib
import inspect
import linecache
import numbers
import random
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    import types
    from collections.abc import Callable
    from typing import Any

    from assertions import COMPARERS, Watch, always_asserts, called, must_return, unused_comparison, wants_answers
    from changing import aliased, apply_changes

    Named = list[tuple[str, Any]]

SKIPS = ("SkipTest", "Skipped")
MOST_VARIABLES = 6


class Unanswered(BaseException):
    """Not an Exception, so that the relation's own handlers let it by."""


def is_plain(value: Any, depth: int = 0) -> bool:
    """Whether it can be shown."""
    if isinstance(value, (list, tuple, set, dict)):
        parts = [*value, *value.values()] if isinstance(value, dict) else value
        return depth < 8 and all(is_plain(part, depth + 1) for part in parts)
    return not (callable(value) or hasattr(value, "__next__") or inspect.ismodule(value))


@functools.lru_cache
def exception_like(name: str) -> type[BaseException]:
    """Only an exception's name and text come from the subject. This class is caught wherever one of that name is."""
    known: list[type[BaseException]] = [Exception]
    for kind in known:
        known += type.__subclasses__(kind)
    bases = [getattr(builtins, name)] if getattr(builtins, name, None) in known else []
    bases = bases or [kind for kind in dict.fromkeys(known) if kind.__name__ == name]
    body = {"__init__": BaseException.__init__, "__str__": BaseException.__str__}
    for chosen in (bases, bases[:1]):
        try:
            if isinstance((made := type(name, tuple(chosen), body))(""), Exception):
                return made
        except Exception:
            continue
    return type(name, (Exception,), {})


def sides_of(claim: ast.AST) -> tuple[list[ast.expr], str]:
    """With the comparison that they must meet, by its name in a report, or "" if it has none."""
    operators = {ast.Eq: "equal", ast.Lt: "less", ast.LtE: "at-most", ast.Gt: "greater", ast.GtE: "at-least"}
    is_negated = False
    for node in ast.walk(claim):
        if isinstance(node, ast.BoolOp):
            break
        is_negated = is_negated or isinstance(node, ast.Not)
        if isinstance(node, ast.Compare) and len(node.comparators) == 1:
            return [node.left, node.comparators[0]], "" if is_negated else operators.get(type(node.ops[0]), "")
        name = called(node)
        if isinstance(node, ast.Call) and (name in COMPARERS or name.startswith("assert")) and len(node.args) > 1:
            if is_negated or not name.endswith(("equal", "equiv", "close")):
                return node.args[:2], ""
            # NumPy's assert_ functions let a NaN match a NaN.
            matches_nan = name.startswith("assert_") or any(it.arg == "equal_nan" for it in node.keywords)
            return node.args[:2], "same" if matches_nan else "equal"
    return [], ""


@functools.lru_cache
def claim_at(filename: str, is_lambda: bool, line: int) -> tuple[str, str, list[tuple[str, types.CodeType]]]:
    """The one statement on that line, or the body of the one lambda, as written; its comparison; and its sides."""
    source = "".join(linecache.getlines(filename))
    kinds = ast.Lambda if is_lambda else (ast.Assert, ast.Expr, ast.Return)
    nodes: list[Any] = [node for node in ast.walk(ast.parse(source)) if isinstance(node, kinds)]
    found = [node for node in nodes if node.lineno <= line <= node.end_lineno]
    if len(found) != 1:
        return "", "", []
    claim = getattr(found[0], "test", None) or getattr(found[0], "body", found[0])

    def written(node: ast.AST) -> str:
        return " ".join((ast.get_source_segment(source, node) or "").split())

    both, comparison = sides_of(claim)
    return written(claim), comparison, [(written(it), compile(ast.Expression(it), filename, "eval")) for it in both]


def digest_of(value: Any, objects: Any) -> bytes:
    try:
        pickled = objects.dumps(value, shares=False)
    except (ValueError, RecursionError):
        pickled = objects.dumps(value)
    return hashlib.blake2b(pickled, digest_size=16).digest()


class Run:
    """One run of a relation, with the answers that are known so far."""

    def __init__(self, answers: list[tuple[bytes, str | None, Any, list[tuple[int, Any]]]], objects: Any) -> None:
        self.objects = objects
        self.answers = {digest: (raised, result, changes) for digest, raised, result, changes in answers}
        self.unused = set(self.answers)
        self.repeats: dict[bytes, int] = collections.Counter()
        # Once it is over, calls are made only to show the sides of a claim, and get the latest answers again.
        self.is_over = False
        self.wanted: tuple[Any, ...] | None = None
        self.raised: dict[BaseException, bytes] = {}

    def copied(self, value: Any) -> Any:
        return value.copy() if type(value).__name__ == "ndarray" else self.objects.loads(self.objects.dumps(value))

    def digest(self, value: Any) -> bytes | None:
        """None for a part that its owner's pickle leaves out."""
        try:
            return digest_of(value, self.objects)
        except Exception:
            return None

    def refused(self, reason: str) -> Unanswered:
        self.wanted = self.wanted or ("error", f"{reason}; do that part in a subject")
        return Unanswered()

    def stand_in(self, position: int) -> Callable[..., Any]:
        def call(*args: Any, **keywords: Any) -> Any:
            values = [*args, *keywords.values()]
            if any(getattr(it, "__code__", None) is call.__code__ for it in values):
                raise TypeError("a subject can't be given another subject; give it the function itself")
            digest = digest_of((position, args, keywords), self.objects)
            self.repeats[digest] += -1 if self.is_over else 1
            digest += b"%d" % max(self.repeats[digest] + self.is_over, 1)
            if digest not in self.answers:
                firsts = [[id(it) for it in values].index(id(value)) for value in values]
                self.wanted = self.wanted or ("call", digest, position, *self.copied((args, keywords)), firsts)
                raise Unanswered
            self.unused.discard(digest)
            raised, result, changes = self.answers[digest]
            parts = [*values, *self.objects.inner_parts(values)] if changes and not self.is_over else []
            after = [(at, self.copied(value)) for at, value in changes if at < len(parts)]
            if not apply_changes(values, parts, after, self.digest):
                raise self.refused("passes arguments that share a part, which the subject changes in only one copy")
            if name := self.objects.of_two_copies(result):
                raise self.refused(f"can't hold an object of `{name}`, of which the subjects have several copies")
            if parts and changes[-1][0] == len(parts):
                return aliased(self.copied(result), parts, *changes[-1][1])
            if raised is None:
                return self.copied(result)
            error = exception_like(raised)(result)
            self.raised[error] = digest
            raise error

        return call


def sides(code: types.CodeType, line: int, names: dict[str, Any]) -> tuple[tuple[str, str], Named]:
    """The claim as written with its comparison, and its two sides worked out again. The stand-ins have the answers."""
    text, comparison, found = "", "", []
    try:
        text, comparison, compiled = claim_at(code.co_filename, code.co_name == "<lambda>", line)
        found = [(side, eval(expression, names)) for side, expression in compiled]
    except (Exception, Unanswered):
        found = []
    return (text, comparison), found if all(is_plain(value) for _, value in found) else []


def violation(error: BaseException, given: list[Any]) -> tuple[Any, ...]:
    """The claim that failed is the innermost that stands in the relation's own file."""
    link, frames = error.__traceback__, []
    while link and (link := link.tb_next):
        frames.append((link.tb_frame, link.tb_lineno))
    words = [line.strip() for line in str(error).strip().splitlines() if line.strip()][:1]
    if not frames:
        return "violated", ("", ""), "".join(words), [], []
    frame, line = [it for it in frames if it[0].f_code.co_filename == frames[0][0].f_code.co_filename][-1]
    claim, both = sides(frame.f_code, line, {**frame.f_globals, **frame.f_locals})
    # pytest rewrites an assert to give its own account of the values, and keeps its workings in names with an @.
    message = "" if not words or words[0].startswith("assert ") else words[0][:300]
    variables = [
        (name, value)
        for name, value in frame.f_locals.items()
        if name.isidentifier()
        and is_plain(value)
        and all(value is not other for other in given)
        and name not in dict(both)
    ]
    scalars = [(name, value) for name, value in variables if isinstance(value, (numbers.Real, str))]
    return "violated", claim, message, both, (scalars if both else variables)[:MOST_VARIABLES]


def verdict(result: Any, function: Any, given: list[Any]) -> tuple[Any, ...] | None:
    """None if it held. A relation may return its claim instead of asserting it."""
    if result is None:
        return None
    if not isinstance(result, bool) and "bool" not in str(getattr(result, "dtype", "")):
        if inspect.iscoroutine(result):
            result.close()
        return "error", f"returned a {type(result).__name__}; a relation asserts, or returns true or false"
    if 0 in getattr(result, "shape", ()):
        return "skipped", "there was nothing to compare"
    if result if isinstance(result, bool) else result.all():
        return None
    code = getattr(function, "__code__", None)
    if code is None or code.co_name != "<lambda>":
        return "violated", ("", ""), "it returned false", [], []
    closure = inspect.getclosurevars(function).nonlocals
    names = {**function.__globals__, **closure, **dict(zip(code.co_varnames, given))}
    claim, both = sides(code, code.co_firstlineno, names)
    return "violated", claim, "" if claim[0] else "it returned false", both, []


def as_relation(function: Callable[..., Any], is_subject: list[bool], objects: Any) -> Callable[..., Any]:
    """`is_subject` says of each parameter whether it gets a stand-in, or else the next input."""

    def run(*inputs: Any, answers: Any = ()) -> tuple[Any, ...]:
        if sys.flags.optimize:
            return "error", "can't assert anything while Python runs with -O"
        if unused_line is not None:
            return "error", f"claims nothing on line {unused_line}: put `assert` before the comparison"
        own, values = Run(answers, objects), iter(inputs)
        given = [own.stand_in(at) if flag else next(values) for at, flag in enumerate(is_subject)]
        # Each run has to make the same calls, and each case gets draws of its own.
        seed = int.from_bytes(digest_of(inputs, objects)[:4], "little") if uses_random else 0
        for module in (random, sys.modules.get("numpy.random")) if uses_random else ():
            if module is not None:
                module.seed(seed)
        watch, tracer = Watch(function), sys.gettrace()
        try:
            try:
                sys.settrace(watch if is_watched else tracer)
                result = function(*given)
            finally:
                sys.settrace(tracer)
        except BaseException as error:
            own.is_over = True
            if own.wanted is None:
                if error in own.raised:
                    return "fault", own.raised[error]
                if type(error).__name__ in SKIPS:
                    return "skipped", str(error) or "the relation skipped it"
                if isinstance(error, AssertionError) or type(error).__name__ == "Failed":
                    return violation(error, given)
                raise
        own.is_over = True
        if own.wanted and own.wanted[0] == "call" and own.unused:
            advice = "draw what is random from an input, or from a fixed seed"
            return "error", f"makes other calls each time it runs; {advice}"
        if not (own.wanted or answers) and result is None and any(is_subject):
            return "skipped", "the relation returned without calling the subject"
        if not own.wanted and result is None and is_watched and not watch.has_asserted:
            return ("error", "returned nothing, and asserted nothing") if returns_claim else ("unasserted",)
        return own.wanted or verdict(result, function, given) or held

    unused_line, returns_claim = unused_comparison(function), must_return(function)
    is_watched, held = not always_asserts(function), ("held", wants_answers(function, is_subject))
    # Seeding costs more than most small cases do.
    module_source = "".join(linecache.getlines(getattr(getattr(function, "__code__", None), "co_filename", "")))
    uses_random = not module_source or "random" in module_source
    return run
