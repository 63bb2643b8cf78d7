import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, check_estimator

import lassoref as lr
from lassoref.sklearn import GroupBallCV, LassoBallCV, MDLassoCV

ESTIMATORS = LassoBallCV, GroupBallCV, MDLassoCV
COEF = np.array([2.0, -1.0, 0, 0, 0.5, 0])
rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(size=(60, 6)), columns=[*"abcdef"])
y = X @ COEF + 10 + 0.3 * rng.normal(size=60)


@pytest.mark.filterwarnings("ignore:Skipping check check_array_api_input")
@pytest.mark.parametrize("kind", ESTIMATORS)
def test_every_check_of_scikit_learn_passes(kind):
    results = check_estimator(kind(), on_fail=None)
    others = {r["check_name"]: r["exception"] for r in results if r["status"] != "passed"}
    others.pop("check_array_api_input", None)  # scikit-learn skips it unless SCIPY_ARRAY_API is set
    assert not others and len(results) > 50
    check_dataframe_column_names_consistency(kind.__name__, kind())


@pytest.mark.parametrize(
    ("model", "kind", "keywords"),
    [
        (LassoBallCV, lr.LassoBall, {"weights": [0, 1, 2, 1, 1, 1], "fit_intercept": False}),
        (GroupBallCV, lr.GroupBall, {"groups": [*"uuvvww"], "tol": 1e-3, "fit_intercept": True}),
        (MDLassoCV, lr.MDLasso, {"c": 2.0, "fit_intercept": True}),
    ],
)
def test_a_fit_is_that_of_cross_validate_and_is_optimal(model, kind, keywords):
    folds, weights = KFold(4, shuffle=True, random_state=1), np.arange(60) % 3 + 1.0
    fitted = model(cv=folds, **keywords).fit(X, y, sample_weight=weights)
    cv = lr.cross_validate(kind, X, y, folds=folds, sample_weight=weights, **keywords)
    assert {name: getattr(fitted, f"{name}_") for name in cv.best} == pytest.approx(cv.best)
    assert fitted.predict(X) == pytest.approx((X @ cv.coef + cv.intercept).to_numpy())
    assert fitted.cv_result_.problem.feature_names == tuple("abcdef")
    assert lr.check(cv.problem, fitted).status == "pass"
    fitted.coef_ *= 0.9
    assert lr.check(cv.problem, fitted).status == "fail"


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_defaults_find_the_intercept_in_a_pipeline_and_on_sparse_data(kind):
    pipeline = make_pipeline(StandardScaler().set_output(transform="pandas"), kind()).fit(X, y)
    assert list(pipeline[-1].feature_names_in_) == list(X)
    assert pickle.loads(pickle.dumps(pipeline)).score(X, y) > 0.95
    model = kind().fit(sparse.coo_array(X.to_numpy()), y)
    assert [*model.coef_, model.intercept_] == pytest.approx([*COEF, 10], abs=0.2)


def test_a_search_sets_parameters():
    assert GridSearchCV(LassoBallCV(), {"fit_intercept": [False, True]}).fit(X, y).best_index_ == 1


def test_groups_of_one_are_the_lasso():
    assert GroupBallCV(tol=1e-9).fit(X, y).coef_ == pytest.approx(LassoBallCV().fit(X, y).coef_, abs=1e-3)


def test_outliers_sway_the_lasso_and_not_the_md_lasso():
    spoilt = y + 50 * (np.arange(60) % 10 == 0)
    robust = MDLassoCV().fit(X, spoilt)
    assert np.abs(robust.coef_ - COEF).max() < 0.2 < np.abs(LassoBallCV().fit(X, spoilt).coef_ - COEF).max()
    assert robust.row_weights_[::10].sum() < 1e-9 and robust.row_weights_.sum() == pytest.approx(1)


def test_folds_in_every_form():
    splits = list(GroupKFold(3).split(X, groups=np.arange(60) // 5))
    counts = [len(LassoBallCV(cv=cv).fit(X, y).cv_result_.folds) for cv in (None, "loo", splits)]
    assert counts == [5, 60, 3]


def test_a_model_predicts_without_its_training_data():
    model = LassoBallCV().fit(X, y)
    expected = model.predict(X)
    del model.cv_result_
    saved = pickle.dumps(model)
    assert len(saved) < 1000 and (pickle.loads(saved).predict(X) == expected).all()


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (LassoBallCV(cv=100), "100 folds of 60 rows"),
        (LassoBallCV(weights=pd.Series(1.0, index=[*"fedcba"])), "another order"),
        (GroupBallCV(pd.Series([*"uuvvww"], index=[*"fedcba"])), "another order"),
        (GroupBallCV([0, 1]), "one label per column"),
        (MDLassoCV(c=0), "c must be"),
    ],
)
def test_bad_parameters_are_named(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X, y)
