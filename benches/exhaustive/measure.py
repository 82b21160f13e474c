"""All 65,536 binary 4x4 images: the Rust library beside a bare loop, bolero, quickcheck and proptest."""

import statistics
import subprocess
from collections import defaultdict
from pathlib import Path

from timing import spread


def rates() -> dict[str, list[float]]:
    """Millions of cases a second, by contender and round."""
    command = ["cargo", "run", "--release", "--locked", "--quiet"]
    ran = subprocess.run(command, cwd=Path(__file__).parent, capture_output=True, text=True, check=False)
    if ran.returncode != 0:
        raise SystemExit(ran.stderr)
    found = defaultdict(list)
    for line in ran.stdout.splitlines():
        if line.startswith("timing\t"):
            _, name, cases, seconds = line.split("\t")
            found[name].append(int(cases) / float(seconds) / 1e6)
    return found


def ratios(above: list[float], below: list[float]) -> list[float]:
    return [first / second for first, second in zip(above, below, strict=True)]


if __name__ == "__main__":
    rate = rates()
    print("65,536 cases on one thread: millions a second, and time as a multiple of the bare loop's")
    for name in ("bare loop", "morphcheck", "quickcheck", "bolero", "proptest"):
        print(
            f"  {name:<12}{spread(rate[name], '.1f'):<26}{statistics.median(ratios(rate['bare loop'], rate[name])):.2f}"
        )
    print("the same images 256 times: millions a second on one thread and on two, and the gain")
    for name, one, two in (
        ("bare loop", "one bare loop", "two bare loops"),
        ("morphcheck", "one thread", "two threads"),
    ):
        gain = spread(ratios(rate[two], rate[one]), ".2f")
        print(f"  {name:<12}{spread(rate[one], '.1f'):<26}{spread(rate[two], '.1f'):<26}{gain}")
