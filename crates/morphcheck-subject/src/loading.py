"""Tells morphcheck each file that the host opens, and whether it starts a program. loaded.rs reads the log."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

CODE, READ, WRITTEN, MISSING, LISTED, SPAWNS, OVERFLOWS = b"c", b"r", b"w", b"m", b"l", b"s", b"o"
MOST_LOG_BYTES = 4 << 20
SLOTS = 4096
STARTS = ("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn")
LISTINGS = ("os.listdir", "os.scandir")
EVENTS = frozenset(("open", "import", "ctypes.dlopen", "sqlite3.connect", *LISTINGS, *STARTS))
# These read sources only to quote them.
QUOTERS = ("warnings.py", "traceback.py")
STANDARD_LIBRARY = os.path.dirname(os.__file__)


def is_subjects_doing() -> bool:
    """Not that of the import machinery, or of an installed package that is being imported."""
    frame: Any = sys._getframe(2)
    while frame:
        file = frame.f_code.co_filename
        if file.startswith("<frozen importlib") or file.endswith(QUOTERS):
            return False
        if frame.f_code.co_name == "<module>" and "-packages" not in file and not file.startswith(STANDARD_LIBRARY):
            break
        frame = frame.f_back
    return True


def source_of(path: str) -> str:
    """Python doesn't open a source whose bytecode is current."""
    if not path.endswith(".pyc"):
        return path
    folder, name = os.path.split(path)
    prefix = (sys.pycache_prefix or "\0").rstrip(os.sep)
    if folder.startswith(prefix):
        folder = folder[len(prefix) :]
    elif folder.endswith("__pycache__"):
        folder = os.path.dirname(folder)
    else:
        return path
    return os.path.join(folder, name.partition(".")[0] + ".py")


def keep_log(log: int) -> None:
    # The hashes of recent entries. A set would grow with each temporary file, and look like the subject's leak.
    seen = memoryview(bytearray(8 * SLOTS)).cast("q")

    def is_new(kind: bytes, path: Any) -> bool:
        key = hash((kind, path))
        return seen[key % SLOTS] != key and not isinstance(path, int)

    def note(kind: bytes, path: Any) -> None:
        if is_new(kind, path):
            key = hash((kind, path))
            seen[key % SLOTS] = key
            if kind in (READ, WRITTEN, LISTED) and os.fstat(log).st_size > MOST_LOG_BYTES:
                note(OVERFLOWS, "")
                return
            os.write(log, kind + os.fsencode(os.path.abspath(source_of(os.fsdecode(path)))) + b"\0")

    def hook(event: str, args: tuple[Any, ...]) -> None:
        if event not in EVENTS:
            return
        try:
            if event == "open" and args[2] & os.O_ACCMODE:
                note(WRITTEN, args[0])
            elif event in ("open", "sqlite3.connect"):
                if is_new(READ, args[0]):
                    note(READ if is_subjects_doing() else CODE, args[0])
            elif event in LISTINGS:
                if is_new(LISTED, args[0] or ".") and is_subjects_doing():
                    note(LISTED, args[0] or ".")
            elif event == "ctypes.dlopen":
                note(CODE, args[0])
            elif event == "import":
                if args[1]:
                    note(CODE, args[1])
                # A process pool raises no event as it starts an interpreter, but it imports its means only then.
                if ".popen_" in args[0] and not args[0].endswith("_fork") and is_subjects_doing():
                    note(SPAWNS, "")
            elif is_subjects_doing():
                note(SPAWNS, "")
                for word in args[1] if event == "subprocess.Popen" else ():
                    if os.path.isfile(word):
                        note(CODE, word)
        except (OSError, TypeError, ValueError):
            pass  # The call that is being made will say what is wrong with its arguments.

    class LastFinder:
        """Asked for a module that no other has found. Once that is installed, the subject may take another path."""

        @staticmethod
        def find_spec(name: str, path: Any = None, target: Any = None) -> None:
            for folder in sys.path if path is None else path:
                for ending in (".py", "/__init__.py") if isinstance(folder, str) else ():
                    note(MISSING, os.path.join(folder, name.rpartition(".")[2] + ending))

    sys.meta_path.append(LastFinder)
    for module in list(sys.modules.values()):
        if path := getattr(module, "__dict__", {}).get("__file__"):
            note(CODE, path)
    sys.addaudithook(hook)
