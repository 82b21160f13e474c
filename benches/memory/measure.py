"""morphcheck's own peak memory as the number of cases grows."""

import subprocess
import tempfile
import time
from pathlib import Path

from timing import MORPHCHECK, ROOT

SUITE = f"""
use = ["symmetry"]
inputs.x.image = {{ width = 8, height = 8 }}
[subject.f]
c = "{ROOT}/examples/sobel/sobel.c:sobel"
args = ["input", "output", "width", "height", "stride"]
"""


def peak_kibibytes(suite: Path, cases: int) -> int:
    """Read from the process itself, since a count of its resources would include the compiler's."""
    process = subprocess.Popen([MORPHCHECK, "check", suite, f"--cases={cases}"], stdout=subprocess.DEVNULL)
    peak = 0
    while process.poll() is None:
        lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
        peak = max([peak, *(int(line.split()[1]) for line in lines if line.startswith("VmHWM:"))])
        time.sleep(0.02)
    if process.returncode != 0:
        raise SystemExit(f"morphcheck exited with status {process.returncode}")
    return peak


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "memory.morph.toml")
        path.write_text(SUITE)
        for count in (100_000, 1_000_000):
            print(f"{count:>9,} cases: {peak_kibibytes(path, count) / 1024:.1f} MiB")
