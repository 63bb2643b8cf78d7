"""A fit with glmnet's defaults, in the files that R writes and with the options that people first try."""

import pytest
from sklearn.linear_model import Lasso

RIGHT = "--intercept --standardize --coef-scale original --alpha 0.1"


@pytest.fixture
def check(run, frame, tmp_path):
    X = frame[[*"abcd"]]
    fit = Lasso(0.1, tol=1e-12).fit(X / X.std(ddof=0), frame.y)
    values = [fit.intercept_, *fit.coef_ / X.std(ddof=0)]

    def check(options, data=frame, names=("(Intercept)", *"abcd"), extra=()):
        rows = [*zip(names, values, strict=True), *extra]
        (tmp_path / "c.csv").write_text('"","s0"\n' + "".join(f'"{name}",{x}\n' for name, x in rows))
        data.to_csv(tmp_path / "r.csv")
        return run(f"check r.csv --target y --coef c.csv {options}")

    return check


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ("--lam 0.1", f"give {RIGHT} as the penalty"),
        ("--intercept --alpha 0.1", "give --standardize --coef-scale original\n"),
        (RIGHT.replace("0.1", "0.3"), "give --alpha 0.1 as the penalty"),
        (RIGHT.replace("original", "standardized"), "other scale, with --coef-scale original"),
    ],
)
def test_wrong_options_are_answered_with_the_right_ones(check, options, advice):
    result = check(options)
    assert (result.exit_code, advice in result.stdout) == (1, True)


def test_a_wrong_fit_is_offered_no_options(check):
    result = check(RIGHT, names=("(Intercept)", *"bacd"))
    assert (result.exit_code, "--" in result.stdout) == (1, False)


def test_lambda_is_not_mistaken_for_lam(check):
    result = check("--lambda 0.1")
    assert (result.exit_code, "glmnet's lambda is --alpha" in result.stderr) == (2, True)


@pytest.mark.parametrize("column", ["a b", "`a b`", "a.b", "X.a.b."])
def test_a_name_that_model_matrix_quotes(check, frame, column):
    assert check(RIGHT, frame.rename(columns={"a": column}), ("(Intercept)", "`a b`", *"bcd")).exit_code == 0


def test_a_factor_is_pointed_to_model_matrix(check, frame):
    result = check(RIGHT, frame.assign(site="north"))
    assert (result.exit_code, "model.matrix" in result.stderr) == (2, True)


def test_a_column_of_ones_does_not_swallow_the_intercept(check, frame):
    data = frame.assign(**{"(Intercept)": 1})
    result = check(RIGHT, data)
    assert (result.exit_code, "--drop" in result.stderr) == (2, True)
    assert check(f"{RIGHT} --drop '(Intercept)'", data).exit_code == 0


@pytest.mark.parametrize(
    ("column", "options"),
    [("(Intercept)", ""), ("X.Intercept.", ""), ("(Intercept)", "--drop '(Intercept)'")],
)
def test_glmnet_fitted_with_that_column_lists_two_intercepts(check, frame, column, options):
    result = check(f"{RIGHT} {options}", frame.assign(**{column: 1}), extra=[("(Intercept)", 0)])
    assert result.exit_code == 0
