"""Whatever a solver does, the audit ends, says what happened, and leaves nothing behind."""

import ctypes
import os
import signal
import subprocess
import sys
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import lassoref as lr
from lassoref.validation.families import FAMILIES
from tests.audit.sound import exact

FEW = [family.name for family in FAMILIES if family.name not in ("generic", "one-column", "orthogonal")]
POOL = ThreadPoolExecutor(1)


def quick_audit(solver, **options):
    return lr.audit(solver, lr.Lasso, **{"cases": 9, "skip": FEW} | options)


def on_one_column(misbehave):
    return lambda problem: misbehave() if problem.shape[1] == 1 else exact(problem)


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return bool(state.strip()) and "Z" not in state


def spin():
    while True:
        pass


def ignore_signals_and_spin():
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGALRM):
        signal.signal(number, signal.SIG_IGN)
    spin()


def interrupt():
    raise KeyboardInterrupt


@pytest.mark.parametrize(
    ("misbehave", "code", "says"),
    [
        (ignore_signals_and_spin, "timeout", "no answer within 1 s"),
        (lambda: ctypes.PyDLL(None).sleep(1000), "timeout", "no answer"),
        (lambda: ctypes.string_at(0), "crash", "SIGSEGV"),
        (lambda: os._exit(0), "crash", "exited with status 0"),
        (lambda: sys.exit(3), "crash", "SystemExit: 3"),
        (interrupt, "crash", "KeyboardInterrupt"),
        (input, "crash", "Error"),
        (lambda: None, "wrong-shape", "None"),
        (lambda: "0.5", "wrong-shape", "0.5"),
        (lambda: [np.inf], "non-finite", "inf"),
    ],
)
def test_misbehaviour_is_a_finding_and_the_audit_goes_on(misbehave, code, says):
    report = quick_audit(on_one_column(misbehave), timeout=1 if code == "timeout" else 10)
    (failure,) = report.failures
    assert failure.codes == (code,)
    assert says in failure.causes[0].sentence
    assert failure.problem.shape[1] == 1
    assert report.families["orthogonal"].passed
    exec(failure.reproduction, {})


def test_a_hang_takes_its_subprocess_with_it(tmp_path):
    def hang():
        child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(100)"])
        (tmp_path / "pid").write_text(str(child.pid))
        child.wait()

    assert not quick_audit(on_one_column(hang), timeout=1).ok
    assert not is_running(int((tmp_path / "pid").read_text()))


def test_ctrl_c_stops_the_audit_and_its_child(tmp_path):
    auditor = os.getpid()

    def interrupt_the_audit(problem):
        (tmp_path / "pid").write_text(str(os.getpid()))
        os.kill(auditor, signal.SIGINT)
        time.sleep(100)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            quick_audit(interrupt_the_audit)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert not is_running(int((tmp_path / "pid").read_text()))


def test_a_slow_import_is_not_a_hang(tmp_path, monkeypatch):
    (tmp_path / "slow_to_import.py").write_text("import time\ntime.sleep(2)\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert quick_audit(lambda problem: __import__("slow_to_import") and exact(problem), timeout=1.5).ok


def pooled(problem):
    return POOL.submit(exact, problem).result()


def test_a_solver_that_needs_threads_lost_in_a_fork_is_not_accused():
    pooled(lr.Lasso([[1.0]], [1.0], lam=1.0))
    assert quick_audit(pooled, timeout=2).counts.passed == 9


def test_a_closure_need_not_pickle():
    lock = threading.Lock()

    def solver(problem):
        with lock:
            return exact(problem)

    assert quick_audit(solver).ok


def test_audits_run_side_by_side_in_threads():
    def audit(factor):
        return quick_audit(lambda problem: exact(problem.replace(lam=factor * problem.lam)), cases=30)

    with ThreadPoolExecutor(3) as pool:
        right, *wrong = pool.map(audit, (1, 2, 2))
    assert right.ok
    assert wrong[0].to_json() == wrong[1].to_json() == audit(2).to_json()


def test_a_warning_is_recorded_and_is_no_failure(capfd):
    def solver(problem):
        warnings.warn("mind the gap", stacklevel=1)
        print("chatter")
        return exact(problem)

    with warnings.catch_warnings():
        warnings.simplefilter("error")
        report = quick_audit(solver)
    assert report.ok
    assert report.counts.warned == 9
    assert capfd.readouterr() == ("", "")


def test_without_isolation_side_effects_are_seen():
    seen = []
    assert quick_audit(lambda problem: seen.append(problem) or exact(problem), isolate=False).ok
    assert len(seen) == 9
    assert all(problem.X.flags.writeable and problem.y.flags.writeable for problem in seen)


def test_a_fault_that_needs_earlier_calls_is_said_to():
    cache = {}
    report = quick_audit(lambda problem: cache.setdefault(problem.shape[1], exact(problem)))
    assert "earlier calls" in str(report)


def test_an_audit_leaves_no_file_and_no_state(tmp_path, monkeypatch):
    def state():
        return str(np.random.get_state()), np.geterr(), list(warnings.filters), len(os.listdir("/dev/fd"))

    monkeypatch.chdir(tmp_path)
    quick_audit(exact)
    before = state()
    assert not quick_audit(lambda problem: np.random.rand(problem.shape[1])).ok
    assert state() == before
    assert not list(tmp_path.iterdir())
