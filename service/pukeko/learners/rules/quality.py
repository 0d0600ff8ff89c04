"""How good a rule is, from the weight of each class among the rows it covers."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import Field
from scipy.special import rel_entr, xlogy

from pukeko.arrays import Floats

Measure = Annotated[
    Literal["likelihood_ratio", "laplace", "m_estimate", "foil_gain"],
    Field(description="What makes one rule better than another."),
]
ImaginaryRows = Annotated[
    float | None,
    Field(
        ge=0,
        le=1e6,
        description="For `m_estimate`: rows of the prior added to every rule, so that more "
        "favours general rules. Null is the number of classes.",
    ),
]


@dataclass(frozen=True, eq=False)
class Quality:
    """A rule quality measure. `whole` holds the class weights of the rows being learnt from."""

    measure: Measure
    whole: Floats
    m: float | None = None

    def of(self, counts: Floats, label: int, parent: Floats | None = None) -> Floats:
        """Score `counts`, (..., classes). FOIL gain is relative to `parent`, or the empty rule."""
        right, covered = counts[..., label], np.maximum(counts.sum(axis=-1), 1e-300)
        classes, prior = len(self.whole), self.whole / self.whole.sum()
        match self.measure:
            case "laplace":
                score = (right + 1) / (covered + classes)
            case "m_estimate":
                m = classes if self.m is None else self.m
                score = (right + m * prior[label]) / (covered + m)
            case "foil_gain":
                before = prior[label] if parent is None else parent[label] / parent.sum()
                score = (xlogy(right, right / covered) - xlogy(right, before)) / np.log(2)
            case "likelihood_ratio":
                seen = prior > 0
                expected = covered[..., np.newaxis] * prior[seen]
                statistic = 2 * rel_entr(counts[..., seen], expected).sum(axis=-1)
                # A rule that avoids its own class is just as surprising, and no use.
                score = statistic * np.sign(right / covered - prior[label])
        return np.asarray(score, dtype=np.float64)
