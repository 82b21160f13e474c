"""CPU time to solve ten puzzles, beside libFuzzer in C, and Atheris and Hypothesis in Python. It needs clang.

Each time is that of a whole command and its children. Ours includes compiling, shrinking and explaining; libFuzzer's
compiler is timed apart. The arguments are the number of seeds and the seconds after which a contender has failed.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import ENVIRONMENT, MORPHCHECK, children_cpu

HERE = Path(__file__).resolve().parent
TAKES = {"magic": "k", "affine": "k", "pair": "k, j", "narrow": "t"}
TAKES |= dict.fromkeys(["nested", "keyword", "header", "checksum", "masked", "machine"], "x")
C_ARGS = {"k": '"int"', "k, j": '"int", "int"', "t": '"double"', "x": '"input", "length"'}
INPUTS = """
[inputs]
k = { int = [-2147483648, 2147483647] }
j = { int = [-2147483648, 2147483647] }
t = { float = [-1e9, 1e9] }
x = { list = { of = { int = [0, 255] }, length = [1, 16] } }
"""


def cpu_seconds(words: list[str], folder: Path, limit: int, sign: str) -> float | None:
    """None if the command doesn't print the sign in time."""
    before, environment = children_cpu(), {**ENVIRONMENT, "CC": os.environ.get("CC", "clang")}
    done = subprocess.run(
        ["timeout", str(limit), *words], cwd=folder, env=environment, capture_output=True, errors="replace", check=False
    )
    return children_cpu() - before if sign in done.stdout + done.stderr else None


def ours(name: str, language: str, seed: int, folder: Path, limit: int) -> float | None:
    in_c = f'{{ c = "puzzles.c:{name}", args = [{C_ARGS[TAKES[name]]}], returns = "int" }}'
    subject = in_c if language == "c" else f'"puzzles.py:{name}"'
    (folder / "p.morph.toml").write_text(f'subject.f = {subject}\nrelations.r = "f({TAKES[name]}) == 0"\n{INPUTS}')
    for kept in (".morphcheck", "p.failures"):
        shutil.rmtree(folder / kept, ignore_errors=True)
    flags = ["--guided", "--fail-fast", "-j1", f"--seed={seed}", f"--budget={2 * limit}s", "--python", sys.executable]
    return cpu_seconds([MORPHCHECK, "check", "p.morph.toml", *flags], folder, limit, "FAILED")


def report(title: str, times: dict[str, dict[str, list[float | None]]], limit: int) -> None:
    """The median over the seeds, in which a miss counts as the limit."""

    def median(runs: list[float | None]) -> float:
        return statistics.median(limit if it is None else it for it in runs)

    print(f"\n{title:10}" + "".join(f"{contender:>20}" for contender in times))
    for name in TAKES:
        cells = (f"{median(own[name]):.2f} s, {sum(it is not None for it in own[name])} won" for own in times.values())
        print(f"{name:10}" + "".join(f"{cell:>20}" for cell in cells))
    print(f"{'in all':10}" + "".join(f"{sum(map(median, own.values())):18.2f} s" for own in times.values()))


def main() -> None:
    seeds, limit = [*map(int, sys.argv[1:]), 3, 10][:2] if len(sys.argv) != 2 else (int(sys.argv[1]), 10)
    in_c: dict[str, dict[str, list[float | None]]] = {"morphcheck": {}, "libFuzzer": {}, "its compiler": {}}
    in_python: dict[str, dict[str, list[float | None]]] = {"morphcheck": {}, "atheris": {}, "hypothesis": {}}
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(shutil.copytree(HERE, Path(temporary) / "puzzles"))
        for name, takes in TAKES.items():
            macros = [f"-DPUZZLE={name}", f"-DTAKES={'x, n' if takes == 'x' else takes}"]
            build = ["clang", "-O1", "-g", "-fsanitize=fuzzer", *macros, "with_libfuzzer.c", "-o", "fuzzer"]
            in_c["its compiler"][name] = [cpu_seconds(build, folder, 60, "")]
            for seed in range(1, seeds + 1):
                fuzzer = ["./fuzzer", f"-seed={seed}", "-max_len=16", "-use_value_profile=1"]
                in_c["morphcheck"].setdefault(name, []).append(ours(name, "c", seed, folder, limit))
                in_c["libFuzzer"].setdefault(name, []).append(cpu_seconds(fuzzer, folder, limit, "deadly signal"))
                in_python["morphcheck"].setdefault(name, []).append(ours(name, "python", seed, folder, limit))
                for peer in ("atheris", "hypothesis"):
                    words = [sys.executable, "with_peers.py", peer, name, str(seed)]
                    in_python[peer].setdefault(name, []).append(cpu_seconds(words, folder, limit, "SolvedError"))
    report("C", in_c, limit)
    report("Python", in_python, limit)


if __name__ == "__main__":
    main()
