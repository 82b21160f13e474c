"""The calls that it takes to find a failure and shrink it: `morphcheck check --fail-fast` beside Hypothesis."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from timing import ENVIRONMENT, MORPHCHECK, spread

SUBJECTS = ["mirrored", "forward_difference", "dark_last_row", "bright_spots_smeared"]
# That of the images which morphcheck generates when it is given none.
LARGEST_SIDE = 64


def run(words: list[str], status: int) -> tuple[int, str]:
    """In a folder with no saved failures: the calls that the subject counted, and what was printed."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(Path(__file__).parent, Path(scratch, "job")))
        done = subprocess.run(words, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True)
        if done.returncode != status:
            raise SystemExit(f"{words!r} exited with status {done.returncode}\n{done.stderr}")
        return (folder / "calls").stat().st_size, done.stdout


def ours(subject: str, seed: int) -> tuple[int, int]:
    """The calls, and the pixels of the shrunk image."""
    flags = ["--use=symmetry", "--fail-fast", "--jobs=1", f"--seed={seed}", f"--python={sys.executable}", "--json=-"]
    calls, printed = run([MORPHCHECK, "check", f"subjects.py:{subject}", *flags], 1)
    suite: dict[str, Any] = json.loads(printed)["suites"][0]
    if suite["calls"] != calls:
        raise SystemExit(f"morphcheck reported {suite['calls']} calls and made {calls}")
    height, width = suite["failures"][0]["inputs"]["x"]["shape"]
    return calls, height * width


def hypothesis(subject: str, seed: int) -> tuple[int, int]:
    calls, printed = run([sys.executable, "with_hypothesis.py", subject, str(LARGEST_SIDE), str(seed)], 0)
    return calls, sum(map(len, json.loads(printed)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=15)
    options = parser.parse_args()
    for subject in SUBJECTS:
        print(subject)
        for name, contender in [("morphcheck", ours), ("Hypothesis", hypothesis)]:
            calls, pixels = zip(*(contender(subject, seed) for seed in range(options.seeds)), strict=True)
            print(f"  {name:12}{spread(calls, '.0f'):20} calls, to {spread(pixels, '.0f')} pixels", flush=True)


if __name__ == "__main__":
    main()
