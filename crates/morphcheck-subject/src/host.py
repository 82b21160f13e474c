"""Serves Python subjects to morphcheck. It needs only the standard library, and NumPy once an array is passed.

wire.py has run in this namespace already. host.rs describes the notifications on the channel.
"""

from __future__ import annotations

import faulthandler
import importlib
import mmap
import os
import signal
import struct
import sys
import types

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from wire import BODY, CALLS, MARKER, MOST_NESTING, REPLIES, TAGGED_INT, TRACED, Mailbox, UnsendableError

    # Its place, package and path; and what it is as a relation, takes arrays as, and takes built objects as.
    Target = tuple[str, Any, str, Any, Any, dict[str, str]]

PLAIN_CALLABLES = ("function", "method", "builtin_function_or_method", "ufunc", "_ArrayFunctionDispatcher", "partial")
HOST_FILE = "<morphcheck>"
CALL_HEAD = struct.Struct("=i3I")
# A call's head, and that of an array with two axes.
FLAT_CALL_BYTES = CALL_HEAD.size + 13
MOST_KNOWN_FAILURES = 256
INSPECTED, REPEATED, ALIASED = 1, 2, 4


def shown(text: str) -> str:
    """With paths relative to the suite."""
    return text.replace(f'File "{os.path.join(FOLDER, "")}', 'File "')


def traceback_of(error: BaseException) -> tuple[str, list[Any]]:
    """The text that Python would print, and the frames, without the host's own or the import machinery's."""
    traceback = importlib.import_module("traceback")
    summary = traceback.TracebackException.from_exception(error)
    ours = (HOST_FILE, importlib.__file__, "<frozen importlib._bootstrap>", "<frozen importlib._bootstrap_external>")
    summary.stack[:] = [frame for frame in summary.stack if frame.filename not in ours][-40:]
    return shown("".join(summary.format()))[-8000:], summary.stack


def failure(error: BaseException, function: Any) -> tuple[bytes, Any]:
    """The tag and the contents of the reply to a call that raised."""
    if isinstance(error, UnsendableError):
        return error.args[0], error.args[1]
    text, frames = traceback_of(error)
    name = type(error).__name__
    if isinstance(error, TypeError) and not frames and hasattr(function, "__code__"):
        return b"M", f"can't be called like this: {error}"
    own = [frame for frame in frames if frame.filename.startswith(FOLDER) and "-packages" not in frame.filename]
    site = "".join(f" at {frame.filename}:{frame.lineno}" for frame in (own or frames)[-1:])
    if isinstance(error, MemoryError):
        return b"F", ("memory", "", "", text, "")
    if isinstance(error, SystemExit):
        return b"F", ("crash", name + site, f"called exit({error.code!r})", text, "")
    lines = importlib.import_module("traceback").format_exception_only(type(error), error)
    # A syntax error's place comes before this line, and notes come after it.
    words = next((line for line in lines if not line.startswith(" ")), name).strip()
    return b"F", ("exception", name if name == "RecursionError" else name + site, f"raised {words[:500]}", text, name)


def known_failure(error: BaseException, function: Any, is_traced: bool) -> tuple[bytes, Any]:
    """Formatting a traceback takes longer than most calls, and a function tends to refuse many in the same words.

    A traced call is made again before it is reported, so it may have the traceback of one with other words.
    """
    places, link = [], error.__traceback__
    while link:
        places.append((link.tb_frame.f_code, link.tb_frame.f_code.co_filename, link.tb_lasti))
        link = link.tb_next
    is_plain = type(error) in (ValueError, TypeError, IndexError, RuntimeError) and not (
        error.__context__ or vars(error)
    )
    is_plain = is_plain and not error.__cause__ and {*map(type, error.args)} == {str}
    if len(places) > MOST_NESTING or isinstance(error, UnsendableError) or not (is_plain or is_traced):
        return failure(error, function)
    key = (id(function), type(error), None if is_traced else error.args, *places)
    if key not in FAILURES:
        if len(FAILURES) == MOST_KNOWN_FAILURES:
            FAILURES.clear()
        FAILURES[key] = failure(error, function)
    tag, contents = FAILURES[key]
    if is_traced and tag == b"F" and contents[0] == "exception":
        with importlib.import_module("contextlib").suppress(Exception):
            return tag, (*contents[:2], shown(f"raised {contents[4]}: {error}"[:500]), *contents[3:])
    return tag, contents


def release(error: BaseException) -> None:
    """Frees what a runaway allocation holds, so that there is room to describe it."""
    link = error.__traceback__
    while link and (link := link.tb_next):
        link.tb_frame.clear()


def bytes_in_use() -> int:
    """Those that C's allocator has handed out, where it tells, and an estimate of Python's small objects."""
    collector = importlib.import_module("gc")
    if not HEAP_READERS:
        # What the imports left would make every collection slow.
        collector.collect()
        collector.freeze()
        ctypes = importlib.import_module("ctypes")
        reader = getattr(ctypes.CDLL(None), "mallinfo2", None)
        if reader:
            reader.restype = type("Heap", (ctypes.Structure,), {"_fields_": [("counts", ctypes.c_size_t * 10)]})
        HEAP_READERS.append(reader)
        if "t" in sys.abiflags:
            importlib.import_module("tracemalloc").start()
    collector.collect()
    counts = list(HEAP_READERS[0]().counts) if HEAP_READERS[0] else [0] * 10
    mapped, allocated = counts[4], counts[7]
    if "t" in sys.abiflags:
        # A free-threaded Python takes even large objects from an allocator of its own.
        return int(mapped + allocated + sys.modules["tracemalloc"].get_traced_memory()[0])
    return int(mapped + allocated + 48 * sys.getallocatedblocks())


def alias_of(result: Any, parts: tuple[Any, ...], ndarray: Any) -> list[tuple[Any, ...]]:
    """The position of the part that the result is; or of the array that it views, with its offset and strides."""
    for at, part in enumerate(parts):
        if result is part:
            return [(at,)]
        if type(result) is type(part) is ndarray and result.base is not None:
            offset = result.__array_interface__["data"][0] - part.__array_interface__["data"][0]
            if 0 <= offset < part.nbytes and part.flags.c_contiguous:
                return [(at, offset, result.strides)]
    return []


def answer_batch(mailbox: Mailbox, functions: list[Callable[..., Any]]) -> None:
    counters, read, write, put = mailbox.counters, mailbox.read, mailbox.write, mailbox.put
    mailbox.begin(counters[REPLIES])
    tracer = TRACERS[0].switched(bool(counters[TRACED])) if TRACERS else None
    for marker in range(1, 2 * counters[CALLS], 2):
        memory, position = mailbox.memory, mailbox.position
        start = memory.tell()
        try:
            # One flat array is by far the commonest call, and for small ones reading it by parts would show.
            lead = memory[position : position + FLAT_CALL_BYTES]
            known = mailbox.flat_calls.get(lead)
            if known:
                index, ndarray, shape, dtype, size = known
                mailbox.position = position + FLAT_CALL_BYTES + size
                array = ndarray(shape, dtype, memory, position + FLAT_CALL_BYTES).copy()
                counters[MARKER] = marker
                result, inspected = functions[index](array), 0
            else:
                index, count, keyword_count, inspected = CALL_HEAD.unpack_from(lead)
                mailbox.position, mailbox.callee = position + CALL_HEAD.size, index
                args = [read() for _ in range(count)]
                keywords = {read(): read() for _ in range(keyword_count)} if keyword_count else {}
                if inspected & ALIASED:
                    values = [*args, *keywords.values()]
                    for at, first in read():
                        values[at] = values[first]
                    args, keywords, inspected = values[:count], dict(zip(keywords, values[count:])), inspected - ALIASED
                if (count, keyword_count, inspected, lead[16:18], lead[19:20]) == (1, 0, 0, b"a\2", b"\0"):
                    mailbox.flat_calls[lead] = (index, *mailbox.read_heads[lead[17:]])
                nested = [*args, *keywords.values()] if inspected & INSPECTED else []
                inner = objects().inner_parts(nested) if nested and {list, tuple, dict} & {*map(type, nested)} else []
                counters[MARKER] = marker
                if mailbox.refusals:
                    raise mailbox.refusals[0]
                result = functions[index](*args, **keywords)
            head = type(result) is mailbox.ndarray and mailbox.written_heads.get((result.dtype, result.shape))
            if head and not inspected and result.nbytes <= 4096:
                put(b"R%b%bN" % (head, result.tobytes()))
            else:
                put(b"R")
                write(result)
                if inspected & REPEATED:
                    result, args, keywords, inner = None, [], {}, []
                    write((bytes_in_use(),))
                elif inspected:
                    parts = (*args, *keywords.values(), *inner)
                    write((*parts, *alias_of(result, parts, mailbox.ndarray)))
                else:
                    write(None)
            result = array = None
            if tracer:
                write(tracer.take())
        except BaseException as error:
            if isinstance(error, MemoryError):
                release(error)
                HEADROOM.clear()
            tag, contents = known_failure(error, functions[index], bool(tracer))
            mailbox.memory.seek(start)
            mailbox.refusals.clear()
            put(tag)
            write(contents)
            put(b"N")
            if tracer:
                write(tracer.take())
            # Unread arguments, or a worker in doubt, end the batch.
            if (tag != b"I" and (tag != b"F" or contents[0] != "exception")) or counters[MARKER] != marker:
                counters[MARKER] = marker + 1
                return
        counters[MARKER] = marker + 1


class PackageFinder:
    """Takes a package from its folder, whatever is installed under that name, also by a finder of its own."""

    def __init__(self, name: str, folder: str) -> None:
        self.name, self.folder = name, folder

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name.partition(".")[0] != self.name:
            return None
        machinery = importlib.import_module("importlib.machinery")
        if name != self.name:
            return machinery.PathFinder.find_spec(name, path)
        if os.path.isfile(marker := os.path.join(self.folder, "__init__.py")):
            return importlib.import_module("importlib.util").spec_from_file_location(name, marker)
        # A namespace package may have further parts elsewhere.
        found = machinery.PathFinder.find_spec(name)
        others = found.submodule_search_locations if found and found.origin is None else []
        spec = machinery.ModuleSpec(name, None, is_package=True)
        spec.submodule_search_locations = [self.folder, *(other for other in others if other != self.folder)]
        return spec


def import_member(root: str, parts: list[str], name: str) -> types.ModuleType:
    folder, package = os.path.join(root, parts[0]), parts[0].replace(".", "_")
    if folder not in getattr(sys.modules.get(package), "__path__", ()):
        # The interpreter's own start may have imported another copy.
        for other in [other for other in sys.modules if other.partition(".")[0] == package]:
            del sys.modules[other]
        sys.meta_path.insert(0, PackageFinder(package, folder))
    return importlib.import_module(".".join([package, *parts[1:], *([] if name == "__init__" else [name])]))


def import_file(path: str, root: str, parts: list[str]) -> types.ModuleType:
    """Imports a file as `python file.py` would find its neighbours, or as a member of the package that it is in."""
    folder, name = os.path.split(os.path.splitext(path)[0])
    sys.path.insert(0, root)
    if parts and not os.path.isfile(os.path.join(folder, "__init__.py")):
        sys.path.insert(0, folder)
    if parts and "." not in name:
        return import_member(root, parts, name)
    for module in list(sys.modules.values()):
        if getattr(module, "__dict__", {}).get("__file__") == path:
            return module
    util = importlib.import_module("importlib.util")
    spec = util.spec_from_file_location(f"_subject_{len(sys.modules)}" if name in sys.modules else name, path)
    loaded: types.ModuleType = util.module_from_spec(spec)
    sys.modules[spec.name] = loaded
    spec.loader.exec_module(loaded)
    # As after any import, the modules stand in the order that they finished loading.
    sys.modules[spec.name] = sys.modules.pop(spec.name, loaded)
    return loaded


def extension(*sources: str, name: str = "_morphcheck") -> Any:
    """A further part of the host, which only some runs need. No file of the user's shadows its imports."""
    if sources[0] not in EXTENSIONS:
        path, sys.path[:] = sys.path[:], STANDARD_PATH
        EXTENSIONS[sources[0]] = sys.modules[name] = types.ModuleType(name)
        for source in sources:
            exec(compile(source, HOST_FILE, "exec"), vars(sys.modules[name]))
        sys.path[:] = path
    return EXTENSIONS[sources[0]]


def objects() -> Any:
    """Pickles name what is in it, so its name is part of the stored formats."""
    module = extension(*OBJECTS["sources"], name="morphcheck_objects")
    NEEDS_OBJECTS[0] = 1
    while OBJECTS["neighbours"]:
        module.NEIGHBOURS.append(types.MethodType(import_neighbour, neighbour := OBJECTS["neighbours"].pop()))
        module.NEIGHBOURS_FOLDERS.extend(neighbour[1][:1] if neighbour[1] else ())
    return module


def import_neighbour(neighbour: tuple[str, Any]) -> None:
    """Another host's file, for the sake of its classes. Its folder stays off the path."""
    (place, package), path, finders = neighbour, sys.path[:], sys.meta_path[:]
    try:
        import_file(place, *package) if package else importlib.import_module(place)
    finally:
        sys.path[:], sys.meta_path[:] = path, finders


def taking_arrays(function: Any, described: Any, kind: str | None) -> Any:
    if not kind and not any(name in sys.modules for name in OBJECTS["libraries"]):
        return function
    return objects().taking(function, described, kind, lambda reason: UnsendableError(b"D", reason))


def definition(function: Any) -> dict[str, Any]:
    annotation = first_annotation(function)
    for _ in range(MOST_NESTING):
        is_partial = (type(function).__module__, type(function).__name__) == ("functools", "partial")
        function = function.func if is_partial else getattr(function, "__wrapped__", function)
    module = sys.modules.get(getattr(function, "__module__", None) or "")
    code = getattr(function, "__code__", None)
    path = getattr(code, "co_filename", None) or getattr(module, "__file__", None)
    name = getattr(function, "__qualname__", None) or getattr(function, "__name__", type(function).__name__)
    return {
        "file": path if isinstance(path, str) else None,
        "name": str(getattr(function, "adapted_class", name) if path == HOST_FILE else name),
        "line": code.co_firstlineno if isinstance(code, types.CodeType) else None,
        "annotation": annotation,
    }


def public_functions(module: Any) -> list[str]:
    """Those that a module offers as its own."""
    offered = getattr(module, "__all__", None)
    names = []
    for name in offered or dir(module):
        found = getattr(module, name, None)
        home = str(getattr(found, "__module__", None) or module.__name__)
        is_own = offered or f"{home}.".startswith(f"{module.__name__}.")
        if not name.startswith("_") and is_own and callable(found) and not isinstance(found, type):
            names.append(name)
    return sorted(set(names))


def first_annotation(function: Any) -> str:
    try:
        function = getattr(function, "__wrapped__", function)
        annotation = function.__annotations__[function.__code__.co_varnames[0]]
        return str(annotation.__name__ if type(annotation) is type else annotation)
    except Exception:
        return ""


def import_place(place: str, package: Any, may_be_missing: bool) -> types.ModuleType | None:
    try:
        return import_file(place, *package) if package else importlib.import_module(place)
    except ModuleNotFoundError as error:
        if may_be_missing and "." in (error.name or "") and f"{place}.".startswith(f"{error.name}."):
            return None
        raise


def load(targets: list[Target], functions: list[Callable[..., Any]], mailbox: Mailbox) -> dict[str, Any]:
    """Says what each function's parameters are called and where it is defined, or which one failed and why."""
    parameters = []
    for index, (place, package, path, relation, arrays, libraries) in enumerate(targets):
        host = types.SimpleNamespace(objects=objects, UnsendableError=UnsendableError, libraries=libraries)
        try:
            is_observed = path.startswith(("!", "?!"))
            found: Any = import_place(place, package, is_observed)
            if is_observed:
                own = extension(*OBJECTS["describing"], name="_morphcheck_describing")
                found, path = (own.Comparer if path[0] == "?" else own.Observer)(found, path.lstrip("?!"), host), ""
            elif path == "*":
                found, path = public_functions(found).copy, ""
            elif path.startswith("="):
                found, path = types.MethodType(lambda pair: objects().evaluated(*pair), (path[1:], found)), ""
            module = found
            for name in filter(None, path.lstrip("?").split(".")):
                if not hasattr(found, name):
                    names = [other for other in dir(found) if not other.startswith("_")]
                    return {"index": index, "missing": name, "names": names}
                found = getattr(found, name)
            if not is_observed and type(found).__name__ not in PLAIN_CALLABLES and not (arrays and callable(found)):
                found = objects().adapted(found)
        except BaseException as error:
            return {"index": index, "error": f"importing it failed in {sys.executable}\n{traceback_of(error)[0]}"}
        if not callable(found):
            return {"index": index, "error": f"`{path}` is a {type(found).__name__}, not a function"}
        mailbox.takers[index] = (found, libraries)
        if path.startswith("?"):
            own = extension(*OBJECTS["describing"], name="_morphcheck_describing")
            found = own.Describer(found, module, path[1:], host)
        if relation:
            sources, given = relation
            run = extension(*sources).as_relation(found, [is_program for _, is_program in given], objects())
            functions.append(taking_arrays(run, found, arrays))
            parameters.append([name for name, is_program in given if not is_program])
            continue
        functions.append(taking_arrays(found, found, arrays))
        code = getattr(found, "__code__", None) if isinstance(found, types.FunctionType) else None
        parameters.append(list(code.co_varnames[: code.co_argcount]) if code else [])
    return {"parameters": parameters, "definitions": [definition(it) for it in functions]}


def extend_path(has_own_interpreter: bool) -> None:
    if has_own_interpreter:
        # What is installed in it comes first, or two interpreters would both import the project's working copy.
        shared = {os.path.abspath(entry) for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep)}
        sys.path.sort(key=shared.__contains__)
        sys.path.append(FOLDER)
        return
    callers = os.environ.pop("MORPHCHECK_CALLER_PATH", "").split(os.pathsep)
    sys.path[:] = [FOLDER, *filter(None, callers), *OBJECTS["path"], *sys.path]


def is_single_threaded() -> bool:
    try:
        return len(os.listdir("/proc/self/task")) == 1
    except OSError:
        return False


def main() -> None:
    descriptors = [int(number) for number in os.environ.pop("MORPHCHECK_DESCRIPTORS").split()]
    requests, frames, shared, notes, *log = descriptors
    for descriptor in descriptors:
        os.set_inheritable(descriptor, False)

    def tell(tag: bytes, number: int = 0) -> None:
        os.write(frames, TAGGED_INT.pack(tag, number))

    def work() -> None:
        try:
            tell(b"s", os.getpid())
            while os.read(requests, 1):
                answer_batch(mailbox, functions)
                if measure:
                    measure.tell()
                tell(b"d")
        finally:
            os._exit(1)

    faulthandler.enable(notes, all_threads=False)
    faulthandler.register(signal.SIGUSR1, notes, all_threads=False, chain=True)
    mailbox = Mailbox(shared, objects)
    mailbox.read()  # The two sources.
    functions: list[Callable[..., Any]] = []
    targets, mutating = mailbox.read(), mailbox.read()
    if mutating:
        harness = extension(mutating[0]).Harness(mutating[1], UnsendableError)
    has_own_interpreter = mailbox.read()
    OBJECTS.update(mailbox.read())
    extend_path(has_own_interpreter)
    if log:
        extension(mailbox.read()).keep_log(*log)
    if OBJECTS["revision"]:
        sys.meta_path.insert(0, extension(OBJECTS["revision"][0]).RevisionFinder(*OBJECTS["revision"][1:]))
    if OBJECTS["copies"]:
        places = ([it[0] for it in group] for group in (targets, OBJECTS["neighbours"]))
        sys.meta_path[:0] = [
            PackageFinder(*it) for it in extension(OBJECTS["copies"]).borrowed_names(*places, sys.path)
        ]
    measure = OBJECTS["measuring"] and extension(OBJECTS["measuring"][0]).Measure(OBJECTS["measuring"][1])
    loaded = load(targets, functions, mailbox)
    if measure:
        measure.tell()
    if mutating:
        harness.adopt(functions, lambda fresh: load(targets, fresh, mailbox))
    # The last, where a call's index of -1 finds it.
    functions.append(lambda *operation: objects().operate(*operation))
    mailbox.begin(BODY)
    mailbox.write(loaded)
    tell(b"l")

    # A fork gives a fresh worker without a fresh import, unless the import has started threads that it would lose.
    worker = 0
    while request := os.read(requests, 1):
        if request == b"t":
            mailbox.begin(BODY)
            sources, *setup = mailbox.read()
            TRACERS.append(extension(*sources, name="_morphcheck_tracing").Tracer(*setup))
            mailbox.write(TRACERS[0].spans)
            tell(b"l")
        if request != b"w":
            continue
        if worker:
            os.waitpid(worker, 0)
        elif not is_single_threaded():
            work()
        if mutating and NEEDS_OBJECTS[0]:
            # Or each mutant's worker would load it again.
            objects()
        worker = os.fork()
        if not worker:
            os.setpgid(0, 0)
            work()
        ended: Any = os.waitid(os.P_PID, worker, os.WEXITED | os.WNOWAIT)
        try:
            os.killpg(worker, signal.SIGKILL)
        finally:
            tell(b"x", ended.si_status << 8 if ended.si_code == os.CLD_EXITED else ended.si_status)


FOLDER = os.getcwd()
STANDARD_PATH = sys.path[:]
HEAP_READERS: list[Any] = []
TRACERS: list[Any] = []
EXTENSIONS: dict[str, types.ModuleType] = {}
OBJECTS: dict[str, Any] = {}
# Shared with the workers.
NEEDS_OBJECTS = mmap.mmap(-1, 1)
FAILURES: dict[Any, tuple[bytes, Any]] = {}
# Given up when memory runs out, in case the subject keeps hold of the rest. It is never touched, so it costs none.
HEADROOM = [mmap.mmap(-1, 32 << 20, flags=mmap.MAP_PRIVATE)]

if __name__ == "__main__":
    main()
