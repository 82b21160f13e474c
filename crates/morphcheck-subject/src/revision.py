"""Keeps a subject at a revision from importing the checkout's code, however that has been installed."""

from __future__ import annotations

import importlib.machinery
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class RevisionFinder:
    def __init__(self, checkout: str, tree: str, real_tree: str) -> None:
        """`tree` is where this process finds the revision's files, and `real_tree` where they really are."""
        self.checkout, self.tree, self.real_tree = (os.path.join(it, "") for it in (checkout, tree, real_tree))
        sys.path[:] = map(self.moved, sys.path)

    def is_checkouts(self, path: str) -> bool:
        real = os.path.join(os.path.realpath(path), "")
        is_installed = "-packages" in real or real.startswith(os.path.join(os.path.dirname(os.__file__), ""))
        return real.startswith(self.checkout) and not is_installed and not real.startswith((self.tree, self.real_tree))

    def moved(self, path: str) -> str:
        is_moved = self.is_checkouts(path)
        return os.path.join(self.tree, os.path.realpath(path)[len(self.checkout) :]) if is_moved else path

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        others = (it.find_spec(name, path) for it in sys.meta_path if it is not self and hasattr(it, "find_spec"))
        spec = next(filter(None, others), None)
        place = next(iter(getattr(spec, "submodule_search_locations", None) or ()), getattr(spec, "origin", None))
        find = importlib.machinery.PathFinder.find_spec
        if place and os.path.isabs(place) and self.is_checkouts(place):
            if found := find(name, path or [os.path.dirname(self.moved(place))]):
                return found
            raise ModuleNotFoundError(f"No module named {name!r} at this revision", name=name)
        if path is None and (spec is None or "-packages" in (place or "")):
            # The project may have been installed as a copy. A bare folder of that name is no package of its own.
            found = find(name, [os.path.join(self.tree, "src"), self.tree])
            return found if found and found.origin else spec
        return spec
