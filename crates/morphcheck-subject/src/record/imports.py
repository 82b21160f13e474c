"""Notices when the recorded module has been imported. Until then, nothing else of the recorder is loaded.

The recorder's files all run in one namespace, which is in no module that a test could patch.
"""

from __future__ import annotations

import importlib.machinery
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from sitecustomize import load

    # From the settings that `record` writes: the module's dotted name, and its real path if it was named by that.
    MODULE = FILE = ""

# The modules that have been run, by the name that they are recorded under.
MODULES: dict[str, dict[str, Any]] = {}
IMPORTING: list[str] = []
# How many globals the main module has had whenever it was searched.
MAIN_SIZES: set[int] = set()


def is_test(name: str) -> bool:
    own = name[len(MODULE) :] if is_within(name, MODULE) else name
    return any(it in ("test", "tests", "conftest") or it[:5] == "test_" or it[-5:] == "_test" for it in own.split("."))


def is_within(name: str, package: str) -> bool:
    return f"{name}.".startswith(f"{package}.")


def recorded_name(names: dict[str, Any]) -> str | None:
    """That of the module with these globals, if it is the recorded one or part of it."""
    name, file = getattr(names.get("__spec__"), "name", None) or names.get("__name__"), names.get("__file__")
    if isinstance(file, str) and FILE and file.endswith(FILE.rpartition("/")[2]) and os.path.realpath(file) == FILE:
        return MODULE
    if name == "__main__" and isinstance(file, str):
        name = os.path.basename(file)[:-3]
    is_part = isinstance(name, str) and is_within(name, MODULE) and not is_test(name)
    return name if is_part and (not FILE or FILE.endswith("/__init__.py")) else None


def watch_modules() -> None:
    try:
        if "watch_functions" not in globals():
            for name in ("wire", "features", "spool", "watching", "functions"):
                load(name, globals())
        globals()["watch_functions"]()
    except Exception as error:
        # The command must go on as it would have. `record` shows this afterwards.
        if "note" in globals():
            globals()["note"]("error", repr(error))


def trace_main(frame: Any, event: str, argument: Any) -> Any:
    """A module that is run as the program calls its functions before it ends, so they are watched as they appear."""
    if frame.f_code.co_name != "<module>" or frame.f_globals.get("__name__") != "__main__":
        return None
    name = recorded_name(frame.f_globals)
    definitions = [it.co_firstlineno for it in frame.f_code.co_consts if getattr(it, "co_name", "<")[0] != "<"]
    if name and event == "line" and len(frame.f_globals) not in MAIN_SIZES:
        MAIN_SIZES.add(len(frame.f_globals))
        MODULES[name] = frame.f_globals
        watch_modules()
    if name and frame.f_lineno <= max(definitions, default=0):
        return trace_main
    if sys.gettrace() is trace_main:
        sys.settrace(None)
    frame.f_trace = None
    return None


def install() -> None:
    machinery: Any = sys.modules["_frozen_importlib"]
    loader: Any = importlib.machinery.SourceFileLoader
    load_module, exec_source = machinery._load_unlocked, loader.exec_module

    def finish(name: str, module: Any) -> None:
        MODULES[name] = getattr(module, "__dict__", {})
        # Not before the outermost import of the package has ended, so that nothing is half made.
        if not IMPORTING:
            watch_modules()

    # No finder or loader is added, so a module's `__spec__` and `__loader__` are what they would have been.
    def load_unlocked(spec: Any) -> Any:
        name = recorded_name({"__spec__": spec, "__file__": spec.origin})
        if not name:
            return load_module(spec)
        IMPORTING.append(name)
        try:
            module = load_module(spec)
        finally:
            IMPORTING.pop()
        finish(name, module)
        return module

    # A file that is loaded by its path, or loaded again, goes only this way.
    def exec_module(self: Any, module: Any) -> None:
        exec_source(self, module)
        if name := recorded_name(getattr(module, "__dict__", {})):
            finish(name, module)

    machinery._load_unlocked, loader.exec_module = load_unlocked, exec_module
    for module in list(sys.modules.values()):
        if name := recorded_name(getattr(module, "__dict__", {})):
            MODULES[name] = vars(module)
    if MODULES:
        watch_modules()
    program = getattr(sys, "argv", [""])[0]
    if sys.gettrace() is None and (program == "-m" or recorded_name({"__name__": "__main__", "__file__": program})):
        sys.settrace(trace_main)
