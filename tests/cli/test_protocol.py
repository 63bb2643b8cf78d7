import json
import os
import pickle
import select
import subprocess
import sys
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lassoref as lr
from lassoref.validation.protocol import MAX_LINE_BYTES, CommandSolver, ProtocolError, SolverError, read_reply
from tests.cli.json_values import JSON_VALUES

PROBLEM = lr.Lasso([[1.0], [2.0]], [0.1, 0.7], lam=0.5)
# The program and a child of its own hold a named pipe open, which therefore closes when both are gone.
WITH_A_CHILD = """
import os, subprocess, sys, time
held = open(sys.argv[1], "w")
subprocess.Popen(["sleep", "600"], pass_fds=[held.fileno()])
held.write("up"); held.flush()
"""


def program(source, *arguments):
    return [sys.executable, "-I", "-S", "-c", source, *map(str, arguments)]


@pytest.fixture
def pipe(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    descriptor = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    yield (
        tmp_path / "pipe",
        lambda: os.read(descriptor, 9) if select.select([descriptor], [], [], 30)[0] else None,
    )
    os.close(descriptor)


def test_one_program_answers_many_problems_bit_for_bit_with_no_shell():
    source = """
import json, sys
for count, line in enumerate(sys.stdin):
    request = json.loads(line)
    print("x" * 200000, file=sys.stderr)
    reply = dict(id=request["id"], coef=request["problem"]["y"], intercept=count, warnings=sys.argv[1:])
    print(json.dumps(reply), flush=True)
"""
    solver = pickle.loads(pickle.dumps(CommandSolver(program(source, "$HOME; echo"))))
    large = lr.Lasso(np.ones((20_000, 1)), np.arange(20_000) / 7, lam=1)
    for count, problem in enumerate([PROBLEM, large, PROBLEM]):
        with pytest.warns(UserWarning, match=r"\$HOME; echo"):
            coef, intercept = solver(problem)
        assert (coef.tolist(), intercept) == (problem.y.tolist(), count)
    solver.close()


@pytest.mark.parametrize(
    ("misdeed", "error", "message"),
    [
        ("time.sleep(600)", TimeoutError, "no reply within"),
        ("sys.exit('out of cheese')", SolverError, "status 1.*out of cheese"),
        ("os.kill(os.getpid(), 9)", SolverError, "signal 9"),
        ("print('Loading...', flush=True); time.sleep(600)", ProtocolError, "Loading"),
        ("while True: sys.stdout.write('1' * 9999)", ProtocolError, "longer than the limit"),
    ],
)
def test_a_hang_crash_or_garbage_is_named_and_leaves_no_process(pipe, misdeed, error, message):
    path, read = pipe
    solver = CommandSolver(program(WITH_A_CHILD + misdeed, path), 2 if error is TimeoutError else 60)
    with pytest.raises(error, match=message):
        solver(PROBLEM)
    assert (read(), read()) == (b"up", b"")


def test_the_program_does_not_outlive_a_killed_audit(pipe):
    path, read = pipe
    command = program(WITH_A_CHILD + "time.sleep(600)", path)
    imports = "import lassoref as lr; from lassoref.validation.protocol import CommandSolver"
    audit = f"{imports}; CommandSolver({command})(lr.Lasso([[1]], [1], 1))"
    with subprocess.Popen([sys.executable, "-c", audit]) as process:
        assert read() == b"up"
        process.kill()
    assert read() == b""


def test_replies_as_other_languages_write_them():
    coef, intercept = read_reply(b'{"id": [1], "coef": 2, "intercept": [3]}', 1)
    assert (coef.tolist(), intercept) == ([2], 3)
    assert not np.isfinite(
        read_reply(b'{"id": 1, "coef": [null, "NA", NaN, "-Inf", 1%s]}' % (b"0" * 400), 1)
    ).any()
    with pytest.raises(lr.Unsupported, match="one column"):
        read_reply(b'{"id": 1, "unsupported": "one column"}', 1)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"id": 2, "coef": [1]}', '"id": 1'),
        (b'{"id": 1, "coef": [1], "b0": 1}', "unknown key"),
        (b'{"id": 1, "coef": [true]}', "must be numbers"),
        (b'{"id": 1}', "exactly one"),
        (b"[" * 100_000, "too deeply"),
        (b'{"id": 1, "coef": [1]}'.ljust(MAX_LINE_BYTES + 1), "limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(line, cause):
    with pytest.raises(ProtocolError, match=cause):
        read_reply(line, 1)


KEYS = ("coef", "intercept", "warnings", "error", "unsupported")
REPLIES = st.fixed_dictionaries({"id": st.just(1)}, optional=dict.fromkeys(KEYS, JSON_VALUES))


@given(st.binary() | (REPLIES | JSON_VALUES).map(lambda value: json.dumps(value).encode()))
@settings(max_examples=400)
def test_any_line_gives_an_answer_or_a_refusal(line):
    try:
        with warnings.catch_warnings(action="ignore"):
            answer = read_reply(line, 1)
    except (ProtocolError, SolverError, lr.Unsupported) as refusal:
        assert len(str(refusal)) < 1000
    else:
        coef = answer[0] if isinstance(answer, tuple) else answer
        assert (coef.dtype, coef.ndim) == (np.float64, 1)
