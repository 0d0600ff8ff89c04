"""Every learner on tables with dates, many categories and text."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from pukeko.evaluation.protocols import parse_protocol
from pukeko.evaluation.running import evaluate
from pukeko.explain.generic import importance_shares
from pukeko.learners import algorithms, parse_learner
from pukeko.models import View
from tests.data import fit
from tests.features.tables import halves, orders, table_from

CLASSIFIERS = [name for name, kind in algorithms().items() if "classification" in kind.tasks]
QUICK = {
    "auto": {"seconds": 0.5},
    "tuned": {"trials": 2, "folds": 2},
    "genetic_rules": {"generations": 5},
}
THREE_FOLDS = parse_protocol({"method": "cross_validation", "folds": 3})


@pytest.fixture(scope="module")
def shuffled():
    """One table with many near-unique categories and texts, which are easiest to memorise."""
    frame = orders(450)
    rng = np.random.default_rng(1)
    frame["customer"] = [f"c{code}" for code in rng.integers(200, size=len(frame))]
    return table_from(frame.assign(late=rng.permutation(frame.late)), target="late")


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_a_shuffled_target_scores_at_chance(shuffled, name):
    held = evaluate(
        parse_learner({"algorithm": name, **QUICK.get(name, {})}), shuffled, THREE_FOLDS
    )
    # Three and a half standard errors.
    assert roc_auc_score(held.actual, held.outputs[:, 1]) == pytest.approx(0.5, abs=0.1)


@pytest.fixture(scope="module")
def split():
    return tuple(halves(table_from(orders(1600))))


@pytest.mark.parametrize(
    "name",
    [
        "logistic",
        "naive_bayes",
        "random_forest",
        "gradient_boosting",
        "embedding_mlp",
        "svm",
        "bagging",
    ],
)
def test_they_gain_and_speak_of_the_users_columns(split, name):
    train, test = split
    model = fit(train, name)
    plain, plain_test = halves(table_from(orders(1600), derive=()))
    before = roc_auc_score(test.y, fit(plain, name).predict(plain_test.x)[:, 1])
    assert roc_auc_score(test.y, model.predict(test.x)[:, 1]) > max(before + 0.15, 0.82)
    names = [column.name for column in train.schema.features]
    shares = dict(zip(names, importance_shares(model), strict=True))
    assert min(shares["note"], shares["shop"], shares["placed"]) > shares["amount"]
    why = model.explain(test.x[0])
    findings = why.get("contributions", why.get("effects", why.get("evidence", [])))
    assert {own["feature"] for own in findings} <= set(names) and "score(" not in why["text"]
    derived = {own["name"]: own["columns"] for own in model.structure(View())["derived"]}
    assert derived["score(note) for yes"] == ["note"]


def test_contributions_by_column_still_add_up(split):
    train, test = split
    model = fit(train, "gradient_boosting", rounds=30)
    notes = orders(1600).note[800:]
    for row, output, note in zip(test.x[:20], model.predict(test.x), notes, strict=False):
        why, (second, first) = model.explain(row), np.sort(output)
        moved = {own["feature"]: own for own in why["contributions"]}
        total = why["baseline"] + sum(own["contribution"] for own in moved.values())
        assert total == pytest.approx(np.log(first / second))
        assert moved["note"]["value"] == note and len(moved) == len(why["contributions"])


def test_a_path_names_the_columns_behind_its_features(split):
    train, test = split
    model = fit(train, "cart")
    steps = [step for row in test.x[:30] for step in model.explain(row)["path"]]
    assert {(*step["columns"],) for step in steps if "columns" in step} >= {("note",), ("placed",)}
