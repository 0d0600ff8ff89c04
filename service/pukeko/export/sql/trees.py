"""Trees in SQL: one as a CASE that people can read, and many as a sum or a walk."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from pukeko.arrays import Floats
from pukeko.export.forks import NOT_ROUTED, Forks, forks_of
from pukeko.export.sql.answers import answer_of, normalized, softmax
from pukeko.export.sql.conditions import is_among, is_within, lacks_any
from pukeko.export.sql.dialects import Dialect, total
from pukeko.export.sql.query import Query
from pukeko.export.sql.steps import Cells
from pukeko.export.sql.walk import walked
from pukeko.models.trees.booster import Booster
from pukeko.models.trees.branches import Branch, branches_of
from pukeko.models.trees.forest import Forest
from pukeko.models.trees.nodes import LEAF, children
from pukeko.models.trees.tree import Tree
from pukeko.table import Schema

# Larger trees are walked, which is slower for a row, and much quicker for a database to prepare.
MAX_FORKS_WRITTEN = 60_000
# A CASE nests as deep as the logarithm of its leaves, and older SQLite parses only a few levels.
MAX_NODES_OF_A_CASE = 255

_ONE_ROOT = np.zeros(1, dtype=np.int32)


def tree_outputs(model: Tree, query: Query, cells: Cells) -> list[str]:
    forks = forks_of(model.smoothed_nodes, model.schema, _ONE_ROOT)
    return walked(forks, query, cells, model.schema.outputs)


def forest_outputs(model: Forest, query: Query, cells: Cells) -> list[str]:
    forks = forks_of(model.nodes, model.schema, model.roots, values=model.leaves)
    sums = walked(forks, query, cells, model.schema.outputs)
    if not model.schema.classes:
        return [f"{sums[0]} / {len(model.roots)}"]
    return normalized(query, _plus(sums, model.baseline, query.dialect))


def booster_outputs(model: Booster, query: Query, cells: Cells) -> list[str]:
    dialect, schema = query.dialect, model.schema
    forks = forks_of(model.nodes, schema, model.roots, model.slots)
    largest = np.diff(model.roots, append=len(model.nodes.test)).max()
    is_small = len(forks.cut) <= MAX_FORKS_WRITTEN and largest <= MAX_NODES_OF_A_CASE
    if is_small and not len(forks.dividing) and dialect.plans_long_cases:
        trees = np.array([*_cases(forks, dialect, cells, schema)], dtype=object)
        sums = [total(trees[model.slots == slot].tolist()) for slot in range(schema.outputs)]
    else:
        sums = walked(forks, query, cells, schema.outputs)
    scores = _plus(sums, model.baseline.clip(min=-1e300), dialect)
    return softmax(query, scores) if schema.classes else scores


def _plus(sums: list[str], baseline: Floats, dialect: Dialect) -> list[str]:
    starts = map(dialect.double, baseline.tolist())
    return [f"{own} + {start}" for own, start in zip(sums, starts, strict=True)]


def _cases(forks: Forks, dialect: Dialect, cells: Cells, schema: Schema) -> Iterator[str]:
    """Yield each tree as a CASE. A fork's larger side stays in the same one, so it nests little."""
    sides, shares, cuts = forks.sides.tolist(), forks.shares.tolist(), forks.cut.tolist()
    tested = [cells[at].value for at in forks.features[forks.feature]]
    number, values = cache(dialect.number), forks.values[:, 0].tolist()

    @cache
    def leaves(place: int) -> int:
        return 1 if place < 0 else sum(map(leaves, sides[place]))

    def test(fork: int, side: int) -> str:
        cell = tested[fork]
        if forks.offset[fork] != NOT_ROUTED:
            codes = ",".join(map(str, forks.second_codes(fork, schema).tolist())) or "-1"
            known = f"{cell} {'IN' if side else 'NOT IN'} ({codes})"
        elif cuts[fork] == np.inf:
            known = "1 = 0" if side else f"{cell} IS NOT NULL"
        else:
            known = f"{cell} {'>' if side else '<='} {number(cuts[fork])}"
        return f"{cell} IS NULL OR {known}" if shares[fork][side] else known

    def case(place: int) -> str:
        whens = []
        while place >= 0:
            side = int(leaves(sides[place][1]) < leaves(sides[place][0]))
            smaller = sides[place][side]
            then = case(smaller) if smaller >= 0 else number(values[~smaller])
            whens.append(f"WHEN {test(place, side)} THEN {then}")
            place = sides[place][1 - side]
        last = dialect.double(values[~place])
        return f"CASE {' '.join(whens)} ELSE {last} END" if whens else last

    return map(case, forks.roots.tolist())


def tree_answer(model: Tree, query: Query, cells: Cells) -> str:
    """Return one flat CASE, since SQLite cannot parse deep nesting."""
    forks, schema = forks_of(model.smoothed_nodes, model.schema, _ONE_ROOT), model.schema
    cases = [*_leaf_cases(model, query.dialect, cells)]
    if len(cases) == 1:
        return cases[0].removeprefix("ELSE ")
    if len(forks.dividing):
        is_divided = query.let(
            lacks_any([cells[at].value for at in forks.features[forks.dividing]])
        )
        blend = walked(forks, query, cells, schema.outputs, only_if=is_divided)
        cases.insert(0, f"WHEN {is_divided} THEN {answer_of(query, schema, blend)}")
    return "\n  ".join(["CASE", *cases]) + "\nEND"


def _leaf_cases(model: Tree, dialect: Dialect, cells: Cells) -> Iterator[str]:
    """A node's heaviest branch comes last and needs no condition.

    That catches a NULL where one branch takes them all, and keeps each WHEN to about lg(rows)
    conditions however deep the tree.
    """
    nodes, classes = model.smoothed_nodes, model.schema.classes
    waiting: list[tuple[int, tuple[str, ...]]] = [(0, ())]
    while waiting:
        node, path = waiting.pop()
        if nodes.test[node] == LEAF:
            value = nodes.value[node]
            answer = dialect.text(classes[value.argmax()]) if classes else dialect.double(value[0])
            yield f"WHEN {' AND '.join(path)} THEN {answer}" if path else f"ELSE {answer}"
            continue
        below, cell = children(nodes, node), cells[nodes.feature[node]]
        heaviest = max(below, key=lambda child: float(nodes.share[child]))
        waiting.append((heaviest, path))
        for child, branch in reversed(
            [*zip(below, branches_of(nodes, node, model.schema), strict=True)]
        ):
            if child != heaviest:
                test = (
                    is_among(dialect, cell, _codes(branch))
                    if branch.column.is_coded
                    else is_within(dialect, cell, branch.above, branch.at_most)
                )
                waiting.append((child, (*path, test)))


def _codes(branch: Branch) -> list[int]:
    if not branch.negated:
        return [*branch.codes]
    return [code for code in range(len(branch.column.values)) if code not in branch.codes]
