"""Grow a tree, then prune it by the chosen method."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from pukeko.learners.trees import pruning
from pukeko.learners.trees.confidence import prune_by_confidence
from pukeko.learners.trees.grower import grow, with_cuts_at_values
from pukeko.learners.trees.impurity import GINI
from pukeko.learners.trees.parameters import Pruning
from pukeko.learners.trees.policy import Policy
from pukeko.models.trees import Nodes
from pukeko.table import Table
from pukeko.table.folds import fold_rows


@dataclass(frozen=True)
class Recipe:
    policy: Policy
    pruning: Pruning = "none"
    confidence: float = 0.25
    subtree_raising: bool = False
    held_out_folds: int = 3
    complexity: float | None = None
    folds: int = 10
    standard_errors: float = 0.0

    def build(self, table: Table, rng: np.random.Generator) -> Nodes:
        schema = table.schema
        policy = self.policy if schema.classes else self.policy._replace(criterion=GINI)
        if self.pruning == "cost_complexity" and self.complexity is None:
            grower = partial(_grow, policy=policy)
            return pruning.grow_at_best_price(table, grower, self.folds, self.standard_errors, rng)
        if self.pruning == "reduced_error" and len(table) >= self.held_out_folds:
            growing, held = next(fold_rows(table, self.held_out_folds, rng))
            return pruning.prune_by_held_out(_grow(table.take(growing), policy), table.take(held))
        nodes = _grow(table, policy)
        match self.pruning:
            case "confidence":
                return prune_by_confidence(nodes, table, self.confidence, self.subtree_raising)
            case "optimistic":
                return pruning.prune_by_errors(nodes, schema, 0.0)
            case "pessimistic":
                return pruning.prune_by_errors(nodes, schema, pruning.PESSIMISTIC_PRICE)
            case "mdl":
                return pruning.prune_by_description_length(nodes, schema)
            case "cost_complexity" if self.complexity is not None:
                price = self.complexity * pruning.training_loss(nodes, schema)[0]
                return pruning.prune_by_errors(nodes, schema, price)
        return nodes


def _grow(table: Table, policy: Policy) -> Nodes:
    nodes = grow(table, policy)
    if not policy.release_8:
        return nodes
    # Pruned or not, C4.5 keeps no subtree that corrects no training error.
    return with_cuts_at_values(pruning.prune_by_errors(nodes, table.schema, 0.0), table)
