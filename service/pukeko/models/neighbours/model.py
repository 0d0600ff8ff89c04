"""The nearest-neighbour model: the stored training rows, and how the nearest ones vote."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.models import Form
from pukeko.models.neighbours.index import TIE, Found, Index, build_index, search
from pukeko.models.neighbours.space import Space
from pukeko.stored import FloatMatrix, FloatVector, Nested, require

Weighting = Literal["uniform", "distance", "squared_distance", "gaussian", "radius"]

# A row whose kernel is this far below the nearest row's, in natural logarithms, is ignored.
NEGLIGIBLE = 20.0


@dataclass(frozen=True, eq=False)
class Neighbours(Form):
    """x: (rows, features), y and weights: (rows,), as in the training table.

    k: how many rows vote. Rows tied at the k-th distance share the places that are left.
    weighting: with "gaussian", every row votes, by a normal curve of width `bandwidth`. With
        "radius", the rows within `bandwidth` vote alike, or the nearest if none is that near.
    """

    form = "neighbours"

    x: FloatMatrix
    y: FloatVector
    weights: FloatVector
    space: Nested[Space]
    k: int
    weighting: Weighting = "uniform"
    bandwidth: float = 1.0

    @cached_property
    def index(self) -> Index:
        """The search index. Quick to build, so never stored: an archive could hold a wrong one."""
        return build_index(self.space, self.x, self.schema.levels)

    @property
    def counts_to_k(self) -> bool:
        """Whether `k` says which rows vote, or else `bandwidth`."""
        return self.weighting not in ("gaussian", "radius")

    def predict(self, x: Floats) -> Floats:
        return self._answers(x, None)

    def predict_left_out(self, rows: Ints) -> Floats:
        """Return leave-one-out predictions for these training rows."""
        return self._answers(self.x[rows], rows)

    def find(self, x: Floats, left_out: Ints | None = None) -> Iterator[Found]:
        return self.search(self.space.queries(x), left_out)

    def search(self, queries: Floats, left_out: Ints | None = None) -> Iterator[Found]:
        """As `find`, for rows that `Space.queries` has scaled."""
        # A root's square may fall just short, and a row that lies on the circle has a vote.
        reach = {"gaussian": 2 * NEGLIGIBLE, "radius": (1 + TIE) ** 2}.get(self.weighting, 0.0)
        runs = search(self.index, queries, self.k, reach * self.bandwidth**2, left_out)
        return map(self.voters, runs)

    def voters(self, found: Found) -> Found:
        """Return those of the rows found that have a vote."""
        if self.weighting != "radius":
            return found
        starts, owners, rows, distances = found
        radius = np.maximum(np.minimum.reduceat(distances, starts), self.bandwidth)
        near = distances <= radius[owners] * (1 + TIE)
        starts = np.searchsorted(owners[near], np.arange(len(starts))).astype(np.int32)
        return Found(starts, owners[near], rows[near], distances[near])

    def tally(self, found: Found) -> Floats:
        """Return each query's class shares or weighted mean, as (queries, outputs)."""
        votes, targets, outputs = self.votes(found), self.y[found.rows], self.schema.outputs
        if not self.schema.classes:
            return np.add.reduceat(votes * targets, found.starts)[:, np.newaxis]
        cells = found.owners * np.intp(outputs) + targets.astype(np.intp)
        totals = np.bincount(cells, votes, len(found.starts) * outputs).reshape(-1, outputs)
        # Rounding must neither settle a tied vote nor lift a unanimous one above 1.
        shares: Floats = totals.astype(np.float64).round(12)
        return shares

    def size(self) -> dict[str, int]:
        return {"rows": len(self.y)}

    def check(self) -> None:
        rows, levels = len(self.y), self.schema.levels
        require(rows > 0 and len(levels) > 0, "there are rows and features")
        require(self.x.shape == (rows, len(levels)), "each row has each feature")
        require(np.array_equal(self.space.nominal, levels > 0), "the space has these features")
        require(np.isfinite(self.y).all() and not np.isinf(self.x).any(), "cells are finite")
        require(len(self.weights) == rows and (self.weights > 0).all(), "each row has a weight")
        require(np.isfinite(self.weights.sum()), "weights are finite")
        require(self.k >= 1 and 1e-30 <= self.bandwidth <= 1e30, "k and bandwidth are in range")
        if self.weighting == "radius":
            require(bool(self.schema.classes), "a neighbourhood counts classes")
            require(self.space.distance == "euclidean", "a neighbourhood is round")
        for column, cells in zip(
            (*self.schema.features, self.schema.target), (*self.x.T, self.y), strict=True
        ):
            if column.values:
                require(not ((cells < 0) | (cells >= len(column.values))).any(), "codes are known")

    def _answers(self, x: Floats, left_out: Ints | None) -> Floats:
        runs = [self.tally(found) for found in self.find(x, left_out)]
        return np.concatenate(runs) if runs else np.empty((0, self.schema.outputs))

    def votes(self, found: Found) -> Floats:
        """Return the vote of each (query, neighbour) pair; a query's votes sum to 1."""
        starts, owners, rows, distances = found
        votes = self.weights[rows]
        if self.counts_to_k and len(rows) > self.k * len(starts):
            # Costs within `TIE` were found as ties, and some costs are squares.
            tied = distances * (1 + TIE) >= np.maximum.reduceat(distances, starts)[owners]
            places = np.maximum(self.k - np.bincount(owners, ~tied), 1)
            votes *= np.where(tied, np.minimum(places / np.bincount(owners, tied), 1)[owners], 1)
        if self.weighting not in ("uniform", "radius"):
            nearest = np.minimum.reduceat(distances, starts)[owners]
            if self.weighting == "gaussian":
                votes *= np.exp((nearest**2 - distances**2) / (2 * self.bandwidth**2))
            else:
                # Relative to the nearest, so that exact matches take the whole vote.
                ratios = np.divide(nearest, distances, out=np.ones(len(rows)), where=distances > 0)
                votes *= ratios if self.weighting == "distance" else ratios**2
        shares: Floats = votes / np.add.reduceat(votes, starts)[owners]
        return shares
