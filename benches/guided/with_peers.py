"""Gives one puzzle to Atheris or Hypothesis. The arguments are the peer, the puzzle and a seed."""

import struct
import sys
from typing import Any


def parameters(puzzle: Any) -> tuple[str, ...]:
    return tuple(puzzle.__code__.co_varnames[: puzzle.__code__.co_argcount])


def with_atheris(name: str, seed: int) -> None:
    import atheris

    with atheris.instrument_imports():
        import puzzles
    puzzle = getattr(puzzles, name)
    names = parameters(puzzle)

    def run(data: bytes) -> None:
        padded = data[:8].ljust(8, b"\0")
        if names == ("x",):
            puzzle(list(data))
        else:
            puzzle(*struct.unpack_from("d" if names == ("t",) else "i" * len(names), padded))

    atheris.Setup([sys.argv[0], f"-seed={seed}", "-max_len=16", "-use_value_profile=1"], run)
    atheris.Fuzz()


def with_hypothesis(name: str, seed: int) -> None:
    import hypothesis
    import puzzles
    from hypothesis import strategies

    whole = strategies.integers(-(2**31), 2**31 - 1)
    items = strategies.lists(strategies.integers(0, 255), min_size=1, max_size=16)
    inputs = {"k": whole, "j": whole, "t": strategies.floats(-1e9, 1e9), "x": items}
    puzzle = getattr(puzzles, name)

    @hypothesis.seed(seed)
    @hypothesis.settings(max_examples=10**9, deadline=None, database=None, phases=[hypothesis.Phase.generate])
    @hypothesis.given(strategies.tuples(*(inputs[it] for it in parameters(puzzle))))
    def run(arguments: tuple[Any, ...]) -> None:
        puzzle(*arguments)

    run()


if __name__ == "__main__":
    {"atheris": with_atheris, "hypothesis": with_hypothesis}[sys.argv[1]](sys.argv[2], int(sys.argv[3]))
