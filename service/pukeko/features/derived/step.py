"""The step that adds derived features to a row."""

from abc import ABC, abstractmethod
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from pukeko.arrays import Floats
from pukeko.features.derived.date_spans import DateSpan
from pukeko.features.step import Step
from pukeko.stored import IntVector, Nested, Stored, require
from pukeko.table import Column
from pukeko.table.lazy import as_lazy, in_memory, matrix_of


@dataclass(frozen=True, eq=False)
class Deriver(Stored, ABC):
    """Makes one or more features from the features at the positions `sources`."""

    sources: tuple[int, ...]

    @abstractmethod
    def columns(self, sources: list[Column]) -> list[Column]:
        """Return the features that it makes, named for a reader. Uses `require` on `sources`."""

    @abstractmethod
    def compute(self, x: Floats) -> Floats:
        """Return their cells, (rows, its features), for whole rows."""

    def size(self) -> dict[str, int]:
        """As for a `Step`."""
        return {}


@dataclass(frozen=True, eq=False)
class Derived(Step):
    """The `kept` features, and then those that each deriver makes. No text comes out.

    spans: a kept date that lies outside its span is moved to the nearer end.
    """

    form = "derived"

    kept: IntVector
    derivers: tuple[Nested[Deriver], ...]
    spans: tuple[Nested[DateSpan], ...] = ()

    def output_features(self, features: tuple[Column, ...]) -> tuple[Column, ...]:
        used = [*self.kept.tolist(), *(at for each in self.derivers for at in each.sources)]
        require(bool(used) and min(used) >= 0 and max(used) < len(features), "features exist")
        columns = [features[position] for position in self.kept]
        require(all(column.type != "text" for column in columns), "no text is passed on")
        dates = {place for place, column in enumerate(columns) if column.type == "date"}
        require(all(span.place in dates for span in self.spans), "spans are of kept dates")
        taken = {column.name for column in features}
        for deriver in self.derivers:
            for column in deriver.columns([features[at] for at in deriver.sources]):
                while column.name in taken:
                    column = replace(column, name=column.name + "'")
                taken.add(column.name)
                columns.append(column)
        return tuple(columns)

    def sources(self, features: tuple[Column, ...]) -> list[tuple[int, ...]]:
        kept: list[tuple[int, ...]] = [(position,) for position in self.kept.tolist()]
        return kept + [
            deriver.sources
            for deriver in self.derivers
            for _ in deriver.columns([features[at] for at in deriver.sources])
        ]

    def transform(self, x: Floats) -> Floats:
        made = self.joined(x, [deriver.compute(x) for deriver in self.derivers])
        for span in self.spans:
            made = in_memory(made)
            made[:, span.place] = made[:, span.place].clip(span.first, span.last)
        return made

    def size(self) -> dict[str, int]:
        return dict(sum((Counter(deriver.size()) for deriver in self.derivers), Counter[str]()))

    def joined(self, x: Floats, derived: list[Floats]) -> Floats:
        if (lazy := as_lazy(x)) is not None:
            kept = [lazy.columns[position] for position in self.kept]
            return matrix_of([*kept, *(line for own in derived for line in own.T)], len(x), {})
        return np.ascontiguousarray(np.hstack([np.asarray(x).take(self.kept, axis=1), *derived]))
