"""All 65,536 binary 4x4 images: the Rust library beside a bare loop, bolero, quickcheck and proptest."""

import statistics
import subprocess
from collections import defaultdict
from pathlib import Path

from timing import spread


def rates() -> tuple[dict[str, list[float]], dict[str, list[float]]]:
    """Millions of cases a second, by contender and round: on the clock, and of CPU time."""
    command = ["cargo", "run", "--release", "--locked", "--quiet"]
    ran = subprocess.run(command, cwd=Path(__file__).parent, capture_output=True, text=True, check=False)
    if ran.returncode != 0:
        raise SystemExit(ran.stderr)
    wall, cpu = defaultdict(list), defaultdict(list)
    for line in ran.stdout.splitlines():
        if line.startswith("timing\t"):
            _, name, cases, seconds, cpu_seconds = line.split("\t")
            wall[name].append(int(cases) / float(seconds) / 1e6)
            cpu[name].append(int(cases) / float(cpu_seconds) / 1e6)
    return wall, cpu


def ratios(above: list[float], below: list[float]) -> list[float]:
    return [first / second for first, second in zip(above, below, strict=True)]


if __name__ == "__main__":
    rate, cpu = rates()
    print("65,536 cases on one thread: millions a CPU-second, and CPU time as a multiple of the bare loop's")
    for name in ("bare loop", "morphcheck", "derived", "quickcheck", "bolero", "proptest"):
        print(f"  {name:<12}{spread(cpu[name], '.1f'):<26}{statistics.median(ratios(cpu['bare loop'], cpu[name])):.2f}")
    print("the same images 256 times: millions a second on one thread and on two, and the gain")
    for name, one, two in (
        ("bare loop", "one bare loop", "two bare loops"),
        ("morphcheck", "one thread", "two threads"),
    ):
        gain = spread(ratios(rate[two], rate[one]), ".2f")
        print(f"  {name:<12}{spread(rate[one], '.1f'):<26}{spread(rate[two], '.1f'):<26}{gain}")
