"""Winnowing: dropping the features that a trial tree does as well without."""

from collections.abc import Callable

import numpy as np

from pukeko.errors import listed
from pukeko.models.trees import Tree
from pukeko.models.trees.nodes import LEAF
from pukeko.notices import warn
from pukeko.table import Table
from pukeko.table.folds import holdout_rows


def winnowed(table: Table, fit: Callable[[Table], Tree], rng: np.random.Generator) -> Table:
    """Return the table with its unhelpful features blanked, so that a model keeps its columns.

    A tree is grown on half of the rows. A feature goes if the tree does not test it, or errs less
    on the other half without it. All stay if a tree of the remaining features errs more.
    """
    growing, held_out = holdout_rows(table, 0.5, rng)
    if not len(growing) or not len(held_out):
        return table
    half, others = table.take(growing), table.sample(held_out)
    tree = fit(half)
    errors = _errors(tree, others)
    tested = np.unique(tree.nodes.feature[tree.nodes.test != LEAF]).tolist()
    kept = [feature for feature in tested if _errors(tree, _blanked(others, [feature])) >= errors]
    dropped = sorted(set(range(len(table.schema.features))).difference(kept))
    if not kept or not dropped or _errors(fit(_blanked(half, dropped)), others) > errors:
        return table
    names = [table.schema.features[feature].name for feature in dropped]
    warn(
        "features_winnowed",
        f"Winnowing left out {len(names)} of {len(names) + len(kept)} features: {listed(names)}.",
    )
    return _blanked(table, dropped)


def _errors(tree: Tree, table: Table) -> float:
    return float(table.weights @ (tree.choose(tree.predict(table.x)) != table.labels))


def _blanked(table: Table, features: list[int]) -> Table:
    x = np.array(table.x)
    x[:, features] = np.nan
    return table.with_features(table.schema, x)
