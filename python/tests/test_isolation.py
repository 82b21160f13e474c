"""Subjects that misbehave, and callers in unusual states."""

import contextlib
import ctypes
import os
import signal
import socket
import subprocess
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import failure_of, needs, run, script, write

import morphcheck

SAME = {"inputs": range(100), "relations": "f(x) == x"}


def spin():
    while True:
        pass


@pytest.mark.parametrize(
    ("kind", "act"), [("crash", lambda: ctypes.string_at(0)), ("crash", lambda: os._exit(3)), ("timeout", spin)]
)
@pytest.mark.parametrize("relation", ["f(x) == x", lambda f, x: f(x) == x], ids=["formula", "function"])
def test_a_crash_or_an_endless_loop_is_shrunk(kind, act, relation):
    def subject(x):
        return act() if len(x) > 1 else x

    inputs = [{"list": {"of": {"values": [0] if kind == "timeout" else [0, 1]}, "length": [1, 3]}}]
    error = failure_of(subject, inputs=inputs, relations=relation, timeout=0.3 if kind == "timeout" else 10, cases=20)
    assert (error.report.failures[0].kind, error.inputs) == (kind, {"x": [0, 0]})


def test_a_subject_changes_nothing_in_the_caller_and_its_prints_go_to_the_report(capfd):
    seen = []

    def noisy(x):
        seen.append(x)
        print("working on", x)
        return 1 // (x - 3) * 0 + x

    assert "working on 3" in str(failure_of(noisy, **SAME))
    assert (seen, *capfd.readouterr()) == ([], "", "")


def test_threads_may_check_at_once():
    with ThreadPoolExecutor(4) as pool:
        errors = pool.map(lambda most: failure_of(lambda x: min(x, most), **SAME), range(8))
        assert [error.inputs["x"] for error in errors] == list(range(1, 9))


def test_a_default_timeout_for_sockets_is_not_ours():
    socket.setdefaulttimeout(0.001)
    try:
        morphcheck.check(abs, **SAME)
    finally:
        socket.setdefaulttimeout(None)


def test_openmp_that_the_caller_has_used_does_not_hang():
    needs(program="gcc")
    write(
        "team.c",
        """
        int total(int n) {
            int sum = 0;
            #pragma omp parallel for reduction(+ : sum)
            for (int i = 0; i < n; i++) sum += 1;
            return sum;
        }
        """,
    )
    run("gcc", "-shared", "-fPIC", "-fopenmp", "team.c", "-o", "team.so")
    source = """
        import ctypes, morphcheck
        total = ctypes.CDLL("./team.so").total
        total(9)
        morphcheck.check(total, inputs=range(3), relations="f(x) == x", timeout=3)
    """
    script(source, env={**os.environ, "OMP_NUM_THREADS": "2"})


def marked(mark):
    """The living processes that work in a folder of this name."""
    found = []
    for path in Path("/proc").glob("[0-9]*/cwd"):
        with contextlib.suppress(OSError):
            found += [path.parent.name] * (path.readlink().name == mark)
    return found


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize(
    ("number", "threads"),
    [(signal.SIGINT, 0), (signal.SIGKILL, 0), (signal.SIGKILL, 3)],
    ids=["int", "kill", "threads"],
)
def test_no_process_outlives_the_caller(number, threads, tmp_path):
    source = f"""
        import morphcheck, signal, subprocess, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)
        def check(name):
            def stuck(x):
                subprocess.Popen(["sleep", "100"], start_new_session=True)
                open(f"began-{{name}}", "w").close()
                threading.Event().wait()
            morphcheck.check(stuck, inputs=[1], relations="f(x) == x", timeout=100)
        for name in range({threads}):
            threading.Thread(target=check, args=[name]).start()
        check("main")
    """
    own = Path(uuid.uuid4().hex).absolute()
    words, settings = [sys.executable, write(own / "script.py", source)], {**os.environ, "TMPDIR": str(tmp_path)}
    with subprocess.Popen(words, cwd=own, env=settings, stderr=subprocess.PIPE, text=True) as caller:
        try:
            wait_until(lambda: len(list(own.glob("began-*"))) > threads)
            assert len(marked(own.name)) > 3
        finally:
            caller.send_signal(number)
        assert ("KeyboardInterrupt" in caller.communicate(timeout=60)[1]) == (number == signal.SIGINT)
    wait_until(lambda: not marked(own.name))


def test_a_notebook_shows_the_report_and_goes_on(tmp_path, monkeypatch):
    needs(module="nbclient")
    needs(module="ipykernel")
    import nbclient
    import nbformat

    for name in ("IPYTHONDIR", "JUPYTER_RUNTIME_DIR"):
        monkeypatch.setenv(name, str(tmp_path))
    cells = [
        "import morphcheck, numpy as np\ndef mirrored(f, x):\n    assert (f(x[::-1]) == f(x)[::-1]).all()",
        "morphcheck.check(lambda x: print('noise') or x, relations=mirrored, cases=20)",
        "morphcheck.check(lambda x: np.sort(x, 0), relations=mirrored, cases=20)",
        "import ctypes\nmorphcheck.check(lambda x: ctypes.string_at(0), use='symmetry', cases=2)",
        "1 + 1",
    ]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    nbclient.NotebookClient(notebook, timeout=60, allow_errors=True).execute()
    _, [passed], [shown, raised], [_, crashed], [after] = (cell.outputs for cell in notebook.cells)
    assert "held" in passed.data["text/plain"]
    assert "<iframe" in shown.data["text/html"]
    assert raised.ename == "CheckFailed" and "not true: (f(x[::-1]) == f(x)[::-1]).all()" in raised.evalue
    assert "SIGSEGV" in crashed.evalue
    assert after.data["text/plain"] == "2"


def test_a_subject_in_a_file_gets_none_of_the_callers_modules(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    for name, factor in (("old", 2), ("new", 3)):
        (tmp_path / name).mkdir()
        (tmp_path / name / "twin_scale.py").write_text(f"FACTOR = {factor}\n")
        (tmp_path / name / "twin.py").write_text("def f(n):\n    import twin_scale\n    return twin_scale.FACTOR * n\n")
    monkeypatch.syspath_prepend(tmp_path / "new")
    new = __import__("twin").f
    assert new(1) == 3
    claim = {"inputs": range(9), "relations": "f(x) == other(x)"}
    morphcheck.check(new, helpers={"other": f"{tmp_path}/new/twin.py:f"}, **claim)
    with pytest.raises(morphcheck.CheckFailed):
        morphcheck.check(new, helpers={"other": f"{tmp_path}/old/twin.py:f"}, **claim)
