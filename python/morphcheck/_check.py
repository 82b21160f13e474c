"""`check`."""

from __future__ import annotations

import inspect
import json
import numbers
import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterable, Mapping
from datetime import timedelta
from pathlib import Path
from typing import Any, Protocol, Union

from morphcheck import _engine
from morphcheck._report import CheckFailed, Report, SuiteError
from morphcheck._suite import LAZILY, PLAIN_KINDS, Suite, name_of


class Estimator(Protocol):
    def fit(self, *args: Any, **keywords: Any) -> Any: ...


Program = Union[Callable[..., Any], Estimator, str, Mapping[str, Any]]
Relation = Union[Callable[..., Any], str, Mapping[str, Any]]

FLAGS = ("cases", "seed", "jobs", "budget", "fail_fast", "guided", "only")
# Flags that the command's messages name, and that are keywords here.
KEYWORDS = "as|budget|calls|cases|dtype|example|inputs|jobs|only|rounds|seed|set|size|takes|use|values|write"
TIMES = ("budget", "timeout")
# Kinds of input that are taken for the name of one when they stand at the top of `inputs`.
KINDS = ("int", "float", "files", "array", "image", "values", "list", "text", "table", "graph", "dataset")


def is_suite(subject: object) -> bool:
    return isinstance(subject, os.PathLike) or (
        isinstance(subject, str) and (":" not in subject or os.path.exists(subject))
    )


def flags_for(keys: Mapping[str, Any]) -> list[str]:
    """For a suite that is a file already."""
    if odd := [key for key in keys if key not in FLAGS]:
        raise SuiteError(f"a suite file states its own `{odd[0]}`; the call may only set {', '.join(FLAGS)}")
    flags = []
    for key, value in keys.items():
        flag = "--" + key.replace("_", "-")
        for item in value if isinstance(value, (list, tuple)) else [value]:
            flags += [flag] * item if isinstance(item, bool) else [f"{flag}={item}"]
    return flags


def flags_of_tests() -> list[str]:
    """Those of pytest's `--morphcheck`, without `--only`, which names relations of its suites."""
    flags = _engine.TEST_FLAGS
    return [it for it, before in zip(flags, ["", *flags]) if "--only" not in (it.partition("=")[0], before)]


def default_inputs(subject: Any) -> list[object]:
    """Images, unless the function says that it takes something else, and would be blamed for refusing them."""
    try:
        annotation = next(iter(inspect.signature(subject, **LAZILY).parameters.values())).annotation
    except (TypeError, ValueError, StopIteration):
        annotation = None
    if kind := PLAIN_KINDS.get(getattr(annotation, "__name__", str(annotation))):
        raise SuiteError(f'say what {name_of(subject)} is to be given, as in inputs={{"x": {kind}}}')
    return [{"image": {}}]


def with_unit(time: object) -> object:
    seconds = time.total_seconds() if isinstance(time, timedelta) else time
    return f"{float(seconds):f}s" if isinstance(seconds, numbers.Real) else time


def catalog_names(use: Any) -> list[object] | None:
    listed = list(use) if isinstance(use, Iterable) and not isinstance(use, (str, Mapping)) else [use]
    if any(map(callable, listed)):
        raise SuiteError("`use` takes names from the catalog; pass a function as relations=...")
    return None if use is None else listed


def refusal(errors: str, inputs: object) -> SuiteError:
    message = errors.partition("For more information, try")[0].partition("\nUsage: ")[0].strip().removeprefix("error: ")
    flag = rf"(?<![\w-])'?--({KEYWORDS})\b(?: <[^>]*>(?:\.\.\.)?')?"
    message = re.sub(flag, lambda it: f"`{'as_' if it[1] == 'as' else it[1]}`", message)
    named = [key for key in inputs if key in KINDS] if isinstance(inputs, Mapping) and "x" not in inputs else []
    if named and "`x`" in message:
        message += f'\nThe keys of `inputs` are names. For x to be of that kind, write {{"x": {{"{named[0]}": ...}}}}'
    return SuiteError(message)


def report_flags(folder: Path) -> list[str]:
    return [f"--json={folder / 'report.json'}", f"--html={folder / 'report.html'}"]


def read_report(folder: Path, code: int, text: str, errors: str, inputs: object) -> Report:
    if code == 130:
        raise KeyboardInterrupt
    if code not in (0, 1, 3):
        raise refusal(errors or f"morphcheck ended with status {code}", inputs)
    data, page = ((folder / name).read_text("utf-8") for name in ("report.json", "report.html"))
    return Report(json.loads(data), _engine.with_test_path(text), page)


def show_in_notebook(report: Report) -> None:
    """An exception can only hold text."""
    ipython = sys.modules.get("IPython")
    if ipython is not None and hasattr(ipython.get_ipython(), "kernel") and report.failures:
        sys.modules["IPython.display"].display(report)


def check(
    subject: Program | os.PathLike[str],
    /,
    *,
    use: str | Mapping[str, Any] | Iterable[str | Mapping[str, Any]] | None = None,
    inputs: object = None,
    relations: Relation | Iterable[Relation] | None = None,
    helpers: Mapping[str, Program] | None = None,
    arrays: str | None = None,
    tables: str | None = None,
    graphs: str | None = None,
    verbose: bool = False,
    **keys: Any,
) -> Report:
    """Checks relations on a subject. Every call is made in another process, and every failure is shrunk.

    subject: any callable, an estimator, or "file.py:function", which formulas call `f`; a dict of several by name,
        where each may also be a table as in a suite; or the path of a suite file.
    use: relations and families from the catalog, such as "edge-detector".
    inputs: the values of `x`, or a dict of inputs by name. Each is an array, a path or glob, a range, or a list of
        those or of other values; or an input kind, as in {"x": {"float": [0, 1]}, "mode": {"values": ["wrap", None]}}.
        The default is generated grey images.
    relations: formulas, and functions that `assert`; one, a list, or a dict by name. A function's parameters name the
        subjects and the inputs that it is given. By name, each may have keys: {"holds": ..., "may_fail": 0.05}.
    helpers: functions that relations may call, and that are not under test.
    arrays: "lists" for code without NumPy; or "torch", "jax" or "pil".
    tables, graphs: the library that they go as, where the subject's annotation doesn't say.
    verbose: whether the report prints each relation that held, and the scope in full.
    keys: any other key of a suite, such as cases=200, timeout=2, tolerance={"abs": 1} or border="zero".

    Raises CheckFailed, an AssertionError, unless everything held; and SuiteError if the check could not be made.
    """
    __tracebackhide__ = True
    keys = {key: with_unit(value) if key in TIMES else value for key, value in keys.items() if value is not None}
    libraries = {"arrays": arrays, "tables": tables, "graphs": graphs}
    with tempfile.TemporaryDirectory(prefix="morphcheck-") as scratch:
        folder = Path(scratch)
        last = [*["--verbose"] * verbose, *flags_of_tests(), *report_flags(folder)]
        if is_suite(subject):
            if not os.path.exists(str(subject)) and (use or relations):
                raise SuiteError(f'{subject} names no function; pass the function itself, or "file.py:function"')
            given = {"use": use, "inputs": inputs, "relations": relations, "helpers": helpers, **libraries}
            words = flags_for({**keys, **{key: value for key, value in given.items() if value is not None}})
            code, text, errors = _engine.run(["check", *words, *last, "--", str(subject)], None, folder)
        else:
            if use is None and relations is None:
                given_keys = f"; it was given only {', '.join(keys)}" if keys else ""
                raise SuiteError(
                    f'say what must be true, as in use="symmetry" or relations="f(-x) == -f(x)"{given_keys}'
                )
            suite = Suite(folder, libraries)
            suite.add_programs("subject", subject if isinstance(subject, Mapping) else {"f": subject})
            suite.add_programs("helpers", helpers or {})
            if inputs is None and relations is not None:
                inputs = default_inputs(subject)
            named = inputs if isinstance(inputs, Mapping) else {} if inputs is None else {"x": inputs}
            for name, values in named.items():
                suite.add_input(name, values)
            suite.add_relations([] if relations is None else relations)
            keys = {"use": catalog_names(use), **keys}
            (folder / "suite.toml").write_text(suite.text(keys), "utf-8", "backslashreplace")
            if named_text := suite.named_text({key: value for key, value in keys.items() if key not in FLAGS}):
                (folder / "named.toml").write_text(named_text, "utf-8", "backslashreplace")
            title = ", ".join(subject) if isinstance(subject, Mapping) else name_of(subject).rpartition(":")[2]
            words = ["check", *last, f"--for-caller={title.replace('/', '_')}", str(folder / "suite.toml")]
            code, text, errors = _engine.run(words, suite.callables, folder)
            errors = suite.in_own_words(errors)
        report = read_report(folder, code, text, errors, inputs)
    if code != 0:
        show_in_notebook(report)
        raise CheckFailed(report)
    return report
