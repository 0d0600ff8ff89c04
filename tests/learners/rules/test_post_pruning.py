import numpy as np
import pytest

from pukeko.learners.rules.assembly import Rule
from pukeko.learners.rules.c45_rules import path_rules
from pukeko.learners.rules.post_pruning import Pruner
from pukeko.models import View
from pukeko.models.rules.condition import Condition, one_of
from tests.data import example_table, fit
from tests.learners.rules.tables import PLANTED_RULES, accuracy, planted, rules_of


def accuracy_of(rule, table):
    covered = rule.covers(table)
    return np.mean(table.y[covered] == rule.label) if covered.any() else 0.0


def test_the_loan_rule_loses_single():
    loan = example_table("loan")
    single = one_of(1, [loan.schema.features[1].values.index("single")])
    rule = Rule([single, Condition(2, high=100)], loan.schema.class_index("no"))
    pruned, after = Pruner(loan).prune(rule)
    assert pruned.conditions == [Condition(2, high=100)]
    assert (round(accuracy_of(rule, loan), 4), round(after, 4)) == (0.3333, 0.5714)


def test_pruning_agrees_with_the_definition():
    table, lengths = planted(300, noise=0.2), set()
    pruner = Pruner(table)
    for whole in path_rules(fit(planted(noise=0.2, seed=1), "c45", pruning="none")):
        rule = whole
        while len(kept := list(rule.conditions)) > 1:
            options = [Rule(kept[:at] + kept[at + 1 :], rule.label) for at in range(len(kept))]
            best = max(options, key=lambda option: accuracy_of(option, table))
            if accuracy_of(best, table) < accuracy_of(rule, table):
                break
            rule = best
        pruned, after = pruner.prune(whole)
        assert list(pruned.conditions) == list(rule.conditions)
        assert after == pytest.approx(accuracy_of(rule, table))
        lengths.add(len(whole.conditions) - len(rule.conditions))
    assert lengths >= {0, 1, 2}


def test_the_leaves_of_a_tree_make_rules_that_answer_as_it_does():
    table = planted(noise=0.2)
    tree = fit(table, "c45", pruning="none")
    rules = list(path_rules(tree))
    covers = np.array([rule.covers(table) for rule in rules])
    assert (covers.sum(axis=0) == 1).all()
    labels = np.array([rule.label for rule in rules])[covers.argmax(axis=0)]
    assert (labels == tree.predict(table.x).argmax(axis=1)).all()


@pytest.mark.parametrize("pruning", ["confidence", "reduced_error"])
def test_c45_rules_shed_the_tests_that_a_tree_must_repeat(pruning):
    model = fit(planted(), "c45_rules", pruning=pruning)
    found = {rule for rule in rules_of(model) if rule[1] == "yes"}
    assert found == {(text.replace("7.5", "7"), label) for text, label in PLANTED_RULES}
    assert accuracy(model, planted(seed=1)) == 1


def test_c45_rules_are_fewer_than_the_leaves_and_each_earns_its_place():
    table = planted(noise=0.15)
    rules = fit(table, "c45_rules").structure(View())["rules"]
    assert len(rules) < fit(table, "c45", pruning="none").size()["leaves"] / 2
    assert min(rule["accuracy"] for rule in rules) > 0.5
