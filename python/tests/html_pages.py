"""Makes HTML reports with the real binary, and opens them in headless Chromium."""

import json
import os
import shutil
import subprocess
import sys
import textwrap
import warnings
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]
BINARY = os.environ.get("MORPHCHECK_BINARY") or str(REPOSITORY / "target/debug/morphcheck")


def skip(need):
    if os.environ.get("MORPHCHECK_NO_SKIPS") is not None:
        pytest.fail(f"the tests of the HTML report need {need}")
    warnings.warn(f"SKIPPED: the tests of the HTML report need {need}", stacklevel=2)
    pytest.skip(f"needs {need}")


def chromium():
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if path is None:
        skip("Chromium on PATH")
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        skip("the playwright package")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])


class Folder:
    def __init__(self, path):
        self.path = path
        self.page = path / "report.html"

    def run(self, *words):
        return subprocess.run([BINARY, *words], cwd=self.path, capture_output=True, text=True, timeout=100)

    def suite(self, source, suite, *flags, command="check", name="test"):
        """Runs a suite whose subject is the `f` in `source`, and returns its JSON report."""
        (self.path / "subject.py").write_text(textwrap.dedent(source))
        (self.path / f"{name}.morph.toml").write_text('subject.f = "subject.py:f"\n' + textwrap.dedent(suite))
        reports = ["--html", "report.html", "--json", f"{name}.json"]
        self.ran = self.run(command, f"{name}.morph.toml", "--python", sys.executable, "-j1", *reports, *flags)
        assert self.ran.returncode in (0, 1, 3), self.ran.stderr
        return json.loads((self.path / f"{name}.json").read_text())

    def merge(self, report):
        (self.path / "stored.json").write_text(report if isinstance(report, str) else json.dumps(report))
        return self.run("merge", "stored.json", "--html", "report.html", "--junit", "report.xml")


def array(values):
    names = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}
    data = [names.get(str(value), value) for value in values.ravel().tolist()]
    return {"dtype": str(values.dtype), "shape": values.shape, "data": data}


def stored(left=1, right=2, **fields):
    """A report of one violation, with these two sides."""
    failure = {
        "kind": "violation",
        "expected": False,
        "relations": ["same"],
        "formula": "f(x) == g(x)",
        "message": "they differ",
        "inputs": {"x": left},
        "shown": [{"name": "f(x)", "value": left}, {"name": "g(x)", "value": right}],
        "sides": 2,
        "traceback": "",
        "printed": "",
        "origin": "found in case 0",
        "earlier_calls": 0,
        **fields,
    }
    suite = {"name": "stored", "status": "failed", "seed": 0, "cases": 1, "calls": 2, "exhaustive": True, "seconds": 0}
    suite.update(relations=[], failures=[failure], unmet=[], notes=[], errors=[])
    return {"format": 1, "status": "failed", "suites": [suite]}


def figures(text="route"):
    """One of each kind."""
    lines = [
        {"name": text, "points": [[0, 0], [10, 4], [20, 16], [30, 14], None, [40, 2]]},
        {"name": "mirrored", "points": [[0, 0], [10, -3], [20, -6], [30, 2], [40, 1]]},
    ]
    axes = {"title": text, "x_label": text, "y_label": "north, m"}
    wall = {"name": text, "points": [[16, 0], [24, 0], [24, 9], [16, 9]]}
    messages = [
        {"from": text, "to": "n1", "label": "write 3"},
        {"from": "n1", "to": "n2", "label": text, "lost": True},
        {"from": "n2", "to": "n2", "label": "timer"},
        {"from": "n2", "to": text, "label": "read_ok 0"},
    ]
    return [
        {"kind": "plot", "series": lines, **axes},
        {"kind": "paths", "paths": lines, "outlines": [wall], "marks": [{"label": text, "at": [30, 14]}], **axes},
        {"kind": "sequence", "title": text, "messages": messages},
        {"kind": "table", "title": text, "columns": [text, "value"], "rows": [["a", "1"], [text, "2"]]},
    ]
