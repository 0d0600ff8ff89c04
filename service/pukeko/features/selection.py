"""The step that keeps some features and drops the rest."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.features.step import Step
from pukeko.stored import IntVector, require
from pukeko.table import Column, Schema, Table


@dataclass(frozen=True, eq=False)
class Selection(Step):
    """kept: the positions of the features that stay."""

    form = "selection"

    kept: IntVector

    def output_features(self, features: tuple[Column, ...]) -> tuple[Column, ...]:
        require(((self.kept >= 0) & (self.kept < len(features))).all(), "kept features exist")
        return tuple(features[position] for position in self.kept)

    def sources(self, features: tuple[Column, ...]) -> list[tuple[int, ...]]:
        return [(position,) for position in self.kept.tolist()]

    def transform(self, x: Floats) -> Floats:
        return x.take(self.kept, axis=1)

    def apply(self, table: Table) -> Table:
        schema = Schema(self.output_features(table.schema.features), table.schema.target)
        x = self.transform(table.x)
        return _Narrowed(
            schema,
            x,
            table.y,
            table.weights,
            groups=table.groups,
            times=table.times,
            whole=table,
            kept=self.kept,
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class _Narrowed(Table):
    """Some columns of a table, which share its sort."""

    whole: Table
    kept: Ints

    @cached_property
    def order(self) -> Ints:
        lines = np.searchsorted(self.whole.schema.numeric, self.kept[self.schema.numeric])
        return self.whole.order[lines]
