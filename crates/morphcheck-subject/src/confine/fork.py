"""Confines a host that is a fork of the calling program. fork.rs makes the plan, and seal.rs explains its parts.

A fork also holds the caller's open files, sockets and shared memory, which no view covers. It gets copies of them, or
nothing.
"""

from __future__ import annotations

import contextlib
import ctypes
import fcntl
import mmap
import os
import stat
import struct
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

LIBC = ctypes.CDLL(None, use_errno=True)
MOST_COPIED_BYTES = 64 << 20
MAP_FIXED = 0x10
CAPABILITY_VERSION = 0x20080522
PR_SET_NO_NEW_PRIVS = 38
SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW = 1, 4


def call(name: str, *args: Any) -> None:
    if getattr(LIBC, name)(*(ctypes.c_long(it) if isinstance(it, int) else it for it in args)) == -1:
        raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")


def own_file(descriptor: int) -> int:
    """The same contents at the same position: a copy if it is open for writing and not too large, else read-only."""
    flags, size = fcntl.fcntl(descriptor, fcntl.F_GETFL), os.fstat(descriptor).st_size
    own = os.open(f"/proc/self/fd/{descriptor}", os.O_RDONLY)
    if flags & os.O_ACCMODE != os.O_RDONLY and size <= MOST_COPIED_BYTES:
        with open(own, "rb") as original:
            own = os.memfd_create("copy")
            os.write(own, original.read(size))
        fcntl.fcntl(own, fcntl.F_SETFL, flags & os.O_APPEND)
    os.lseek(own, os.lseek(descriptor, 0, os.SEEK_CUR), os.SEEK_SET)
    return own


def stand_in(descriptor: int, root: bytes) -> int | None:
    """None for what may stay, such as a GPU."""
    mode = os.fstat(descriptor).st_mode
    with contextlib.suppress(OSError):
        if stat.S_ISREG(mode):
            return own_file(descriptor)
        if stat.S_ISDIR(mode):
            return os.open(root + os.readlink(b"/proc/self/fd/%d" % descriptor), os.O_RDONLY)
    may_stay = (stat.S_ISCHR(mode) and not os.isatty(descriptor)) or not stat.S_IFMT(mode)
    return None if may_stay else os.open(os.devnull, os.O_RDWR)


def detach_descriptors(kept: list[int], root: bytes) -> None:
    """Each keeps its number, since the caller's objects still use that."""
    for descriptor in map(int, os.listdir("/proc/self/fd")):
        # The listing's own descriptor is closed by now.
        is_inherited = descriptor not in kept and os.path.lexists(f"/proc/self/fd/{descriptor}")
        if is_inherited and (other := stand_in(descriptor, root)) is not None:
            os.dup2(other, descriptor, inheritable=False)
            os.close(other)


def detach_mappings() -> None:
    """Makes shared memory private, so that a write to a memory-mapped array stays here."""
    LIBC.mmap.restype = ctypes.c_long
    with open("/proc/self/maps", "rb") as maps:
        rows = [line.rstrip(b"\n").split(None, 5) for line in maps]
    for span, permissions, offset, _, _, *named in rows:
        path = b"".join(named)
        is_device = path.startswith((b"/dev/", b"anon_inode:")) and not path.startswith((b"/dev/shm/", b"/dev/zero"))
        if permissions != b"rw-s" or is_device:
            continue
        start, end = (int(it, 16) for it in span.split(b"-"))
        private = (start, end - start, mmap.PROT_READ | mmap.PROT_WRITE)
        if os.path.isfile(path):
            with open(path, "rb") as file:
                call("mmap", *private, mmap.MAP_PRIVATE | MAP_FIXED, file.fileno(), int(offset, 16))
        else:
            contents = bytes((ctypes.c_char * (end - start)).from_address(start))
            call("mmap", *private, mmap.MAP_PRIVATE | MAP_FIXED | mmap.MAP_ANONYMOUS, -1, 0)
            ctypes.memmove(start, contents, len(contents))


def seal(plan: dict[str, Any]) -> None:
    header, sets = (ctypes.c_uint32 * 2)(CAPABILITY_VERSION, 0), (ctypes.c_uint32 * 6)()
    call("capget", header, sets)
    call("capset", header, (ctypes.c_uint32 * 6)(*(sets[at] & plan["capabilities"] for at in range(3))))
    steps = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in plan["filter"]))
    program = struct.pack("HP", len(plan["filter"]), ctypes.addressof(steps))
    call("syscall", plan["seccomp"], SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, program)


def enter(plan: dict[str, Any]) -> None:
    given = [int(number) for number in os.environ["MORPHCHECK_DESCRIPTORS"].split()]
    rulesets = [given.pop() for _ in range(plan["rulesets"])]
    os.environ["MORPHCHECK_DESCRIPTORS"] = " ".join(map(str, given))
    if len(os.listdir("/proc/self/task")) > 1:
        raise RuntimeError("this program starts a thread in each fork, so none can be confined; name it as file.py:f")
    folder, root = os.getcwdb(), bytes(plan["root"])
    detach_mappings()
    for namespace in [os.open(bytes(path), os.O_RDONLY) for path in plan["namespaces"]]:
        call("setns", namespace, 0)
        os.close(namespace)
    os.chdir(root + folder)
    os.environ.update((name, os.fsdecode(bytes(value))) for name, value in plan["variables"])
    if root and "tempfile" in sys.modules:
        vars(sys.modules["tempfile"])["tempdir"] = None
    detach_descriptors([0, 1, 2, *given, *rulesets], root)
    call("prctl", PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    for ruleset in rulesets:
        call("syscall", plan["landlock_restrict_self"], ruleset, 0)
        os.close(ruleset)
    if plan["filter"]:
        seal(plan)
