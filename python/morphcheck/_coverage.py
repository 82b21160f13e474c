"""Lets coverage.py, and so pytest-cov, see the lines that subjects run in other processes.

measuring.py has the other side.
"""

from __future__ import annotations

import contextlib
import importlib.util
import json
import os
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any


def places(source: str) -> list[str]:
    """Patterns for the files of a folder, a package or a module."""
    if os.path.isdir(source):
        return [os.path.join(os.path.realpath(source), "*")]
    try:
        spec = importlib.util.find_spec(source)
    except (ImportError, ValueError):
        spec = None
    if spec is None:
        # It may lie beside a suite, whose folder only the subject has on its path.
        return [f"*/{source.replace('.', '/')}{ending}" for ending in (".py", "/*")]
    folders = [os.path.join(os.path.realpath(it), "*") for it in spec.submodule_search_locations or []]
    return folders or [os.path.realpath(spec.origin or source)]


def anchored(patterns: list[str] | None) -> list[str]:
    """A subject may run in another folder."""
    return [it if it.startswith(("*", "?")) else os.path.abspath(it) for it in patterns or []]


def add(measuring: Any, path: Path) -> None:
    with warnings.catch_warnings():
        # It warns that it has no data yet.
        warnings.simplefilter("ignore")
        data = measuring.get_data()
    is_relative = measuring.get_option("run:relative_files")
    # The last line is empty, or a killed worker's.
    for line in path.read_text("utf-8").split("\n")[:-1]:
        for file, seen in json.loads(line).items():
            name = file.removeprefix(os.path.join(os.getcwd(), "")) if is_relative else file
            if measuring.get_option("run:branch"):
                data.add_arcs({name: set(map(tuple, seen))})
            else:
                data.add_lines({name: seen})


@contextlib.contextmanager
def shared(folder: Path) -> Iterator[dict[str, str]]:
    """The command's variables. There are none unless this process is being measured."""
    module = sys.modules.get("coverage")
    measuring = module.Coverage.current() if module and hasattr(module, "Coverage") else None
    if measuring is None:
        yield {}
        return
    option = measuring.get_option
    sources = [*(option("run:source") or []), *(option("run:source_pkgs") or [])]
    include = [pattern for source in sources for pattern in places(source)] or anchored(option("run:include"))
    path = folder / "coverage"
    path.touch()
    keys = {"include": include or None, "omit": anchored(option("run:omit")), "branch": option("run:branch")}
    yield {"MORPHCHECK_COVERAGE": json.dumps({"path": str(path), **keys})}
    add(measuring, path)
