from collections.abc import Iterator
from typing import Literal

import numpy as np
from pydantic import Field

from pukeko.learners import Learner
from pukeko.learners.rules.assembly import Rule
from pukeko.learners.rules.post_pruning import AS_OBSERVED, Pruner, pruned_list
from pukeko.learners.trees import parameters
from pukeko.learners.trees.c45 import C45
from pukeko.learners.trees.confidence import Confidence
from pukeko.models.rules.condition import Condition, one_of
from pukeko.models.rules.rule_list import RuleList
from pukeko.models.trees import Tree
from pukeko.models.trees.branches import branches_of
from pukeko.models.trees.nodes import LEAF, children
from pukeko.table import Table
from pukeko.table.folds import fold_rows


class C45Rules(Learner):
    """A rule for each leaf of a C4.5 tree, each then shortened, and the most accurate first.

    Quinlan, "C4.5: Programs for Machine Learning", 1993, chapter 5.

    >>> from pukeko.estimator import Classifier
    >>> from sklearn.datasets import load_iris
    >>> Classifier(C45Rules()).fit(*load_iris(return_X_y=True)).model_.size()
    {'rules': 5, 'conditions': 5}
    """

    algorithm: Literal["c45_rules"] = "c45_rules"
    pruning: Literal["confidence", "reduced_error"] = Field(
        default="confidence",
        description="The accuracy by which rules are shortened and sorted: a lower confidence "
        "limit on the training rows, or that on rows held out from the tree.",
    )
    confidence: parameters.ConfidenceFactor = 0.25
    held_out_folds: parameters.HeldOutFolds = 3
    min_leaf: parameters.MinLeaf = 2.0

    family = "rules"
    search_space = parameters.PRUNING_SPACE

    def fit(self, table: Table, rng: np.random.Generator) -> RuleList:
        growing, judging, confidence = table, table, Confidence.of(self.confidence)
        if self.pruning == "reduced_error" and len(table) > 1:
            growing, judging = map(table.take, next(fold_rows(table, self.held_out_folds, rng)))
            confidence = AS_OBSERVED
        tree = C45(pruning="none", min_leaf=self.min_leaf).fit(growing, rng)
        return pruned_list(path_rules(tree), Pruner(judging, confidence), table)


def path_rules(tree: Tree, to_inner_nodes: bool = False) -> Iterator[Rule]:
    """Yield a rule for each leaf, or node, that rows reach. Missing values meet no condition."""
    nodes = tree.nodes
    waiting: list[tuple[int, tuple[Condition, ...]]] = [(0, ())]
    while waiting:
        node, path = waiting.pop()
        is_leaf = nodes.test[node] == LEAF
        if (is_leaf or to_inner_nodes) and path and nodes.weight[node] > 0:
            yield Rule(path, int(nodes.value[node].argmax()))
        if is_leaf:
            continue
        feature = int(nodes.feature[node])
        branches = zip(children(nodes, node), branches_of(nodes, node, tree.schema), strict=True)
        for child, branch in reversed(list(branches)):
            interval = Condition(feature, branch.above, branch.at_most)
            test = one_of(feature, branch.codes) if branch.codes else interval
            waiting.append((child, (*path, test)))
