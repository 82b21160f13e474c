"""What the Python host adds when its caller runs under coverage.py, whose own measuring ends at its process.

The package's `_coverage.py` has the other side.
"""

from __future__ import annotations

import json
import os
import warnings


class Measure:
    def __init__(self, setting: str) -> None:
        import coverage

        keys = json.loads(setting)
        self.path = keys.pop("path")
        self.told: dict[str, set[object]] = {}
        self.coverage = coverage.Coverage(data_file=None, config_file=False, **keys)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            self.coverage.start()

    def tell(self) -> None:
        """Appends what is new as one line, since a worker may be killed at any time."""
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            data = self.coverage.get_data()
        news = {}
        for file in data.measured_files():
            told = self.told.setdefault(file, set())
            if new := set((data.arcs(file) if data.has_arcs() else data.lines(file)) or ()) - told:
                told |= new
                news[file] = list(new)
        if news:
            descriptor = os.open(self.path, os.O_WRONLY | os.O_APPEND)
            os.write(descriptor, f"{json.dumps(news)}\n".encode())
            os.close(descriptor)
