"""Scores `discover` on library functions of several parameters, from their names alone."""

from __future__ import annotations

import json
import subprocess
from pathlib import Path
from typing import Any

from runs import CASES, HELD_OUT, Runs, alarms, interpreter, summary

HERE = Path(__file__).resolve().parent
MODULES = ["scipy.ndimage", "scipy.signal"] + [
    f"skimage.{name}"
    for name in ("filters", "morphology", "measure", "transform", "exposure", "restoration", "segmentation")
]


def is_found(runs: Runs, case: dict[str, Any]) -> bool:
    """A finding counts if its reproduction passes in the fixed version; with none, if it names the parameter."""
    found = False
    for finding in alarms(runs.findings(case["target"], case["env"])):
        if fixed := case["fixed_in_env"]:
            counts = runs.run(finding, fixed).returncode == 0
        else:
            counts = case["parameter"] in (None, *finding.get("parameters", []))
        counts = counts and runs.run(finding, case["env"]).returncode != 0
        print(f"{case['target']:40}{'' if counts else '(another) '}{summary([finding])}")
        found |= counts
    if not found:
        print(f"{case['target']:40}MISSED")
    return found


def score(runs: Runs, bugs: list[dict[str, Any]], controls: list[dict[str, Any]]) -> str:
    found, noisy = sum(is_found(runs, case) for case in bugs), 0
    for control in controls:
        if raised := alarms(runs.findings(control["target"], control["env"])):
            print(f"control {control['target']}: {summary(raised)}")
            noisy += 1
    return f"{found} of {len(bugs)} bugs found; an alarm on {noisy} of {len(controls)} controls"


def read(path: Path) -> Any:
    return json.loads(path.read_text())


def score_given(runs: Runs) -> str:
    bugs = [read(path) for path in sorted(CASES.glob("parameters/bugs/*/case.json"))]
    return f"with parameters: {score(runs, bugs, read(CASES / 'parameters/controls.json'))}"


def score_held_out(runs: Runs) -> str:
    return f"held out: {score(runs, read(HELD_OUT / 'bugs.json'), read(HELD_OUT / 'controls.json'))}"


def score_reach(runs: Runs) -> str:
    """A function is examined if some relation was checked on it. A short budget is enough to tell.

    The reports are kept in the environment's folder, to be read as an audit.
    """
    python, examined = interpreter("current"), set()
    for module in MODULES:
        suites = runs.discover(module, "current", "--budget", "3s")
        (python.parents[1] / f"{module}.json").write_text(json.dumps({"suites": suites}))
        examined |= {f"{module}:{it['name']}" for it in suites if any(own["checked"] for own in it["relations"])}
    done = subprocess.run([python, "-B", HERE / "ghostwriter.py", *MODULES], capture_output=True, text=True, check=True)
    written: dict[str, bool] = json.loads(done.stdout)
    ours, theirs = len(examined & set(written)), sum(written.values())
    return f"of {len(written)} functions, {ours} are examined; the ghostwriter's test runs for {theirs}"
