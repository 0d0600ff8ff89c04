"""How far each column moves a model's answers."""

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose

from pukeko.evaluation.views.sensitivity import sensitivity_shares
from tests.data import fit
from tests.features.tables import sentences, table_from


def test_a_linear_models_shares_are_those_of_the_variance():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(3000, 3)), columns=list("abc"))
    table = table_from(frame.assign(y=1e200 * (3 * frame.a - frame.b)))
    shares = sensitivity_shares(fit(table, "linear_regression"), table.x)
    assert_allclose(shares, [0.9, 0.1, 0], atol=0.02)


def test_a_date_and_a_text_that_are_noise_come_after_a_weak_signal():
    rng, rows = np.random.default_rng(0), 1500
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(365, size=rows), "D")
    strong, weak = rng.normal(size=rows), rng.integers(2, size=rows)
    frame = pd.DataFrame(
        {"day": days, "note": sentences(rng, rows), "weak": weak, "strong": strong}
    )
    table = table_from(frame.assign(y=strong + weak + rng.logistic(size=rows) > 0.5))
    shares = sensitivity_shares(fit(table, "gradient_boosting"), table.x)
    assert shares[3] > shares[2] > 2 * shares[:2].max()
