"""JUnit XML, `--only`, colours, and text that must stay text."""

import contextlib
import json
import os
import pty
import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import BINARY, command, write

NASTY = "<script>\"'&]]>\x1b[2J\x1b]0;title\x07\x08\r\x9b\uffff"
SUITE = """
    subject.f = "own.py:f"
    inputs.n.int = [0, 9]
    [relations]
    good = "f(n) >= 0"
    bad = "f(n) < 5"
    known = { holds = "f(n) < 3", expect = "fail" }
"""


@pytest.fixture(autouse=True)
def project(folder):
    write("own.py", "def f(n): return n + 0")
    write("own.morph.toml", SUITE)


def junit(*words, code):
    command(*words, "--junit", "out.xml", code=code)
    cases = ElementTree.parse("out.xml").iter("testcase")
    return {it.get("name"): [(part.tag, part.get("type")) for part in it if part.get("type")] for it in cases}


def on_terminal(*words, **settings):
    ours, theirs = pty.openpty()
    plain = {name: value for name, value in os.environ.items() if "COLOR" not in name and name != "CI"}
    shown = b""
    with subprocess.Popen([BINARY, *words], stdout=theirs, stderr=theirs, env={**plain, "TERM": "xterm", **settings}):
        os.close(theirs)
        with contextlib.suppress(OSError):
            while chunk := os.read(ours, 1 << 16):
                shown += chunk
    os.close(ours)
    return shown.decode()


def test_junit_has_a_case_for_each_relation():
    cases = junit("check", code=1)
    assert cases == {"good": [], "bad": [("failure", "violation")], "known": [("skipped", "xfail")]}


def test_junit_has_a_case_for_a_score():
    assert junit("mutate", "--only", "good", code=0) == {"mutation score": []}
    cases = junit("mutate", "--only", "good", "--fail-under", "100", code=1)
    assert cases == {"mutation score": [("failure", "score")]}


def test_junit_tells_of_a_subject_that_does_not_load():
    write("own.py", "1 / 0")
    assert junit("check", code=2)["(suite)"] == [("error", "error")]


def test_only_leaves_other_relations_and_their_saved_failures_alone():
    command("check", code=1)
    saved = sorted(Path("own.failures").iterdir())
    assert "bad" not in command("check", "--only", "good")
    assert list(junit("check", "--only", "known", "--only", "good", code=0)) == ["known", "good"]
    assert sorted(Path("own.failures").iterdir()) == saved
    assert "did you mean `good`" in command("check", "--only", "god", code=2)


@pytest.mark.parametrize(
    ("body", "relation", "code"),
    [
        ("print(NASTY); raise ValueError(NASTY)", '"f(n) == n"', 1),
        ("return NASTY", '"f(n) == n"', 1),
        ("return n", '{ python = "own.py:claim" }', 1),
        ("return n", '{ python = "own.py:slip" }', 2),
    ],
    ids=["raised", "returned", "claim", "error"],
)
def test_names_and_output_stay_text(body, relation, code):
    claims = "def claim(f, n): assert f(n) != n, NASTY\ndef slip(f, n): raise KeyError(NASTY) from ValueError(NASTY)"
    write("own.py", f"NASTY = {NASTY!r}\ndef f(n): {body}\n{claims}")
    quoted = json.dumps(NASTY)
    path = write(
        f"{NASTY}.morph.toml",
        f'subject.f = "own.py:f"\ninputs.n.values = [{quoted}, "a"]\nrelations.{quoted} = {relation}',
    )
    command("check", path, "--junit", "out.xml", code=code)
    root = ElementTree.parse("out.xml").getroot()
    texts = [text for node in root.iter() for text in (node.text or "", *node.attrib.values())]
    assert not list(root.iter("script")) and any("<script>\"'&]]>\\u{1b}[2J" in text for text in texts)
    assert not set("".join(texts)) & set("\x1b\x07\x08\r\x9b")
    shown = on_terminal("check", path)
    assert "<script>" in shown
    assert not [acting for acting in ("\x1b[2J", "\x1b]", "\x07", "\x08", "\x9b") if acting in shown]


@pytest.mark.parametrize("words", [["check"], ["check", "--help"], ["check", "--only", "god"], ["catalog", "sobel"]])
def test_no_color_is_honoured(words):
    colour = re.compile("\x1b\\[[0-9;]*m")
    assert not colour.search(on_terminal(*words, NO_COLOR="1"))
    assert words != ["check"] or colour.search(on_terminal(*words))
