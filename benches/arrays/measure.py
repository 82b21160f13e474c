"""Whole runs of `morphcheck check` on large arrays beside a NumPy loop, interleaved: CPU time and peak memory."""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from timing import ENVIRONMENT, MORPHCHECK, children_cpu, spread

RELATIONS = {
    "arithmetic": """
relations.affine = "f(2 * x + 1) == 2 * f(x) + 1"
relations.maximum = "max(f(x)) <= max(x)"
relations.mean = "mean(f(x)) == mean(x)"
""",
    "edges": 'use = ["edge-detector"]',
    "pure": 'use = ["pure"]',
}


@dataclass(frozen=True)
class Work:
    checks: str
    subject: str
    dtype: str
    sides: tuple[int, ...]
    cases: int

    def suite(self) -> str:
        named = zip(("width", "height", "depth"), self.sides, strict=False)
        sides = ", ".join(f"{name} = {side}" for name, side in named)
        image = f'inputs.x.image = {{ dtype = "{self.dtype}", {sides}, content = "noise" }}'
        return f'{RELATIONS[self.checks]}\nsubject.f = "subjects.py:{self.subject}"\n{image}\n'

    def __str__(self) -> str:
        return f"{self.checks}, {self.subject}, {'x'.join(map(str, self.sides))} {self.dtype}"


BESIDE_A_LOOP = [
    Work("arithmetic", "box", "float32", (2048, 2048), 20),
    Work("arithmetic", "neighbours", "float32", (2048, 2048), 20),
    Work("edges", "sobel", "uint8", (1024, 1024), 12),
    Work("edges", "sobel", "float32", (1024, 1024), 12),
]
ALONE = [
    Work("pure", "mirrored", dtype, sides, 2) for sides in ((4096, 4096), (256,) * 3) for dtype in ("uint8", "float32")
]


def family(pid: int) -> Iterator[int]:
    yield pid
    for listed in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in listed.read_text().split():
            yield from family(int(child))


def resident_mib(pid: int) -> float:
    """Of a process and its descendants together. A page that several of them share counts once."""
    try:
        rollups = [Path(f"/proc/{member}/smaps_rollup").read_text() for member in family(pid)]
    except OSError:
        return 0
    return sum(int(line.split()[1]) for text in rollups for line in text.splitlines() if line[:4] == "Pss:") / 1024


def run(words: list[str], folder: Path) -> tuple[float, float]:
    """CPU seconds, and the most MiB."""
    cpu, peak = children_cpu(), 0.0
    process = subprocess.Popen(words, cwd=folder, env=ENVIRONMENT, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        peak = max(peak, resident_mib(process.pid))
        time.sleep(0.01)
    if process.returncode != 0:
        raise SystemExit(f"{words!r} exited with status {process.returncode}")
    return children_cpu() - cpu, peak


def ours(work: Work, folder: Path) -> tuple[float, float]:
    (folder / "job.morph.toml").write_text(work.suite())
    return run([MORPHCHECK, "check", "--jobs=1", f"--cases={work.cases}", f"--python={sys.executable}"], folder)


def loop(work: Work, folder: Path) -> tuple[float, float]:
    arguments = [work.checks, work.subject, work.dtype, str(work.sides[0]), str(work.cases)]
    return run([sys.executable, "loops.py", *arguments], folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", default="", help="a part of the names of the works to run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(Path(__file__).parent, Path(scratch, "job")))
        for work in (it for it in BESIDE_A_LOOP if options.only in str(it)):
            rounds = [(ours(work, folder), loop(work, folder)) for _ in range(options.rounds)]
            print(work)
            for at, (unit, form) in enumerate([("CPU seconds", ".2f"), ("MiB", ".0f")]):
                own, other = ([pair[side][at] for pair in rounds] for side in (0, 1))
                ratio = spread([a / b for a, b in zip(own, other, strict=True)], ".2f")
                print(f"  {unit:12}{spread(own, form):24} loop {spread(other, form):24} {ratio} x", flush=True)
        for work in (it for it in ALONE if options.only in str(it)):
            print(f"{work}: at most {max(ours(work, folder)[1] for _ in range(options.rounds)):.0f} MiB", flush=True)


if __name__ == "__main__":
    main()
