"""Gives a host's functions instrumented code while calls are traced. The other files of this folder have run here."""

from __future__ import annotations

import ast
import builtins
import collections
import contextlib
import gc
import importlib.machinery
import itertools
import os
import sys
import types
import warnings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from constants import constants_in
    from instrument import Instrumenter
    from operands import Site

# Beside the files that must be instrumented, so many bytes of their neighbours are: the user's own, or installed ones.
MOST_OWN_BYTES, MOST_INSTALLED_BYTES = 1_500_000, 200_000
# A call is broken off after so many turns of loops and calls of functions.
MOST_STEPS = 50_000
MOST_NOTED, MOST_SITES = 48, 256


class Overlong(BaseException):
    """Not an Exception, so that a subject's handlers let it by."""


def real_path(path: str) -> str:
    """That of the user's own file, also where this host runs in a copy."""
    real, copy = os.path.realpath(path), os.environ.get("MORPHCHECK_TREE", "")
    return real[len(copy) :] if real.startswith(copy) else real


def codes_in(code: types.CodeType) -> list[types.CodeType]:
    inner = [it for it in code.co_consts if isinstance(it, types.CodeType) and it.co_name != "__annotate__"]
    return [found for it in inner for found in (it, *codes_in(it))]


def identity(code: types.CodeType) -> tuple[Any, ...]:
    return code.co_firstlineno, code.co_name, code.co_freevars


class Tracer:
    def __init__(self, files: list[str], folders: list[str]) -> None:
        """`files` are instrumented, and those under `folders` as far as there is room. All are real paths."""
        self.files, self.folders, self.told = list(files), [os.path.join(it, "") for it in folders], len(files)
        self.room = MOST_INSTALLED_BYTES if "-packages" in files[0] else MOST_OWN_BYTES
        # By real path: the module's instrumented code.
        self.codes: dict[str, types.CodeType | None] = {}
        self.spans: list[list[int]] = [[] for _ in files]
        self.mentions: dict[int, tuple[list[Any], list[str]]] = {}
        # Each function, with its plain code and its instrumented one.
        self.swaps: list[tuple[Any, types.CodeType, types.CodeType]] = []
        self.is_on = False
        self.hits: dict[int, int] = collections.defaultdict(int)
        self.sites: dict[int, Site] = {}
        self.known: set[int] = set()
        self.constants: list[Any] = []
        self.steps = 0
        self.provide()
        for file in files:
            self.instrumented(file, file)
        self.adopt_functions()
        self.hook_imports()

    def is_wanted(self, real: str) -> bool:
        rests = [real[len(it) :] for it in self.folders if real.startswith(it)]
        is_near = any("-packages" not in it and "lib/python3" not in it for it in rests)
        return real in self.files or (is_near and real.endswith(".py") and os.path.getsize(real) <= self.room)

    def instrumented(self, real: str, path: str) -> types.CodeType | None:
        """A file that can't be read or compiled here, as one for a later Python, is left as it is."""
        if real not in self.codes:
            self.codes[real] = None
            with contextlib.suppress(OSError, SyntaxError, ValueError, RecursionError), warnings.catch_warnings():
                warnings.simplefilter("ignore")
                if self.is_wanted(real):
                    self.codes[real] = self.compiled(real, path)
        return self.codes[real]

    def compiled(self, real: str, path: str) -> types.CodeType:
        with open(path, "rb") as file:
            source = file.read()
        if real not in self.files:
            self.files.append(real)
            self.room -= len(source)
        index, tree = self.files.index(real), ast.parse(source)
        instrumenter = Instrumenter(tree, index << 32)
        code: types.CodeType = compile(instrumenter.visit(tree), path, "exec", dont_inherit=True)
        self.mentions.update(instrumenter.mentions)
        if index < self.told:
            self.spans[index] = instrumenter.spans
        return code

    def adopt_functions(self) -> None:
        gc.unfreeze()
        living: dict[str, list[Any]] = collections.defaultdict(list)
        for found in gc.get_objects():
            if type(found) is types.FunctionType:
                living[found.__code__.co_filename].append(found)
        reals = {path: real_path(path) for path in living}
        for path in sorted(living, key=lambda it: (-len(os.path.commonpath([reals[it], self.files[0]])), it)):
            module = self.instrumented(reals[path], path)
            traced: dict[Any, list[types.CodeType]] = collections.defaultdict(list)
            for code in codes_in(module) if module else []:
                traced[identity(code)].append(code)
            # Two lambdas on one line can't be told apart, and stay as they are.
            pairs = ((it, traced[identity(it.__code__)]) for it in living[path])
            self.swaps += [(it, it.__code__, codes[0]) for it, codes in pairs if len(codes) == 1]
        # Or each worker's first collection would touch, and so copy, every page.
        gc.freeze()

    def hook_imports(self) -> None:
        """A module that a traced call imports stays instrumented, since only its worker has it."""
        loader: Any = importlib.machinery.SourceFileLoader
        plain = loader.get_code

        def get_code(own: Any, name: str) -> Any:
            return (self.is_on and self.instrumented(real_path(own.path), own.path)) or plain(own, name)

        loader.get_code = get_code

    def provide(self) -> None:
        hits, sites, known = self.hits, self.sites, self.known
        lefts: dict[int, Any] = {}

        def hit(probe: int) -> None:
            hits[probe] += 1

        def turn(probe: int) -> bool:
            hits[probe] += 1
            self.steps += 1
            if self.steps > MOST_STEPS and self.is_on:
                raise Overlong
            return True

        def enter(probe: int) -> None:
            if probe not in known:
                known.add(probe)
                (literals, names), own = self.mentions[probe], sys._getframe(1).f_globals
                with contextlib.suppress(Exception), warnings.catch_warnings():
                    warnings.simplefilter("ignore")
                    for value in (*literals, *(own.get(name) for name in dict.fromkeys(names))):
                        self.constants += constants_in(value)
            turn(probe)

        def left(number: int, value: Any) -> Any:
            lefts[number] = value
            return value

        def right(number: int, kind: str, value: Any) -> Any:
            other, site = lefts.pop(number, None), sites.get(number) or sites.setdefault(number, Site())
            site.count += 1
            if site.count <= MOST_NOTED:
                try:
                    if kind == "value":
                        site.value(other, value)
                    else:
                        getattr(site, kind)(other, value, number not in known)
                        known.add(number)
                except Exception:
                    pass  # Such as a number too large for a float. The subject's own operator decides what that means.
            return value

        def among(number: int, choices: tuple[Any, ...], value: Any) -> Any:
            left(number, value)
            right(number, "member", choices)
            return value

        vars(builtins).update({f"_morphcheck_{it.__name__}": it for it in (hit, turn, enter, left, right, among)})
        vars(builtins)["_morphcheck_counts"] = hits

    def switched(self, is_on: bool) -> Tracer | None:
        """Before each batch. Returns itself if the batch is traced."""
        if is_on != self.is_on:
            self.is_on = is_on
            for function, plain, traced in self.swaps:
                if function.__code__ is (plain if is_on else traced):
                    function.__code__ = traced if is_on else plain
        self.take()
        return self if is_on else None

    def take(self) -> tuple[Any, ...]:
        """The trace since this was last asked, as morphcheck-formula's trace.rs reads it."""
        noted = itertools.islice(self.sites.items(), MOST_SITES)
        sites = tuple((number, it.matches, 0, *it.nearest, *it.last, *it.more) for number, it in noted)
        hits = [*itertools.chain.from_iterable(self.hits.items())]
        trace = (hits, sites, tuple(self.constants), self.steps > MOST_STEPS)
        self.hits.clear()
        self.sites.clear()
        self.constants, self.steps = [], 0
        return trace
