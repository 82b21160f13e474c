"""Where the `morphcheck` command is."""

from __future__ import annotations

import functools
import importlib.metadata
import os
import shutil
import sys


@functools.cache
def find_binary() -> str:
    """The one that was installed with this package, since another version may speak differently."""
    if chosen := os.environ.get("MORPHCHECK_BINARY"):
        return os.path.abspath(chosen)
    try:
        files = importlib.metadata.files("morphcheck") or []
    except importlib.metadata.PackageNotFoundError:
        files = []
    recorded = [os.path.normpath(file.locate()) for file in files if file.name == "morphcheck"]
    # `pip install --target` records a place that it then moves the command from.
    beside = os.path.join(os.path.dirname(os.path.dirname(__file__)), "bin", "morphcheck")
    for path in [*recorded, beside, shutil.which("morphcheck")]:
        if path and os.path.isfile(path):
            return path
    raise FileNotFoundError("the morphcheck command is missing; install the package again, or set MORPHCHECK_BINARY")


def environment() -> dict[str, str]:
    return {**os.environ, "MORPHCHECK_PYTHON": sys.executable}
