"""One tree as an SQL expression."""

from collections.abc import Iterator

import numpy as np

from pukeko.models.sql.blending import Branch, blended_case, sql_share
from pukeko.models.sql.columns import over_columns
from pukeko.models.sql.values import sql_answer
from pukeko.models.trees.conditions import conditions
from pukeko.models.trees.nodes import LEAF, Nodes, children, parents
from pukeko.table import Schema


def tree_sql(nodes: Nodes, schema: Schema) -> str:
    """One flat CASE, since SQLite cannot parse deep nesting."""
    if nodes.test[0] == LEAF:
        return sql_answer(schema, nodes.value[0])
    cases = [*_divided_row_case(nodes, schema), *_leaf_cases(nodes, schema)]
    return over_columns(schema.features, "\n  ".join(["CASE", *cases]) + "\nEND")


def _leaf_cases(nodes: Nodes, schema: Schema) -> Iterator[str]:
    """A node's heaviest branch comes last and needs no condition.

    That catches a NULL where one branch takes them all, and keeps each WHEN to about lg(rows)
    conditions however deep the tree.
    """
    waiting: list[tuple[int, tuple[str, ...]]] = [(0, ())]
    while waiting:
        node, path = waiting.pop()
        if nodes.test[node] == LEAF:
            answer = sql_answer(schema, nodes.value[node])
            yield f"WHEN {' AND '.join(path)} THEN {answer}" if path else f"ELSE {answer}"
            continue
        below = children(nodes, node)
        heaviest = max(below, key=lambda child: float(nodes.share[child]))
        waiting.append((heaviest, path))
        branches = zip(below, conditions(nodes, node, schema), strict=True)
        waiting.extend(
            (child, (*path, condition.sql()))
            for child, condition in reversed(list(branches))
            if child != heaviest
        )


def _divided_row_case(nodes: Nodes, schema: Schema) -> list[str]:
    """The case of a row that a missing value sends down several branches, if any can be."""
    is_partial = (nodes.share > 0) & (nodes.share < 1)
    dividing = np.unique(nodes.feature[parents(nodes)[is_partial]])
    if not len(dividing):
        return []
    branches = (
        Branch(node, child, sql_share(to.column, to.sql(), float(nodes.share[child])))
        for node in np.flatnonzero(nodes.test != LEAF).tolist()
        for child, to in zip(children(nodes, node), conditions(nodes, node, schema), strict=True)
    )
    leaves = {leaf: nodes.value[leaf] for leaf in np.flatnonzero(nodes.test == LEAF).tolist()}
    return [blended_case(schema, (schema.features[at] for at in dividing), branches, leaves)]
