"""The child process in which a solver runs."""

import contextlib
import ctypes
import faulthandler
import os
import pickle
import random
import signal
import sys
import threading
import time
import traceback
from multiprocessing.connection import Connection
from types import FrameType
from typing import NoReturn

import numpy as np

from lassoref.validation.calls import Solver, call

TICK = 0.1  # seconds between reports that the solver is still being compiled or imported
_PREPARING = ("<frozen importlib", "/numba/core/", "/llvmlite/", "/jax/_src/compiler")
_PR_SET_PDEATHSIG = 1
_LONGEST_WAIT = 3.0  # seconds
_kept: list[object] = []


def serve(solver: Solver, connection: Connection) -> NoReturn:
    """Answer problems until the audit hangs up."""
    try:
        _detach()
        sending = threading.Lock()
        watched = (connection, sending, threading.get_ident(), os.getppid())
        threading.Thread(target=_watch, args=watched, daemon=True).start()
        while True:
            problem = connection.recv()
            # A randomised solver then gives each problem one answer, whichever worker it falls to.
            random.seed(0)
            np.random.seed(0)
            reply = call(solver, problem)
            with sending:
                connection.send(reply)
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(1)


def serve_afresh(descriptor: int) -> NoReturn:
    """The entry point of a new interpreter, which is sent its solver."""
    connection = Connection(descriptor)
    solver = pickle.loads(connection.recv_bytes())
    connection.send("ready")
    serve(solver, connection)


def _detach() -> None:
    """Drop the streams and signal handlers of the parent, and die with it."""
    _kept.extend([sys.stdout, sys.stderr])  # closing them would flush the parent's buffers again
    sys.stdout, sys.stderr = (open(fd, "w", 1, errors="replace", closefd=False) for fd in (1, 2))  # noqa: SIM115
    faulthandler.disable()
    signal.set_wakeup_fd(-1)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGALRM):
        signal.signal(number, signal.SIG_DFL)
    import resource

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def _watch(connection: Connection, sending: threading.Lock, solver_thread: int, parent: int) -> None:
    last = time.monotonic()
    while os.getppid() == parent:
        time.sleep(TICK)
        last, elapsed = time.monotonic(), time.monotonic() - last
        if _is_preparing(sys._current_frames()[solver_thread]):
            with sending, contextlib.suppress(OSError):
                connection.send(elapsed)
    os.killpg(0, signal.SIGKILL)


def wait_for_imports() -> None:
    """Give the other threads of this process a few seconds to finish importing or compiling."""
    deadline, own = time.monotonic() + _LONGEST_WAIT, threading.get_ident()
    while time.monotonic() < deadline and any(
        _is_preparing(frame) for thread, frame in sys._current_frames().items() if thread != own
    ):
        time.sleep(0.01)


def _is_preparing(top: FrameType) -> bool:
    """Whether a thread is importing or compiling, and not waiting for a lock or for other threads."""
    if top.f_code.co_name in ("acquire", "wait", "_wait_for_tstate_lock", "join"):
        return False
    for frame, _ in traceback.walk_stack(top):
        if frame.f_code is serve.__code__:  # the frames beyond are those of the parent
            return False
        if any(part in frame.f_code.co_filename for part in _PREPARING):
            return True
    return False
