"""Compares each real bug's environment with the fixed one, from the function's name alone."""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from typing import Any

from discover.runs import BINARY, CASES, ROOT, Runs, interpreter


def dtype(value: Any) -> str:
    return str(value.get("dtype", "")) if isinstance(value, dict) else ""


def numbers(value: Any) -> list[Any]:
    if isinstance(value, dict):
        return numbers(value.get("data", value.get("$tuple", value.get("$float"))))
    return [it for part in value for it in numbers(part)] if isinstance(value, list) else [value]


# Much else has changed between two releases. These tell the bug by what its case says that it needs.
NEEDS: dict[str, Callable[[dict[str, Any]], bool]] = {
    "numpy:cov": lambda it: it.get("rowvar") in (False, 0) and dtype(it["m"]) != "" and it["m"]["shape"][:-1] == [1],
    "numpy:pad": lambda it: it.get("mode") == "wrap" and len(set(numbers(it["pad_width"]))) > 1,
    "numpy:quantile": lambda it: 0 in numbers(it.get("weights")) and 0 in numbers(it["q"]),
    "cv2:norm": lambda it: dtype(it["src1"]) == dtype(it.get("src2")) == "int32",
    "scipy.stats:mode": lambda it: it.get("nan_policy") == "omit" and "NaN" in numbers(it["a"]),
    "scipy.signal:resample_poly": lambda it: "int" in dtype(it["x"]) and it["up"] != it["down"],
    "skimage.measure:regionprops_table": lambda it: isinstance(it.get("spacing"), (int, float)),
}


def reproduces(finding: dict[str, Any], old: int, new: int) -> bool:
    """From its script's exit codes. Where the difference is that the old version is killed, that must happen again."""
    if finding["message"].startswith("the old version was killed"):
        return old < 0 <= new
    return old == 0 != new


def is_shown(case: dict[str, Any]) -> bool:
    old, new, runs = case["env"], case["fixed_in_env"], Runs()
    with tempfile.TemporaryDirectory() as corpus:
        pythons = [f"--against-python={interpreter(old)}", f"--python={interpreter(new)}"]
        words = [str(BINARY), "compare", case["target"], *pythons]
        done = subprocess.run([*words, "--corpus", corpus, "--json", "-"], cwd=ROOT, capture_output=True, check=False)
    (suite,) = json.loads(done.stdout)["suites"]
    findings = suite["findings"]
    real = [it for it in findings if reproduces(it, runs.run(it, old).returncode, runs.run(it, new).returncode)]
    own = [it for it in real if it["inputs"] and NEEDS[case["target"]](it["inputs"])]
    said = "; ".join(f"{it['relations'][0]} {it['formula']}" for it in own) or "MISSED"
    print(f"{case['target']:36}{suite['seconds']:3.0f} s, {len(real)} of {len(findings)} reproduce. {said}", flush=True)
    return bool(own)


def main() -> None:
    cases = [json.loads(path.read_text()) for path in sorted(CASES.glob("parameters/bugs/*/case.json"))]
    cases = [it for it in cases if it["fixed_in_env"] and it["target"] in (sys.argv[1:] or NEEDS)]
    print(f"{sum(map(is_shown, cases))} of {len(cases)} fixed bugs shown")


if __name__ == "__main__":
    main()
