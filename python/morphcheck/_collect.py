"""Collects `*.morph.toml` as one test for each relation. The plugin loads this only in pytest 7 or later."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import pytest

from morphcheck import _engine
from morphcheck.pytest_plugin import ENDING


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> SuiteFile | None:
    return SuiteFile.from_parent(parent, path=file_path) if file_path.name.lower().endswith(ENDING) else None


class SuiteFile(pytest.File):
    def run(self, command: str, flags: list[str], report: str) -> tuple[str, str]:
        """The file that the flag `report` writes, if it was written, and the errors."""
        with tempfile.TemporaryDirectory(prefix="morphcheck-") as scratch:
            path = Path(scratch, "report")
            code, _, errors = _engine.run(
                [command, *flags, f"{report}={path}", "--", str(self.path)], None, path.parent
            )
            if code == 130:
                raise KeyboardInterrupt
            return path.read_text("utf-8") if path.exists() else "", errors or f"morphcheck ended with status {code}"

    def collect(self) -> Iterator[Relation]:
        survey, errors = self.run("inputs", [], "--json")
        if not survey:
            raise self.CollectError(errors)
        found = json.loads(survey)
        self.expects_failure = found["expect"] is not None
        self.names: list[str] = found["relations"]
        self.results: dict[str, ElementTree.Element | str] = {}
        for name in self.names:
            shown = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in name)
            relation = Relation.from_parent(self, name=shown)
            relation.key = name
            relation.add_marker("morphcheck")
            yield relation

    def check(self, chosen: list[str]) -> dict[str, ElementTree.Element | str]:
        """Each relation's JUnit test case, or why it has none."""
        flags = list(_engine.TEST_FLAGS)
        # xdist has a worker for each core already.
        if self.is_spread() and not any(flag.startswith(("-j", "--jobs")) for flag in flags):
            flags.append("--jobs=1")
        # Only all of a suite's relations can show that its own `expect` is out of date.
        names = self.names if self.expects_failure else chosen
        document, errors = self.run("check", [*(f"--only={name}" for name in names), *flags], "--junit")
        cases = list(ElementTree.fromstring(document).iter("testcase")) if document else []
        if len(cases) >= len(names) and all(case.find("error") is None for case in cases):
            return dict(zip(names, cases))
        if len(chosen) == 1 or self.expects_failure:
            return dict.fromkeys(names, errors)
        # The error may be only one relation's.
        return {name: self.check([name])[name] for name in chosen}

    def is_spread(self) -> bool:
        return hasattr(self.config, "workerinput")

    def result(self, name: str) -> ElementTree.Element | str:
        """Relations that run together share their calls."""
        if name not in self.results:
            own = [item.key for item in self.session.items if isinstance(item, Relation) and item.parent is self]
            self.results.update(self.check([name] if self.is_spread() or name not in own else own))
        # Taken, so that a test that is run again is checked again.
        return self.results.pop(name)


class Relation(pytest.Item):
    # Its name in the suite, which may hold what a terminal would act on.
    key: str

    def runtest(self) -> None:
        assert isinstance(self.parent, SuiteFile)
        case = self.parent.result(self.key)
        if isinstance(case, str):
            pytest.fail(case, pytrace=False)
        if (failure := case.find("failure")) is not None:
            details = _engine.with_test_path(failure.text or "")
            pytest.fail(f"{failure.attrib['message']}\n\n{details}".rstrip(), pytrace=False)
        if (skipped := case.find("skipped")) is not None:
            (pytest.xfail if skipped.get("type") == "xfail" else pytest.skip)(skipped.attrib["message"])

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if isinstance(excinfo.value, pytest.fail.Exception):
            return str(excinfo.value)
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"{self.path.name}::{self.name}"
