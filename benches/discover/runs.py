"""Runs `discover` in the environments of the real bugs, and runs each finding's reproduction."""

from __future__ import annotations

import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BINARY = ROOT / "target/release/morphcheck"
CASES = ROOT.parent / "shared/real-bugs"
HELD_OUT = Path(__file__).resolve().parent / "held-out"
# Beside an environment's own requirements.
FURTHER = {"mid": "bottleneck==1.4.2\n", "current": "hypothesis[ghostwriter]==6.179.0\n"}


def interpreter(environment: str) -> Path:
    lists = [it / f"requirements-{environment}.txt" for it in (CASES, HELD_OUT)]
    folder, listed = ROOT / "target/real-bugs" / environment, next(filter(Path.exists, lists)).read_text()
    installed, wanted = folder / "requirements.txt", listed + FURTHER.get(environment, "")
    if not installed.exists() or installed.read_text() != wanted:
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "--quiet", *wanted.split()], check=True)
        installed.write_text(wanted)
    return folder / "bin/python"


class Runs:
    def __init__(self) -> None:
        self.seconds: list[float] = []
        self.reproductions: list[bool] = []

    def discover(self, target: str, environment: str, *flags: str) -> list[dict[str, Any]]:
        """A report for each function."""
        words = [str(BINARY), "discover", target, "--python", str(interpreter(environment)), "--json", "-", *flags]
        done = subprocess.run(words, cwd=ROOT, capture_output=True, text=True, check=False)
        if done.returncode not in (0, 1):
            print(f"  {target} ended with {done.returncode}: {done.stderr.strip()[-300:]}")
        suites: list[dict[str, Any]] = json.loads(done.stdout)["suites"] if done.stdout else []
        for suite in suites:
            self.seconds.append(suite["seconds"])
            for finding in suite["findings"]:
                self.reproduce(finding, environment)
        return suites

    def run(self, finding: dict[str, Any], environment: str) -> subprocess.CompletedProcess[str]:
        words, script = [str(interpreter(environment)), "-B", "-"], finding["reproduction"]
        return subprocess.run(words, input=script, cwd=ROOT, capture_output=True, text=True, check=False)

    def reproduce(self, finding: dict[str, Any], environment: str) -> None:
        done, raised = self.run(finding, environment), re.match(r"it raised ([\w.]+)", finding["message"])
        expected = raised[1] if raised else "AssertionError" if finding["kind"] == "violation" else ""
        self.reproductions.append(done.returncode != 0 and expected in done.stderr)
        if not self.reproductions[-1]:
            print(f"  this doesn't reproduce its finding:\n{finding['reproduction'][:2000]}{done.stderr[-400:]}")

    def findings(self, target: str, environment: str, *flags: str) -> list[dict[str, Any]]:
        return [it for suite in self.discover(target, environment, *flags) for it in suite["findings"]]


def alarms(findings: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [finding for finding in findings if finding["level"] != "refusal"]


def summary(findings: list[dict[str, Any]]) -> str:
    return "; ".join(f"{it['level']} {', '.join(it['relations'])} when {it['when']}" for it in findings)
