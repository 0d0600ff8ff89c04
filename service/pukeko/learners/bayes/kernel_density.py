from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import Field

from pukeko.arrays import Floats, Ints
from pukeko.features.encoding_fit import Scaling
from pukeko.learners import Learner
from pukeko.learners.neighbours.knn import fit_space
from pukeko.models.neighbours.index import search
from pukeko.models.neighbours.model import Neighbours, Weighting
from pukeko.table import Table
from pukeko.table.folds import holdout_rows

MAX_TRIED_ROWS = 1000
TRIED_NEIGHBOURS = 300
# As multiples of the usual distance to a near row, widest first so that it wins a tie.
TRIED_WIDTHS = 2.0 ** np.arange(1.5, -4.5, -0.5)
# A radius is tried that usually holds each of these numbers of rows.
TRIED_COUNTS = np.array([128, 90, 64, 45, 32, 23, 16, 11, 8, 6, 4, 3, 2, 1])


class KernelDensity(Learner):
    """Bayes' rule on a kernel density of each class, over all features at once.

    Parzen, "On estimation of a probability density function and mode", 1962. Unlike naive Bayes,
    it sees how features act together. Distances are `knn`'s Euclidean ones.

    >>> from pukeko.estimator import Classifier
    >>> from sklearn.datasets import load_iris
    >>> Classifier(KernelDensity()).fit(*load_iris(return_X_y=True)).predict([[6.5, 3, 5.5, 2]])
    array([2])
    """

    algorithm: Literal["kernel_density"] = "kernel_density"
    kernel: Literal["gaussian", "uniform"] = Field(
        default="gaussian",
        description="Rows count by a normal curve of their distance, or alike within a radius: a "
        "class then scores its prior times the share of its rows that lie that near.",
    )
    bandwidth: float | None = Field(
        default=None,
        ge=1e-12,
        le=1e12,
        description="The kernel's standard deviation or radius, in scaled units. Default: the one "
        "with the least Brier score on rows left out.",
    )
    scaling: Scaling = "unit"

    family = "bayes"
    search_space = {"scaling": ["unit", "standard"]}

    def fit(self, table: Table, rng: np.random.Generator) -> Neighbours:
        space = fit_space(table, self.scaling)
        weighting: Weighting = "gaussian" if self.kernel == "gaussian" else "radius"
        model = Neighbours(table.schema, table.x, table.y, table.weights, space, 1, weighting)
        return replace(model, bandwidth=self.bandwidth or _best_bandwidth(model, table, rng))


def _best_bandwidth(model: Neighbours, table: Table, rng: np.random.Generator) -> float:
    if len(table) < 2:
        return 1.0
    tried = np.linspace(0, len(table) - 1, min(len(table), MAX_TRIED_ROWS)).astype(np.int32)
    left_out: Ints | None = tried
    if table.has_row_roles and len((split := holdout_rows(table, 0.3, rng))[1]):
        known, tried = table.sample(split[0]), np.sort(rng.permutation(split[1])[:MAX_TRIED_ROWS])
        model, left_out = replace(model, x=known.x, y=known.y, weights=known.weights), None
    queries = model.space.queries(table.x[tried])
    if model.weighting == "radius":
        widths = _usual_distances(model, queries, left_out, TRIED_COUNTS)
    else:
        # Where most rows have several duplicates, the distances say nothing of a scale.
        usual = _usual_distances(model, queries, left_out, np.array([5]))[0] or 0.3
        widths = usual * TRIED_WIDTHS
    candidates = [replace(model, bandwidth=width) for width in widths.clip(1e-20, 1e20).tolist()]

    errors = np.zeros(len(candidates))
    remaining = tried
    for found in search(model.index, queries, TRIED_NEIGHBOURS, left_out=left_out):
        rows, remaining = np.split(remaining, [len(found.starts)])
        truth = table.labels[rows, np.newaxis] == np.arange(table.schema.outputs)
        for number, candidate in enumerate(candidates):
            misses = candidate.tally(candidate.voters(found)) - truth
            errors[number] += table.weights[rows] @ np.square(misses).sum(axis=1)
    return candidates[errors.argmin()].bandwidth


def _usual_distances(
    model: Neighbours, queries: Floats, left_out: Ints | None, counts: Ints
) -> Floats:
    """For each count, the median over the queries of the distance that holds so many rows."""
    distances = []
    for found in search(model.index, queries, int(counts.max()), left_out=left_out):
        rising = found.distances[np.lexsort((found.distances, found.owners))]
        sizes = np.diff(found.starts, append=len(rising))[:, np.newaxis]
        distances.append(rising[found.starts[:, np.newaxis] + np.minimum(counts, sizes) - 1])
    medians: Floats = np.median(np.concatenate(distances), axis=0)
    return medians
