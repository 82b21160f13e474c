"""Runs the command, and forks this process whenever it wants a Python host, so that any callable can be a subject.

caller.rs has the other side.
"""

from __future__ import annotations

import array
import contextlib
import os
import resource
import signal
import socket
import subprocess
import sys
import traceback
import types
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NoReturn

from morphcheck._binary import environment, find_binary

# A host finds the callables as the attributes of a module of this name.
MODULE = "morphcheck_caller"
DESCRIPTOR_COUNT = 6
PATIENCE_SECONDS = 10


def become_host(bootstrap: str, descriptors: list[int], callables: Mapping[str, object]) -> None:
    *channel, prints = descriptors
    os.setpgid(0, 0)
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


def serve(line: socket.socket, callables: Mapping[str, object], keepers: list[int]) -> None:
    """Until the command ends."""
    while True:
        descriptors = array.array("i")
        room = socket.CMSG_LEN(DESCRIPTOR_COUNT * descriptors.itemsize)
        bootstrap, attached, _, _ = line.recvmsg(1 << 16, room, socket.MSG_CMSG_CLOEXEC)
        if not bootstrap:
            return
        descriptors.frombytes(b"".join(data for _, _, data in attached))
        try:
            with warnings.catch_warnings():
                # Python warns of every fork beside a thread, and a notebook always has some.
                warnings.simplefilter("ignore", DeprecationWarning)
                keeper = os.fork()
            if not keeper:
                line.close()
                become_keeper(bootstrap.decode(), list(descriptors), callables)
            keepers.append(keeper)
        finally:
            for descriptor in descriptors:
                os.close(descriptor)


def run(words: Sequence[str], callables: Mapping[str, object] | None, folder: Path) -> tuple[int, str, str]:
    """The exit code, the output and the errors. Without `callables`, Python subjects get interpreters of their own."""
    # Found now, so that no fork has to import anything for it.
    binary, settings = find_binary(), {**environment(), "NO_COLOR": "1"}
    line, far_end = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    settings["MORPHCHECK_CALLER"] = f"{far_end.fileno()} {'forks' if callables is not None else 'waits'}"
    keepers: list[int] = []
    with line:
        with far_end, open(folder / "output", "wb") as output, open(folder / "errors", "wb") as errors:
            process = subprocess.Popen(
                [binary, *words],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
                env=settings,
                pass_fds=[far_end.fileno()],
            )
        try:
            serve(line, callables or {}, keepers)
        finally:
            # The command takes this for Ctrl-C.
            line.close()
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(PATIENCE_SECONDS)
            process.kill()
            process.wait()
            for keeper in keepers:
                with contextlib.suppress(ChildProcessError):
                    os.waitpid(keeper, 0)
    output_text, errors_text = ((folder / name).read_text("utf-8", "replace") for name in ("output", "errors"))
    return process.returncode, output_text, errors_text
