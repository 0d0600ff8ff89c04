"""The learners that no other beats on every count: the Pareto frontier."""

from collections.abc import Sequence

import numpy as np

from pukeko.arrays import Bools, Floats

# Means this close differ by rounding alone.
_TIE = 1e-9
# Time and memory vary from run to run, so figures within this factor count as equal.
NOISE = 1.25


def beats(merits: Floats, parts: Floats, measured: Sequence[Floats]) -> Bools:
    """Return (learners, learners): whether one is as good as another on all counts, and better.

    merits: (datasets, learners) scores, higher better, and not finite where there is none.
    parts, measured: costs, each (datasets, learners), above zero, and NaN where unknown.

    Scores are compared by their mean and costs by their geometric mean, over the datasets on which
    the other has a score. Having a score on more datasets is one more count.
    """
    scored = np.isfinite(merits)
    counts = [
        (merits, 0),
        (-np.log(parts), 0),
        *((-np.log(own), np.log(NOISE)) for own in measured),
    ]
    found = np.zeros((merits.shape[1],) * 2, dtype=np.bool_)
    for other in np.flatnonzero(scored.any(axis=0)):
        rivals, own = scored[scored[:, other]].all(axis=0), scored[:, other]
        no_worse, better = rivals, scored.sum(axis=0) > own.sum()
        for count, noise in counts:
            known = np.isfinite(count[:, rivals]).all(axis=1) & own
            if known.any():
                means = np.where(rivals, count[known], 0).mean(axis=0)
                lead, tie = means - means[other], noise + _TIE * abs(means[other])
                no_worse, better = no_worse & (lead >= -tie), better | (lead > tie)
        found[:, other] = no_worse & better
    return found
