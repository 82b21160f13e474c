"""The JSON Schemas, shell completions and help texts."""

import json
import re
from pathlib import Path

import pytest
from support import BINARY, REPOSITORY, command, copy_example, needs, run, write

EXAMPLES = sorted(REPOSITORY.glob("examples/*/*.morph.toml"))
PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]
SOUND = 'subject.f = "own.py:f"\ninputs.x.int = [0, 9]\nrelations.r = "f(x) == x"\n'


def validator(name):
    needs(module="jsonschema")
    import jsonschema

    schema = json.loads(command("schema", name))
    kind = jsonschema.validators.validator_for(schema, default=None)
    kind.check_schema(schema)
    return kind(schema)


@pytest.fixture(scope="module")
def suite_errors():
    needs(module="tomllib")
    import tomllib

    suites = validator("suite")
    return lambda text: [error.message for error in suites.iter_errors(tomllib.loads(text))]


@pytest.mark.parametrize("name", ["suite", "report"])
def test_the_committed_schema_is_current(name):
    path = f"schemas/{name}.schema.json"
    is_current = (REPOSITORY / path).read_text("utf-8") == command("schema", name)
    assert is_current, f"run: cargo run -q -- schema {name} > {path}"


def test_every_key_of_a_suite_is_described():
    parts = [json.loads(command("schema", "suite"))]
    for part in parts:
        if isinstance(part, dict):
            assert all(key["description"] for key in part.get("properties", {}).values())
        parts += part.values() if isinstance(part, dict) else part if isinstance(part, list) else []


def test_every_example_and_every_suite_in_the_manual_is_valid(suite_errors):
    found = {page.name: re.findall(r"```toml\n(.*?)```", page.read_text("utf-8"), re.S) for page in PAGES}
    # The tutorial adds to its first suite, and the other page shows the catalog's files.
    found |= {"tutorial.md": ["".join(found["tutorial.md"])], "extending.md": []}
    blocks = [block for own in found.values() for block in own]
    assert len(EXAMPLES) > 10 and len(blocks) > 5
    for text in [*blocks, *(path.read_text("utf-8") for path in EXAMPLES)]:
        assert not suite_errors(text), text


@pytest.mark.parametrize(
    ("sound", "slip"),
    [
        ("cases = 5", "case = 5"),
        ('cases = "all"', 'cases = "every"'),
        ("cases = 1", "cases = 0"),
        ('timeout = "1m 2s"', "timeout = 2"),
        ('memory = "unlimited"', 'memory = "plenty"'),
        ("tolerance.abs = 0.1", "tolerance = 0.1"),
        ("tolerance.rel = 0.5", "tolerance.rel = 5"),
        ('expect = "crash"', "expect = true"),
        ('use = "finite"\nborder = "ignore"', 'use = "finite"\nborder = "zeros"'),
        ('use = "symmetry"', 'use = "symetry"'),
        ('use = [{ name = "finite", f = "f" }]', 'use = [{ f = "f" }]'),
        ('subject.g = { python = "own.py:f", arrays = "lists" }', 'subject.g = "own.py"'),
        ('helpers.g = { command = ["cat"], format = "png" }', 'helpers.g = { command = "cat" }'),
        ('subject.g = { worker = ["w"], function = "g" }', 'subject.g = { worker = ["w"], format = "png" }'),
        (
            'subject.g = { library = "l.so:g", args = ["inout", { input = "k" }, "k.width", { value = 3 }] }',
            'subject.g = { library = "l.so:g", args = ["inout", "widht"] }',
        ),
        ("inputs.k.values = [1, 2, 3]", "inputs.k = [1, 2, 3]"),
        ("inputs.k.int = 3", "inputs.k.int = [1, 2, 3]"),
        ('inputs.k.image.dtype = ["uint8"]', 'inputs.k.image.dtype = "u8"'),
        ('inputs.k = { files = "own.py", as = "text" }', 'inputs.k = { files = "own.py", as = "words" }'),
        ("inputs.k.list.of.float = [0, 1]", "inputs.k.list.of.floats = [0, 1]"),
        ('inputs.k.array.shape = ["x", [1, 2]]', "inputs.k = { int = 1, float = 1 }"),
        ('relations.s = { holds = "x > 0", when = "x > 0" }', 'relations.s = { when = "x > 0" }'),
        ('relations.s.python = "own.py:f"', 'relations.s = { python = "own.py:f", tolerance.abs = 1 }'),
    ],
)
def test_the_schema_and_the_parser_agree_on_slips(suite_errors, sound, slip):
    write("own.py", "def f(x): return x")
    for line, is_sound in ((sound, True), (slip, False)):
        command("inputs", write("own.morph.toml", SOUND + line), code=0 if is_sound else 2)
        assert (not suite_errors(SOUND + line)) == is_sound


def test_real_reports_are_valid():
    needs(program="cc")
    reports = validator("report")
    copy_example("sobel")
    write("own.py", "def f(x): return 1 / x if x < 3 else float('nan')")
    write("own.morph.toml", SOUND)
    write("sound.py", "def f(x): return x + 0 if x < 99 else x * 1")
    write("sound.morph.toml", SOUND.replace("own.py", "sound.py"))
    for words, code in [
        (["check", "stride-fault.morph.toml", "own.morph.toml", "--cases", "40"], 1),
        (["mutate", "sound.morph.toml", "--per-input"], 0),
    ]:
        command(*words, "--json", "report.json", code=code)
        report = json.loads(Path("report.json").read_text("utf-8"))
        reports.validate(report)
        assert all(suite["failures"] or suite["mutants"] for suite in report["suites"])
    report["suites"][0]["mutants"][0]["status"] = "dead"
    assert not reports.is_valid(report)


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("mu", "mutate"), ("check --ju", "--junit"), ("schema r", "report"), ("completions z", "zsh")],
)
def test_bash_completes(typed, offered):
    needs(program="bash")
    lines = """
        source <("$0" completions bash)
        COMP_WORDS=(morphcheck "$@") COMP_CWORD=$#
        complete -p morphcheck | grep -q -- '-F _morphcheck'
        _morphcheck morphcheck "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        echo "${COMPREPLY[@]}"
    """
    assert run("bash", "--norc", "-ec", lines, BINARY, *typed.split()) == offered + "\n"


def test_every_command_has_examples():
    listed = command("--help").split("Commands:\n")[1].split("\n\n")[0]
    names = set(re.findall(r"^  (\w+)", listed, re.M)) - {"help"}
    assert len(names) >= 7
    for name in names:
        assert f"morphcheck {name}" in command(name, "--help").split("Examples:")[1]
