"""One tree as an SQL expression."""

import math
from collections.abc import Iterator

import numpy as np

from pukeko.export.sql.blending import Link, blended_case, sql_share
from pukeko.export.sql.columns import over_columns
from pukeko.export.sql.values import sql_above, sql_answer, sql_at_most, sql_name, sql_value
from pukeko.models.trees.branches import Branch, branches_of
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
    branches_of however deep the tree.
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
        branches = zip(below, branches_of(nodes, node, schema), strict=True)
        waiting.extend(
            (child, (*path, _branch(condition)))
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
        Link(node, child, sql_share(to.column, _branch(to), float(nodes.share[child])))
        for node in np.flatnonzero(nodes.test != LEAF).tolist()
        for child, to in zip(children(nodes, node), branches_of(nodes, node, schema), strict=True)
    )
    leaves = {leaf: nodes.value[leaf] for leaf in np.flatnonzero(nodes.test == LEAF).tolist()}
    return [blended_case(schema, (schema.features[at] for at in dividing), branches, leaves)]


def _branch(branch: Branch) -> str:
    """True for no NULL, and for no category that the model has never seen."""
    name = sql_name(branch.column)
    if branch.column.is_coded:
        codes = branch.codes
        if branch.negated:
            codes = tuple(code for code in range(len(branch.column.values)) if code not in codes)
        values = ", ".join(sql_value(branch.column, code) for code in codes) or "NULL"
        return f"{name} = {values}" if len(codes) == 1 else f"{name} IN ({values})"
    if branch.above == math.inf:
        return "1 = 0"
    bounds = [
        test(branch.column, cell)
        for test, cell in ((sql_above, branch.above), (sql_at_most, branch.at_most))
        if math.isfinite(cell)
    ]
    return " AND ".join(bounds) or f"{name} IS NOT NULL"
