"""Class priors, and each feature's distribution in each class."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.kernels import kernel
from pukeko.models import Form
from pukeko.models.bayes.densities import Densities, log_mixture
from pukeko.stored import FloatMatrix, FloatVector, Nested, require
from pukeko.table import Schema


def feature_places(schema: Schema) -> Ints:
    """(features,) a nominal feature's first line among all values; a numeric one's among those."""
    levels = schema.levels
    places = np.where(levels > 0, np.cumsum(levels) - levels, np.cumsum(levels == 0) - 1)
    return places.astype(np.int32)


class _Arrays(NamedTuple):
    levels: Ints
    places: Ints
    log_priors: Floats
    log_tables: Floats
    log_peaks: Floats
    widths: Floats
    starts: Ints
    centres: Floats
    shares: Floats


@dataclass(frozen=True, eq=False)
class NaiveTables(Form):
    """priors: (classes,).

    tables: (values of all nominal features, classes) P(value | class), by `feature_places`.
    """

    form = "naive_bayes"

    priors: FloatVector
    tables: FloatMatrix
    densities: Nested[Densities]

    @cached_property
    def _arrays(self) -> _Arrays:
        curves = self.densities
        with np.errstate(divide="ignore"):
            return _Arrays(
                self.schema.levels,
                feature_places(self.schema),
                np.log(self.priors),
                np.log(self.tables),
                curves.log_peaks,
                curves.widths,
                curves.starts,
                curves.centres,
                curves.shares,
            )

    def predict(self, x: Floats) -> Floats:
        return _posteriors(self._arrays, x, np.empty((x.shape[1], len(self.priors))))

    def log_likelihoods(self, row: Floats) -> Floats:
        """(features, classes) of one row's values, with 0 for a missing one."""
        logs = np.empty((len(row), len(self.priors)))
        _posteriors(self._arrays, row[np.newaxis], logs)
        return logs

    @property
    def places(self) -> Ints:
        return self._arrays.places

    def size(self) -> dict[str, int]:
        numbers = self.tables.size + self.densities.widths.size + len(self.densities.centres)
        return {"parameters": len(self.priors) + numbers}

    def check(self) -> None:
        schema, classes = self.schema, len(self.schema.classes)
        require(len(self.priors) == classes and self.priors.any(), "each class has a prior")
        require(self.tables.shape == (schema.levels.sum(), classes), "each value has a line")
        require(
            self.densities.widths.shape == (len(schema.numeric), classes),
            "each numeric feature has a density in each class",
        )
        for shares in (self.priors, self.tables):
            require(((shares >= 0) & (shares <= 1)).all(), "probabilities lie between 0 and 1")


@kernel
def _posteriors(model: _Arrays, x: Floats, logs: Floats) -> Floats:
    """(rows, classes). `logs` (features, classes) is left with the last row's log likelihoods."""
    levels, places, log_priors, log_tables, log_peaks, widths, starts, centres, shares = model
    classes = len(log_priors)
    scores = np.empty((len(x), classes))
    for row in range(len(x)):
        for label in range(classes):
            scores[row, label] = log_priors[label]
        for feature in range(len(levels)):
            value, place = x[row, feature], places[feature]
            best = -np.inf
            for label in range(classes):
                if np.isnan(value):
                    log = 0.0
                elif levels[feature]:
                    log = log_tables[place + int(value), label]
                else:
                    width, log = widths[place, label], log_peaks[place, label]
                    first, end = (
                        starts[place * classes + label],
                        starts[place * classes + label + 1],
                    )
                    if end - first == 1:
                        log -= 0.5 * ((value - centres[first]) / width) ** 2
                    else:
                        log += log_mixture(centres, shares, first, end, width, value)
                logs[feature, label] = log
                best = max(best, log)
            # Taking off the best keeps one far value from drowning the others in rounding.
            for label in range(classes):
                scores[row, label] += logs[feature, label] - best if best > -np.inf else best

        best = -np.inf
        for label in range(classes):
            best = max(best, scores[row, label])
        total = 0.0
        for label in range(classes):
            log = scores[row, label] - best if best > -np.inf else log_priors[label]
            scores[row, label] = np.exp(log)
            total += scores[row, label]
        for label in range(classes):
            scores[row, label] /= total
    return scores
