"""`check`."""

from __future__ import annotations

import json
import os
import sys
import tempfile
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, Union

from morphcheck import _engine
from morphcheck._report import CheckFailed, Report, SuiteError
from morphcheck._suite import Suite, name_of

Program = Union[Callable[..., Any], str, Mapping[str, Any]]
Relation = Union[Callable[..., Any], str, Mapping[str, Any]]

FLAGS = ("cases", "seed", "jobs", "budget", "fail_fast", "only")
TIMES = ("budget", "timeout")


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


def show_in_notebook(report: Report) -> None:
    """An exception can only hold text."""
    ipython = sys.modules.get("IPython")
    if ipython is not None and hasattr(ipython.get_ipython(), "kernel") and report.failures:
        sys.modules["IPython.display"].display(report)


def check(
    subject: Program | os.PathLike[str],
    *,
    use: str | Mapping[str, Any] | Iterable[str | Mapping[str, Any]] | None = None,
    inputs: object = None,
    relations: Relation | Iterable[Relation] | None = None,
    helpers: Mapping[str, Program] | None = None,
    arrays: str | None = None,
    **keys: Any,
) -> Report:
    """Checks relations on a subject. Every call is made in another process, and every failure is shrunk.

    subject: any callable, or "file.py:function", which formulas call `f`; a dict of several by name, where each may
        also be a table as in a suite; or the path of a suite file.
    use: relations and families from the catalog, such as "edge-detector".
    inputs: the values of `x`, or a dict of inputs by name. Each is an array, a path or glob, a range, an input kind
        such as {"float": [0, 1]}, or a list of those or of plain values. The default is generated grey images.
    relations: formulas, and functions that `assert`; one, a list, or a dict by name. A function's parameters name the
        subjects and the inputs that it is given.
    helpers: functions that relations may call, and that are not under test.
    arrays: "lists" for code without NumPy.
    keys: any other key of a suite, such as cases=200, timeout=2, tolerance={"abs": 1} or border="zero".

    Raises CheckFailed, an AssertionError, unless everything held; and SuiteError if the check could not be made.
    """
    __tracebackhide__ = True
    keys = {
        key: f"{value:f}s" if key in TIMES and isinstance(value, (int, float)) else value for key, value in keys.items()
    }
    keys = {key: value for key, value in keys.items() if value is not None}
    with tempfile.TemporaryDirectory(prefix="morphcheck-") as scratch:
        folder = Path(scratch)
        words = ["check", f"--json={folder / 'report.json'}", f"--html={folder / 'report.html'}"]
        if is_suite(subject):
            given = {"use": use, "inputs": inputs, "relations": relations, "helpers": helpers, "arrays": arrays}
            words += flags_for({**keys, **{key: value for key, value in given.items() if value is not None}})
            code, text, errors = _engine.run([*words, "--", str(subject)], None, folder)
        else:
            suite = Suite(folder, arrays)
            suite.add_programs("subject", subject if isinstance(subject, Mapping) else {"f": subject})
            suite.add_programs("helpers", helpers or {})
            if inputs is None and relations is not None:
                inputs = [{"image": {}}]
            for name, values in (
                inputs.items() if isinstance(inputs, Mapping) else [("x", inputs)] * (inputs is not None)
            ):
                suite.add_input(name, values)
            suite.add_relations([] if relations is None else relations)
            uses = use if use is None or isinstance(use, (str, Mapping)) else list(use)
            (folder / "suite.toml").write_text(suite.text({"use": uses, **keys}), "utf-8", "backslashreplace")
            title = (
                ", ".join(subject)
                if isinstance(subject, Mapping)
                else subject
                if isinstance(subject, str)
                else name_of(subject)
            )
            code, text, errors = _engine.run(
                [*words, f"--for-caller={title}", str(folder / "suite.toml")], suite.callables, folder
            )
        if code == 130:
            raise KeyboardInterrupt
        if code not in (0, 1, 3):
            raise SuiteError(errors.strip().removeprefix("error: ") or f"morphcheck ended with status {code}")
        report = Report(
            json.loads((folder / "report.json").read_text("utf-8")), text, (folder / "report.html").read_text("utf-8")
        )
    if code != 0:
        show_in_notebook(report)
        raise CheckFailed(report)
    return report
