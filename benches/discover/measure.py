"""Scores `morphcheck discover` on real library bugs, on their fixed versions, and on correct functions.

Every finding's reproduction is run too, in the environment that it was found in. Name parts to run only those:
bugs, fixed, controls, more-controls, parameters, held-out, reach, fields, held-out-fields.
"""

from __future__ import annotations

import re
import statistics
import sys
from dataclasses import dataclass
from pathlib import Path

from fields import score_fields, score_held_out_fields
from parameters import score_given, score_held_out, score_reach
from runs import CASES, Runs, alarms, summary

CONTROLS = Path(__file__).resolve().parent / "controls"
# The findings that the table of controls calls true.
TRUE_FINDINGS = {"scipy_sobel_x_signed": ["dtype-widening"], "skimage_medial_axis_random": ["deterministic"]}
# These raise rather than answer wrongly, so a refusal finds them.
RAISING = {"pywt_dwt_readonly", "skimage_rotate_big_endian"}


@dataclass
class Bug:
    name: str
    environment: str
    relations: set[str]
    family: str
    is_fixed: bool


def bugs() -> list[Bug]:
    rows = [[cell.strip() for cell in line.split("|")] for line in (CASES / "README.md").read_text().splitlines()]
    return [
        Bug(row[1], row[2], set(row[3].split(", ")), row[4], bool(re.match(r"\d", row[6])))
        for row in rows
        if len(row) == 9 and (CASES / "bugs" / f"{row[1]}.py").exists()
    ]


def score_bugs(runs: Runs) -> str:
    alone = helped = 0
    for bug in bugs():
        file, right = CASES / "bugs" / f"{bug.name}.py", []
        for flags in [[], ["--as", bug.family]] if bug.family else [[]]:
            findings = runs.findings(f"{file}:f", bug.environment, *flags)
            counted = findings if bug.name in RAISING else alarms(findings)
            right.append([it for it in counted if bug.relations & set(it["relations"])])
            print(f"{bug.name:30}{' '.join(flags):15}{summary(right[-1]) or 'MISSED'}")
        alone += bool(right[0])
        helped += bool(right[-1])
    return f"bugs found: {alone} of {len(bugs())} with no flags, {helped} with --as"


def score_fixed(runs: Runs) -> str:
    fixed, noisy = [bug for bug in bugs() if bug.is_fixed], set()
    for bug in fixed:
        for flags in [[], ["--as", bug.family]] if bug.family else [[]]:
            if found := alarms(runs.findings(f"{CASES}/bugs/{bug.name}.py:f", "current", *flags)):
                print(f"fixed {bug.name}: {summary(found)}")
                noisy.add(bug.name)
    return f"fixed versions with an alarm: {len(noisy)} of {len(fixed)}"


def score_controls(runs: Runs) -> str:
    files, wrong = sorted((CASES / "controls").glob("*.py")), 0
    for file in files:
        found = alarms(runs.findings(f"{file}:f", "current"))
        if [name for it in found for name in it["relations"] or ["none"]] != TRUE_FINDINGS.get(file.stem, []):
            print(f"control {file.stem}: {summary(found) or 'its true finding was missed'}")
            wrong += 1
    return f"controls that differ from their table: {wrong} of {len(files)}"


def score_more_controls(runs: Runs) -> str:
    count = noisy = 0
    for file in sorted(CONTROLS.glob("*.py")):
        for function in re.findall(r"^def ([a-z]\w*)", file.read_text(), re.MULTILINE):
            suites = runs.discover(f"{file}:{function}", "current")
            count += bool(suites)
            if found := alarms([it for suite in suites for it in suite["findings"]]):
                print(f"control {file.stem}.{function}: {summary(found)}")
                noisy += 1
    return f"further controls with an alarm: {noisy} of {count}"


def main() -> None:
    parts = {"bugs": score_bugs, "fixed": score_fixed, "controls": score_controls, "more-controls": score_more_controls}
    parts |= {"parameters": score_given, "held-out": score_held_out, "reach": score_reach}
    parts |= {"fields": score_fields, "held-out-fields": score_held_out_fields}
    if not CASES.is_dir():
        sys.exit(f"this benchmark needs the cases in {CASES}")
    if odd := set(sys.argv[1:]) - set(parts):
        sys.exit(f"there is no part {odd.pop()}; the parts are {', '.join(parts)}")
    runs = Runs()
    scores = [parts[name](runs) for name in sys.argv[1:] or parts]
    print("", *scores, sep="\n")
    if runs.seconds:
        print(f"reproductions that fail as they should: {sum(runs.reproductions)} of {len(runs.reproductions)}")
        print(f"seconds for a function: median {statistics.median(runs.seconds):.1f}, most {max(runs.seconds):.1f}")


if __name__ == "__main__":
    main()
