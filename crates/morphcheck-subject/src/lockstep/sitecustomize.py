"""Has `time.sleep` tell the kernel its length. From Python 3.11 it tells a deadline, which we would read too late."""

import contextlib
import importlib
import os
import select
import sys
import time

# So short a sleep ends when the other threads rest, with no simulated time gone by.
BRIEF = 1e-6


class Sleep:
    """No function, which would become a method if a class kept it."""

    def __call__(self, seconds: float) -> None:
        # A starting rospy node polls its own threads. If it slept, time would go on without it, or not, by chance.
        is_starting = sys._getframe(1).f_globals.get("__name__") == "rospy.impl.init"
        if seconds != 0:
            select.select([], [], [], BRIEF if is_starting else seconds)


vars(time)["sleep"] = Sleep()

# The module that this one hides still runs.
sys.path.remove(os.path.dirname(__file__))
own = sys.modules.pop(__name__)
with contextlib.suppress(ImportError):
    importlib.import_module(__name__)
sys.modules.setdefault(__name__, own)
