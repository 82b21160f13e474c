"""How long an HTML report of 5,000 mutants takes to write, and to open in Chromium.

The report is a real run on the Sobel example, with its file and mutants repeated until there are enough.
"""

import copy
import json
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

from playwright.sync_api import sync_playwright
from timing import MORPHCHECK, ROOT, spread

MUTANTS = 5000
RUNS = 5
BINARY = os.environ.get("MORPHCHECK_BINARY", MORPHCHECK)
PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def real_report(folder: Path, *flags: str) -> Any:
    words = [BINARY, "mutate", "loops.morph.toml", "--cases", "20", "--json", "-", *flags]
    return json.loads(subprocess.run(words, cwd=folder, check=True, stdout=subprocess.PIPE).stdout)


def enlarge(suite: Any) -> None:
    own, (source,) = suite["mutants"], suite["sources"]
    suite["mutants"] = [{**own[at % len(own)], "file": f"sobel{at // len(own)}.py"} for at in range(MUTANTS)]
    suite["sources"] = [{**source, "name": name} for name in dict.fromkeys(it["file"] for it in suite["mutants"])]


def measure(folder: Path, report: Any) -> None:
    (suite,) = report["suites"]
    enlarge(suite)
    (folder / "report.json").write_text(json.dumps(report))
    file, writing, opening = folder / "report.html", [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        for _ in range(RUNS):
            began = time.perf_counter()
            subprocess.run(
                [BINARY, "merge", "report.json", "--html", file], cwd=folder, check=True, stdout=subprocess.DEVNULL
            )
            writing.append(time.perf_counter() - began)
            page = browser.new_page()
            began = time.perf_counter()
            page.goto(file.as_uri())
            page.evaluate(PAINTED)
            opening.append(time.perf_counter() - began)
            page.close()
    survivors = sum(it["status"] == "survived" for it in suite["mutants"])
    print(f"{MUTANTS} mutants, {survivors} survivors, {len(suite['relations'])} relations")
    size = file.stat().st_size / 1e6
    print(f"  {size:.1f} MB, written in {spread(writing, '.2f')} s, opened in {spread(opening, '.2f')} s")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(ROOT / "examples" / "sobel", Path(scratch) / "sobel"))
        measure(folder, real_report(folder))
        weak = real_report(folder, "--only", "flip-lr")
        measure(folder, copy.deepcopy(weak))
        (suite,) = weak["suites"]
        suite["mutants"] = [it for it in suite["mutants"] if it["status"] == "survived"]
        measure(folder, weak)


if __name__ == "__main__":
    main()
