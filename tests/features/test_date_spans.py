"""What a model does with dates after those that it learnt from."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from tests.data import fit
from tests.features.tables import table_from

YEAR = 364 * 86_400


def bookings(outcome, rows=400):
    rng = np.random.default_rng(0)
    day, size = rng.integers(180, size=rows), rng.normal(size=rows)
    booked = pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D")
    return pd.DataFrame({"booked": booked, "size": size, "y": outcome(day, size, rng)})


def years_later(table, years):
    return table.x + np.array([years * YEAR, 0])


@pytest.mark.parametrize("algorithm", ["logistic", "naive_bayes", "svm", "mlp", "knn"])
def test_a_model_is_as_good_years_later_if_nothing_has_changed(algorithm):
    table = table_from(bookings(lambda day, size, rng: 3 * size + rng.logistic(size=400) > 2))
    later = fit(table, algorithm).predict(years_later(table, 5))
    assert later[:, 1].mean() == pytest.approx(table.y.mean(), abs=0.07)
    assert (later.argmax(axis=1) == table.y).mean() > 0.8


def test_a_season_is_not_carried_on_as_a_trend():
    frame = bookings(lambda day, size, rng: np.minimum(day, 90) + rng.normal(size=400))
    table = table_from(frame)
    model = fit(table, "linear_regression")
    assert model.predict(years_later(table, 5)).max() < 150


def test_a_steady_trend_in_a_number_is_carried_on():
    table = table_from(bookings(lambda day, size, rng: day + 5 * size + rng.normal(size=400)))
    later = fit(table, "linear_regression").predict(years_later(table, 1))
    assert_allclose(later[:, 0], table.y + 364, rtol=0.05)


def test_a_missing_date_stays_missing():
    table = table_from(bookings(lambda day, size, rng: size > 0))
    made = fit(table, "logistic").step.transform(np.array([[np.nan, 0], [0, 0], [4e9, 0]]))
    assert_allclose(made[:, 0], [np.nan, table.x[:, 0].min(), table.x[:, 0].max()])
