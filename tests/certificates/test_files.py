import copy
import errno
import json
import math
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import lassoref as lr
from lassoref import files
from lassoref.certificates.proving import digest
from lassoref.problems import records
from lassoref.problems.records import from_record

STORED = sorted((Path(__file__).parent / "stored").glob("*.json"))
X = np.array([[1.5, 0.0, 2.0], [0.25, -1.0, 0.0], [3.0, 1.0, 1.0], [0.0, 2.0, -1.0], [1.0, 1.0, 0.1]])
y = np.array([4.0, -1.0, 6.5, 0.5, 2.0])
OPTIONS = {"fit_intercept": True, "sample_weight": [1, 2, 1, 0.5, 1]}
PROBLEMS = [
    lr.Lasso(pd.DataFrame(X, columns=["a", "β", "<c>"]), y, lam=2, weights=[1, 3, 0], **OPTIONS),
    lr.LassoBall(sparse.csr_array(X), y, t=1.5, **OPTIONS),
    lr.Ridge(np.asfortranarray(X, np.float32), y, lam=2, **OPTIONS),
    lr.GroupLasso(X, y, lam=2, groups=[0, 1, 0], **OPTIONS),
    lr.GroupBall(X, y, u=2, groups=[0, 1, 0], **OPTIONS),
    lr.GroupBall(X, y, u=200, groups=[0, 1, 0]),
]


def leaves(value, path=()):
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*path, key))
    else:
        yield path, value


def changed(document, path, value):
    document = parent = copy.deepcopy(document)
    for key in path[:-1]:
        parent = parent[key]
    parent[path[-1]] = value
    return document


def verify(document, folder):
    (folder / "changed.json").write_text(json.dumps(document))
    return lr.verify(folder / "changed.json")


@pytest.mark.parametrize("problem", PROBLEMS)
def test_a_saved_answer_verifies_and_no_number_in_it_can_change(problem, tmp_path):
    truth = lr.solve(problem)
    truth.save(tmp_path / "truth.json")
    document = json.loads((tmp_path / "truth.json").read_text())
    again = verify(document, tmp_path)
    assert (again.coef.tolist(), again.intercept) == (truth.coef.tolist(), truth.intercept)
    assert again.problem.feature_names == problem.feature_names

    for path, value in leaves(document):
        if isinstance(value, int | float):
            other = (
                not value
                if isinstance(value, bool)
                else value + 1
                if isinstance(value, int)
                else math.nextafter(value, 9e9)
            )
            with pytest.raises(ValueError, match=r"changed\.json"):
                verify(changed(document, path, other), tmp_path)


@pytest.mark.parametrize("problem", PROBLEMS)
def test_the_proof_and_not_the_hash_is_what_refuses_other_data(problem, tmp_path):
    lr.solve(problem).save(tmp_path / "truth.json")
    document = changed(json.loads((tmp_path / "truth.json").read_text()), ("problem", "y", 0), 4 + 1e-12)
    document["certificate"]["sha256"] = digest(from_record(document["problem"]))
    with pytest.raises(lr.InvalidCertificate, match="proof"):
        verify(document, tmp_path)


def test_stored_files_of_every_estimator_open_with_no_solver():
    script = """
import sys, lassoref
print(*sorted({type(lassoref.verify(file).problem).__name__ for file in sys.argv[1:]}))
solvers = {"cvxpy", "clarabel", "ecos", "scs", "sklearn", "lassoref.truth", "lassoref.fast"}
assert not solvers & set(sys.modules)
"""
    run = subprocess.run([sys.executable, "-c", script, *STORED], capture_output=True, text=True, check=True)
    assert run.stdout.split() == sorted(lr.problems.ESTIMATORS)


@pytest.mark.parametrize("section", ["answer", "certificate"])
def test_a_claim_that_the_proof_does_not_make_is_refused(section, tmp_path):
    with pytest.raises(lr.InvalidCertificate, match="'multiplier'"):
        verify(changed(json.loads(STORED[0].read_text()), (section, "multiplier"), 7.0), tmp_path)


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (("format",), "other", "not a lassoref certificate"),
        (("problem", "y", 0), 123.0, "hash differs"),
        (("answer",), [], "no 'answer' object"),
        (("answer", "coef"), [], "claims coef = "),
        (("answer", "coef"), 1, "claims coef = "),
        (("answer", "intercept"), [1], "claims intercept = "),
        (("answer", "unique"), 1, "claims unique = "),
    ],
)
def test_a_refusal_names_what_was_changed(path, value, message, tmp_path):
    document = json.loads((STORED[0].parent / "v1-ridge.json").read_text())
    with pytest.raises(ValueError, match=message):
        verify(changed(document, path, value), tmp_path)


def test_saving_refuses_a_file_that_could_not_be_read(tmp_path, monkeypatch):
    monkeypatch.setattr("lassoref.certificates.storage.MAX_JSON_BYTES", 100)
    with pytest.raises(ValueError, match="the limit is 100"):
        lr.solve(PROBLEMS[2]).save(tmp_path / "truth.json")


def test_a_file_that_outgrows_the_limit_leaves_the_old_one(tmp_path, monkeypatch):
    truth, file = lr.solve(PROBLEMS[2]), tmp_path / "truth.json"
    truth.save(file)
    monkeypatch.setattr("lassoref.certificates.storage.MAX_JSON_BYTES", file.stat().st_size - 1)
    file.write_text("old")
    with pytest.raises(ValueError, match="would take at least"):
        truth.save(file)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("problem", [*PROBLEMS, lr.Lasso(sparse.csc_array((2, 2)), [1, 2], lam=1)])
@pytest.mark.parametrize("at_once", [1, 7, 100])
def test_the_pieces_of_a_problem_s_text_join_up(problem, at_once, monkeypatch):
    monkeypatch.setattr(records, "_NUMBERS_AT_ONCE", at_once)
    assert "".join(records.record_text(problem)) == json.dumps(records.to_record(problem))


def test_the_size_of_large_data_is_estimated_from_a_sample():
    large = np.random.default_rng(0).normal(size=(400, 400)) * (np.arange(400) % 2)
    estimate = records.estimated_bytes(lr.Lasso(large, np.ones(400), lam=1))
    assert estimate == pytest.approx(len(json.dumps(large.tolist())), rel=0.01)


def test_a_solution_is_read_only_and_prints_a_ball_s_multiplier():
    truth = lr.solve(lr.LassoBall([[1]], [3], t=1), start=[1])
    assert not truth.coef.flags.writeable
    assert "the lam with the same answer, is 4." in str(truth) and "first" not in str(truth)
    assert "multiplier" not in str(lr.solve(PROBLEMS[2]))


def test_saving_refuses_data_that_changed(tmp_path):
    own = X.copy()
    truth = lr.solve(lr.Lasso(own, y, lam=1))
    own[0, 0] += 1
    with pytest.raises(ValueError, match="changed since"):
        truth.save(tmp_path / "truth.json")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_save_keeps_the_old_file(failure, tmp_path, monkeypatch):
    def fail(descriptor):
        raise failure

    (tmp_path / "truth.json").write_text("old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(type(failure)):
        lr.solve(PROBLEMS[0]).save(tmp_path / "truth.json")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("truth.json", "old")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not valid JSON"),
        ("[" * 100_000, "too deeply, for a recursion limit of"),
        ('{"a": 1, "a": 2}', "appears twice"),
        ("1" * 100_000, "not valid JSON"),
        ("[]", "not a lassoref certificate"),
        ('{"format": "lassoref-certificate", "version": 2}', "version 2"),
    ],
    ids=range(6),
)
def test_other_files_are_refused_with_the_cause(text, message, tmp_path):
    (tmp_path / "file").write_text(text)
    with pytest.raises(ValueError, match=message):
        lr.verify(tmp_path / "file")


def test_a_file_past_the_limit_is_not_read(tmp_path):
    with (tmp_path / "huge").open("wb") as stream:
        stream.truncate(files.MAX_JSON_BYTES + 1)
    with pytest.raises(ValueError, match="larger than the limit"):
        lr.verify(tmp_path / "huge")


JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(max_size=4)
    | st.sampled_from([10**400, -1, 0]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=5,
)


@settings(max_examples=1000)
@given(st.sampled_from(STORED), st.data(), JSON)
def test_any_damage_gives_the_same_answer_or_a_refusal(tmp_path_factory, file, data, junk):
    document = json.loads(file.read_text())
    places = sorted({path[:end] for path, _ in leaves(document) for end in range(1, len(path) + 1)}, key=str)
    try:
        solution = verify(
            changed(document, data.draw(st.sampled_from(places)), junk), tmp_path_factory.getbasetemp()
        )
    except ValueError as error:
        assert "changed.json" in str(error)
    else:
        assert solution.coef.tolist() == document["answer"]["coef"]
