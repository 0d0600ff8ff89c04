"""Whether learners rank differently across datasets."""

import math

import numpy as np
from pydantic import BaseModel, Field

from pukeko.arrays import Floats
from pukeko.evaluation.comparison.significance import LEVEL

SHUFFLES = 4999


class Friedman(BaseModel):
    """Null until two learners have results on two datasets."""

    statistic: float | None = Field(description="Chi-square, corrected for ties.")
    p_value: float | None = Field(
        description="For the claim that all rank alike, from shuffling each dataset's ranks."
    )
    critical_difference: float | None = Field(
        description="Mean ranks further apart than this differ at the 5% level: Nemenyi's, or "
        "what the shuffles give if that is more."
    )


def friedman(places: Floats) -> Friedman:
    """Friedman's test of (datasets, learners) ranks, with Nemenyi's critical difference.

    After Demšar, "Statistical comparisons of classifiers over multiple data sets", 2006. His
    tables are for many datasets: on four, they call two equal learners different one time in eight.
    """
    from scipy.stats import studentized_range

    datasets, learners = places.shape
    if datasets < 2 or learners < 2:
        return Friedman(statistic=None, p_value=None, critical_difference=None)
    centred = places - (learners + 1) / 2
    spread = (centred.sum(axis=0) ** 2).sum()
    by_chance = _shuffled_sums(centred)
    as_spread = int(((by_chance**2).sum(axis=1) >= spread).sum())
    widest = studentized_range.ppf(1 - LEVEL, learners, np.inf)
    return Friedman(
        statistic=(learners - 1) * spread / ((centred**2).sum() or 1),
        p_value=(as_spread + 1) / (SHUFFLES + 1),
        critical_difference=max(
            widest * math.sqrt(learners * (learners + 1) / (12 * datasets)),
            np.quantile(np.ptp(by_chance, axis=1), 1 - LEVEL, method="higher") / datasets,
        ),
    )


def _shuffled_sums(ranks: Floats) -> Floats:
    """Return (shuffles, learners) rank sums, with each dataset's ranks permuted at random."""
    rng, sums = np.random.default_rng(0), np.zeros((SHUFFLES, ranks.shape[1]))
    for line in ranks:
        sums += rng.permuted(np.broadcast_to(line, sums.shape), axis=1)
    return sums
