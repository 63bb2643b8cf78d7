"""A solver in any language: a program that reads a line of JSON for each problem, and writes one back."""

import contextlib
import json
import math
import os
import selectors
import shutil
import signal
import subprocess
import sys
import time
import warnings
import weakref
from collections.abc import Sequence
from typing import Any

import numpy as np

from lassoref.files import parse_json
from lassoref.problems import Problem, inputs
from lassoref.problems.records import to_record
from lassoref.validation.calls import ProgramFault, Unsupported, one_line

VERSION = 1
MAX_LINE_BYTES = 2**20
PROGRAM_TIMEOUT = 60.0  # seconds; the first problem also pays for starting R or Julia
_STDERR_KEPT = 2000  # bytes
_NOT_FINITE = {None: math.nan, "NA": math.nan, "NaN": math.nan, "Inf": math.inf, "-Inf": -math.inf}
_KEYS = {"id", "coef", "intercept", "warnings", "unsupported", "error"}
# Leads the program's process group, and kills it when our end of its input closes, however we die.
_WATCHDOG = "import os; os.read(0, 1); os.killpg(0, 9)"


class ProtocolError(ProgramFault, ValueError):
    """The program wrote something that is not a reply."""


class SolverError(ProgramFault, RuntimeError):
    """The program reported an error, or ended."""


def write_request(number: int, problem: Problem) -> bytes:
    return json.dumps({"protocol": VERSION, "id": number, "problem": to_record(problem)}).encode() + b"\n"


def read_reply(line: bytes, number: int) -> Any:
    """The answer in the reply to request `number`. Its shape and values are left for the judge."""
    if len(line) > MAX_LINE_BYTES:
        raise ProtocolError(f"a reply is longer than the limit of {MAX_LINE_BYTES:,} bytes")
    try:
        reply = parse_json(line, f"the line {line[:80].decode(errors='replace')!r}")
    except ValueError as error:
        raise ProtocolError(f"{error}; standard output is for replies only") from None
    if not isinstance(reply, dict) or _unboxed(reply.get("id")) != number:
        raise ProtocolError(f'expected a JSON object with "id": {number}, got {line[:80]!r}')
    if unknown := sorted(reply.keys() - _KEYS):  # a misspelt "intercept" must not pass for none
        raise ProtocolError(f"a reply has the unknown key {unknown[0]!r:.40}")
    if len(reply.keys() & {"coef", "unsupported", "error"}) != 1:
        raise ProtocolError('a reply needs exactly one of "coef", "unsupported" and "error"')
    if "unsupported" in reply:
        raise Unsupported(_text(_unboxed(reply["unsupported"])))
    if "error" in reply:
        raise SolverError(_text(_unboxed(reply["error"])))
    for message in _as_list(reply.get("warnings") or [])[:10]:
        warnings.warn(_text(message), stacklevel=2)
    coef = np.array([_number(value) for value in _as_list(reply["coef"])])
    return coef if reply.get("intercept") is None else (coef, _number(reply["intercept"]))


def _as_list(value: Any) -> list[Any]:
    """R and MATLAB do not tell a number from a list of one."""
    return value if isinstance(value, list) else [value]


def _unboxed(value: Any) -> Any:
    return value[0] if isinstance(value, list) and len(value) == 1 else value


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise ProtocolError(f"a message must be a string, got {type(value).__name__}")
    return one_line(value)


def _number(value: Any) -> float:
    value = _unboxed(value)
    if type(value) in (int, float):
        return float(str(value))  # an integer past float64's range becomes infinite, as a decimal does
    if not isinstance(value, list | dict) and value in _NOT_FINITE:
        return _NOT_FINITE[value]
    raise ProtocolError(f"coefficients must be numbers, got {type(value).__name__}")


class CommandSolver:
    """A solver that runs `command`, with no shell. The program is kept between problems."""

    def __init__(self, command: Sequence[str], timeout: float = PROGRAM_TIMEOUT) -> None:
        if os.name != "posix":
            raise ValueError("auditing a command needs Linux or macOS; on Windows, use WSL")
        if isinstance(command, str) or not command:
            raise TypeError(f"command must be a list of the program and its arguments, got {command!r:.80}")
        self.command = [os.fspath(word) for word in command]
        if shutil.which(self.command[0]) is None:
            raise ValueError(f"{self.command[0]!r} is not a program that can be run (no shell is used)")
        self.timeout = inputs.scalar("timeout", timeout, positive=True)
        self._program: _Program | None = None
        self._asked = 0

    def __call__(self, problem: Problem) -> Any:
        if self._program is None or self._program.owner != os.getpid():
            self._program = _Program(self.command)
        self._asked += 1
        try:
            line = self._program.exchange(write_request(self._asked, problem), self.timeout)
        except BaseException:
            self.close()
            raise
        try:
            return read_reply(line, self._asked)
        except ProtocolError:
            self.close()  # what it writes next could be taken for the next reply
            raise

    def close(self) -> None:
        """End the program and all that it started. The next problem starts it again."""
        program, self._program = self._program, None
        if program:
            program.end()

    @property
    def source(self) -> tuple[str, str]:
        """The import and the expression that rebuild this solver in a reproduction."""
        return f"from {__name__} import CommandSolver", repr(self)

    def __repr__(self) -> str:
        return f"CommandSolver({self.command!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.command, self.timeout)


class _Program:
    def __init__(self, command: list[str]) -> None:
        self.owner = os.getpid()
        pipe = subprocess.PIPE
        started = [
            subprocess.Popen([sys.executable, "-I", "-S", "-c", _WATCHDOG], stdin=pipe, process_group=0)
        ]
        self.end = weakref.finalize(self, _end, started, self.owner)
        try:
            self._process: Any = subprocess.Popen(
                command, bufsize=0, stdin=pipe, stdout=pipe, stderr=pipe, process_group=started[0].pid
            )
        except BaseException:
            self.end()
            raise
        started.append(self._process)
        self._output, self._errors = bytearray(), b""

    def exchange(self, request: bytes, timeout: float) -> bytes:
        """Send one line and wait for one. All three pipes are served, so that none fills up and blocks."""
        process, unsent, deadline = self._process, memoryview(request), time.monotonic() + timeout
        self._errors = b""
        os.set_blocking(process.stdin.fileno(), False)
        with selectors.DefaultSelector() as selector:
            selector.register(process.stdin, selectors.EVENT_WRITE)
            selector.register(process.stdout, selectors.EVENT_READ)
            selector.register(process.stderr, selectors.EVENT_READ)
            while (line := self._line()) is None:
                ended = process.poll() is not None  # a child of its own may keep the pipes open
                ready: list[Any] = [key.fileobj for key, _ in selector.select(0 if ended else 0.05)]
                if ended and not ready:
                    raise SolverError(f"the program {_ending(process.returncode)}{self._last_words()}")
                if time.monotonic() > deadline:
                    raise TimeoutError(f"no reply within {timeout:g} s{self._last_words()}")
                for stream in ready:
                    if stream is process.stdin:
                        unsent = _send(stream, unsent)
                    if not (unsent if stream is process.stdin else self._receive(stream)):
                        selector.unregister(stream)
        return line

    def _receive(self, stream: Any) -> bool:
        chunk = stream.read(2**16)
        if stream is self._process.stdout:
            self._output += chunk
        else:
            self._errors = (self._errors + chunk)[-_STDERR_KEPT:]
        return bool(chunk)

    def _line(self) -> bytes | None:
        self._output = self._output.lstrip()
        line, newline, rest = self._output.partition(b"\n")
        if not newline and len(line) <= MAX_LINE_BYTES:
            return None
        self._output = rest
        return bytes(line)

    def _last_words(self) -> str:
        words = " ".join(self._errors.decode(errors="replace").split())[-160:]
        unfinished = ", with a line that lacks its newline" if self._output else ""
        return unfinished + (f", after printing: {one_line(words)}" if words else "")


def _send(stream: Any, unsent: memoryview) -> memoryview:
    try:
        return unsent[stream.write(unsent) or 0 :]
    except BrokenPipeError:  # its exit status will say more
        return unsent[:0]


def _ending(status: int) -> str:
    how = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
    return f"{how} without replying (it must go on reading until its input ends)" if status == 0 else how


def _end(processes: list[Any], owner: int) -> None:
    if os.getpid() != owner:  # a forked copy must leave its parent's program alone
        return
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(processes[0].pid, signal.SIGKILL)
    for process in processes:
        with process:  # closes the pipes, and waits
            process.kill()
