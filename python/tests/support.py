"""What the tests share."""

import importlib.util
import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]
TARGET = REPOSITORY / os.environ.get("CARGO_TARGET_DIR", "target")
BINARY = Path(os.environ.get("MORPHCHECK_BINARY", TARGET / "debug/morphcheck")).absolute()


def needs(*, module=None, program=None):
    if (module and not importlib.util.find_spec(module)) or (program and not shutil.which(program)):
        stop = pytest.fail if os.environ.get("MORPHCHECK_NO_SKIPS") else pytest.skip
        stop(f"{module or program} is not installed")


def write(name, text):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text), "utf-8")
    return path


def run(*words, code=0, timeout=120, **options):
    """Standard output, and then standard error."""
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, timeout=timeout, **options)
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout + done.stderr


def command(*words, **options):
    return run(BINARY, *words, **options)


def script(source, *flags, **options):
    return run(sys.executable, *flags, write("script.py", source), **options)


def failure_of(subject, **keys):
    import morphcheck

    with pytest.raises(morphcheck.CheckFailed) as caught:
        morphcheck.check(subject, **keys)
    return caught.value


def copy_example(name):
    ignored = shutil.ignore_patterns("*.failures", ".morphcheck", "__pycache__")
    shutil.copytree(REPOSITORY / "examples" / name, ".", ignore=ignored, dirs_exist_ok=True)
