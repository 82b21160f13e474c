"""`discover`."""

from __future__ import annotations

import glob
import os
import tempfile
import types
from collections.abc import Iterable, Mapping
from datetime import timedelta
from pathlib import Path
from typing import Any

from morphcheck import _engine
from morphcheck._check import Program, read_report, report_flags, with_unit
from morphcheck._report import Report, SuiteError
from morphcheck._suite import Suite, found_as, is_array, is_program, name_of, toml


def known_as(function: object) -> str:
    """Where another process would find a function, or only its name if none could."""
    return found_as(function, os.path.abspath) or name_of(function).replace(":", " ")


def several(given: Any) -> list[Any]:
    is_many = isinstance(given, Iterable) and not isinstance(given, (str, bytes)) and not is_array(given)
    return [] if given is None else list(given) if is_many else [given]


def span(name: str, ends: Iterable[float] | None) -> list[str]:
    if ends is not None and len(several(ends)) != 2:
        raise SuiteError(f"`{name}` is a pair, as in {name}=(1, 100)")
    return [] if ends is None else [f"--{name}={'..'.join(map(str, ends))}"]


def discover(
    function: Program | types.ModuleType | os.PathLike[str],
    /,
    *,
    as_: str | Iterable[str] | None = None,
    inputs: object = None,
    example: str | Iterable[str] | None = None,
    calls: str | os.PathLike[str] | None = None,
    set: Mapping[str, object] | None = None,
    write: str | os.PathLike[str] | None = None,
    takes: str | None = None,
    dtype: object = None,
    size: tuple[int, int] | None = None,
    values: tuple[float, float] | None = None,
    rounds: int | None = None,
    budget: float | str | timedelta | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    verbose: bool = False,
) -> Report:
    """Finds what holds for a function, and what looks wrong. Every call is made in another process.

    function: any callable; a module, for each of its functions; or a target as on the command line.
    as_: families or relations that must hold, such as "smoothing".
    inputs: arrays, paths or globs to use in place of generated inputs.
    example: calls to start from, as text in which `f` is the function: "f(np.ones(4), 3)".
    calls: a file that `morphcheck record` wrote, to start from.
    set: parameters to hold fixed, each at a value that its `repr` makes again.
    write: where to save what holds as a new suite.
    takes, dtype, size, values: what to give it, such as takes="colour", dtype="uint8", size=(8, 512), values=(0, 1).
    rounds: how often each special content is tried; 2 by default.
    budget: the most seconds for each function; 30 by default.
    verbose: whether the report prints each relation that held, and the values that were tried.

    Findings are returned in the report's `findings`, not raised. SuiteError is raised if the search could not be made.
    """
    with tempfile.TemporaryDirectory(prefix="morphcheck-") as scratch:
        suite = Suite(Path(scratch), {})
        words = ["discover", *report_flags(suite.folder), *span("size", size), *span("values", values)]
        plain = {"takes": takes, "write": write, "budget": with_unit(budget), "seed": seed, "jobs": jobs}
        plain.update(rounds=rounds, calls=calls)
        words += [f"--{name}={value}" for name, value in plain.items() if value is not None]
        words += [f"--example={call}" for call in several(example)]
        words += [f"--set={name}={value!r}" for name, value in (set or {}).items()]
        words += [f"--as={name}" for name in several(as_)]
        words += [f"--dtype={str(getattr(name, '__name__', name)).rstrip('_')}" for name in several(dtype)]
        if write is not None and any(map(is_array, several(inputs))):
            raise SuiteError("a suite can't hold arrays; save them as files, and pass their paths as `inputs`")
        for index, item in enumerate(several(inputs)):
            words.append(f"--inputs={glob.escape(str(suite.save(f'x{index}', item))) if is_array(item) else item}")
        if isinstance(function, types.ModuleType):
            target = function.__name__
        elif is_program(function):
            target = suite.keep(function)
            words.append(f"--known-as={known_as(function)}")
        elif isinstance(function, (Mapping, str, os.PathLike)):
            target = toml(function) if isinstance(function, Mapping) else os.fspath(function)
        else:
            raise SuiteError(f"pass a function or a module, not a {type(function).__name__}")
        code, text, errors = _engine.run(
            [*words, *["--verbose"] * verbose, "--", target], suite.callables, suite.folder
        )
        return read_report(suite.folder, code, text, suite.in_own_words(errors), None)
