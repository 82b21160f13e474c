"""Prints, for each public function of some modules, whether Hypothesis's ghostwriter writes a test that runs.

One does if, as it is written, it gets the function to return at least once.
"""

from __future__ import annotations

import contextlib
import functools
import importlib
import inspect
import json
import os
import resource
import signal
import sys
import tempfile
from typing import Any

SECONDS = 10
MEMORY = 4 << 30


def try_test(module: Any, name: str) -> None:
    """Ends the process with 0 as soon as the function returns."""
    function = getattr(module, name)
    source = importlib.import_module("hypothesis.extra.ghostwriter").fuzz(function, except_=Exception)

    @functools.wraps(function)
    def watched(*args: Any, **keywords: Any) -> None:
        function(*args, **keywords)
        os._exit(0)

    own = function.__name__
    for other in list(sys.modules.values()):
        if getattr(other, "__dict__", {}).get(own) is function:
            setattr(other, own, watched)
    names: dict[str, Any] = {}
    exec(source, names)
    next(test for key, test in names.items() if key.startswith("test_"))()


def runs(module: Any, name: str) -> bool:
    if child := os.fork():
        return os.waitpid(child, 0)[1] == 0
    signal.alarm(SECONDS)
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    with contextlib.suppress(BaseException):
        try_test(module, name)
    os._exit(1)


def main() -> None:
    importlib.import_module("hypothesis.extra.ghostwriter")
    found = {}
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for place in sys.argv[1:]:
            module = importlib.import_module(place)
            names = [name for name in module.__all__ if inspect.isfunction(getattr(module, name))]
            found.update({f"{place}:{name}": runs(module, name) for name in names})
    print(json.dumps(found))


if __name__ == "__main__":
    main()
