"""`morphcheck.check`: what it takes, and what it returns and raises."""

import functools
import pickle
import re
from datetime import timedelta
from pathlib import Path

import numpy as np
import pytest
from support import copy_example, failure_of, needs, script, write

import morphcheck

ODD = "f(-x) == -f(x)"


def scaled(x, gain=2, offset=0):
    return gain * x + offset


class Line:
    def __init__(self, offset):
        self.offset = offset

    def at(self, x):
        return x + self.offset

    __call__ = at


def clipped(x):
    """Loses the last column of a wide image."""
    return np.where(np.arange(x.shape[1]) < 3, x, 0)


@pytest.mark.parametrize(
    "make",
    [
        lambda offset: lambda x: x + offset,
        lambda offset: functools.partial(scaled, offset=offset),
        lambda offset: functools.partial(np.add, offset),
        lambda offset: Line(offset).at,
        Line,
    ],
    ids=["closure", "partial", "ufunc", "method", "object"],
)
def test_any_callable_is_a_subject(make):
    assert morphcheck.check(make(0), inputs=range(50), relations=ODD).status == "passed"
    assert failure_of(make(1), inputs=range(50), relations=ODD).inputs == {"x": 0}


def test_the_sobel_job_takes_three_lines():
    needs(module="scipy")
    script("""
        import morphcheck, numpy as np, scipy.ndimage as ni
        sobel = lambda x: np.hypot(ni.sobel(x.astype(float), 0), ni.sobel(x.astype(float), 1))
        morphcheck.check(sobel, use="edge-detector", cases=40)
    """)


def test_a_failure_reads_like_the_terminal_and_carries_the_shrunk_array():
    error = failure_of(clipped, use="flip-lr", cases=100)
    assert isinstance(error, AssertionError)
    x = error.inputs["x"]
    assert (x.dtype, x.shape, x.sum()) == (np.uint8, (1, 4), 1)
    assert not np.array_equal(clipped(np.fliplr(x)), np.fliplr(clipped(x)))
    text = str(error)
    assert text.startswith("clipped ") and "FAILED  flip-lr" in text and "fails when" in text
    assert "\x1b" not in text and "replay clipped.failures/" in text and "morphcheck-" not in text
    assert error.report.failures[0].relations == ["flip-lr"]
    assert str(pickle.loads(pickle.dumps(error))) == text


def test_arrays_are_inputs_and_go_by_their_position():
    narrow, wide = np.ones((2, 3), "float32"), np.arange(40, dtype=">u2").reshape(5, 8)[::2]
    assert morphcheck.check(clipped, use="flip-lr", inputs=narrow).data["suites"][0]["cases"] == 1
    error = failure_of(clipped, use="flip-lr", inputs=(it for it in (narrow, wide)))
    assert error.inputs["x"].dtype == np.uint16 and error.inputs["x"].size < wide.size
    assert "x[1]" in str(error) and ".npy" not in str(error)


def test_a_vector_is_one_input():
    morphcheck.check(np.sort, inputs=np.array([3.0, 1.0, 2.0]), relations="f(x[::-1]) == f(x)")
    assert failure_of(np.cumsum, inputs=np.array([3, 1, 2]), relations="f(x[::-1]) == f(x)").inputs["x"].size == 2


@pytest.mark.parametrize(
    "inputs",
    ["scans/*.npy", "scans", Path("scans/wide[1].npy"), lambda: Path("scans").glob("*.npy")],
    ids=["glob", "folder", "path", "paths"],
)
def test_paths_and_globs_are_inputs(inputs):
    Path("scans").mkdir()
    np.save("scans/wide[1].npy", np.ones((2, 5), "uint8"))
    given = inputs if callable(inputs) else lambda: inputs
    morphcheck.check(lambda x: x, use="flip-lr", inputs=given())
    assert "scans/wide[1].npy" in str(failure_of(clipped, use="flip-lr", inputs=given()))


@pytest.mark.parametrize(
    ("values", "least"),
    [
        (range(10**12), 7),
        (range(0, 20, 5), 10),
        ([1, np.int64(8), 9.5], 8),
        ({"int": [0, 99]}, 7),
        ([1, range(20, 30)], 20),
    ],
    ids=str,
)
def test_plain_values_are_inputs(values, least):
    morphcheck.check(abs, inputs={"n": values}, relations="f(n) >= 0", cases=50)
    assert failure_of(abs, inputs={"n": values}, relations="f(n) < 7", cases=50).inputs == {"n": least}


def test_several_subjects_and_helpers():
    keys = {"inputs": {"n": range(9)}, "relations": {"back": "down(up(n)) == same(n)"}, "helpers": {"same": int}}
    morphcheck.check({"up": lambda n: n + 1, "down": lambda n: n - 1}, **keys)
    assert failure_of({"up": lambda n: n + 1, "down": abs}, **keys).report.failures[0].relations == ["back"]


def test_keys_of_a_suite_are_keywords():
    keys = {"inputs": range(9), "relations": ODD}
    morphcheck.check(Line(1), tolerance={"abs": 2}, timeout=1.5, budget=timedelta(seconds=60), cases="all", **keys)
    assert morphcheck.check(Line(1), expect="fail", fail_fast=True, **keys).failures[0].expected
    assert "XPASS" in str(failure_of(Line(0), expect="fail", **keys))


def test_checking_nothing_is_no_pass():
    error = failure_of(abs, inputs=range(9), relations={"never": {"holds": ODD, "when": "x > 99"}})
    assert (error.report.status, error.inputs) == ("inconclusive", {})


def test_a_suite_file_is_run_with_flags():
    needs(program="cc")
    copy_example("sobel")
    report = morphcheck.check(Path("stride-fault.morph.toml"), cases=30, only=["rotate90"])
    assert [it["name"] for it in report.data["suites"][0]["relations"]] == ["rotate90"]
    assert report.failures[0].expected


def test_only_saved_failures_are_written_to_the_users_folder(folder):
    write("own.py", "def f(x): return x + 1")
    failure_of(clipped, use="symmetry", inputs=np.ones((4, 4)))
    failure_of("own.py:f", inputs=range(3), relations=ODD)
    assert sorted(path.name for path in folder.iterdir()) == ["clipped.failures", "f.failures", "own.py"]


def test_it_works_without_numpy():
    source = """
        import importlib.util, morphcheck
        assert not importlib.util.find_spec("numpy")
        morphcheck.check(lambda x: x, use="symmetry", arrays="lists", cases=20)
        try:
            morphcheck.check(lambda x: [sorted(row) for row in x], use="flip-lr", arrays="lists", cases=20)
        except AssertionError as error:
            print(sorted(error.inputs["x"][0]))
        try:
            morphcheck.check(lambda x: x, use="symmetry")
        except morphcheck.SuiteError as error:
            print(error)
    """
    said = script(source, "-S")
    assert said.startswith("[0, 1]\n") and "needs NumPy" in said


@pytest.mark.parametrize(
    ("subject", "keys", "words"),
    [
        (abs, {}, "say what must be true"),
        (abs, {"use": "symetry"}, "did you mean `symmetry`"),
        (abs, {"use": "symmetry", "case": 5}, "did you mean `cases`"),
        (abs, {"use": "symmetry", "cases": 0}, "from 1 up"),
        (abs, {"use": abs}, "relations="),
        (abs, {"use": "symmetry", "inputs": []}, "no values"),
        (abs, {"use": "symmetry", "inputs": range(0)}, "no values"),
        (abs, {"use": "symmetry", "inputs": "none/*.png"}, "none/*.png"),
        (abs, {"relations": ODD, "inputs": {"float": [0, 1]}}, '{"x": {"float"'),
        (abs, {"relations": ODD, "inputs": ["nearest", "linear"]}, '{"values"'),
        (abs, {"relations": ODD, "inputs": [1], "seed": object()}, "can't hold"),
        (abs, {"relations": ODD, "inputs": {1: [1]}}, "can't name"),
        (abs, {"relations": "f(x) ==", "inputs": [1]}, "f(x) =="),
        (abs, {"relations": lambda f, y: True, "inputs": [1]}, "parameter `y`"),
        (lambda a, b: a, {"relations": ODD, "inputs": [1]}, "can't be called like this"),
        (np.ones((2, 2)), {"use": "symmetry"}, "pass the function itself"),
        ("missing.py:f", {"use": "symmetry"}, "no file missing.py"),
        ("sobel", {"use": "symmetry"}, "file.py:function"),
        ("missing.morph.toml", {}, "no suite"),
    ],
)
def test_bad_arguments_are_explained(subject, keys, words):
    with pytest.raises(morphcheck.SuiteError, match=re.escape(words)):
        morphcheck.check(subject, **keys)
