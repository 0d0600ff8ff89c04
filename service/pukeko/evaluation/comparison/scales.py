"""Putting learners' merits on each dataset on a scale that lets datasets be averaged."""

from typing import Literal

import numpy as np

from pukeko.arrays import Floats
from pukeko.metrics.measures import mean_of_defined

Scale = Literal["extremes", "places"]


def relative(merits: Floats) -> Floats:
    """Scale (datasets, learners) merits to R: 1 for a dataset's highest, 0 for its lowest.

    A merit of minus infinity is a failure, and NaN is a learner that takes no part.
    """
    known = np.isfinite(merits)
    best = merits.max(axis=1, where=known, initial=-np.inf, keepdims=True)
    worst = merits.min(axis=1, where=known, initial=np.inf, keepdims=True)
    spread = np.broadcast_to(best > worst, merits.shape) & known
    relatives = np.where(known, 0.5, np.where(np.isnan(merits), np.nan, 0))
    line = np.nonzero(spread)[0]
    relatives[spread] = (merits[spread] - worst[line, 0]) / (best[line, 0] - worst[line, 0])
    return relatives


def places(merits: Floats) -> Floats:
    """(datasets, learners) 1 for a dataset's highest merit. Ties share their places."""
    mine, theirs = merits[:, :, np.newaxis], merits[:, np.newaxis, :]
    shared = (theirs > mine).sum(axis=2) + ((theirs == mine).sum(axis=2) + 1) / 2
    return np.where(np.isnan(merits), np.nan, shared)


def success_rank(merits: Floats, scale: Scale) -> Floats:
    """Return each learner's S, from 0 for always worst to 1 for always best.

    By `extremes` it is 0.5 + (times best - times worst) / (2 * datasets). By `places` it follows
    the mean place, so it orders learners as Friedman's test does.
    """
    if scale == "places":
        entrants = (~np.isnan(merits)).sum(axis=1, keepdims=True)
        points = (entrants + 1 - 2 * places(merits)) / np.maximum(entrants - 1, 1)
    else:
        relatives = relative(merits)
        points = np.where(np.isnan(relatives), np.nan, 1.0 * (relatives == 1) - (relatives == 0))
    return 0.5 + mean_of_defined(points.T) / 2
