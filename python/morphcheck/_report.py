"""What `check` and `discover` return and raise."""

from __future__ import annotations

import html
import importlib.util
import types
from typing import Any


def nest(items: list[Any], shape: list[int]) -> Any:
    if len(shape) < 2:
        return items if shape else items[0]
    size = len(items) // max(shape[0], 1)
    return [nest(items[row * size : (row + 1) * size], shape[1:]) for row in range(shape[0])]


def decode_array(encoded: dict[str, Any]) -> Any:
    """Nested lists where there is no NumPy."""
    items = [float(item) if isinstance(item, str) else decode(item) for item in encoded["data"]]
    if importlib.util.find_spec("numpy") is None:
        return nest(items, encoded["shape"])
    import numpy

    return numpy.array(items, encoded["dtype"]).reshape(encoded["shape"])


class Described:
    """An object as a report has it."""

    def __init__(self, parts: dict[str, Any]) -> None:
        self.type: str = parts["class"]
        self.labels, self.content = (decode(parts.get(key)) for key in ("labels", "content"))
        self._text: str = parts.get("text") or f"<{self.type} {self.labels} {self.content}>"

    def __repr__(self) -> str:
        return self._text


def decode(encoded: Any) -> Any:
    """A value from its form in a JSON report."""
    if isinstance(encoded, list):
        return [decode(item) for item in encoded]
    if not isinstance(encoded, dict):
        return encoded
    if {"dtype", "shape", "data"} <= encoded.keys() <= {"dtype", "shape", "data", "header", "view"}:
        return decode_array(encoded)
    readers: dict[str, Any] = {
        "$float": float,
        "$int": int,
        "$complex": lambda parts: complex(*decode(parts)),
        # Opening a report rebuilds no object.
        "$python": lambda parts: (
            decode(parts["plain"]) if parts["equality"] in ("plain", "array") else Described(parts)
        ),
        "$bytes": bytes.fromhex,
        "$tuple": lambda items: tuple(decode(items)),
        "$set": lambda items: frozenset(decode(items)),
        "$record": lambda pairs: dict(decode(pairs)),
        "$object": lambda parts: types.SimpleNamespace(**dict(decode(parts[1]))),
    }
    if len(encoded) == 1 and (tag := next(iter(encoded))) in readers:
        return readers[tag](encoded[tag])
    return {key: decode(value) for key, value in encoded.items()}


class Failure:
    """One bug. The fields are those of a failure in the JSON report."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self.kind: str = fields["kind"]
        self.expected: bool = fields["expected"]
        self.relations: list[str] = fields["relations"]
        self.message: str = fields["message"]
        self.when: str | None = fields["when"]
        self.inputs: dict[str, Any] = {name: decode(value) for name, value in fields["inputs"].items()}

    def __repr__(self) -> str:
        return f"<Failure {self.kind} of {', '.join(self.relations) or 'the subject'}: {self.message}>"


class Finding:
    """What `discover` found. The fields are those of a finding in the JSON report."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self.level: str = fields["level"]
        self.relations: list[str] = fields["relations"]
        self.message: str = fields["message"]
        self.when: str = fields["when"]
        self.inputs: dict[str, Any] = {name: decode(value) for name, value in fields["inputs"].items()}
        self.reproduction: str = fields["reproduction"]
        self.parameters: list[str] = fields.get("parameters", [])
        self.also_in: list[str] = fields.get("also_in", [])

    def __repr__(self) -> str:
        return f"<Finding {self.level} of {', '.join(self.relations) or 'the function'}, when {self.when}>"


class Report:
    """The results of one run. It prints as the terminal report, and a notebook shows it with its pictures."""

    def __init__(self, data: dict[str, Any], text: str, page: str) -> None:
        self.data = data
        self.status: str = data["status"]
        self.failures = [Failure(failure) for suite in data["suites"] for failure in suite["failures"]]
        self.findings = [Finding(finding) for suite in data["suites"] for finding in suite["findings"]]
        self.html = page
        self._text = text.rstrip()

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        if not self.failures and not self.findings:
            return f"<pre>{html.escape(self._text)}</pre>"
        # A frame keeps the report's styles and the notebook's apart.
        keys = 'title="morphcheck report" sandbox="allow-scripts"'
        style = "width: 100%; height: 46rem; border: 0; resize: vertical"
        return f'<iframe {keys} style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'


class CheckFailed(AssertionError):
    """A relation failed, or the run was inconclusive. `inputs` are the first unexpected failure's, shrunk."""

    def __init__(self, report: Report) -> None:
        super().__init__(report)
        self.report = report
        self.inputs: dict[str, Any] = next((it.inputs for it in report.failures if not it.expected), {})


class SuiteError(ValueError):
    """The arguments, a formula or an input file are wrong, or a subject doesn't build or load."""


# Tracebacks and pickles name them as users do.
for public in (Failure, Finding, Report, CheckFailed, SuiteError):
    public.__module__ = "morphcheck"
