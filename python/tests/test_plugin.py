"""The pytest plugin."""

import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import needs, run, write

HEAD = 'subject.f = "own.py:f"\ninputs.n.int = [0, 9]\n'
RELATIONS = """
[relations]
good = "f(n) >= 0"
bad = "f(n) < 5"
known = { holds = "f(n) < 3", expect = "fail" }
stale = { holds = "f(n) == n", expect = "fail" }
idle = { holds = "f(n) == n", when = "n > 99" }
also-good = "f(-n) == f(n)"
"""
ALL = {"good": "pass", "bad": "fail", "known": "xfail", "stale": "fail", "idle": "fail", "also-good": "pass"}


@pytest.fixture(autouse=True)
def project(folder, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    write("own.py", "def f(n): return abs(n)")
    write("own.morph.toml", HEAD + RELATIONS)


def session(*flags, code):
    """Each test's outcome, and what pytest said."""
    said = run(
        sys.executable, "-m", "pytest", "-p", "morphcheck.pytest_plugin", "--junitxml=out.xml", *flags, code=code
    )
    names = {"failure": "fail", "error": "error", "skipped": "skip", "pytest.xfail": "xfail"}
    cases = ElementTree.parse("out.xml").iter("testcase")
    return {it.get("name"): names.get(it[0].get("type"), names[it[0].tag]) if len(it) else "pass" for it in cases}, said


def test_each_relation_is_a_test_and_the_failed_ones_run_again():
    outcomes, said = session("--strict-markers", code=1)
    assert outcomes == ALL
    assert "FAILED own.morph.toml::bad" in said and "f(n) < 5" in said and "stale is expected" in said
    assert set(session("--lf", code=1)[0]) == {"bad", "stale", "idle"}


def test_an_ending_in_upper_case_is_collected():
    Path("own.morph.toml").rename("OWN.MORPH.TOML")
    assert session(code=1)[0] == ALL


def test_k_chooses_and_x_stops():
    assert session("-k", "good", code=0)[0] == {"good": "pass", "also-good": "pass"}
    assert not Path("own.failures").exists()
    assert session("-x", code=1)[0] == {"good": "pass", "bad": "fail"}


def test_xdist_gives_the_same_outcomes():
    needs(module="xdist")
    assert session("-p", "xdist.plugin", "-n", "2", code=1)[0] == ALL


def test_a_suites_own_expect_is_judged_on_all_its_relations():
    write("own.morph.toml", HEAD + 'expect = "fail"\nrelations = { good = "f(n) >= 0", bad = "f(n) < 5" }')
    assert session(code=0)[0] == {"good": "pass", "bad": "xfail"}
    assert session("-k", "good", code=0)[0] == {"good": "pass"}
    write("own.py", "def f(n): return 0")
    assert session(code=1)[0] == {"good": "fail", "bad": "pass"}


def test_a_suite_that_cannot_be_read_is_a_collection_error():
    write("own.morph.toml", HEAD + 'use = ["symetry"]')
    assert "did you mean `symmetry`" in session(code=2)[1]


def test_a_subject_that_does_not_load_fails_every_test():
    write("own.py", "import not_installed")
    outcomes, said = session(code=1)
    assert outcomes == dict.fromkeys(ALL, "fail") and "No module named 'not_installed'" in said


def test_an_error_in_one_relation_fails_only_that():
    write("own.morph.toml", HEAD + """relations = { good = "f(n) >= 0", wrong = "f(n) < 'a'" }""")
    assert session(code=1)[0] == {"good": "pass", "wrong": "fail"}


def test_any_name_is_a_test():
    write("own.morph.toml", HEAD + r'relations = { "-a\u001b[2J\n" = "f(n) >= 0", "b, <c>" = "f(n) < 0" }')
    outcomes, said = session("-v", code=1)
    assert list(outcomes.values()) == ["pass", "fail"] and "\x1b" not in said


def test_flags_reach_the_command():
    assert "invalid value" in session("-k", "good", "--morphcheck=--cases 0", code=1)[1]
    session("-k", "good", "--morphcheck=--cases 3 --jobs 1", code=0)
