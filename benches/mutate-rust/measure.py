"""Whole runs of `morphcheck mutate` on the crate strsim, and of cargo-mutants with the same relations as tests."""

import argparse
import json
import shutil
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from timing import MORPHCHECK, ROOT, Timing, timed

HERE = Path(__file__).parent
PEER = "27.1.0"
MANIFEST = """[package]
name = "worker"
edition = "2024"

[[bin]]
name = "worker"
path = "worker.rs"

[dependencies]
morphcheck = {{ path = "{library}", features = ["worker"] }}
strsim = {crate}
"""


def prepare(version: str, ours: Path, theirs: Path) -> None:
    """Fetches everything, and builds nothing: each tool pays for its own first build."""
    ours.mkdir()
    for name in ("worker.rs", "strsim.morph.toml"):
        shutil.copy(HERE / name, ours)
    library = ROOT / "crates" / "morphcheck"
    (ours / "Cargo.toml").write_text(MANIFEST.format(library=library, crate=f'"={version}"'))
    packages = json.loads(subprocess.check_output(["cargo", "metadata", "-q", "--format-version=1"], cwd=ours))
    source = next(Path(it["manifest_path"]).parent for it in packages["packages"] if it["name"] == "strsim")
    shutil.copytree(source, ours / "strsim")
    (ours / "Cargo.toml").write_text(MANIFEST.format(library=library, crate='{ path = "strsim" }'))
    subprocess.run(["cargo", "fetch", "-q"], cwd=ours, check=True)
    shutil.copytree(source, theirs)
    shutil.copy(HERE / "relations.rs", theirs / "tests")


def install_peer() -> str:
    home = ROOT / "target" / "bench-cargo-mutants"
    subprocess.run(["cargo", "install", "-q", "--locked", f"--root={home}", f"cargo-mutants@{PEER}"], check=True)
    return str(home / "bin" / "cargo-mutants")


def show(name: str, statuses: Counter[str], unbuildable: str, timing: Timing) -> float:
    """Returns the mutants that were judged in a CPU-second. One that doesn't build is not counted."""
    judged = statuses.total() - statuses[unbuildable]
    print(f"  {name:16}{judged} mutants in {timing.cpu:.1f} CPU-seconds: {judged / timing.cpu:.2f}")
    print(f"  {'':16}{', '.join(f'{count} {status}' for status, count in statuses.most_common())}", flush=True)
    return judged / timing.cpu


def morphcheck(program: str, folder: Path, flags: list[str]) -> float:
    timing = timed([[program, "mutate", "strsim.morph.toml", "--json=report.json", *flags]], folder)
    mutants = json.loads((folder / "report.json").read_text())["suites"][0]["mutants"]
    return show("first kills" if flags else "morphcheck", Counter(it["status"] for it in mutants), "invalid", timing)


def cargo_mutants(program: str, folder: Path) -> float:
    # Only the relations are built and run, not the crate's own tests. It exits 2 or 3 for a miss or a timeout.
    line = '"$0" mutants --cargo-arg=--test=relations; case $? in 0 | 2 | 3) ;; *) exit 1 ;; esac'
    timing = timed([["sh", "-c", line, program]], folder)
    outcomes = json.loads((folder / "mutants.out" / "outcomes.json").read_text())
    statuses = Counter({status: outcomes[status] for status in ("caught", "missed", "timeout", "unviable")})
    return show("cargo-mutants", statuses, "unviable", timing)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--version", default="0.11.1", help="strsim's")
    parser.add_argument("--morphcheck", default=MORPHCHECK, help="another build than the release's")
    parser.add_argument("--cargo-mutants", help=f"one that is installed; otherwise {PEER} is built")
    options = parser.parse_args()
    peer = options.cargo_mutants or install_peer()
    with tempfile.TemporaryDirectory() as scratch:
        ours, theirs = Path(scratch, "ours"), Path(scratch, "theirs")
        prepare(options.version, ours, theirs)
        print(f"strsim {options.version}: mutants judged per CPU-second")
        whole, peers = morphcheck(options.morphcheck, ours, []), cargo_mutants(peer, theirs)
        # All that cargo-mutants says of a mutant is whether it was caught.
        first = morphcheck(options.morphcheck, ours, ["--fail-fast", "--no-triage"])
        print(f"  {'ratio':16}{whole / peers:.1f} with default settings, {first / peers:.1f} for first kills")


if __name__ == "__main__":
    main()
