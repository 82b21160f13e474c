"""Whole runs of `morphcheck check` beside a bare loop, Hypothesis and gemtest, interleaved."""

import argparse
import json
import shutil
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from timing import MORPHCHECK, Timing, spread, timed

CHECKS_PER_CASE = 4
CALLS_PER_CASE = 5
SUITE = """
use = ["symmetry"]
subject.f = "job.py:sobel"
inputs.x.image = {{ dtype = "uint8", width = {side}, height = {side}, content = "noise" }}
"""


@dataclass
class Contender:
    name: str
    commands: Callable[[int], list[list[str]]]
    # The contender that it is compared with, and whether by wall time.
    peer: str = "bare loop"
    by_wall: bool = False
    cases: int = 8
    rates: list[float] = field(default_factory=list)

    def run(self, folder: Path) -> Timing:
        return timed(self.commands(self.cases), folder)


def contenders(side: int) -> list[Contender]:
    def peer(name: str, cases: int) -> list[str]:
        return [sys.executable, "peers.py", name, str(side), str(cases)]

    def ours(jobs: int, cases: int) -> list[list[str]]:
        flags = [f"--jobs={jobs}", f"--cases={cases}", f"--python={sys.executable}", "--json=report.json"]
        return [[MORPHCHECK, "check", *flags]]

    def gemtest(cases: int) -> list[list[str]]:
        return [["env", f"SIDE={side}", f"CASES={cases}", sys.executable, "-m", "pytest", "-q", "with_gemtest.py"]]

    return [
        Contender("bare loop", lambda cases: [peer("exact", cases)]),
        Contender("morphcheck, one job", lambda cases: ours(1, cases)),
        Contender("the calls alone", lambda cases: [peer("calls", cases)]),
        Contender("bare loop, allclose", lambda cases: [peer("close", cases)]),
        Contender("two bare loops", lambda cases: [peer("exact", cases // 2)] * 2, "two bare loops", by_wall=True),
        Contender("morphcheck, two jobs", lambda cases: ours(2, cases), "two bare loops", by_wall=True),
        Contender("Hypothesis", lambda cases: [peer("hypothesis", cases)]),
        Contender("gemtest", gemtest),
    ]


def calibrate(contender: Contender, folder: Path, seconds: float) -> None:
    """Finds a number of cases that takes a little longer than `seconds`."""
    idle = contender.run(folder).wall
    while (wall := contender.run(folder).wall) < idle + seconds / 10:
        contender.cases *= 5
    contender.cases = 2 * int(contender.cases * (1.2 * seconds - idle) / (wall - idle) / 2 + 1)


def measure(contender: Contender, folder: Path, seconds: float) -> None:
    while (timing := contender.run(folder)).wall < seconds:
        contender.cases = 2 * int(contender.cases * 1.15 * seconds / timing.wall / 2 + 1)
    if contender.name.startswith("morphcheck"):
        suite = json.loads((folder / "report.json").read_text())["suites"][0]
        if suite["calls"] != CALLS_PER_CASE * contender.cases:
            raise SystemExit(f"morphcheck made {suite['calls']} calls for {contender.cases} cases")
    contender.rates.append(CHECKS_PER_CASE * contender.cases / (timing.wall if contender.by_wall else timing.cpu))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=10, help="the least that each run takes")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--sides", type=int, nargs="+", default=[8, 512])
    parser.add_argument("--first", type=int, default=None, help="run only the first so many contenders")
    options = parser.parse_args()
    for side in options.sides:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(shutil.copytree(Path(__file__).parent, Path(scratch, "job")))
            (folder / "job.morph.toml").write_text(SUITE.format(side=side))
            entered = {contender.name: contender for contender in contenders(side)[: options.first]}
            for contender in entered.values():
                calibrate(contender, folder, options.seconds)
            for _ in range(options.rounds):
                for contender in entered.values():
                    measure(contender, folder, options.seconds)
        print(f"\n{side}x{side}: median and range of {options.rounds} rounds")
        for contender in entered.values():
            ratios = [own / other for own, other in zip(contender.rates, entered[contender.peer].rates, strict=True)]
            unit = "checks/s" if contender.by_wall else "checks/CPU-s"
            rate = f"{spread(contender.rates, ',.0f')} {unit}"
            print(f"  {contender.name:22}{rate:42}{spread(ratios, '.2f')} x {contender.peer}", flush=True)


if __name__ == "__main__":
    main()
