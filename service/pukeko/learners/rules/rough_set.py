from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import accumulate
from operator import and_
from typing import Literal

import numpy as np
from pydantic import Field

from pukeko.learners import Learner
from pukeko.learners.rules.assembly import MaxRules, Rule, ordered_rules, premises_of, up_to
from pukeko.learners.rules.items import Discretizer, Items, bit_set
from pukeko.learners.rules.post_pruning import Pruner, pruned_list
from pukeko.learners.rules.reducts import Partition, find_reduct
from pukeko.learners.trees import parameters
from pukeko.learners.trees.confidence import Confidence
from pukeko.learners.wrappers.discretized import Bins, fit_discretizer
from pukeko.models.rules.rule_list import RuleList
from pukeko.notices import warn
from pukeko.table import Table


class RoughSet(Learner):
    """Finds a reduct, a minimal set of features, and states its certain and possible rules.

    A certain rule holds for every training row that it matches. A possible rule gives the
    commonest class where the rows that it matches disagree. Missing counts as a value.

    >>> from pukeko.estimator import Classifier
    >>> from sklearn.datasets import load_iris
    >>> Classifier(RoughSet()).fit(*load_iris(return_X_y=True)).model_.size()
    {'rules': 6, 'conditions': 6}
    """

    algorithm: Literal["rough_set"] = "rough_set"
    max_features: int = Field(
        default=40, ge=1, le=200, description="The search for a reduct stops here, with a warning."
    )
    max_rules: MaxRules = 2000
    pruning: Literal["confidence", "none"] = Field(
        default="confidence",
        description="`confidence` shortens the rules as `c45_rules` does, so that one stray row "
        "cannot split a good rule. With `none`, certain rules decide every row that they can.",
    )
    confidence: parameters.ConfidenceFactor = 0.05
    discretizer: Discretizer = "mdl"
    bins: Bins = 10

    family = "rules"
    search_space = {"discretizer": ["mdl", "equal_depth"], "bins": [3, 5]}

    def fit(self, table: Table, rng: np.random.Generator) -> RuleList:
        items = Items(table, fit_discretizer(table, self.discretizer, self.bins))
        columns, is_reduct = find_reduct(items, self.max_features)
        if not is_reduct:
            message = (
                f"The search for a reduct stopped at {self.max_features} features, which tell "
                "fewer rows apart than all features do. Raise 'max_features' to go on."
            )
            warn("search_limit", message)
        partition = Partition.by(items, columns)
        rules = up_to(self.max_rules, _minimal_rules(partition, columns))
        if self.pruning == "confidence":
            model = pruned_list(rules, Pruner(table, Confidence.of(self.confidence)), table)
        else:
            default = int(table.class_weights.argmax())
            model = ordered_rules(table, _strongest_first(table, rules), default)

        features = sorted(items.features[columns].tolist())
        names = [table.schema.features[feature].name for feature in features]
        dependency = float(np.average(partition.is_certain, weights=table.weights))
        approximations = {
            name: {
                "lower": float(table.weights[partition.is_certain & (table.labels == label)].sum()),
                "upper": float(table.weights[partition.upper(label)].sum()),
            }
            for label, name in enumerate(table.schema.classes)
        }
        is_certain = np.count_nonzero(model.counts_alone[:-1], axis=1) == 1
        return replace(
            model,
            notes={"kind": tuple("certain" if certain else "possible" for certain in is_certain)},
            findings={"reduct": names, "dependency": dependency, "approximations": approximations},
            remarks=(
                f"Reduct: {', '.join(names) or 'empty'}",
                f"It makes the class of {dependency:.1%} of the rows certain.",
            ),
        )


def _minimal_rules(partition: Partition, columns: list[int]) -> Iterator[Rule]:
    """A rule for each group that no earlier rule covers, heaviest first.

    It drops conditions while it still covers only groups of its own class, and that are
    certain if its own is.
    """
    if not columns:
        return
    items, labels = partition.items, partition.majority()
    rows = np.unique(partition.group, return_index=True)[1]
    codes, is_certain = items.codes[rows], partition.is_certain[rows]
    groups_with = cache(lambda item: bit_set(codes[:, items.column_of[item]] == item))
    off_limits = cache(lambda label, certain: bit_set((labels != label) | (certain & ~is_certain)))
    weights = np.bincount(partition.group, items.table.weights)
    everything, uncertain, covered = (1 << len(rows)) - 1, bit_set(~is_certain), 0
    for group in np.argsort(-weights, kind="stable").tolist():
        if covered >> group & 1:
            continue
        kept = codes[group, columns].tolist()
        forbidden = off_limits(labels[group], is_certain[group])
        while True:
            sets = [groups_with(item) for item in kept]
            before = list(accumulate(sets, and_, initial=everything))
            after = list(accumulate(sets[::-1], and_, initial=everything))[::-1]
            reach = {
                at: wider.bit_count()
                for at in reversed(range(len(kept)))
                if not (wider := before[at] & after[at + 1]) & forbidden
            }
            if not reach or len(kept) == 1:
                break
            del kept[max(reach, key=reach.__getitem__)]
        # Certain groups that a possible rule matches still need rules of their own.
        covered |= before[-1] if is_certain[group] else before[-1] & uncertain
        yield Rule([items.condition([item]) for item in kept], int(labels[group]))


def _strongest_first(table: Table, rules: list[Rule]) -> list[Rule]:
    """Sort certain rules before possible ones, then by support; drop any left with no rows."""
    counts = premises_of(rules).tally(table, ordered=False)[:-1]
    order = np.lexsort((-counts.max(axis=1), np.count_nonzero(counts, axis=1) > 1))
    ranked = [rules[at] for at in order]
    decided = premises_of(ranked).tally(table, ordered=True)[:-1]
    return [rule for rule, counts in zip(ranked, decided, strict=True) if counts.any()]
