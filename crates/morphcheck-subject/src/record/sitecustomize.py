"""Python imports this as it starts, since `record` puts its folder first on PYTHONPATH.

It loads the recorder, and then makes way for the `sitecustomize` that would have run without it.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FOLDER = os.path.dirname(os.path.abspath(__file__))
# Warnings and logging skip the frames of this file, so a stack level still names the caller that it did.
SKIPPED_FILE = "<frozen importlib._bootstrap>"


def load(name: str, namespace: dict[str, Any], open_file: Any = open, code_of: Any = compile) -> dict[str, Any]:
    """Runs one of the files beside this. The builtins are bound now, since a test may replace them."""
    with open_file(f"{FOLDER}/{name}.py", "rb") as file:
        exec(code_of(file.read(), SKIPPED_FILE, "exec"), namespace)
    return namespace


sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != FOLDER]
if sys.version_info[:2] not in [(3, minor) for minor in range(8)]:
    recorder = {"__name__": "morphcheck_recorder", "FOLDER": FOLDER, "SKIPPED_FILE": SKIPPED_FILE, "load": load}
    load("imports", load("settings", recorder))["install"]()

# If there is no other, this raises the ImportError that Python expects then.
del sys.modules["sitecustomize"]
__import__("sitecustomize")
