"""Data files as people save them give the clean file's bits, or a message that names the cause."""

from fractions import Fraction

import click
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.datasets import dump_svmlight_file
from sklearn.preprocessing import StandardScaler

from lassoref.cli.data import data_options
from lassoref.cli.delimited import Format, number
from lassoref.cli.scaling import standardize

CLEAN = "a,b,y\n0.1,2,3\n-4.5e-3,5,6.25\n7,0.30000000000000004,-9\n"
X, Y = [[0.1, 2], [-4.5e-3, 5], [7, 0.30000000000000004]], [3, 6.25, -9]
HEADER, *ROWS = CLEAN.splitlines()


@click.command()
@data_options
def _loader(data):
    return data


def load(file, *options):
    return _loader([str(file), *map(str, options)], standalone_mode=False)


@pytest.fixture
def read(tmp_path):
    def read(content, *options):
        (tmp_path / "d.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return load(tmp_path / "d.csv", "--target", "y", *options)

    return read


def numbered(header, label="{}"):
    return "\n".join([header, *(f"{label.format(i + 1)},{row}" for i, row in enumerate(ROWS))])


SAME = {
    "byte-order mark": ["\ufeff" + CLEAN],
    "mark before a quote": ['\ufeff"a"' + CLEAN[1:]],
    "CRLF": [CLEAN.replace("\n", "\r\n")],
    "CR": [CLEAN.replace("\n", "\r")],
    "semicolons": [CLEAN.replace(",", ";")],
    "tabs": [CLEAN.replace(",", "\t")],
    "spaces": [CLEAN.replace(",", "   ")],
    "padding": [CLEAN.replace(",", " ,\t")],
    "minus signs": [CLEAN.replace("-", "−")],
    "empty rows": ["\n" + CLEAN.replace("\n", "\n,,\n\n")],
    "empty last column": [CLEAN.replace("\n", ",\n")],
    "another case": [CLEAN.replace("y", "Y")],
    "write.csv": [numbered('"","a","b","y"', '"{}"')],
    "write.table": [numbered('"a","b","y"', '"{}"').replace(",", " ")],
    "named rows": [numbered("a,b,y", "row{}")],
    "pandas twice": [numbered("Unnamed: 0,a,b,y")],
    "decimal commas": [CLEAN.replace(",", ";").replace(".", ","), "--decimal", ","],
    "title": ["Results\n\n" + CLEAN, "--skip", 2],
    "utf-16": [CLEAN.encode("utf-16"), "--encoding", "utf-16"],
    "dropped text": [numbered("id,a,b,y", "n{}"), "--drop", "id"],
    "chosen": [numbered("id,a,b,y", "n{}"), "--columns", "a,b"],
}


@pytest.mark.parametrize("form", SAME)
def test_gives_the_clean_bits(read, form):
    data = read(*SAME[form])
    assert (data.features, data.X.tolist(), data.y.tolist()) == (["a", "b"], X, Y)


REFUSED = [
    ("line 2, column 'a'.*--decimal", CLEAN.replace(",", ";").replace(".", ",")),
    ("thousands", "a;y\n1.234;1\n", "--decimal", ","),
    ("title.*--skip 1", "Results\n" + CLEAN),
    ("title.*--skip 1", "Results,,\n" + CLEAN),
    ("line 3, column 'b': the cell is empty", CLEAN.replace(",5,", ",,")),
    ("line 3, column 'y': the cell is empty", CLEAN.replace("6.25", "")),
    ("line 3, column 'b': 'NaN' is a missing", CLEAN.replace(",5,", ",NaN,")),
    ("'1e999' is not a finite", CLEAN.replace(",5,", ",1e999,")),
    ("'TRUE' is not a number", CLEAN.replace(",5,", ",TRUE,")),
    ("'1_0' is not a number", CLEAN.replace(",5,", ",1_0,")),
    ("line 3: 2 cells under 3", CLEAN.replace(",5,", ",")),
    ("line 3: 4 cells under 3", CLEAN.replace(",5,", ",5,5,")),
    ("line 2: 3 cells under 2", CLEAN.replace("a,", "")),
    ("line 2: check the quotation", numbered("id,a,b,y", '"n{}'), "--drop", "id"),
    ("more than one column named 'a'", CLEAN.replace("b", "a")),
    ("--no-header", "\n".join(ROWS)),
    ("no rows", HEADER),
    ("no rows", ""),
    ("--encoding", CLEAN.encode("utf-16")),
    ("--encoding", CLEAN.encode("utf-16-le")),
    ("--target names 'y'", CLEAN.replace("y", "z")),
    ("could mean", "Ab,aB,y\n1,2,3\n", "--drop", "ab"),
    ("named twice", CLEAN, "--columns", "a,y"),
    ("no column left", CLEAN, "--drop", "a,b"),
    ("data row 2, column 'a', is negative", CLEAN, "--sample-weight", "a"),
    ("all zero", "a,s,y\n1,0,2\n", "--sample-weight", "s"),
    ("'b' is negative", CLEAN, "--weights", "1,-1"),
    ("has 3 values", CLEAN, "--weights", "1,1,1"),
    ("'a' is given twice", CLEAN, "--groups", "a,b;a"),
    ("'b' in no group", CLEAN, "--groups", "a=1"),
    ("does not exist", CLEAN, "--groups", "absent.csv"),
]


@pytest.mark.parametrize("case", REFUSED, ids=lambda case: case[0])
def test_names_the_cause(read, case):
    with pytest.raises(ValueError, match=case[0]):
        read(*case[1:])


@given(st.integers(-(10**25), 10**25), st.integers(-340, 280))
def test_a_number_is_the_nearest_float(digits, exponent):
    assert number(f"{digits}e{exponent}", "here", Format()) == float(digits * Fraction(10) ** exponent)


def test_a_table_keeps_every_bit(read):
    frame = pd.DataFrame(
        np.random.default_rng(0).normal(size=(300, 3)) * [1e-200, 1, 1e200], columns=[*"aby"]
    )
    assert np.array_equal(read(frame.to_csv()).X, frame[["a", "b"]])


@pytest.mark.parametrize(
    "text",
    [
        "column,group\nc,one\na,one\nb,two\nz,three\n",
        "a;one\nb;two\nc;one\n",
        '"","column","group"\n"1","a","one"\n"2","b","two"\n"3","c","one"\n',
        "one\ntwo\none\n",
        "group,column\none,a\ntwo,b\none,c\n",
    ],
)
def test_groups_from_a_file_and_their_weights_by_name(read, tmp_path, text):
    (tmp_path / "g.csv").write_text(text)
    data = read("a,b,c,z,y\n1,2,3,4,5\n", "--drop", "z", "--groups", tmp_path / "g.csv", "--weights", "two=0")
    assert (data.groups, data.weights.tolist()) == (["one", "two", "one"], [2**0.5, 0])


def test_npz(tmp_path):
    np.savez(tmp_path / "d.npz", X=X, y=Y, s=[1, 2, 3], feature_names=["a", "b"])
    data = load(tmp_path / "d.npz", "--sample-weight", "s")
    assert (data.features, data.X.tolist(), data.y.tolist()) == (["a", "b"], X, Y)
    assert data.sample_weight.tolist() == [1, 2, 3]
    np.savez(tmp_path / "d.npz", X=np.array(X, dtype=object), y=Y)
    with pytest.raises(ValueError, match="pickled"):
        load(tmp_path / "d.npz")


@pytest.mark.parametrize("first", [0, 1])
def test_svmlight_stays_sparse_and_keeps_its_numbering(tmp_path, first):
    dump_svmlight_file(np.array([[1.5, 0], [0, 2]]), [3, 4], str(tmp_path / "d.svm"), zero_based=not first)
    data = load(tmp_path / "d.svm")
    assert data.features == [f"x{first}", f"x{first + 1}"]
    assert data.X.toarray().tolist() == [[1.5, 0], [0, 2]]


@pytest.mark.parametrize("stored", [np.array, sparse.csc_array])
@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_standardizing_agrees_with_scikit_learn_at_any_scale(stored, scale):
    rng = np.random.default_rng(0)
    design, weights = rng.normal(3, size=(20, 4)) * (rng.random((20, 4)) < 0.7), rng.integers(0, 4, 20) * 1.0
    _, scaling = standardize(stored(design * scale), weights, intercept=True, ddof=0)
    assert scaling.sd / scale == pytest.approx(StandardScaler().fit(design, sample_weight=weights).scale_)


def test_standardizing_leaves_a_constant_column_exactly_constant(read):
    text = "a,b,y\n0.1,1,0\n0.1,2,0\n0.1,3,1\n"
    assert read(text, "--standardize", "--intercept", "--ddof", 1).X.tolist() == [[0, -1], [0, 0], [0, 1]]
    assert read(text, "--standardize", "--ddof", 1).X.tolist() == [[0.1, 1], [0.1, 2], [0.1, 3]]
