"""Runs the command, and forks this process whenever it wants a Python host, so that any callable can be a subject.

caller.rs has the other side.
"""

from __future__ import annotations

import array
import contextlib
import ctypes
import gc
import os
import re
import resource
import select
import shlex
import signal
import socket
import subprocess
import sys
import threading
import traceback
import types
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NoReturn

from morphcheck import _coverage
from morphcheck._binary import environment, find_binary

# A host finds the callables as the attributes of a module of this name.
MODULE = "morphcheck_caller"
MOST_DESCRIPTORS = 8
PATIENCE_SECONDS = 10

# What the pytest plugin has been told: the flags of `--morphcheck`, and the folders of `pythonpath`.
TEST_FLAGS: list[str] = []
TEST_PATH: list[str] = []

# A host that inherited another thread's descriptors would keep them open. So no fork happens while a thread holds one
# briefly, under FORK_LOCK, and each fork closes the long-lived sockets to the command, which are in SOCKETS.
FORK_LOCK = threading.Lock()
SOCKETS: set[socket.socket] = set()


def with_test_path(text: str) -> str:
    """A printed `replay` command runs outside pytest, and so has to be told its `pythonpath`."""
    path = shlex.quote(os.pathsep.join(map(os.path.relpath, TEST_PATH)))
    return text.replace("replay: morphcheck ", f"replay: PYTHONPATH={path} morphcheck ") if TEST_PATH else text


def close_inherited_sockets() -> None:
    global FORK_LOCK
    FORK_LOCK = threading.Lock()
    while SOCKETS:
        SOCKETS.pop().close()


os.register_at_fork(after_in_child=close_inherited_sockets)


def limit_openmp() -> None:
    """A fork has lost OpenMP's threads, and would wait for them for ever."""
    with contextlib.suppress(OSError):
        libraries = re.findall(rb" (/.*/lib[gi]?omp[^/\n]*\.so[^/\n]*)\n", Path("/proc/self/maps").read_bytes())
        for path in set(libraries):
            with contextlib.suppress(OSError, AttributeError):
                ctypes.CDLL(os.fsdecode(path)).omp_set_num_threads(1)


def become_host(bootstrap: str, descriptors: list[int], callables: Mapping[str, object]) -> None:
    *channel, prints = descriptors
    os.setpgid(0, 0)
    # The caller's garbage is the caller's to finalise.
    gc.freeze()
    limit_openmp()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.set_wakeup_fd(-1)
    for number in signal.valid_signals():
        if callable(signal.getsignal(number)):
            signal.signal(number, signal.SIG_DFL)
    for source, target in ((os.open(os.devnull, os.O_RDONLY), 0), (prints, 1), (prints, 2)):
        os.dup2(source, target)
    # A notebook or a test runner has put streams of its own here. They are kept, since closing one would flush it.
    module = sys.modules[MODULE] = types.ModuleType(MODULE)
    vars(module).update(callables, _streams=(sys.stdin, sys.stdout, sys.stderr))
    sys.stdin = open(0, closefd=False)  # noqa: SIM115
    sys.stdout = sys.stderr = open(1, "w", 1, "utf-8", "backslashreplace", closefd=False)  # noqa: SIM115
    os.environ["MORPHCHECK_DESCRIPTORS"] = " ".join(map(str, channel))
    exec(bootstrap, {"__name__": "__main__"})


def become_keeper(bootstrap: str, descriptors: list[int], callables: Mapping[str, object]) -> NoReturn:
    """Forks the host, and turns into the supervisor that ends it, and all that it starts, when the lifeline closes."""
    try:
        lifeline, *rest = descriptors
        os.setsid()
        if host := os.fork():
            os.set_inheritable(lifeline, True)
            os.execv(find_binary(), ["supervisor", "--internal-keeper", str(lifeline), str(host)])
        os.close(lifeline)
        become_host(bootstrap, rest, callables)
    except BaseException:
        os.write(descriptors[-1], traceback.format_exc().encode(errors="replace"))
    finally:
        os._exit(1)


def serve_one(line: socket.socket, callables: Mapping[str, object], keepers: list[int]) -> bool:
    """False once the command has ended."""
    waiting = select.poll()
    waiting.register(line, select.POLLIN)
    waiting.poll()
    descriptors = array.array("i")
    with FORK_LOCK:
        room = socket.CMSG_LEN(MOST_DESCRIPTORS * descriptors.itemsize)
        bootstrap, attached, _, _ = line.recvmsg(1 << 16, room, socket.MSG_CMSG_CLOEXEC)
        if not bootstrap:
            return False
        descriptors.frombytes(b"".join(data for _, _, data in attached))
        try:
            with warnings.catch_warnings():
                # Python warns of every fork beside a thread, and a notebook always has some.
                warnings.simplefilter("ignore", DeprecationWarning)
                keeper = os.fork()
            if not keeper:
                become_keeper(bootstrap.decode(), list(descriptors), callables)
            keepers.append(keeper)
        finally:
            for descriptor in descriptors:
                os.close(descriptor)
    return True


def start(
    words: Sequence[str], mode: str, folder: Path, variables: Mapping[str, str]
) -> tuple[subprocess.Popen[bytes], socket.socket]:
    # Found now, so that no fork has to import anything for it.
    binary = find_binary()
    # A subject in a file gets a fresh interpreter, which still finds what this process can import.
    path = os.pathsep.join(map(os.path.abspath, TEST_PATH if mode == "waits" else sys.path))
    variables = {**environment(), **variables, "NO_COLOR": "1", "MORPHCHECK_CALLER_PATH": path}
    with FORK_LOCK, open(folder / "output", "wb") as output, open(folder / "errors", "wb") as errors:
        line, far_end = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        with far_end:
            # Whatever `socket.setdefaulttimeout` says.
            line.setblocking(True)
            far_end.setblocking(True)
            process = subprocess.Popen(
                [binary, *words],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
                env={**variables, "MORPHCHECK_CALLER": f"{far_end.fileno()} {mode}"},
                pass_fds=[far_end.fileno()],
            )
        SOCKETS.add(line)
    return process, line


def serve(process: subprocess.Popen[bytes], line: socket.socket, callables: Mapping[str, object]) -> None:
    keepers: list[int] = []
    try:
        while serve_one(line, callables, keepers):
            pass
    finally:
        with FORK_LOCK:
            SOCKETS.discard(line)
            # The command takes this for Ctrl-C.
            line.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(PATIENCE_SECONDS)
        process.kill()
        process.wait()
        for keeper in keepers:
            with contextlib.suppress(ChildProcessError):
                os.waitpid(keeper, 0)


def run(words: Sequence[str], callables: Mapping[str, object] | None, folder: Path) -> tuple[int, str, str]:
    """The exit code, the output and the errors. Without `callables`, Python subjects get interpreters of their own."""
    with contextlib.ExitStack() as stack:
        # `discover` makes up its calls, which are no test of the lines that they run.
        variables = stack.enter_context(_coverage.shared(folder)) if words[0] == "check" else {}
        process, line = start(words, "waits" if callables is None else "forks", folder, variables)
        serve(process, line, callables or {})
    output_text, errors_text = ((folder / name).read_text("utf-8", "replace") for name in ("output", "errors"))
    return process.returncode, output_text, errors_text
