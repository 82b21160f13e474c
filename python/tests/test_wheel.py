"""The wheel, built in the debug profile and installed in a clean environment outside the checkout."""

import os
import sys
import zipfile

import pytest
from support import REPOSITORY, copy_example, needs, run, write

CLEAN = {
    name: value
    for name, value in os.environ.items()
    if not name.startswith(("MORPHCHECK_", "PYTHON", "PYTEST_", "VIRTUAL_ENV"))
}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    needs(module="maturin")
    needs(program="cargo")
    out = tmp_path_factory.mktemp("wheels")
    flags = ["--profile", "dev", "--strip", "false", "--out", out]
    # With the features that the Rust tests were built with, nothing has to be compiled again.
    flags += ["--features", "morphcheck/derive,morphcheck/pattern,morphcheck/worker,morphcheck-cli/fuzzing"]
    run(sys.executable, "-m", "maturin", "build", *flags, cwd=REPOSITORY, timeout=3600)
    [built] = out.glob("*.whl")
    return built


def test_it_is_typed_needs_nothing_and_suits_any_python(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
        [metadata] = (archive.read(name).decode() for name in names if name.endswith("/METADATA"))
    assert "morphcheck/py.typed" in names and "-py3-none-" in wheel.name
    assert "Requires-Dist" not in metadata
    assert not [name for name in names if "tests" in name or name.endswith(".pyc")]


def test_the_command_the_api_and_the_plugin_work_once_it_is_installed(wheel, tmp_path):
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    python, program = tmp_path / "venv/bin/python", tmp_path / "venv/bin/morphcheck"
    pip = [sys.executable, "-m", "pip", "--disable-pip-version-check", "--python", python]
    run(*pip, "install", "--no-index", wheel, env=CLEAN)
    assert [
        line.split()[0] for line in run(*pip, "list", "--format=freeze", env=CLEAN).replace("=", " ").splitlines()
    ] == ["morphcheck"]

    copy_example("sobel")
    assert "held" in run(program, "check", "loops.morph.toml", "--cases", "20", env=CLEAN)
    assert "held" in run(python, "-m", "morphcheck", "check", "loops.morph.toml", "--cases", "20", env=CLEAN)
    source = """
        import morphcheck, sobel, sys
        assert morphcheck.__file__.startswith(sys.prefix)
        morphcheck.check(sobel.sobel, use="transpose", arrays="lists", cases=20)
        morphcheck.check(lambda x: x[:1], use="transpose", arrays="lists", cases=20)
    """
    assert "CheckFailed: lambda" in run(python, write("job.py", source), env=CLEAN, code=1)

    run(*pip, "install", f"pytest=={pytest.__version__}", env=CLEAN, timeout=600)
    flags = ["loops.morph.toml", "--morphcheck=--cases 20"]
    assert " passed" in run(python, "-m", "pytest", *flags, env=CLEAN)
    run(python, "-m", "pytest", "-p", "no:morphcheck", env=CLEAN, code=pytest.ExitCode.NO_TESTS_COLLECTED)

    run(*pip, "install", "pytest==6.2.5", env=CLEAN, timeout=600)
    write("test_own.py", "import morphcheck\ndef test(): morphcheck.check(abs, inputs=range(9), relations='f(x) == x')")
    said = run(python, "-m", "pytest", "--assert=plain", "--morphcheck=--cases 3", env=CLEAN)
    assert "1 passed" in said and "loops.morph.toml is not collected" in said
