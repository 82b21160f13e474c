"""What the Python host adds for `mutate`: sources from memory, step counters, and a mutant put into a forked worker.

probe_memory.rs describes the shared memory, and morphcheck-mutant's python.rs writes the calls to these built-ins.
"""

from __future__ import annotations

import builtins
import gc
import importlib.machinery
import itertools
import mmap
import operator
import os
import sys
import types

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Function = Callable[..., Any]

STEPS, LIMIT, IS_ENDLESS = 1, 2, 3
HEADER_BYTES = 32
FUTURE_ANNOTATIONS = 0x1000000
STANDARD_LIBRARY = os.path.join(os.path.dirname(os.path.realpath(os.__file__)), "")
KEPT_ON_RELOAD = ("__name__", "__file__", "__path__", "__package__", "__spec__", "__loader__", "__cached__")


class Endless(BaseException):
    """Not an Exception, so that a subject's handlers let it by. One that doesn't meets it again at its next step."""


def nested(code: types.CodeType) -> list[types.CodeType]:
    """Since Python 3.14 annotations have code of their own, which a single statement's compilation lacks."""
    return [it for it in code.co_consts if isinstance(it, types.CodeType) and it.co_name != "__annotate__"]


def essence(constant: Any) -> Any:
    """What a constant, or a code object, does; not where it stands."""
    if not isinstance(constant, types.CodeType):
        return repr(constant)
    names = (constant.co_names, constant.co_varnames, constant.co_freevars, constant.co_cellvars)
    handlers = getattr(constant, "co_exceptiontable", None)
    return constant.co_code, constant.co_flags, names, handlers, [essence(part) for part in constant.co_consts]


def file_of(module: Any) -> str:
    """Asks nothing of the module itself, which may be a lazy one."""
    path = object.__getattribute__(module, "__dict__").get("__file__") if isinstance(module, types.ModuleType) else None
    return path if isinstance(path, str) else ""


def real_path(path: str) -> str:
    """That of the user's own file, also where this host runs in a copy."""
    real, copy = os.path.realpath(path), os.environ.get("MORPHCHECK_TREE", "")
    return real[len(copy) :] if real.startswith(copy) else real


class Harness:
    def __init__(self, sources: dict[str, bytes], refusal: type[Exception]) -> None:
        """`sources` stand in for the files at those real paths. Raising `refusal` gives the host a ready reply."""
        self.sources, self.refusal = sources, refusal
        with open(os.environ["MORPHCHECK_BOARD"], "r+b") as file:
            memory = memoryview(mmap.mmap(file.fileno(), 0))
        self.words, hits = memory[:HEADER_BYTES].cast("Q"), memory[HEADER_BYTES:]
        # By the path that each was imported under, with its real one.
        self.codes: dict[str, tuple[str, Any]] = {}
        self.living: dict[int, list[Any]] = {}
        self.dependants: list[Any] = []
        self.functions: list[Function] = []

        def branch(probe: int, value: Any) -> bool:
            is_taken = bool(value)
            hits[probe + (not is_taken)] = 1
            return is_taken

        vars(builtins).update(
            _morphcheck_hits=hits, _morphcheck_branch=branch, _morphcheck_each=itertools.compress, _morphcheck_next=next
        )
        self.hook_imports()
        self.start_counting()

    def hook_imports(self) -> None:
        loader: Any = importlib.machinery.SourceFileLoader
        from_disk = loader.get_code

        def get_code(own: Any, name: str) -> Any:
            if own.path not in self.codes:
                real = real_path(own.path)
                source = self.sources.get(real)
                code = from_disk(own, name) if source is None else compile(source, own.path, "exec", dont_inherit=True)
                self.codes[own.path] = real, code
            return self.codes[own.path][1]

        loader.get_code = get_code

    def give_up(self) -> None:
        self.words[IS_ENDLESS] = 1
        raise Endless

    def start_counting(self) -> None:
        """Each turn of a loop takes one item from an iterator written in C, which is far quicker than counting."""
        self.allowed = min(self.words[LIMIT], sys.maxsize)
        self.left = itertools.repeat(True, self.allowed)
        vars(builtins)["_morphcheck_steps"] = itertools.chain(self.left, iter(self.give_up, ...))

    def stop_counting(self) -> None:
        self.words[STEPS] = self.allowed - operator.length_hint(self.left)

    def counted(self, function: Callable[[], Any]) -> Any:
        """A failure comes without its traceback, which would cost more than most calls."""
        self.start_counting()
        try:
            result = function()
            if isinstance(result, types.GeneratorType):
                result = list(result)
        except MemoryError:
            raise
        except BaseException as error:
            if not self.words[IS_ENDLESS]:
                kind, name = "crash" if isinstance(error, SystemExit) else "exception", type(error).__name__
                raise self.refusal(b"F", (kind, name, f"raised {name}: {error}"[:500], "", name)) from None
        self.stop_counting()
        if self.words[IS_ENDLESS]:
            raise self.refusal(b"F", ("timeout", "", "", "", ""))
        return result

    def adopt(self, functions: list[Function], load_again: Callable[[list[Function]], Any]) -> None:
        """Puts a counter around each of the host's functions, and adds `patch` and `compare` after them."""
        # Another host may have taken more steps to load.
        earlier = self.words[STEPS]
        self.stop_counting()
        self.words[STEPS] = max(earlier, self.words[STEPS])
        self.functions, self.load_again = functions[:], load_again

        def entry(index: int) -> Function:
            return lambda *args, **keywords: self.counted(lambda: self.functions[index](*args, **keywords))

        functions[:] = [*map(entry, range(len(functions))), self.patch, self.compare]
        for found in gc.get_objects():
            if type(found) is types.FunctionType:
                self.living.setdefault(id(found.__code__), []).append(found)
        self.find_dependants()
        # Or each worker's first collection would touch, and so copy, every page.
        gc.freeze()

    def find_dependants(self) -> None:
        """The modules with mutants, and the user's that may have taken something from them, in order of loading."""
        packages = {getattr(function, "__module__", None) or "" for function in self.functions}
        packages = {name.partition(".")[0] for name in packages}
        for name, module in list(sys.modules.items()):
            real, package = self.codes.get(file_of(module), ("", None))[0], name.partition(".")[0]
            is_own = not real.startswith(STANDARD_LIBRARY) and "-packages" not in real
            if real in self.sources:
                packages.add(package)
            is_wanted = real in self.sources or (self.dependants and real and (is_own or package in packages))
            if is_wanted and module not in self.dependants:
                self.dependants.append(module)

    def compiled(self, path: str, first: int, unit: bytes, flags: int = 0) -> types.CodeType:
        """The unit at its own lines, under the comment that names the file's encoding."""
        head = [line for line in self.sources[path].split(b"\n", 2)[: min(first, 2)] if line.startswith(b"#")]
        text = b"\n".join([*head, b"\n" * (first - len(head)) + unit])
        code: types.CodeType = compile(text, path, "exec", flags & FUTURE_ANNOTATIONS, dont_inherit=True)
        return code

    def compare(self, path: str, first: int, original: bytes, mutated: bytes) -> bool | str:
        """Whether the two compile to the same, or why the mutant doesn't."""
        try:
            return bool(essence(self.compiled(path, first, original)) == essence(self.compiled(path, first, mutated)))
        except SyntaxError as error:
            return error.msg

    def swap(self, olds: list[types.CodeType], news: list[types.CodeType]) -> None:
        """Gives the living functions their new code. Where a mutant removes a nested one, the rest stay as they are."""
        for old, new in zip(olds, news if len(olds) == len(news) else []):
            for function in self.living.get(id(old), ()):
                function.__code__ = new
            self.swap(nested(old), nested(new))

    def patch(self, path: str, first: int, end: int, unit: bytes, runs_on_import: bool) -> str | None:
        """Puts `unit` in place of these lines, counted from 0. Returns why it doesn't compile, if it doesn't."""
        loaded = [(name, code) for name, (real, code) in self.codes.items() if real == path]
        try:
            if loaded and not runs_on_import:
                for _, code in loaded:
                    olds = [old for old in nested(code) if first < old.co_firstlineno <= end]
                    self.swap(olds, nested(self.compiled(path, first, unit, code.co_flags)))
                return None
        except SyntaxError as error:
            return error.msg
        except ValueError:
            pass  # The new code wants other variables from its closure.
        lines = self.sources[path].split(b"\n")
        self.sources[path] = b"".join([*(line + b"\n" for line in lines[:first]), unit, b"\n".join(lines[end:])])
        try:
            code = compile(self.sources[path], path, "exec", dont_inherit=True)
        except SyntaxError as error:
            return error.msg
        self.codes.update((name, (path, code)) for name, _ in loaded)
        self.counted(self.run_modules_again)
        return None

    def run_modules_again(self) -> None:
        """In place, so that whoever holds a module sees the change. What they import stays loaded."""
        for module in self.dependants:
            names, code = vars(module), self.codes[file_of(module)][1]
            for name, value in list(names.items()):
                if name not in KEPT_ON_RELOAD and sys.modules.get(f"{module.__name__}.{name}", ...) is not value:
                    del names[name]
            exec(code, names)
        self.functions = []
        if "index" in self.load_again(self.functions):
            raise ImportError("a subject is gone")
