"""Has `time.sleep` tell the kernel its length. From Python 3.11 it tells a deadline, which we would read too late."""

import contextlib
import importlib
import os
import select
import sys
import time


class Sleep:
    """No function, which would become a method if a class kept it."""

    def __call__(self, seconds: float) -> None:
        if seconds != 0:
            select.select([], [], [], seconds)


vars(time)["sleep"] = Sleep()

# The module that this one hides still runs.
sys.path.remove(os.path.dirname(__file__))
own = sys.modules.pop(__name__)
with contextlib.suppress(ImportError):
    importlib.import_module(__name__)
sys.modules.setdefault(__name__, own)
