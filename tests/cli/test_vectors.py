import copy
import hashlib
import json
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lassoref.problems import ESTIMATORS
from lassoref.problems.records import to_record
from lassoref.validation.judge import judge
from lassoref.validation.vector_cases import MISTAKES, cases
from lassoref.validation.vectors import MAX_BYTES, VERSION, make_vectors, read_vectors, vectors_text
from tests.cli.json_values import JSON_VALUES
from tests.cli.mistakes import SOLVERS, proximal_descent, reweighting

IDS = [f"{type(problem).__name__}/{mistake}" for mistake, problem in cases()]


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    file = tmp_path_factory.mktemp("vectors") / "vectors.json"
    file.write_text(vectors_text(make_vectors()))
    return file


@pytest.fixture(scope="module")
def vectors(file):
    return {vector.id: vector for vector in read_vectors(file)}


@pytest.mark.parametrize("name", IDS)
def test_each_vector_catches_its_mistake_and_accepts_the_truth(vectors, name):
    vector = vectors[name]
    with np.errstate(all="ignore"):
        wrong = SOLVERS[vector.catches](vector.problem)
    assert not vector.accepts(wrong)
    assert vector.accepts((vector.coef * (1 - 1e-9), vector.intercept))


def test_the_mistaken_solvers_are_right_where_their_mistake_does_not_bite(vectors):
    for name, solver in {
        "Lasso/penalty-scale": SOLVERS["singular-gram"],
        "Lasso/nonnegative": SOLVERS["ties"],
        "GroupLasso/penalty-scale": lambda p: proximal_descent(p, 1e-12),
        "MDLasso/exp-underflow": lambda p: reweighting(p, shift=True),
    }.items():
        assert vectors[name].accepts(solver(vectors[name].problem)), name


def test_the_files_rule_agrees_with_the_proved_one(vectors):
    vector = vectors["Lasso/penalty-scale"]
    answers = [vector.coef * (1 + error) for error in (1e-6, 1e-4, 1e-3, 1e-2)]
    accepted = [vector.accepts(answer) for answer in answers]
    assert accepted == [judge(vector.problem, answer).status == "pass" for answer in answers]
    assert set(accepted) == {True, False}


def test_a_version_is_one_fixed_set_that_covers_everything(vectors):
    assert {name.split("/")[0] for name in vectors} == set(ESTIMATORS)
    assert {vector.catches for vector in vectors.values()} == set(MISTAKES)
    problems = json.dumps(
        {name: to_record(vector.problem) for name, vector in vectors.items()}, sort_keys=True
    )
    assert (VERSION, hashlib.sha256(problems.encode()).hexdigest()[:16]) == (1, "dcc9ee13ec4df4e3")


def test_the_command_writes_that_file(run, file, vectors, monkeypatch):
    monkeypatch.setattr("lassoref.cli.vectors.make_vectors", lambda: list(vectors.values()))
    assert run("vectors").stdout == file.read_text()
    assert run("vectors --out v.json").exit_code == 0
    assert len(read_vectors("v.json")) == len(IDS)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda text: text.replace('"version": 1', '"version": 2'), "version 2"),
        (lambda text: text.replace('"max_norm": null', '"max_norm": 1', 1), "vector 0: max_norm"),
        (lambda text: text.ljust(MAX_BYTES + 1), "limit"),
        (lambda text: "[" * 100_000, "too deeply"),
        (lambda text: "[]", "not a set of test vectors"),
    ],
)
def test_refusals(file, tmp_path, make, cause):
    (tmp_path / "v.json").write_text(make(file.read_text()))
    with pytest.raises(ValueError, match=cause):
        read_vectors(tmp_path / "v.json")


def places(value, path=()):
    items = (
        value.items() if isinstance(value, dict) else enumerate(value[:2]) if isinstance(value, list) else ()
    )
    for key, item in items:
        yield (*path, key)
        yield from places(item, (*path, key))


def test_any_damage_gives_vectors_or_a_refusal(file, tmp_path):
    whole = json.loads(file.read_text())
    ball = next(record for record in whole["vectors"] if record["id"] == "GroupBall/weights-ignored")
    sparse = copy.deepcopy(whole["vectors"][0])
    sparse["problem"]["X"] = {"shape": [8, 4], "indptr": [0, 1, 1, 1, 2], "indices": [0, 7], "data": [1, 2]}
    small = {key: whole[key] for key in ("format", "version")} | {"vectors": [ball, sparse]}
    small["mistakes"] = {record["catches"]: "" for record in small["vectors"]}

    @given(st.sampled_from(list(places(small))), JSON_VALUES)
    @settings(max_examples=600)
    def damaged(path, value):
        document = target = copy.deepcopy(small)
        for key in path[:-1]:
            target = target[key]
        target[path[-1]] = value
        (tmp_path / "v.json").write_text(json.dumps(document))
        try:
            found = read_vectors(tmp_path / "v.json")
        except ValueError as refusal:
            assert "v.json" in str(refusal)
        else:
            assert all(math.isfinite(v.max_objective) and len(v.coef) == v.problem.shape[1] for v in found)

    damaged()
