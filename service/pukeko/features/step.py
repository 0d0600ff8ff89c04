"""What every fitted preprocessing step can do."""

from abc import ABC, abstractmethod

from pukeko.arrays import Floats
from pukeko.stored import Stored
from pukeko.table import Column, Schema, Table


class Step(Stored, ABC):
    """Fitted preprocessing: a map from rows of some features to rows of others."""

    @abstractmethod
    def output_features(self, features: tuple[Column, ...]) -> tuple[Column, ...]:
        """The columns that come out, named for a reader. Uses `require` on what goes in."""

    @abstractmethod
    def sources(self, features: tuple[Column, ...]) -> list[tuple[int, ...]]:
        """For each output feature, the input features from which it is made."""

    @abstractmethod
    def transform(self, x: Floats) -> Floats:
        """(rows, input features) to (rows, output features)."""

    def size(self) -> dict[str, int]:
        """Counts of what it adds to a model for a reader to take in."""
        return {}

    def apply(self, table: Table) -> Table:
        schema = Schema(self.output_features(table.schema.features), table.schema.target)
        return table.with_features(schema, self.transform(table.x))
