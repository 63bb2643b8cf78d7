"""Running a solver where its hang or its death costs one case and not the audit.

The solver lives in a forked child, so that it need not pickle and sees the caller's state. A fork
loses the parent's threads, though, which can itself hang or kill a sound solver. Where there were
any, the first hang or death is tried again in a new interpreter before it is believed.
"""

import contextlib
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import time
from multiprocessing import Pipe
from typing import Any, Self

from lassoref.certificates.arithmetic import precision
from lassoref.problems import Problem
from lassoref.validation import worker
from lassoref.validation.calls import Reply, Solver, call, one_line

_LONGEST_PREPARATION = 300.0  # seconds of compiling and importing that a call is not charged for
_AFRESH = (
    "import sys; sys.path[:] = sys.argv[2:]; "
    "from lassoref.validation.worker import serve_afresh; serve_afresh(int(sys.argv[1]))"
)
_LOST_THREADS = (
    "; if it relies on threads started before the audit, which a child process lacks, pass isolate=False"
)


class Sandbox:
    def __init__(self, solver: Solver, isolate: bool = True) -> None:
        self.solver = solver
        self._isolate = isolate and hasattr(os, "fork")
        self._child: _Child | None = None
        self._doubted = False
        self.afresh = False  # whether forks were found unsound for this solver
        self.slowest = 0.0  # seconds that the slowest answer took

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.reset()

    def reset(self) -> None:
        """End the child and all that it started. The next call begins from the solver's first state."""
        child, self._child = self._child, None
        if child:
            child.end()

    def run(self, problem: Problem, timeout: float) -> Reply:
        if not self._isolate:
            return call(self.solver, problem, passed_on=(KeyboardInterrupt,))
        child = self._child or self._start()
        reply = self._ask(child, problem, timeout)
        if reply.ending not in ("death", "timeout") or not child.lost_threads or self._doubted:
            return reply
        self._doubted = self.afresh = True
        try:
            second = self._ask(self._start(), problem, timeout)
        except _NotPortable:
            self.reset()
            second = Reply(reply.ending, message=reply.message + _LOST_THREADS, where=reply.where)
        self.afresh = second.ending not in ("death", "timeout")
        return second

    def _start(self) -> "_Child":
        self._child = _Child()
        (self._child.spawn if self.afresh else self._child.fork)(self.solver)
        return self._child

    def _ask(self, child: "_Child", problem: Problem, timeout: float) -> Reply:
        reply, seconds = child.ask(problem, timeout)
        if reply.ending in ("death", "timeout"):
            self.reset()
        else:
            self.slowest = max(self.slowest, seconds)
        return reply


class _NotPortable(RuntimeError):
    """The solver cannot be rebuilt in a new interpreter."""


class _Child:
    def __init__(self) -> None:
        self._connection, self._far_end = Pipe()
        self._output = tempfile.TemporaryFile()  # noqa: SIM115
        self._pid = 0
        self._process: subprocess.Popen[bytes] | None = None
        self._status: int | None = None
        self.lost_threads = False

    def fork(self, solver: Solver) -> None:
        # A lock that another thread holds now would stay locked in the child for ever.
        worker.wait_for_imports()
        with precision(53):
            self._pid = os.fork()
        if self._pid == 0:
            try:
                os.setsid()
                self._connection.close()
                os.dup2(os.open(os.devnull, os.O_RDWR), 0)
                os.dup2(0, 1)
                os.dup2(self._output.fileno(), 2)
                worker.serve(solver, self._far_end)
            finally:
                os._exit(1)
        self._far_end.close()
        # Counted after the fork, for which BLAS has stopped its own threads.
        threaded = sys.platform != "linux" or len(os.listdir("/proc/self/task")) > 1
        self.lost_threads = threaded or "numba.np.ufunc.omppool" in sys.modules

    def spawn(self, solver: Solver) -> None:
        from joblib import wrap_non_picklable_objects

        try:
            pickled = pickle.dumps(wrap_non_picklable_objects(solver, keep_wrapper=False))
        except Exception as error:
            raise _NotPortable(str(error)) from error
        descriptor = self._far_end.fileno()
        self._process = subprocess.Popen(
            [sys.executable, "-c", _AFRESH, str(descriptor), *map(str, sys.path)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=self._output,
            pass_fds=[descriptor],
            start_new_session=True,
        )
        self._pid = self._process.pid
        self._far_end.close()
        with contextlib.suppress(OSError):
            self._connection.send_bytes(pickled)
        if self._receive(time.monotonic() + _LONGEST_PREPARATION) != "ready":
            raise _NotPortable(self._last_words(0))

    def ask(self, problem: Problem, timeout: float) -> tuple[Reply, float]:
        """The reply, and the seconds that it took apart from compiling and importing."""
        start, excused = time.monotonic(), 0.0
        said = os.fstat(self._output.fileno()).st_size
        with contextlib.suppress(OSError):
            self._connection.send(problem)
        while isinstance(message := self._receive(start + excused + timeout), float):
            excused = min(excused + message, _LONGEST_PREPARATION)
        if message is None and self._has_ended():
            status = self._status or 0
            how = f"was killed by {_signal_name(-status)}" if status < 0 else f"exited with status {status}"
            message = Reply("death", message=f"the solver's process {how}{self._last_words(said)}", where=how)
        elif message is None:
            message = Reply("timeout", message=f"no answer within {timeout:g} s")
        return message, time.monotonic() - start - excused

    def _receive(self, deadline: float) -> Any:
        """The next message, or None at the deadline or the child's death."""
        while True:
            # A grandchild may hold the pipe open, so its closing is not relied on.
            ended = self._has_ended()
            try:
                if self._connection.poll(0 if ended else 0.05):
                    return self._connection.recv()
            except (EOFError, OSError):
                time.sleep(0.001)
            if ended or time.monotonic() > deadline:
                return None

    def _has_ended(self, wait: bool = False) -> bool:
        if self._status is None and self._process:
            self._status = self._process.wait() if wait else self._process.poll()
        elif self._status is None:
            try:
                pid, status = os.waitpid(self._pid, 0 if wait else os.WNOHANG)
            except ChildProcessError:  # the caller ignores SIGCHLD, so the status is gone
                pid, status = self._pid, 0
            self._status = os.waitstatus_to_exitcode(status) if pid else None
        return self._status is not None

    def _last_words(self, start: int) -> str:
        descriptor = self._output.fileno()
        tail = os.pread(descriptor, 2000, max(start, os.fstat(descriptor).st_size - 2000))
        lines = tail.decode(errors="replace").strip().splitlines()
        return f", after printing: {one_line(lines[-1])}" if lines else ""

    def end(self) -> None:
        if self._pid:
            if self._status is None:  # it may not have made its group yet
                with contextlib.suppress(ProcessLookupError):
                    os.kill(self._pid, signal.SIGKILL)
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._pid, signal.SIGKILL)
            self._has_ended(wait=True)
        for resource in (self._connection, self._far_end, self._output):
            resource.close()


def _signal_name(number: int) -> str:
    return signal.Signals(number).name if number in set(signal.Signals) else f"signal {number}"
