"""How time and memory grow when one size of a run is made ten times as large."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from timing import MORPHCHECK, ROOT, spread, timed

SOBEL = f"""
[subject.f]
c = "{ROOT}/examples/sobel/sobel.c:sobel"
args = ["input", "output", "width", "height", "stride"]
"""
# Each writes a suite with so many of its thing, and gives the command's words.
Maker = Callable[[Path, int], list[str]]


def images(folder: Path, width: int, height: int, cases: int) -> list[str]:
    image = f'inputs.x.image = {{ width = {width}, height = {height}, content = "noise" }}'
    (folder / "scale.morph.toml").write_text(f'use = ["symmetry"]\n{image}\n{SOBEL}')
    return ["check", f"--cases={cases}"]


def files(folder: Path, count: int) -> list[str]:
    noise = np.random.default_rng(0)
    for number in range(count):
        np.save(folder / f"{number}.npy", noise.integers(0, 256, (64, 64), np.uint8))
    (folder / "scale.morph.toml").write_text(f'use = ["symmetry"]\ninputs.x.files = "*.npy"\n{SOBEL}')
    return ["check"]


def relations(folder: Path, count: int) -> list[str]:
    lines = [f'r{number} = "f(x + {number}) == f(-x - {number})"' for number in range(count)]
    head = 'subject.f = "builtins:abs"\ninputs.x.int = [0, 1000000000]\n[relations]\n'
    (folder / "scale.morph.toml").write_text(head + "\n".join(lines))
    return ["check", "--cases=5000"]


def mutants(folder: Path, functions: int) -> list[str]:
    parts = [f"def part{it}(x):\n    return abs(x) * 3 + x * x + {it + 2}\n" for it in range(functions)]
    table = f"PARTS = [{', '.join(f'part{it}' for it in range(functions))}]\n"
    (folder / "parts.py").write_text("".join(parts) + table + "def f(x, which):\n    return PARTS[which](x)\n")
    inputs = f"inputs = {{ x.int = [1, 5], which.int = [0, {functions - 1}] }}"
    relation = 'relations.even = "f(x, which) == f(-x, which)"'
    (folder / "scale.morph.toml").write_text(f'subject.f = "parts.py:f"\n{inputs}\n{relation}')
    return ["mutate", "--no-triage", "--cases=all"]


SIZES: dict[str, tuple[int, Maker]] = {
    "cases of 8 by 8 pixels": (30_000, lambda folder, count: images(folder, 8, 8, count)),
    "pixels in each of 30 images": (400_000, lambda folder, count: images(folder, count // 800, 800, 30)),
    "files of 64 by 64 pixels": (1000, files),
    "relations on 5,000 cases": (20, relations),
    "Python functions to mutate": (10, mutants),
}


def peak_mebibytes(command: list[str], folder: Path) -> float:
    """Read from the process itself, since a count of its resources would include the compiler's."""
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    peak = 0
    while process.poll() is None:
        lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
        peak = max([peak, *(int(line.split()[1]) for line in lines if line.startswith("VmHWM:"))])
        time.sleep(0.01)
    if process.returncode != 0:
        raise SystemExit(f"{command} exited with status {process.returncode}")
    return peak / 1024


def row(name: str, usual: int, make: Maker, rounds: int) -> str:
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        flags = ["--jobs=1", f"--python={sys.executable}", "--json=report.json"]
        runs = [
            ([MORPHCHECK, *make(Path(it), size), *flags], Path(it))
            for it, size in ((small, usual), (large, 10 * usual))
        ]
        peaks = [peak_mebibytes(*run) for run in runs]
        times = [[timed([command], folder).cpu for command, folder in runs] for _ in range(rounds)]
        counts = [len(json.loads((folder / "report.json").read_text())["suites"][0]["mutants"]) for _, folder in runs]
    cells = [
        f"{usual:,} {name}" + (f" ({counts[0]:,} and {counts[1]:,} mutants)" if counts[0] else ""),
        " and ".join(f"{statistics.median(own):.2f}" for own in zip(*times, strict=True)),
        spread([more / less for less, more in times], ".1f"),
        " and ".join(f"{it:.0f}" for it in peaks),
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", default="", help="a word of the one row to run")
    options = parser.parse_args()
    print("| this many, and ten times as many | CPU seconds | ratio | own peak, MiB |\n|---|---|---|---|")
    for name, (usual, make) in SIZES.items():
        if options.only in name:
            print(row(name, usual, make, options.rounds), flush=True)


if __name__ == "__main__":
    main()
