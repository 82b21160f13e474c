"""The pytest plugin."""

import json
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import BINARY, needs, run, write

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


def test_pythonpath_reaches_suites_and_calls():
    write("pytest.ini", "[pytest]\npythonpath = src")
    write("src/package/__init__.py", "def f(n): return n")
    write("own.morph.toml", 'subject.f = "package:f"\ninputs.n.int = [0, 9]\nrelations.same = "f(n) == n"')
    write("test_own.py", "import morphcheck\ndef test_file(): morphcheck.check('own.morph.toml')")
    assert session("--morphcheck=--only same", code=0)[0] == {"same": "pass", "test_file": "pass"}
    write("tests/bad.morph.toml", 'subject.f = "package:f"\ninputs.n.int = [0, 9]\nrelations.small = "f(n) < 5"')
    printed = session("tests", code=1)[1].partition("replay: ")[2].splitlines()[0]
    assert "FAILED" in run("sh", "-c", printed.replace("morphcheck", str(BINARY)), code=1)


def test_flags_override_the_keys_of_a_call():
    source = """
        import morphcheck, own
        def cases(report): return report.data["suites"][0]["cases"]
        def test_callable(): assert cases(morphcheck.check(own.f, inputs=range(9), relations="f(x) == x", cases=5)) == 3
        def test_file(): assert cases(morphcheck.check("own.morph.toml", only="good", cases=5)) == 3
    """
    write("test_own.py", source)
    session("test_own.py", "--morphcheck=--cases 3", code=0)
    assert set(session("test_own.py", code=1)[0].values()) == {"fail"}


@pytest.mark.parametrize("flags", [["--cov=own"], ["--cov=.", "--cov-branch", "-p", "xdist.plugin", "-n", "2"]])
def test_coverage_has_the_lines_that_subjects_ran_and_no_others(flags):
    needs(module="pytest_cov")
    source = """\
        def f(n):
            if n > 99:
                return 0
            return n
        def g(n):
            return -n
    """
    write("own.py", source)
    write("own.morph.toml", HEAD + 'relations.same = "f(n) == n"')
    write(
        "test_own.py",
        "import morphcheck, own\ndef test(): morphcheck.check(own.g, inputs=range(9), relations='f(x) <= 0')",
    )
    session("-p", "pytest_cov.plugin", *flags, "--cov-report=json", "-W", "error", code=0)
    assert json.loads(Path("coverage.json").read_text())["files"]["own.py"]["missing_lines"] == [3]
