import json

import numpy as np
import pandas as pd
import pytest

from lassoref.cli.coefficients import Layout, read_coefficients
from lassoref.cli.delimited import Format

FEATURES, COEF = ["age", "blood pressure", "2x"], [1.5, 0, -0.25]
SERIES = pd.Series(COEF, FEATURES)
R_NAMED = '"","s0"\n"(Intercept)",7\n"age",1.5\n"blood.pressure",0\n"X2x",-0.25\n'
R_PRINTED = """4 x 1 sparse Matrix of class "dgCMatrix"
               s0
(Intercept)  7.00
V1           1.50
V2           .
V3          -0.25
"""
BOTH_SCALES = {"scale": "standardized", "coef": [9, 9, 9], "original": {"coef": COEF, "intercept": 7}}


def read(tmp_path, text, features=FEATURES, **layout):
    file = tmp_path / ("c.json" if text[:1] in "[{" else "c.csv")
    file.write_text(text)
    return read_coefficients(file, features, Format(), Layout(**layout))


@pytest.mark.parametrize(
    ("text", "layout", "intercept"),
    [
        ("1.5\n0\n-0.25\n", {}, None),
        ("1.5, 0, -0.25", {}, None),
        ("1.5 0\n-0.25\n", {}, None),
        ("coef\n1.5\n0\n-0.25\n", {"coef_intercept": "7"}, 7),
        ("7\n1.5\n0\n-0.25\n", {"coef_intercept": "first"}, 7),
        ("1.5\n0\n-0.25\n7\n", {"coef_intercept": "last"}, 7),
        ("2x,-0.25\nintercept,7\nAGE,1.5\nblood pressure,0\n", {}, 7),
        ("2x,age,const,blood pressure\n-0.25,1.5,7,0\n", {}, 7),
        ("age,1.5\n2x,-0.25\n", {"omitted_are_zero": True}, None),
        ("coef,name\n1.5,age\n0,blood pressure\n-0.25,2x\n", {}, None),
        (R_NAMED, {}, 7),
        (R_PRINTED, {}, 7),
        (R_PRINTED.replace("V1", "age").replace("V2", "`blood pressure`").replace("V3", "2x"), {}, 7),
        (R_PRINTED.replace("s0", ""), {}, 7),
        (R_NAMED.replace('"",', "").replace(",", " "), {}, 7),
        ('"","s0"\n"(Intercept)",7\n"V1",1.5\n"V2",0\n"V3",-0.25\n', {}, 7),
        ('"","x"\n"1",1.5\n"2",0\n"3",-0.25\n', {}, None),
        (SERIES[::-1].to_csv(), {}, None),
        (SERIES[::-1].to_frame().T.to_csv(), {}, None),
        (SERIES[::-1].reset_index(name="value").to_csv(), {}, None),
        (pd.Series(COEF).to_csv(), {}, None),
        (pd.DataFrame({"s0": SERIES * 2, "s1": SERIES}).to_csv(), {"coef_column": "s1"}, None),
        (json.dumps(COEF), {}, None),
        (json.dumps({"(Intercept)": [7], **SERIES[::-1]}), {}, 7),
        (json.dumps({"features": FEATURES[::-1], "coef": COEF[::-1], "intercept": 7}), {}, 7),
        (json.dumps(BOTH_SCALES), {"coef_scale": "original"}, 7),
    ],
)
def test_reads(tmp_path, text, layout, intercept):
    found = read(tmp_path, text, **layout)
    assert (found.coef.tolist(), found.intercept) == (COEF, intercept)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("7\n1.5\n0\n-0.25\n", "--coef-intercept first"),
        (pd.Series(COEF).to_csv(index=False), "pandas"),
        ("1\n2\n", "has 2 values"),
        ("1,5\n0\n", "--decimal"),
        ("age,1.5\n2x,-0.25\n", "no coefficient for 'blood pressure'"),
        (R_NAMED.replace("age", "aeg"), "line 3 names 'aeg'"),
        (R_NAMED + '"age",2\n', "given twice"),
        (R_NAMED + '"const",2\n', "intercept is given twice"),
        (R_NAMED.replace("1.5", "NA"), "line 3: 'NA' is a missing"),
        (pd.DataFrame({"s0": SERIES, "s1": SERIES}).to_csv(), "--coef-column"),
        ("[1, true, 3]", "value 2: expected a number"),
        ('{"coef": [1, 2, 3], "features": ["age"]}', "as many names"),
        ("My fit\nname,coef\nage,1\n", "title"),
        ("\n", "empty"),
    ],
)
def test_refuses(tmp_path, text, cause):
    with pytest.raises(ValueError, match=cause):
        read(tmp_path, text)


def test_a_feature_called_intercept_is_a_feature(tmp_path):
    found = read(tmp_path, "intercept,1\n(Intercept),2\n", ["intercept"])
    assert (found.coef.tolist(), found.intercept) == ([1], 2)


def test_numpy_files(tmp_path):
    np.save(tmp_path / "c.npy", COEF)
    np.savez(tmp_path / "c.npz", coef=COEF, intercept=7.0)
    for name, intercept in (("c.npy", None), ("c.npz", 7)):
        found = read_coefficients(tmp_path / name, FEATURES, Format(), Layout())
        assert (found.coef.tolist(), found.intercept) == (COEF, intercept)
