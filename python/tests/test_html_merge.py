"""`merge`, which renders stored reports."""

import copy
import json

import numpy as np
import pytest
from html_pages import Folder, array, figures, stored

SQUARE = "def f(n): return n * n + 1"
EVEN = 'inputs.x = { int = [0, 9] }\nrelations.even = "f(-x) == f(x)"\n'


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


@pytest.mark.parametrize(("command", "more"), [("check", 'relations.small = "f(x) < 20"'), ("mutate", "")])
def test_a_stored_report_renders_as_the_run_did(folder, command, more):
    report = folder.suite(SQUARE, EVEN + more, command=command)
    page = folder.page.read_text()
    (folder.path / "subject.py").unlink()
    ran = folder.run("merge", "test.json", "--html", "again.html", "--json", "again.json")
    assert (ran.returncode, ran.stdout) == (folder.ran.returncode, folder.ran.stdout)
    assert (folder.path / "again.html").read_text() == page
    assert json.loads((folder.path / "again.json").read_text()) == report


def test_different_suites_are_joined_under_the_worst_status(folder):
    folder.suite(SQUARE, EVEN)
    folder.merge(stored())
    ran = folder.run("merge", "test.json", "stored.json", "--json", "-")
    assert ran.returncode == 1
    assert [suite["name"] for suite in json.loads(ran.stdout)["suites"]] == ["test", "stored"]
    ran = folder.run("merge", "test.json", "test.json")
    assert ran.returncode == 2
    assert "both hold the suite test" in ran.stderr


@pytest.mark.parametrize(
    ("report", "reason"),
    [
        ("{", "is not JSON"),
        ("[]", "is not a report"),
        ({"format": 2}, "has format 2"),
        ({"format": 1, "status": "passed"}, "missing field `suites`"),
        ({"format": 1, "status": "passed", "suites": []}, "holds no suite"),
        (stored(sides=3), "more `sides`"),
        (stored({"dtype": "uint8", "shape": [1 << 30, 0], "data": []}), "huge shape"),
    ],
)
def test_a_bad_file_is_refused(folder, report, reason):
    ran = folder.merge(report)
    assert ran.returncode == 2
    assert "stored.json" in ran.stderr
    assert reason in ran.stderr
    assert not folder.page.exists()


def places(json, path=()):
    parts = json.items() if isinstance(json, dict) else enumerate(json[:1]) if isinstance(json, list) else []
    for key, part in parts:
        yield (*path, key), part
        yield from places(part, (*path, key))


def test_no_edit_makes_it_panic(folder):
    flags = ["--per-input", "--compare", "even", "positive"]
    suite = EVEN + 'relations.positive = "f(x) > 0"'
    reports = [folder.suite(SQUARE, suite, *flags, command="mutate"), stored(array(np.eye(2)), array(np.eye(2) * 2))]
    reports += [stored(figures=[figure]) for figure in figures()]
    for report in reports:
        for (*path, last), old in places(report):
            if report["suites"][0]["failures"][:1] and report is not reports[1] and "figures" not in path:
                continue
            for new in {int: [0, 2**64 - 1], float: [-1.7e308], list: [[]], dict: [None]}.get(type(old), []):
                parent = edited = copy.deepcopy(report)
                for key in path:
                    parent = parent[key]
                parent[last] = new
                ran = folder.merge(edited)
                assert ran.returncode in (0, 1, 2), (path, last, new, ran.stderr)


@pytest.mark.parametrize(("outside", "ending"), [(7, "such cases, 0 of 7 others)"), (0, "such cases)")])
def test_other_cases_are_counted_only_if_there_are_any(folder, outside, ending):
    split = {"inside": 5, "inside_failed": 5, "outside": outside, "outside_failed": 0}
    folder.merge(stored(when="the array is big-endian", confirmation=split))
    assert f"(5 of 5 {ending}" in folder.page.read_text()


@pytest.mark.parametrize("count", [0, 1])
def test_markers_are_explained_only_beside_a_path(folder, count):
    figure = next(it for it in figures() if it["kind"] == "paths")
    folder.merge(stored(figures=[{**figure, "paths": figure["paths"][:count]}]))
    assert folder.page.read_text().count("where a path starts") == count
