"""The wrapper that answers the class of least expected cost."""

from dataclasses import dataclass

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.metrics.decisions import LARGEST_COST, cheapest
from pukeko.models.wrappers.wrapped import Wrapped
from pukeko.stored import FloatMatrix, require


@dataclass(frozen=True, eq=False)
class LeastCost(Wrapped):
    """Keeps the probabilities, and answers the class of least expected cost.

    costs: (actual, predicted).
    """

    form = "least_cost"

    costs: FloatMatrix

    def choose(self, probabilities: Floats) -> Ints:
        return cheapest(probabilities, self.costs)

    def check(self) -> None:
        super().check()
        require(self.costs.shape == (len(self.schema.classes),) * 2, "each pair has a cost")
        require(self.costs.size > 0, "the target has classes")
        require((np.abs(self.costs) <= LARGEST_COST).all(), "costs are finite")
