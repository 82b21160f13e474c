"""What morphcheck adds to a subject's own start, in a whole run of one case."""

import argparse
import sys
import tempfile
from pathlib import Path

from timing import MORPHCHECK, spread, timed

TARGET_MILLISECONDS = 50
IMAGE = 'use = ["symmetry"]\ninputs.x.image = { width = 8, height = 8 }'
NUMBER = 'inputs.x.int = [0, 99]\nrelations.even = "f(x) == f(-x)"'
C_SOURCE = """
void f(const unsigned char *in, unsigned char *out, int width, int height) {
    for (int at = 0; at < width * height; at++) out[at] = in[at] / 2;
}
"""
FILES = {"plain.py": "def f(x):\n    return abs(x)\n", "arrays.py": "import numpy\nf = numpy.sqrt\n", "f.c": C_SOURCE}
# The suite, and what starting the subject takes without morphcheck.
JOBS = {
    "Python": (f'subject.f = "plain.py:f"\n{NUMBER}', [sys.executable, "-c", "import plain"]),
    "Python with NumPy": (f'subject.f = "arrays.py:f"\n{IMAGE}', [sys.executable, "-c", "import arrays"]),
    "C, compiled for the run": (
        f'subject.f = {{ c = "f.c:f", args = ["input", "output", "width", "height"] }}\n{IMAGE}',
        ["cc", "-O2", "-g", "-shared", "-fPIC", "f.c", "-o", "f.so"],
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=21)
    rounds = parser.parse_args().rounds
    print(f"| subject | its own start, ms | morphcheck adds, ms; the target is {TARGET_MILLISECONDS} |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        folder, ours = Path(scratch), [MORPHCHECK, "check", "--cases=1", f"--python={sys.executable}"]
        for name, text in FILES.items():
            (folder / name).write_text(text)
        for name, (suite, alone) in JOBS.items():
            (folder / "start.morph.toml").write_text(suite)
            pairs = [[1000 * timed([it], folder).wall for it in (alone, ours)] for _ in range(rounds)]
            own, added = [it[0] for it in pairs], [it[1] - it[0] for it in pairs]
            print(f"| {name} | {spread(own, '.0f')} | {spread(added, '.0f')} |", flush=True)


if __name__ == "__main__":
    main()
