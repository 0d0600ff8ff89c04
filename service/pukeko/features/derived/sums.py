"""A weighted sum of numbers, as the oblique tests of a tree need."""

from dataclasses import dataclass

import numpy as np
from pydantic import FiniteFloat

from pukeko.arrays import Floats
from pukeko.features.derived.step import Deriver
from pukeko.stored import require
from pukeko.table import Column
from pukeko.table.schema import number_label


@dataclass(frozen=True, eq=False)
class WeightedSum(Deriver):
    """The sources times their `weights`, added from the first to the last.

    It is missing if any source is, or if it overflows. Its name spells it out exactly.
    """

    form = "weighted_sum"

    weights: tuple[FiniteFloat, ...]

    def columns(self, sources: list[Column]) -> list[Column]:
        require(len(sources) == len(self.weights) > 0, "each term has a weight")
        require(all(source.type == "numeric" for source in sources), "terms are numbers")
        terms = (
            f"{'-' if weight < 0 else '+'} "
            + (source.name if abs(weight) == 1 else f"{number_label(abs(weight))} × {source.name}")
            for source, weight in zip(sources, self.weights, strict=True)
        )
        return [Column(" ".join(terms).removeprefix("+ "))]

    def size(self) -> dict[str, int]:
        return {"terms": len(self.weights)}

    def compute(self, x: Floats) -> Floats:
        cells, total = np.asarray(x), np.zeros(len(x))
        with np.errstate(over="ignore", invalid="ignore"):
            for source, weight in zip(self.sources, self.weights, strict=True):
                total += weight * cells[:, source]
        total[np.isinf(total)] = np.nan
        return total[:, np.newaxis]
