"""The tests run the checkout's package on its debug build, each in an empty folder."""

import os
import sys

import pytest
from support import BINARY, REPOSITORY

sys.path.insert(0, str(REPOSITORY / "python"))
os.environ.update(
    MORPHCHECK_BINARY=str(BINARY),
    MORPHCHECK_PYTHON=sys.executable,
    PYTHONPATH=str(REPOSITORY / "python"),
    PYTHONDONTWRITEBYTECODE="1",
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    assert BINARY.is_file(), f"there is no {BINARY}; run `cargo build` first"
    (work := tmp_path / "work").mkdir()
    monkeypatch.chdir(work)
    return work
