"""`morphcheck.discover`: what it takes, and what it returns and raises."""

import importlib

import numpy as np
import pytest
from support import command, script, write

import morphcheck

# The budget is far more than a run needs, so that the clock decides nothing.
QUICK = {"budget": 25, "jobs": 1, "size": (1, 16)}
SOURCE = """
def doubled(image):
    image *= 2
    return image

def mean(items: list):
    return sum(items) / len(items)
"""


@pytest.fixture
def module(folder, monkeypatch, request):
    name = request.node.name
    write(f"{name}.py", SOURCE)
    monkeypatch.syspath_prepend(folder)
    return importlib.import_module(name)


def test_a_finding_is_returned_with_a_reproduction_that_imports_the_function(module):
    report = morphcheck.discover(module.doubled, takes="grey", dtype=np.float64, **QUICK)
    [finding] = report.findings
    assert (report.status, finding.level, finding.relations) == ("failed", "fault", ["input-unchanged"])
    assert finding.inputs["x"].shape == (1, 1)
    assert "FAULT" in str(report) and "<iframe" in report._repr_html_()
    assert "AssertionError" in script(finding.reproduction, "-B", code=1)
    write(module.__file__, "def doubled(image): return image * 2")
    script(finding.reproduction, "-B")


def test_a_closure_is_searched_on_the_callers_arrays():
    gain, image = 3.0, np.random.default_rng(0).random((16, 16), np.float32)
    report = morphcheck.discover(lambda x: x * gain, inputs=[image], as_="symmetry", **QUICK)
    assert (report.status, report.findings) == ("passed", [])
    assert "grey images (float32" in str(report)


def test_an_example_and_a_held_parameter_lead_to_the_parameter_to_blame():
    def total(x, key, axis=0, gain=1.0):
        return {"open sesame!": gain}[key + "!"] * np.cumsum(x, abs(axis))

    keys = {"example": "f(np.eye(3), 'open sesame')", "set": {"gain": 2.0}, "dtype": "float64"}
    report = morphcheck.discover(total, **keys, **QUICK)
    assert (report.findings[0].relations[0], report.findings[0].parameters[-1]) == ("negative-axis", "axis")
    assert "gain=2.0" in report.findings[0].reproduction


def test_a_written_suite_passes(module):
    morphcheck.discover(module.mean, write="mean.morph.toml", **QUICK)
    assert "permutation" in command("check", "--verbose")


def test_a_module_has_each_function_searched(module):
    report = morphcheck.discover(module, dtype="float64", **QUICK)
    assert [suite["name"] for suite in report.data["suites"]] == ["doubled", "mean"]


@pytest.mark.parametrize(
    "function, keys, words",
    [
        (3, {}, "pass a function or a module"),
        (abs, {"size": 8}, "`size` is a pair"),
        (abs, {"as_": "nothing"}, "unknown relation or family"),
        (lambda x: x, {"write": "f.morph.toml"}, "can't name this function"),
        (abs, {"write": "f.morph.toml", "inputs": np.eye(3)}, "can't hold arrays"),
        (lambda x: None, {**QUICK, "takes": "number"}, "returned None"),
    ],
)
def test_a_search_that_cannot_be_made_raises(function, keys, words):
    with pytest.raises(morphcheck.SuiteError, match=words):
        morphcheck.discover(function, **keys)
