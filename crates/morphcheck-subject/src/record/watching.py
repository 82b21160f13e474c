"""Gets between a function and its callers, as invisibly as Python allows.

A Python function stays the object that it is, and gets other code with the same parameters. So every reference to it is
watched, however early it was taken, and its identity, pickle and signature are untouched. Only a compiled callable,
which has no code to replace, gets a stand-in.
"""

from __future__ import annotations

import copyreg
import functools
import sys
import types

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from sitecustomize import SKIPPED_FILE
    from spool import MOST_CALLS, Sample

HAS_ARGS, HAS_KEYWORDS, IS_GENERATOR, IS_ASYNCHRONOUS = 0x4, 0x8, 0x20, 0x80 | 0x100 | 0x200
# A function can only take code with as many free variables as its closure has. The handler takes this frame out of
# tracebacks, as those of the watchers do.
TEMPLATE = """
def outer({free}):
    def function({parameters}):
        {declaration}
        try:
            return ({prefix}"watcher".{method}({arguments}))
        except BaseException as error_in_call:
            error_in_call.__traceback__ = error_in_call.__traceback__.tb_next
            raise
"""
WATCHERS: dict[int, Watcher] = {}


def drop_frame(error: BaseException) -> None:
    error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next


def forwarding_code(code: types.CodeType, watcher: Watcher) -> types.CodeType:
    names = iter(code.co_varnames)
    positional, named = ([next(names) for _ in range(count)] for count in (code.co_argcount, code.co_kwonlyargcount))
    rest = [f"*{next(names)}"] if code.co_flags & HAS_ARGS else []
    others = [f"**{next(names)}"] if code.co_flags & HAS_KEYWORDS else []
    slash, star = ["/"] if code.co_posonlyargcount else [], ["*"] if named and not rest else rest
    first, second = positional[: code.co_posonlyargcount], positional[code.co_posonlyargcount :]
    source = TEMPLATE.format(
        free=", ".join(code.co_freevars),
        parameters=", ".join([*first, *slash, *second, *star, *named, *others]),
        declaration=f"nonlocal {', '.join(code.co_freevars)}" if code.co_freevars else "",
        prefix="yield from " if code.co_flags & IS_GENERATOR else "",
        method="generate" if code.co_flags & IS_GENERATOR else "call",
        arguments=", ".join([*positional, *rest, *(f"{it}={it}" for it in named), *others]),
    )
    made = compile(source, SKIPPED_FILE, "exec")
    for _ in ("outer", "function"):
        made = next(it for it in made.co_consts if isinstance(it, types.CodeType))
    kept = ("co_name", "co_qualname", "co_firstlineno")
    constants = tuple(watcher if it == "watcher" else it for it in made.co_consts)
    return made.replace(co_consts=constants, **{name: getattr(code, name) for name in kept if hasattr(code, name)})


class Watcher:
    """Takes the calls of one Python function, and passes them to a twin that has its real code."""

    def __init__(self, function: types.FunctionType) -> None:
        self.function, self.code, self.calls = function, function.__code__, 0
        self.twin = types.FunctionType(self.code, function.__globals__, closure=function.__closure__)
        for name in (*functools.WRAPPER_ASSIGNMENTS, "__defaults__", "__kwdefaults__"):
            # Since 3.14, reading the annotations would evaluate them.
            if name != "__annotations__" or not hasattr(function, "__annotate__"):
                setattr(self.twin, name, getattr(function, name))
        # By the id of the object that the function gets first; by None where it is watched for itself.
        self.samples: dict[int | None, Sample] = {}
        self.forwarding = function.__code__ = forwarding_code(self.code, self)
        # By this, `inspect` and `doctest` find the source.
        vars(function).setdefault("__wrapped__", self.twin)

    def __reduce__(self) -> Any:
        """A function that is pickled with its code takes no recorder along."""
        return functools.partial(types.SimpleNamespace, call=self.twin, generate=self.twin), ()

    def as_written(self, args: tuple[Any, ...], keywords: dict[str, Any], skipped: int) -> tuple[Any, Any]:
        """Python has filled in the defaults. They are left out again, and other optional arguments go by name."""
        code, defaults, by_name = self.code, self.function.__defaults__ or (), self.function.__kwdefaults__ or {}
        keywords = {name: it for name, it in keywords.items() if name not in by_name or it is not by_name[name]}
        required = code.co_argcount - len(defaults)
        kept = len(args) if len(args) > code.co_argcount else max(required, code.co_posonlyargcount, skipped)
        options = {
            code.co_varnames[at]: args[at] for at in range(kept, len(args)) if args[at] is not defaults[at - required]
        }
        return args[skipped:kept], {**options, **keywords}

    def copy_arguments(self, args: tuple[Any, ...], keywords: dict[str, Any]) -> tuple[Sample | None, Any]:
        of_owner = self.samples.get(id(args[0])) if args else None
        sample = of_owner or self.samples.get(None)
        if not sample or not sample.should_examine(args, keywords):
            return None, None
        args, keywords = self.as_written(args, keywords, 1 if of_owner or sample.in_place_of_first is not None else 0)
        return sample, sample.copy((*(sample.in_place_of_first or ()), *args), keywords, sys._getframe(2).f_back)

    def call(self, /, *args: Any, **keywords: Any) -> Any:
        sample, copied = self.copy_arguments(args, keywords)
        self.calls += 1
        # Meanwhile it has its own code, so that recursion takes no more of the stack than it did.
        if self.function.__code__ is self.forwarding:
            self.function.__code__ = self.code
        try:
            result = self.twin(*args, **keywords)
        except BaseException as error:
            drop_frame(error)
            raise
        finally:
            # After so many calls it keeps that.
            if self.calls < MOST_CALLS and self.function.__code__ is self.code:
                self.function.__code__ = self.forwarding
        if sample and copied:
            sample.keep(copied)
        return result

    def generate(self, /, *args: Any, **keywords: Any) -> Any:
        sample, copied = self.copy_arguments(args, keywords)
        self.calls += 1
        if self.calls >= MOST_CALLS:
            self.function.__code__ = self.code
        try:
            result = yield from self.twin(*args, **keywords)
        except BaseException as error:
            drop_frame(error)
            raise
        if sample and copied:
            sample.keep(copied)
        return result


def watch_code(function: types.FunctionType, owner: Any, sample: Sample) -> None:
    if function.__code__.co_flags & IS_ASYNCHRONOUS:
        return
    if id(function) not in WATCHERS:
        WATCHERS[id(function)] = Watcher(function)
    WATCHERS[id(function)].samples[None if owner is None else id(owner)] = sample


class StandIn:
    """Takes a compiled callable's place in modules. It equals that, and has its class and attributes."""

    def __init__(self, sample: Sample) -> None:
        object.__setattr__(self, "sample", sample)
        object.__setattr__(self, "function", sample.function)

    def __call__(self, /, *args: Any, **keywords: Any) -> Any:
        sample = object.__getattribute__(self, "sample")
        copied = sample.should_examine(args, keywords) and sample.copy(args, keywords, sys._getframe().f_back)
        try:
            result = sample.function(*args, **keywords)
        except BaseException as error:
            drop_frame(error)
            raise
        if copied:
            sample.keep(copied)
        return result

    def __getattribute__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "function"), name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(object.__getattribute__(self, "function"), name, value)

    def __delattr__(self, name: str) -> None:
        delattr(object.__getattribute__(self, "function"), name)

    def __eq__(self, other: object) -> bool:
        return other is self or bool(object.__getattribute__(self, "function") == other)

    def __hash__(self) -> int:
        return hash(object.__getattribute__(self, "function"))

    def __repr__(self) -> str:
        return repr(object.__getattribute__(self, "function"))

    def __dir__(self) -> list[str]:
        return dir(object.__getattribute__(self, "function"))


def reduce_stand_in(stand_in: StandIn) -> Any:
    """By its name, as the callable would be. An unpickler that finds it there needs no recorder."""
    module, _, name = object.__getattribute__(stand_in, "sample").found[0].partition(":")
    return getattr, (ModuleName(module), name)


class ModuleName:
    def __init__(self, name: str) -> None:
        self.name = name

    def __reduce__(self) -> Any:
        return sys.modules["importlib"].import_module, (self.name,)


copyreg.pickle(StandIn, reduce_stand_in)
