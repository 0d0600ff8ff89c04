from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from pukeko.arrays import Floats, Ints
from pukeko.errors import quoted
from pukeko.features.discretizers import SortedColumn, find_cuts, midpoint, sorted_columns
from pukeko.learners import Learner
from pukeko.learners.trees import parameters
from pukeko.learners.trees.grower import grow_from
from pukeko.learners.trees.impurity import CHI_SQUARE
from pukeko.learners.trees.policy import MERGED, Policy, depth_limit
from pukeko.learners.trees.rows import data_of, rows_of
from pukeko.models.trees.nodes import BANDED, ROUTED, Nodes
from pukeko.models.trees.tree import Tree
from pukeko.notices import warn
from pukeko.table import Column, Table

# Merging takes time with the cube of the number of values.
MAX_VALUES = 50


class Chaid(Learner):
    """A tree by chi-square tests, whose branches are groups of values that behave alike.

    Kass, "An Exploratory Technique for Investigating Large Quantities of Categorical Data" (1980).
    Numeric features are first cut into bands of equal depth; only neighbouring bands merge.

    >>> from pukeko.estimator import Classifier
    >>> from sklearn.datasets import load_iris
    >>> Classifier(Chaid()).fit(*load_iris(return_X_y=True)).model_.size()
    {'leaves': 6, 'nodes': 8, 'depth': 2}
    """

    algorithm: Literal["chaid"] = "chaid"
    significance: float = Field(
        default=0.05,
        gt=0,
        le=1,
        description="The greatest Bonferroni-adjusted p-value for which a node is split.",
    )
    merge_significance: float = Field(
        default=0.05,
        gt=0,
        le=1,
        description="Two values merge while the p-value of their difference is above this.",
    )
    bins: int = Field(
        default=10, ge=2, le=MAX_VALUES, description="The bands of each numeric feature."
    )
    min_leaf: float = Field(
        default=2.0,
        gt=0,
        le=1e9,
        description="A group with fewer rows, by weight, joins the one most like it.",
    )
    max_depth: parameters.MaxDepth = None

    family = "trees"
    search_space = {"significance": [0.01, 0.05, 0.2], "min_leaf": [2, 5, 15]}

    def fit(self, table: Table, rng: np.random.Generator) -> Tree:
        columns = np.full_like(table.columns, np.nan)
        numbers = sorted_columns(table)
        codings = [
            _pooled(column, cells, table.weights)
            if column.is_coded
            else _banded(next(numbers), self.bins)
            for column, cells in zip(table.schema.features, table.columns, strict=True)
        ]
        for coding, cells, codes in zip(codings, table.columns, columns, strict=True):
            known = ~np.isnan(cells)
            codes[known] = coding.apply(cells[known])
        data = data_of(table)
        data = data._replace(
            columns=columns,
            levels=np.array([coding.levels for coding in codings], dtype=np.int32),
            ordered=data.ordered | (data.levels == 0),
        )
        policy = Policy(
            CHI_SQUARE,
            MERGED,
            self.min_leaf,
            max_depth=depth_limit(self.max_depth),
            max_p=self.significance,
            merge_p=self.merge_significance,
        )
        nodes = grow_from(data, rows_of(table, sort=False), policy)
        return Tree(table.schema, _decode_tests(nodes, codings), "CHAID tree")


class _Coding(NamedTuple):
    """A feature as a few codes: a number's band among `cuts`, or else `codes[category]`."""

    cuts: Floats
    codes: Ints

    @property
    def levels(self) -> int:
        return int(self.codes.max(initial=len(self.cuts))) + 1

    def apply(self, cells: Floats) -> Ints:
        if len(self.codes):
            return self.codes[cells.astype(np.int32)]
        return np.searchsorted(self.cuts, cells).astype(np.int32)


def _banded(cells: SortedColumn, bins: int) -> _Coding:
    """A band for each value where they are few, else bands of equal depth."""
    values = cells.values
    steps = np.flatnonzero(values[1:] > values[:-1])
    if len(steps) < bins:
        cuts = np.array([midpoint(values[step], values[step + 1]) for step in steps])
    else:
        cuts = find_cuts(cells, "equal_depth", bins)
    return _Coding(cuts, np.empty(0, dtype=np.int32))


def _pooled(column: Column, cells: Floats, weights: Floats) -> _Coding:
    known, codes = ~np.isnan(cells), np.arange(len(column.values))
    totals = np.bincount(cells[known].astype(np.int32), weights[known], len(codes))
    if (present := np.count_nonzero(totals)) > MAX_VALUES:
        warn(
            "values_pooled",
            f"{quoted(column.name)} has {present:,} values, and CHAID compares at most "
            f"{MAX_VALUES}, so {'neighbours' if column.ordered else 'the rarest'} were pooled.",
            column.name,
        )
        if column.ordered:
            codes = (np.cumsum(totals) - totals) * MAX_VALUES // totals.sum()
        else:
            codes = np.argsort(np.argsort(-totals, kind="stable"))
        codes = np.minimum(codes, MAX_VALUES - 1)
    return _Coding(np.empty(0), codes.astype(np.int32))


def _decode_tests(nodes: Nodes, codings: list[_Coding]) -> Nodes:
    """Convert tests on codes back to tests on the table's original numbers and categories."""
    routes: list[int] = []
    cuts: list[float] = []
    for node in np.flatnonzero(nodes.test == ROUTED):
        coding = codings[nodes.feature[node]]
        by_code = nodes.routes[nodes.offset[node] :][: coding.levels]
        if len(coding.codes):
            nodes.offset[node] = len(routes)
            routes.extend(by_code[coding.codes])
        else:
            nodes.test[node], nodes.offset[node] = BANDED, len(cuts)
            cuts.extend(coding.cuts[np.diff(by_code) > 0])
    return nodes._replace(routes=np.array(routes, np.int32), cuts=np.array(cuts, np.float64))
