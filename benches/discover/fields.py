"""Scores `discover` on functions of tables, graphs and training sets, from an example at most."""

from __future__ import annotations

import json
from pathlib import Path

from runs import CASES, HELD_OUT, Runs, alarms, summary


def findings(runs: Runs, subject: Path, environment: str) -> list[dict[str, object]]:
    example = ["--example", "f(*EXAMPLE)"] * ("\nEXAMPLE" in subject.read_text())
    return alarms(runs.findings(f"{subject}:f", environment, *example))


def is_found(runs: Runs, folder: Path) -> bool:
    """A finding counts if its reproduction fails, and passes in the fixed version where there is one."""
    case, found = json.loads((folder / "case.json").read_text()), False
    for finding in findings(runs, folder / "subject.py", case["env"]):
        fixed = case["fixed_in_env"]
        counts = runs.run(finding, case["env"]).returncode != 0 and not (fixed and runs.run(finding, fixed).returncode)
        print(f"{folder.name:40}{'' if counts else '(another) '}{summary([finding])}")
        found |= counts
    if not found:
        print(f"{folder.name:40}MISSED")
    return found


def score(runs: Runs, folder: Path) -> str:
    bugs, controls = sorted(folder.glob("bugs/*/")), sorted(folder.glob("controls/*.py"))
    found, noisy = sum(is_found(runs, bug) for bug in bugs), 0
    for control in controls:
        raised = [it for environment in ("fields-old", "fields-new") for it in findings(runs, control, environment)]
        if raised:
            print(f"control {control.stem}: {summary(raised)}")
            noisy += 1
    return f"{found} of {len(bugs)} bugs found; an alarm on {noisy} of {len(controls)} controls, in either version"


def score_fields(runs: Runs) -> str:
    return f"tables, graphs and models: {score(runs, CASES / 'fields')}"


def score_held_out_fields(runs: Runs) -> str:
    return f"tables, graphs and models, held out: {score(runs, HELD_OUT / 'fields')}"
