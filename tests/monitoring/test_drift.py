"""Drift, in seeded simulations and beside worked numbers."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency
from sklearn.metrics import roc_auc_score

from pukeko.io import read_file
from pukeko.io.raw import raw_table
from pukeko.learners import parse_learner
from pukeko.learners.fitting import fit_model
from pukeko.monitoring.drift import compare_shares
from pukeko.monitoring.histograms import Shares
from pukeko.monitoring.performance import Judged, estimate
from pukeko.monitoring.stored_rows import report_on_table
from pukeko.monitoring.summarizing import summarize
from pukeko.serving.predictor import Predictor
from pukeko.table.prepared import Roles, prepare_data
from tests.monitoring.shop import customers


def table_of(rows, seed):
    """With a long tail, mostly zeros, a flag, a time of day, and very many categories."""
    rng, frame = np.random.default_rng(seed), customers(rows, seed).drop(columns="order")
    frame["joined"] += pd.Series(rng.integers(24, size=rows)).map(" {:02}:30".format)
    extra = {
        "spent": rng.lognormal(3, 1.5, rows).round(2),
        "refund": np.where(rng.random(rows) < 0.04, rng.uniform(5, 50, rows).round(2), 0),
        "member": rng.integers(2, size=rows),
        "street": [f"s{number}" for number in rng.zipf(1.3, rows) % 5000],
    }
    return pd.DataFrame(extra).join(frame)


class Watched:
    def __init__(self, folder, frame, **roles):
        self._file = folder / "rows.csv"
        table = prepare_data(self._read(frame), Roles(**roles)).table
        learner = parse_learner({"algorithm": "naive_bayes"})
        model = fit_model(learner, table, np.random.default_rng(1))
        self.reference, self._predictor = summarize(table, model), Predictor(model)

    def _read(self, frame):
        frame.to_csv(self._file, index=False)
        return read_file(self._file).dataset

    def drifted(self, frame):
        rows = raw_table(self._read(frame.drop(columns="churn")))
        report = report_on_table(self._predictor, self.reference, rows, None, None)
        return [column.name for column in report.columns if column.drifted]


@pytest.fixture(scope="module")
def watched(tmp_path_factory):
    return Watched(tmp_path_factory.mktemp("drift"), table_of(3000, 1))


def test_rows_like_the_training_rows_rarely_raise_an_alarm(watched):
    pool, rng = table_of(12_000, 2), np.random.default_rng(1)
    windows = [pool.sample(size, random_state=rng) for size in [200] * 24 + [1000] * 5 + [12_000]]
    assert sum(bool(watched.drifted(window)) for window in windows) <= 1


def test_customers_who_are_scored_again_and_again_raise_none(watched):
    for seed in range(3):
        assert (
            watched.drifted(table_of(100, seed + 5).sample(5000, replace=True, random_state=1))
            == []
        )


def test_a_caller_that_is_stuck_on_one_row_does(watched):
    assert "charges" in watched.drifted(table_of(1, 2).sample(500, replace=True))


def test_new_customers_are_no_drift_for_a_model_of_few(tmp_path):
    def visits(seed):
        people = customers(40, seed)[["order", "plan", "charges", "churn"]]
        return people.loc[people.index.repeat(50)].assign(hour=np.tile(np.arange(50), 40))

    watched = Watched(tmp_path, visits(1), target="churn", group="order")
    everyone = customers(2000, 2).assign(hour=np.tile(np.arange(50), 40))
    assert watched.drifted(everyone) == []


def later(dates, days):
    return dates.astype("datetime64[s]") + pd.Timedelta(days=days)


@pytest.mark.parametrize(
    ("column", "change"),
    [
        *((name, lambda c: c + c.std() / 2) for name in ("charges", "spent", "member", "refund")),
        *((name, lambda c: c * 100) for name in ("spent", "refund")),
        ("charges", lambda c: c * 1.609),
        *((name, lambda c: c.mask(c.index % 10 == 0, "new")) for name in ("plan", "street")),
        *((name, lambda c: None) for name in ("calls", "plan", "joined", "remark")),
        ("joined", lambda c: later(c, -365)),
        ("joined", lambda c: c.str[:10]),
        ("joined", lambda c: "9999-01-01 08:00"),
        ("remark", lambda c: c.str.replace("e", "é")),
        ("remark", lambda c: c + " " + c),
    ],
)
def test_a_change_is_caught_in_its_own_column(watched, column, change):
    window = table_of(1000, 3)
    assert watched.drifted(window.assign(**{column: change(window[column])})) == [column]


@pytest.mark.parametrize("days", [30, 365, 3650])
def test_dates_that_are_merely_later_are_no_drift(watched, days):
    window = table_of(1000, 3)
    assert watched.drifted(window.assign(joined=later(window.joined, days))) == []


def test_a_reference_quotes_no_cell(tmp_path):
    frame = customers(30).assign(charges=np.random.default_rng(1).normal(60, 15, 30).round(6))
    text = Watched(tmp_path, frame).reference.model_dump_json()
    assert not any(f"{charge:.6f}"[:-2] in text for charge in frame.charges)
    assert "broken" not in text


def test_the_distance_is_hellingers_and_the_verdict_the_g_tests():
    counts = np.array([[30.0, 70.0], [45.0, 45.0]])
    p_value = chi2_contingency(counts, correction=False, lambda_="log-likelihood").pvalue
    shares = [Shares(counts[:, :1], counts.sum(axis=1), lambda _: "it")]
    found, missed = (compare_shares(shares, np.ones(2), p_value * f) for f in (1.01, 0.99))
    hellinger = np.linalg.norm(np.sqrt([0.3, 0.7]) - np.sqrt([0.5, 0.5])) / np.sqrt(2)
    assert (found.drifted, missed.drifted) == (True, False)
    assert found.distance == pytest.approx(hellinger, abs=1e-6)
    assert found.change == "50% of it, against 30% in training."


def test_the_estimate_is_the_mean_result_when_classes_fall_by_their_chances():
    rng = np.random.default_rng(1)
    chances = rng.dirichlet([1, 1, 2], 60_000)
    outputs = np.round(chances**2 / (chances**2).sum(axis=1, keepdims=True), 2).clip(0.01)
    labels, costs = outputs.argmax(axis=1), rng.uniform(0, 3, (3, 3))
    actual = (rng.random((len(chances), 1)) > chances.cumsum(axis=1)).sum(axis=1)
    found = estimate(Judged(("a", "b", "c"), labels, outputs, chances, actual), costs)
    areas = [roc_auc_score(actual == code, outputs[:, code]) for code in range(3)]
    assert [found[name] for name in ("accuracy", "auc", "log_loss", "cost")] == pytest.approx(
        [
            np.mean(labels == actual),
            np.average(areas, weights=np.bincount(actual)),
            -np.log(outputs[np.arange(len(actual)), actual]).mean(),
            costs[actual, labels].mean(),
        ],
        rel=0.012,
    )
