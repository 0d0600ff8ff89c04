import numpy as np
import pytest

from pukeko.learners.rules import part
from tests.data import fit, public_table
from tests.learners.rules.tables import accuracy, default_of, planted, rules_of, table_of


def test_each_rule_is_learnt_on_the_rows_that_earlier_ones_leave():
    table = planted()
    model = fit(table, "part")
    assert rules_of(model)[0] == ("a = 2 and x <= 7", "no"), "a cut lies on a value, as in C4.5"
    assert accuracy(model, planted(seed=1)) == 1
    left = (table.x[:, 0] != 2) | (table.x[:, 3] > 7)
    assert rules_of(fit(table.take(np.flatnonzero(left)), "part")) == rules_of(model)[1:]


def test_the_purest_branch_is_expanded_first_and_the_others_never():
    """Under a = 0 lies the largest leaf of the whole tree, but a = 1 settles the matter first."""
    a, b, y = np.repeat([(0, 0, 0), (0, 1, 1), (1, 0, 1), (1, 1, 0)], [40, 20, 30, 6], axis=0).T
    assert rules_of(fit(table_of(y, a=a, b=b), "part"))[0] == ("a = 1 and b = 0", "yes")


def test_a_split_that_pruning_undoes_gives_no_rule():
    x, y = np.repeat([(0, 0), (0, 1), (1, 0), (1, 1)], [6, 2, 3, 3], axis=0).T
    model = fit(table_of(y, x=x), "part")
    assert (rules_of(model), default_of(model)) == ([], "no")


def test_lower_confidence_and_larger_leaves_give_fewer_rules():
    table = planted(noise=0.2)
    usual = len(rules_of(fit(table, "part")))
    assert len(rules_of(fit(table, "part", confidence=0.01))) < usual
    assert len(rules_of(fit(table, "part", min_leaf=20))) < usual


def test_a_row_that_lacks_a_value_is_shared_between_rules():
    table = table_of([0] * 30 + [1] * 10, x=np.arange(40.0))
    explanation = fit(table, "part").explain(np.array([np.nan]))
    shares = {rule["label"]: rule["share"] for rule in explanation["rules"]}
    assert shares == pytest.approx({"no": 0.75, "yes": 0.25})


def test_a_long_table_keeps_its_upper_tests_for_a_while_and_does_about_as_well(monkeypatch):
    rng = np.random.default_rng(0)
    cells = rng.normal(size=(4, 9000))
    y = (cells[0] * cells[1] + cells[2] > 0) ^ (rng.random(9000) < 0.1)
    cells[rng.random(cells.shape) < 0.02] = np.nan
    table = table_of(y, **dict(zip("abcd", cells, strict=True)), e=rng.integers(8, size=9000))
    train, test = table.take(np.arange(3000)), table.take(np.arange(3000, 9000))
    searched, best_leaf = [], part.best_leaf

    def counting(*arguments):
        searched[-1] += len(arguments[-1].row)
        return best_leaf(*arguments)

    monkeypatch.setattr(part, "best_leaf", counting)
    monkeypatch.setattr(part, "MIN_ROWS_TO_NARROW", 100)
    accuracies = []
    for limit in (3000, 0):
        monkeypatch.setattr(part, "MAX_ROWS_ALWAYS_FROM_ROOT", limit)
        searched.append(0)
        model = fit(train, "part")
        accuracies.append(accuracy(model, test))
        assert (model.counts.argmax(axis=1) == model.labels).mean() > 0.95
    assert searched[1] < 0.9 * searched[0] and accuracies[1] > accuracies[0] - 0.03


def test_the_contact_lens_rules_are_the_published_ones():
    model = fit(public_table("contact-lenses"), "part")
    assert rules_of(model) == [
        ("tear-prod-rate = reduced", "none"),
        ("astigmatism = no", "soft"),
        ("spectacle-prescrip = myope", "hard"),
    ]
    assert default_of(model) == "none"
