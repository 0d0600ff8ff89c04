import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.utils.estimator_checks import check_estimator

from pukeko import client
from pukeko.errors import InvalidInput
from pukeko.estimator import Classifier, PukekoWarning, Regressor, as_estimator
from pukeko.table import Column
from pukeko.table.reading import Reading
from tests.data import fit, read_table
from tests.serving import LOANS

FRAME = pd.read_csv(LOANS)
X, Y = FRAME.drop(columns="late"), FRAME["late"]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", [Classifier("logistic"), Regressor("linear_regression")])
def test_it_passes_scikit_learns_own_checks(estimator):
    check_estimator(estimator)


def test_a_frame_gives_the_model_that_its_file_gives():
    table = read_table(LOANS)
    estimator = Classifier("naive_bayes").fit(X, Y)
    schema = estimator.model_.schema
    assert (schema.features, schema.classes) == (table.schema.features, table.schema.classes)
    shuffled = FRAME[FRAME.columns[::-1]]
    assert_allclose(estimator.predict_proba(shuffled), fit(table, "naive_bayes").predict(table.x))
    assert estimator.explain(X[:1])[0]["text"]


def test_dtypes_give_the_types():
    frame = pd.DataFrame(
        {
            "count": pd.array([1, None, 3], "Int64"),
            "flag": [True, None, False],
            "size": pd.Categorical(["s", "l", None], ["s", "m", "l"], ordered=True),
            "code": pd.Categorical([10, 9, 10]),
            "day": pd.to_datetime(["1970-01-02 01:00+01:00", None, "1970-01-01 01:00+01:00"]),
            "empty": [None] * 3,
        }
    )
    model = Regressor({"algorithm": "knn", "k": 1}).fit(frame, [1, 2, 3]).model_
    assert model.schema.features == (
        Column("count", reading=Reading(scale=10)),
        Column("flag", "nominal", ("false", "true")),
        Column("size", "nominal", ("s", "m", "l"), ordered=True, reading=Reading(exact_codes=True)),
        Column("code", "nominal", ("9", "10")),
        Column("day", "date"),
        Column("empty"),
    )
    nan = np.nan
    rows = [[1, 1, 0, 1, 86400, nan], [nan, nan, 2, 0, nan, nan], [3, 0, nan, 1, 0, nan]]
    assert_array_equal(model.inner.x, rows)


def test_a_grid_reaches_nested_parameters_and_takes_numpys_numbers():
    estimator = Classifier({"algorithm": "bagging", "rounds": 2, "base": {"algorithm": "knn"}})
    assert estimator.get_params()["base__k"] == 5
    search = GridSearchCV(estimator, {"base__k": np.array([1, 15])}, cv=3, scoring="neg_log_loss")
    assert search.fit(X, Y).best_estimator_.learner["base"]["k"] == 15


def test_a_regressor_takes_the_defaults_for_regression():
    assert Regressor("bagging").fit(X, X["age"]).score(X, X["age"]) > 0.9


def test_a_wrong_parameter_is_named():
    with pytest.raises(InvalidInput, match="Did you mean 'weighting'"):
        Classifier("knn").set_params(weigting="distance")
    with pytest.raises(ValueError, match="cannot do regression"):
        Regressor("logistic").fit(X, X["age"])


def test_an_unseen_category_is_warned_of():
    estimator = Classifier("naive_bayes").fit(X, Y)
    with pytest.warns(PukekoWarning, match="'tent'") as caught:
        unseen = estimator.predict_proba(X[:1].assign(housing="tent"))
    warning = caught.pop(client.PukekoWarning).message
    assert (warning.code, warning.column) == ("unseen_category", "housing")
    assert_allclose(unseen, estimator.predict_proba(X[:1].assign(housing=None)))


def test_an_export_sorts_its_classes_as_scikit_learns_measures_expect(tmp_path):
    frame = FRAME.assign(late=np.where(Y == "yes", 10, 9))
    frame.to_csv(tmp_path / "loans.csv", index=False)
    table = read_table(tmp_path / "loans.csv")
    model = fit(table, "logistic")
    export = pickle.loads(pickle.dumps(as_estimator("logistic", model)))
    assert model.schema.classes == ("9", "10") and list(export.classes_) == ["10", "9"]
    assert log_loss(frame["late"].astype(str), export.predict_proba(frame)) == pytest.approx(
        log_loss(table.y, model.predict(table.x))
    )
    assert export.score(frame, frame["late"]) == np.mean(
        model.predict(table.x).argmax(1) == table.y
    )


def test_an_export_learns_again_from_its_own_columns_with_their_types():
    table = read_table(LOANS, features=["housing", "income"])
    export = as_estimator("naive_bayes", fit(table, "naive_bayes"))
    # The frame still holds the target, which would be a perfect feature.
    assert_allclose(
        cross_val_score(export, FRAME, Y),
        cross_val_score(Classifier("naive_bayes"), X[["housing", "income"]], Y),
    )
    again = clone(export).fit(X.replace({"housing": {"own": "OWN", "rent": "tent"}}), Y)
    assert again.model_.schema.features[0].values == ("family", "own", "rent", "tent")
