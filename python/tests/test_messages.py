"""What the Python API keeps of a failure, and how it words an error."""

import importlib
import sys
from pathlib import Path

import numpy as np
import pytest
from support import command, failure_of, write

import morphcheck


@pytest.fixture
def own(folder, monkeypatch):
    write("halving.py", "def half(x, mode=None):\n    return abs(x) / 2\ndef undone(f, x):\n    assert 2 * f(x) == x")
    monkeypatch.syspath_prepend(folder)
    yield importlib.import_module("halving")
    del sys.modules["halving"]


def test_a_named_functions_failure_is_saved_run_first_and_replayed(own):
    keys = {
        "inputs": {"x": range(-9, 10), "mode": {"values": [None, (0, 1)]}},
        "relations": [own.undone, "f(x, mode) >= 0"],
    }
    assert "f is half, in halving.py:1" in str(failure_of(own.half, **keys))
    [saved] = Path("half.failures").iterdir()
    assert "found in the saved failure" in str(failure_of(own.half, cases=1, **keys))
    assert list(Path("half.failures").iterdir()) == [saved]
    command("replay", saved, code=1)
    write("halving.py", "def half(x, mode=None):\n    return x / 2\ndef undone(f, x):\n    assert 2 * f(x) == x")
    command("replay", saved)


def test_a_saved_failure_is_not_held_against_a_call_with_other_inputs(own):
    failure_of(own.half, inputs=[np.array([-1.0, 2.0])], relations="2 * f(x) == x")
    assert Path("half.failures").is_dir()
    morphcheck.check(own.half, inputs=[np.array([1.0, 2.0])], relations="2 * f(x) == x")


def test_a_saved_failure_still_runs_when_the_call_is_edited(own):
    failure_of(own.half, inputs=range(-1, 10**6), relations="2*f(x)==x")
    assert "the saved failure" in str(
        failure_of(own.half, inputs=range(-2, 10**6), relations=lambda f, x: f(x) <= x, cases=1)
    )
    morphcheck.check(own.half, inputs=range(10**6), relations="2 * f(x) == x", cases=30)


@pytest.mark.parametrize("inputs", [None, {"x": str}])
def test_a_function_of_text_is_not_blamed_for_what_it_was_never_meant_to_get(inputs):
    def shout(text: str):
        return text.upper()

    with pytest.raises(morphcheck.SuiteError, match='"text"'):
        morphcheck.check(shout, inputs=inputs, relations="f(f(x)) == f(x)")
    morphcheck.check(shout, inputs={"x": {"text": {}}}, relations="f(x) == f(x)", cases=30)


def test_nothing_is_saved_that_could_not_be_replayed(own):
    assert "replay" not in str(failure_of(lambda x: x + 1, inputs=range(3), relations="f(x) == x"))
    failure_of(own.half, inputs=range(3), relations=lambda f, x: f(x) == x)
    assert not list(Path().glob("*.failures"))


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"relations": "f(x) == y + 1"}, "`relations` argument of check():1:9"),
        ({"use": "symetry"}, "`use` argument"),
        ({"use": "pure", "fail_fast": 3}, "`fail_fast` argument"),
        ({"use": "pure", "inputs": {"x": {"float": [3, 1]}}}, "input `x` of check()"),
        ({"use": "pure", "inputs": "no/*.png"}, "input `x` of check()"),
        ({"relations": lambda f, z: f(z)}, "`relations` argument"),
    ],
)
def test_an_error_speaks_of_the_call(keys, words):
    with pytest.raises(morphcheck.SuiteError) as caught:
        morphcheck.check(abs, **keys)
    message = str(caught.value)
    assert words in message and len(message) < 600
    assert not [word for word in ("suite", "callable_", " = {", "toml") if word in message]


def test_an_error_of_discover_names_a_keyword_and_no_flag():
    with pytest.raises(morphcheck.SuiteError, match="for `takes`") as caught:
        morphcheck.discover(abs, takes="sounds")
    assert "--" not in str(caught.value)


def test_options_appear_by_value_and_arrays_by_their_shape():
    modes = morphcheck.check(len, inputs={"mode": {"values": ["wrap", "edge"]}}, relations="f(mode) == len(mode)")
    assert 'mode "edge", "wrap"' in str(modes) and "ruled out" not in str(modes)
    arrays = [np.zeros((5, 6, 7, 3)), np.zeros((5, 9, 7, 3))]
    report = morphcheck.check(len, inputs=arrays, relations="f(x) == len(x)", verbose=True)
    assert "shape (5, 6-9, 7, 3)" in str(report) and "ruled out" in str(report)
