import numpy as np
import pytest
from sklearn.metrics import brier_score_loss, recall_score, roc_auc_score

from pukeko.errors import InvalidInput
from pukeko.evaluation.views.costs import cost_view
from pukeko.learners import parse_learner
from pukeko.models.archive import dump_model, load_model
from pukeko.table.prepared import prepare_data
from tests.data import fit
from tests.evaluation.made import dataset, estimated, noisy_line

COSTS = {"yes": {"no": 8}, "no": {"yes": 1}}
BAYES = {"algorithm": "naive_bayes"}
TRAIN, TEST = (prepare_data(noisy_line(1000, seed)).table for seed in (0, 1))


def labels(model):
    return model.choose(model.predict(TEST.x))


def test_it_decides_as_the_cost_view_foretells():
    data = noisy_line(300)
    foretold = cost_view(estimated(data, BAYES), COSTS)
    wrapped = {"algorithm": "cost_sensitive", "base": BAYES, "costs": COSTS}
    found = cost_view(estimated(data, wrapped), COSTS)
    assert found.matrix == foretold.expected_cost.matrix
    assert found.total < foretold.total


def test_it_says_yes_past_elkans_threshold_even_once_saved():
    model = load_model(dump_model(fit(TRAIN, "cost_sensitive", costs=COSTS)))
    assert labels(model).tolist() == (model.predict(TEST.x)[:, 1] > 1 / 9).tolist()


def test_reweighting_is_training_on_rows_weighted_by_their_cost():
    weights = np.where(TRAIN.y == 1, 8.0, 1.0)
    by_hand = fit(TRAIN.reweighted(weights / weights.mean()), "c45")
    model = fit(TRAIN, "cost_sensitive", base={"algorithm": "c45"}, costs=COSTS, method="reweight")
    np.testing.assert_allclose(model.predict(TEST.x), by_hand.predict(TEST.x))


@pytest.mark.parametrize("method", ["expected_cost", "reweight"])
def test_with_no_costs_the_classes_fare_alike(method):
    def gap(model):
        return np.ptp(recall_score(TEST.y, labels(model), average=None))

    assert gap(fit(TRAIN, "cost_sensitive", method=method)) < 0.07 < gap(fit(TRAIN, "logistic"))


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"costs": {"yess": {"no": 1}}}, "Did you mean 'yes'"),
        ({"costs": {"yes": {"no": 1}}}, "predicting 'yes' when the class is 'no'"),
        ({"costs": {"yes": {"no": 0}, "no": {"yes": 0}}, "method": "reweight"}, "No error costs"),
    ],
)
def test_faulty_costs_are_refused_before_training(settings, words):
    with pytest.raises(InvalidInput, match=words):
        parse_learner({"algorithm": "cost_sensitive", **settings}).check(TRAIN)


def echoed(seed):
    """Naive Bayes takes five echoes of one sign for five signs, and is far too sure."""
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=2000)
    sign = y + rng.normal(size=2000)
    echoes = {f"x{n}": sign + rng.normal(scale=0.01, size=2000) for n in range(5)}
    return prepare_data(dataset(**echoes, y=y)).table, 1 / (1 + np.exp(0.5 - sign))


@pytest.mark.parametrize("method", ["sigmoid", "isotonic"])
def test_calibration_recovers_the_true_probabilities(method):
    (train, _), (test, truth) = echoed(0), echoed(1)
    before = fit(train, "naive_bayes").predict(test.x)[:, 1]
    after = fit(train, "calibrated", method=method).predict(test.x)[:, 1]
    assert np.abs(after - truth).mean() < 0.04 < 0.15 < np.abs(before - truth).mean()
    assert roc_auc_score(test.y, after) == pytest.approx(roc_auc_score(test.y, before), abs=0.01)


def test_calibration_learns_from_rows_that_the_base_has_not_seen():
    base = {"algorithm": "knn", "k": 1}
    before, after = (
        brier_score_loss(TEST.y, model.predict(TEST.x)[:, 1])
        for model in (fit(TRAIN, **base), fit(TRAIN, "calibrated", base=base))
    )
    assert after < 0.8 * before
