"""Keeps a copy of a package to itself, where it still imports its parts by the original's name."""

from __future__ import annotations

import importlib.machinery
import os
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

MOST_LEVELS = 4


def folder_of(place: str, path: list[str]) -> str:
    """Of a file, or of a module that needn't be imported for it. Empty if there is none."""
    if place.endswith(".py"):
        return os.path.realpath(os.path.dirname(place))
    top, *rest = place.split(".")
    spec = importlib.machinery.PathFinder.find_spec(top, path)
    for start in spec.submodule_search_locations or () if spec else ():
        folder = os.path.join(start, *rest)
        if os.path.isdir(folder) or os.path.isfile(folder + ".py"):
            return os.path.realpath(folder if os.path.isdir(folder) else os.path.dirname(folder))
    return ""


def sources(folder: str) -> set[str]:
    return {name for name in os.listdir(folder) if name.endswith(".py")}


def is_copy(folder: str, original: str) -> bool:
    """It has most of the original's modules, and a line in which both name the original's package."""
    name = re.escape(os.fsencode(os.path.basename(original)))
    pattern = re.compile(rb"^.*(?:(?:from|import) +%b\b|import.*[\"']%b[.\"']).*$" % (name, name), re.MULTILINE)

    def mentions(path: str) -> set[bytes]:
        with open(path, "rb") as file:
            return {line.strip() for line in pattern.findall(file.read())}

    try:
        wanted = sources(original)
        shared = wanted & sources(folder)
        return 3 * len(shared) >= 2 * len(wanted) and any(
            mentions(os.path.join(folder, it)) & mentions(os.path.join(original, it)) for it in shared
        )
    except OSError:
        return False


def borrowed_names(places: list[str], neighbours: list[str], path: list[str]) -> Iterator[tuple[str, str]]:
    """Each name of a neighbour's package, with the folder of ours that is a copy of it."""
    folders, others = ({folder_of(it, path) for it in group} - {""} for group in (places, neighbours))
    for folder, other in ((folder, other) for folder in sorted(folders) for other in sorted(others)):
        for _ in range(MOST_LEVELS):
            if folder == other:
                break
            if is_copy(folder, other):
                yield os.path.basename(other), folder
            folder, other = os.path.dirname(folder), os.path.dirname(other)
