"""Checks per CPU-second on a pandas function of ten rows, beside Hypothesis's. Start-up and workers are counted."""

import sys
from pathlib import Path

from timing import MORPHCHECK, spread, timed

HERE = Path(__file__).resolve().parent
CHECKS = 3000
ROUNDS = 3


def main() -> None:
    ours = [MORPHCHECK, "check", "totals.morph.toml", "--cases", str(CHECKS), "--jobs", "1", "--python", sys.executable]
    theirs = [sys.executable, "with_hypothesis.py", str(CHECKS)]
    rounds = [[CHECKS / timed([words], HERE).cpu for words in (ours, theirs)] for _ in range(ROUNDS)]
    for name, rates in zip(("morphcheck", "Hypothesis"), zip(*rounds, strict=True), strict=True):
        print(f"{name:12}{spread(rates, '.0f')} checks per CPU-second")
    print(f"{'ratio':12}{spread([own / other for own, other in rounds], '.1f')}")


if __name__ == "__main__":
    main()
