"""The conditions of many rules as flat arrays, and the loops that match rows against them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.kernels import kernel
from pukeko.models.rules.condition import Condition
from pukeko.stored import (
    FloatMatrix,
    IntVector,
    Stored,
    require,
    require_dates,
    require_spans,
)
from pukeko.table import Schema, Table

LOW, HIGH, MISSING = range(3)
MAX_WEIGHT = 1e300


@dataclass(frozen=True, eq=False)
class Premises(Stored):
    """Rule r has the conditions from starts[r] up to starts[r + 1].

    features: (conditions,). limits: (conditions, 3), the `low`, `high` and `missing` of each.
    values: the rising codes that condition c allows, from value_starts[c] up to the next start.
    """

    form = "premises"

    starts: IntVector
    features: IntVector
    limits: FloatMatrix
    value_starts: IntVector
    values: IntVector

    @classmethod
    def of(cls, rules: Sequence[Sequence[Condition]]) -> Premises:
        flat = list(chain.from_iterable(rules))
        return cls(
            np.cumsum([0, *map(len, rules)], dtype=np.int32),
            np.array([c.feature for c in flat], dtype=np.int32),
            np.array([(c.low, c.high, c.missing) for c in flat], dtype=np.float64).reshape(-1, 3),
            np.cumsum([0, *(len(c.values) for c in flat)], dtype=np.int32),
            np.array([code for c in flat for code in c.values], dtype=np.int32),
        )

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, rule: int) -> list[Condition]:
        conditions = []
        for at in range(self.starts[rule], self.starts[rule + 1]):
            low, high, missing = self.limits[at].tolist()
            codes = self.values[self.value_starts[at] : self.value_starts[at + 1]].tolist()
            conditions.append(Condition(int(self.features[at]), low, high, tuple(codes), missing))
        return conditions

    def blend(self, x: Floats, outputs: Floats, ordered: bool) -> Floats:
        """Sum `outputs`, (rules, width), for each row, weighted by how far each rule fires."""
        return _blend(x, outputs, ordered, self._ladder, *self._arrays)

    def tally(self, table: Table, ordered: bool) -> Floats:
        """Return the weight of the rows for which each rule fires, as (rules, classes)."""
        counts = np.zeros((len(self), len(table.schema.classes)))
        _tally(table.x, table.labels, table.weights, counts, ordered, self._ladder, *self._arrays)
        return counts

    def firing(self, row: Floats, ordered: bool) -> Floats:
        """Return how far each rule fires for one row, from 0 to 1."""
        shares, first = np.zeros((len(self), 1)), np.zeros(1, dtype=np.int32)
        x = np.array(row, ndmin=2)
        _tally(x, first, np.ones(1), shares, ordered, self._ladder, *self._arrays)
        return shares[:, 0]

    @cached_property
    def _arrays(self) -> tuple[Ints, Ints, Floats, Ints, Ints, Ints]:
        return self.starts, self.features, self.limits, self.value_starts, self.values, self._skips

    @property
    def _skips(self) -> Ints:
        """(conditions,) the next rule to try when a row fails each.

        Rules made from one tree begin alike, and all that repeat the condition are passed over.
        """
        lengths, own = np.diff(self.starts), np.arange(len(self.features))
        rule = np.repeat(np.arange(len(self), dtype=np.int32), lengths)
        # The condition at the same place in the next rule, if that is the same one.
        twin = np.minimum(own + lengths[rule], len(own) - 1)
        is_plain = np.diff(self.value_starts) <= 1
        same = (rule[twin] == rule + 1) & (self.features[twin] == self.features)
        same &= (self.limits[twin] == self.limits).all(axis=1) & is_plain & is_plain[twin]
        last = np.where(same, twin, own)
        for _ in range(len(self).bit_length()):
            last = last[last]
        skips: Ints = rule[last] + 1
        return skips

    @cached_property
    def _ladder(self) -> Floats:
        """The upper limits, if all rules but the last test one feature and those limits rise.

        Matching then skips the rules that lie below a cell: OneR may have very many.
        """
        highs = self.limits[:, HIGH].copy()
        is_ladder = (
            np.array_equal(self.starts[:-1], np.arange(len(highs) + 1))
            and (self.features == self.features[:1]).all()
            and (highs[1:] >= highs[:-1]).all()
        )
        return highs if is_ladder else np.empty(0)

    def check(self) -> None:
        conditions = len(self.features)
        require(self.limits.shape == (conditions, 3), "each condition has three limits")
        require(len(self.value_starts) == conditions + 1, "each condition has its values")
        require_spans(self.starts, conditions)
        require_spans(self.value_starts, len(self.values))
        low, high, missing = self.limits.T
        require(((low <= high) & (low < np.inf)).all(), "limits are in order")
        require(((missing >= 0) & (missing <= 1)).all(), "shares lie between 0 and 1")

    def check_against(self, schema: Schema) -> None:
        require(
            ((self.features >= 0) & (self.features < len(schema.features))).all(),
            "conditions test features that exist",
        )
        levels, sizes = schema.levels[self.features], np.diff(self.value_starts)
        owner = np.repeat(np.arange(len(sizes)), sizes)
        require(((self.values >= 0) & (self.values < levels[owner])).all(), "categories exist")
        require(((np.diff(self.values) > 0) | (np.diff(owner) > 0)).all(), "categories rise")
        # Matching trusts the limits, and a reader the values, so the two must say the same.
        ends = np.full((len(sizes), 2), -np.inf)
        ends[sizes > 0, LOW] = self.values[self.value_starts[:-1][sizes > 0]] - 1
        ends[sizes > 0, HIGH] = self.values[self.value_starts[1:][sizes > 0] - 1]
        require((self.limits[:, :MISSING] == ends)[levels > 0].all(), "limits enclose categories")
        for side in (LOW, HIGH):
            require_dates(schema.features, self.features, self.limits[:, side])


@kernel
def _fire(
    cells: Floats,
    fired: Ints,
    shares: Floats,
    ordered: bool,
    ladder: Floats,
    starts: Ints,
    features: Ints,
    limits: Floats,
    value_starts: Ints,
    values: Ints,
    skips: Ints,
) -> int:
    """List the rules that fire for one row, with their shares, and return how many they are.

    In order, a rule that matches in part leaves the rest of the row to those that follow.
    """
    rule = 0
    if len(ladder) and not np.isnan(cells[features[0]]):
        rule = np.searchsorted(ladder, cells[features[0]]).item()
    count, undecided = 0, 1.0
    while rule < len(starts) - 1:
        share, following = undecided, rule + 1
        for at in range(starts[rule], starts[rule + 1]):
            cell = cells[features[at]]
            if np.isnan(cell):
                share *= limits[at, MISSING]
            elif not limits[at, LOW] < cell <= limits[at, HIGH]:
                share = 0.0
            elif value_starts[at + 1] - value_starts[at] > 1:
                place = value_starts[at]
                while place < value_starts[at + 1] - 1 and values[place] < cell:
                    place += 1
                if values[place] != cell:
                    share = 0.0
            if share == 0:
                following = int(skips[at])
                break
        if share > 0:
            fired[count], shares[count] = rule, share
            count += 1
            if ordered:
                undecided -= share
                if undecided <= 0:
                    break
        rule = following
    return count


@kernel
def _blend(
    x: Floats,
    outputs: Floats,
    ordered: bool,
    ladder: Floats,
    starts: Ints,
    features: Ints,
    limits: Floats,
    value_starts: Ints,
    values: Ints,
    skips: Ints,
) -> Floats:
    blended = np.zeros((len(x), outputs.shape[1]))
    fired, shares = np.empty(len(starts), dtype=np.int32), np.empty(len(starts))
    arrays = starts, features, limits, value_starts, values, skips
    for row in range(len(x)):
        count = _fire(x[row], fired, shares, ordered, ladder, *arrays)
        for at in range(count):
            for output in range(outputs.shape[1]):
                blended[row, output] += shares[at] * outputs[fired[at], output]
    return blended


@kernel
def _tally(
    x: Floats,
    labels: Ints,
    weights: Floats,
    counts: Floats,
    ordered: bool,
    ladder: Floats,
    starts: Ints,
    features: Ints,
    limits: Floats,
    value_starts: Ints,
    values: Ints,
    skips: Ints,
) -> None:
    fired, shares = np.empty(len(starts), dtype=np.int32), np.empty(len(starts))
    arrays = starts, features, limits, value_starts, values, skips
    for row in range(len(x)):
        count = _fire(x[row], fired, shares, ordered, ladder, *arrays)
        for at in range(count):
            counts[fired[at], labels[row]] += shares[at] * weights[row]


def check_counts(rules: int, classes: int, *tables: Floats) -> None:
    """Validate tables of counts. The last line of the last table counts all training rows."""
    for counts in tables:
        require(counts.shape == (rules, classes), "each rule has a count per class")
        require(((counts >= 0) & (counts < MAX_WEIGHT)).all(), "counts are weights")
    everything = tables[-1][-1]
    require(everything.any(), "there were training rows")
    for counts in tables:
        require((counts <= everything * (1 + 1e-6)).all(), "no rule covers more rows than all")
