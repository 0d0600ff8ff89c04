from dataclasses import replace
from functools import cache
from typing import Literal

import numpy as np
from pydantic import Field

from pukeko.learners import Learner
from pukeko.learners.rules.assembly import Rule, ordered_rules
from pukeko.learners.rules.association import Limits, Mined, mine
from pukeko.learners.rules.items import Discretizer, Items, bit_set
from pukeko.learners.wrappers.discretized import Bins, fit_discretizer
from pukeko.models.rules.rule_list import RuleList
from pukeko.notices import warn
from pukeko.table import Table


class Cba(Learner):
    """Mines association rules that end in a class, and keeps the best that cover the rows.

    Liu, Hsu and Ma, "Integrating classification and association rule mining", 1998.

    >>> from pukeko.estimator import Classifier
    >>> from sklearn.datasets import load_iris
    >>> Classifier(Cba()).fit(*load_iris(return_X_y=True)).model_.size()
    {'rules': 8, 'conditions': 12}
    """

    algorithm: Literal["cba"] = "cba"
    support: float = Field(
        default=0.01,
        gt=0,
        le=1,
        description="The least share of all rows that have a rule's items and its class.",
    )
    confidence: float = Field(default=0.5, ge=0, le=1, description="A rule's least accuracy.")
    max_conditions: int = Field(default=5, ge=1, le=20, description="The most items in a rule.")
    max_itemsets: int = Field(
        default=10_000,
        ge=1,
        le=200_000,
        description="The most itemsets of each length. Past it the most telling are kept, with "
        "a warning.",
    )
    discretizer: Discretizer = "mdl"
    bins: Bins = 10

    family = "rules"
    search_space = {"support": [0.01, 0.03, 0.1], "confidence": [0.5, 0.7, 0.9]}

    def fit(self, table: Table, rng: np.random.Generator) -> RuleList:
        items = Items(table, fit_discretizer(table, self.discretizer, self.bins))
        support = self.support * float(table.class_weights.sum())
        limits = Limits(support, self.confidence, self.max_conditions, self.max_itemsets)
        mined, was_cut = mine(items, limits)
        if was_cut:
            message = (
                f"More than {self.max_itemsets:,} itemsets of one length are frequent, so only "
                "the most telling were pursued. For a complete search, raise 'support' or "
                "'max_itemsets', or lower 'max_conditions'."
            )
            warn("search_limit", message)
        rules = _covering_rules(items, mined)
        model = ordered_rules(table, rules[: _least_error_length(table, rules)])
        return replace(model, findings={"rules_mined": len(mined.labels)})


def _covering_rules(items: Items, mined: Mined) -> list[Rule]:
    """Return, in order, the rules that correctly classify a row that no earlier rule covers."""
    rows_with = cache(lambda item: bit_set(items.codes[:, items.column_of[item]] == item))
    rows_of_class = cache(lambda label: bit_set(items.table.labels == label))
    uncovered = (1 << len(items.table)) - 1
    rules = []
    for padded, label in zip(mined.itemsets.tolist(), mined.labels.tolist(), strict=True):
        itemset = [item for item in padded if item >= 0]
        covered = uncovered
        for item in itemset:
            covered &= rows_with(item)
        if covered & rows_of_class(label):
            rules.append(Rule([items.condition([item]) for item in itemset], label))
            uncovered ^= covered
            if not uncovered:
                break
    return rules


def _least_error_length(table: Table, rules: list[Rule]) -> int:
    """How many rules to keep, with the commonest class of the other rows as the default."""
    model = ordered_rules(table, rules)
    right = model.counts[np.arange(len(rules)), model.labels[:-1]]
    left_over = model.counts[::-1].cumsum(axis=0)[::-1]
    all_right = np.append(0, right.cumsum()) + left_over.max(axis=1)
    return int((all_right / table.class_weights.sum()).round(10).argmax())
