"""The pytest plugin. `-p no:morphcheck` turns it off. It must load in any pytest, however old."""

from __future__ import annotations

import contextlib
import importlib
import shlex
import warnings
from typing import Any

import pytest

from morphcheck import _engine

__all__: list[str] = []

ENDING = ".morph.toml"
OLDEST_PYTEST = 7


class Uncollected:
    """Says that a suite is not run, so that nobody takes it to have passed."""

    def pytest_collect_file(self, path: Any) -> None:
        if str(path).lower().endswith(ENDING):
            message = f"{path} is not collected: that needs pytest {OLDEST_PYTEST} or later; `morphcheck check` runs it"
            warnings.warn(message, stacklevel=1)


def pytest_addoption(parser: pytest.Parser) -> None:
    about = "flags for each suite and each call of morphcheck.check, as in --morphcheck='--cases 100 --seed 7'"
    parser.getgroup("morphcheck").addoption("--morphcheck", default="", metavar="FLAGS", help=about)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", f"morphcheck: a relation of a *{ENDING} suite")
    earlier = _engine.TEST_FLAGS, _engine.TEST_PATH

    def restore() -> None:
        _engine.TEST_FLAGS, _engine.TEST_PATH = earlier

    config.add_cleanup(restore)
    try:
        _engine.TEST_FLAGS = shlex.split(config.getoption("--morphcheck"))
    except ValueError as error:
        raise pytest.UsageError(f"--morphcheck: {error}") from None
    if int(pytest.__version__.split(".")[0]) < OLDEST_PYTEST:
        config.pluginmanager.register(Uncollected())
    else:
        # The setting is unknown where the plugin that declares it is turned off.
        with contextlib.suppress(ValueError):
            _engine.TEST_PATH = list(map(str, config.getini("pythonpath")))
        config.pluginmanager.register(importlib.import_module("morphcheck._collect"))
