from collections.abc import Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from pukeko.arrays import Floats, Ints
from pukeko.features.class_cuts import TIE
from pukeko.features.discretizers import midpoint, sorted_columns
from pukeko.kernels import kernel
from pukeko.learners import Learner
from pukeko.models.rules.condition import Condition, is_missing, one_of
from pukeko.models.rules.premises import Premises
from pukeko.models.rules.rule_list import RuleList
from pukeko.table import Table


class _Candidate(NamedTuple):
    """right: the weight that the feature's rules get right. gaps: the cells beside each cut."""

    right: float
    feature: int
    gaps: Floats


class OneR(Learner):
    """Rules on the one feature whose values predict the class best.

    Missing counts as a value, and numbers are cut into intervals. Holte, "Very simple
    classification rules perform well on most commonly used datasets", 1993.

    >>> from pukeko.estimator import Classifier
    >>> from sklearn.datasets import load_iris
    >>> Classifier(OneR()).fit(*load_iris(return_X_y=True)).model_.size()
    {'rules': 4, 'conditions': 3}
    """

    algorithm: Literal["one_r"] = "one_r"
    min_bucket: float = Field(
        default=6,
        gt=0,
        le=1e9,
        description="The fewest rows of its own class that an interval holds, the last aside.",
    )

    family = "rules"
    search_space = {"min_bucket": [2, 4, 6, 12, 24, 48]}

    def fit(self, table: Table, rng: np.random.Generator) -> RuleList:
        total = table.class_weights.sum()
        _, feature, gaps = max(
            self._candidates(table), key=lambda c: (round(c.right / total, 10), -c.feature)
        )
        cells = table.columns[feature]
        if levels := table.schema.levels[feature]:
            conditions = [one_of(feature, [code]) for code in range(levels)]
        else:
            cuts = [midpoint(*gap) for gap in gaps.tolist()]
            conditions = [Condition(feature, *ends) for ends in pairwise([-np.inf, *cuts, np.inf])]
            cells = np.where(np.isnan(cells), np.nan, np.searchsorted(cuts, cells))
        counts = _value_counts(cells, len(conditions), table)
        # The rule for missing values goes first, which keeps the upper limits rising.
        conditions.insert(0, is_missing(feature))
        occurring = np.flatnonzero(counts.any(axis=1))
        premises = Premises.of([*([conditions[at]] for at in occurring.tolist()), []])
        alone = np.vstack([counts[occurring], table.class_weights])
        decided = np.vstack([counts[occurring], np.zeros(counts.shape[1])])
        labels = alone.argmax(axis=1).astype(np.int32)
        return RuleList(table.schema, premises, labels, decided, alone)

    def _candidates(self, table: Table) -> Iterator[_Candidate]:
        schema = table.schema
        for feature in schema.nominal.tolist():
            counts = _value_counts(table.columns[feature], schema.levels[feature], table)
            yield _Candidate(counts.max(axis=1).sum(), feature, np.empty((0, 2)))
        for feature, cells in zip(schema.numeric.tolist(), sorted_columns(table), strict=True):
            _, values, labels, weights, classes = cells
            right, starts = _intervals(values, labels, weights, classes, float(self.min_bucket))
            missing = np.flatnonzero(np.isnan(table.columns[feature]))
            right += np.bincount(table.labels[missing], table.weights[missing], 1).max()
            gaps = np.column_stack([values[starts[1:] - 1], values[starts[1:]]])
            yield _Candidate(right, feature, gaps)


def _value_counts(cells: Floats, levels: int, table: Table) -> Floats:
    """(1 + levels, classes), with missing first."""
    counts = np.zeros((1 + levels, len(table.schema.classes)))
    _count(cells, table.labels, table.weights, counts)
    return counts


@kernel
def _count(cells: Floats, labels: Ints, weights: Floats, counts: Floats) -> None:
    for row in range(len(cells)):
        counts[0 if np.isnan(cells[row]) else 1 + int(cells[row]), labels[row]] += weights[row]


@kernel
def _intervals(
    values: Floats, labels: Ints, weights: Floats, classes: int, min_bucket: float
) -> tuple[float, Ints]:
    """Return the weight that a sorted column's intervals classify correctly, and their starts.

    A bucket closes before a new value, once it is full and that value has a row of another
    class. Adjacent buckets that predict the same class form one interval.
    """
    starts, bucket = np.empty(len(values), dtype=np.int32), np.zeros(classes)
    intervals, start, last_answer, right, fullest = 0, 0, -1, 0.0, 0.0
    for end in range(1, len(values) + 1):
        bucket[labels[end - 1]] += weights[end - 1]
        fullest = max(fullest, bucket[labels[end - 1]])
        if end < len(values) and ((fullest < min_bucket) | (values[end] == values[end - 1])):
            continue
        answer = 0
        while bucket[answer] < fullest * (1 - TIE):
            answer += 1
        ahead = end
        while ahead < len(values) and values[ahead] == values[end] and labels[ahead] == answer:
            ahead += 1
        if end < len(values) and (ahead == len(values) or values[ahead] > values[end]):
            continue
        if answer != last_answer:
            starts[intervals] = start
            intervals += 1
        start, last_answer, right, fullest = end, answer, right + fullest, 0.0
        for label in range(classes):
            bucket[label] = 0.0
    return right, starts[:intervals]
