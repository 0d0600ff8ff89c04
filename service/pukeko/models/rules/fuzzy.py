"""Rules over overlapping sets, whose answer changes smoothly with every number."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.kernels import kernel
from pukeko.models import Form
from pukeko.models.rules.premises import check_counts
from pukeko.stored import (
    FloatMatrix,
    FloatVector,
    IntVector,
    require,
    require_dates,
    require_spans,
)

SET_NAMES = {
    2: ("low", "high"),
    3: ("low", "medium", "high"),
    4: ("very low", "low", "high", "very high"),
    5: ("very low", "low", "medium", "high", "very high"),
}
# The class priors always have this strength, so predictions tend to them as rules stop firing.
DEFAULT_STRENGTH = 0.02
_STRENGTHS_AT_ONCE = 1_000_000


@dataclass(frozen=True, eq=False)
class FuzzyRuleSet(Form):
    """A rule's strength is its certainty times the product of its memberships.

    peaks: where each set of a numeric feature is 1, and its neighbours have fallen to 0. Those of
        feature f rise from peak_starts[f] up to peak_starts[f + 1].
    features, sets: (conditions,) those of rule r from starts[r] on. A category is its own set.
    labels, certainties: (rules,).
    counts: (rules + 1, classes) the training weight of each, by membership, and last of all rows.
    """

    form = "fuzzy_rules"

    peak_starts: IntVector
    peaks: FloatVector
    starts: IntVector
    features: IntVector
    sets: IntVector
    labels: IntVector
    certainties: FloatVector
    counts: FloatMatrix

    def predict(self, x: Floats) -> Floats:
        step = max(_STRENGTHS_AT_ONCE // len(self.counts), 1)
        totals = np.tile(self.default_strengths, (len(x), 1))
        for start in range(0, len(x), step):
            totals[start : start + step] += self.memberships(x[start : start + step]) @ self.votes
        totals /= totals.sum(axis=1, keepdims=True)
        return totals

    def memberships(self, x: Floats) -> Floats:
        """Return (rows, rules) degrees of membership. A missing value belongs to no set."""
        return _memberships(x, self.starts, self.features, self.triangles)

    def size(self) -> dict[str, int]:
        return {"rules": len(self.labels) + 1, "conditions": len(self.features)}

    def check(self) -> None:
        rules, levels, classes = len(self.labels), self.schema.levels, len(self.schema.classes)
        require(len(self.starts) == rules + 1, "each rule has its conditions")
        require(len(self.peak_starts) == len(levels) + 1, "each feature has its peaks")
        require_spans(self.starts, len(self.features))
        require_spans(self.peak_starts, len(self.peaks))
        require(np.isfinite(self.peaks).all(), "peaks are finite")
        owners = np.repeat(np.arange(len(levels), dtype=np.int32), np.diff(self.peak_starts))
        require(not levels[owners].any(), "only numbers have peaks")
        require_dates(self.schema.features, owners, self.peaks)
        for start, end in pairwise(self.peak_starts):
            peaks = self.peaks[start:end]
            require(len(peaks) in (0, *SET_NAMES), "every set has a name")
            require((peaks[1:] > peaks[:-1]).all(), "peaks rise")
        require(len(self.sets) == len(self.features), "each condition has a set")
        require(((self.features >= 0) & (self.features < len(levels))).all(), "features exist")
        sets = np.where(levels, levels, np.diff(self.peak_starts))[self.features]
        require(((self.sets >= 0) & (self.sets < sets)).all(), "sets exist")
        require(((self.labels >= 0) & (self.labels < classes)).all(), "classes exist")
        require(len(self.certainties) == rules, "each rule has a certainty")
        require(((self.certainties >= 0) & (self.certainties <= 1)).all(), "certainties are shares")
        check_counts(rules + 1, classes, self.counts)

    @cached_property
    def default_strengths(self) -> Floats:
        return np.asarray(self.counts[-1] / self.counts[-1].sum() * DEFAULT_STRENGTH)

    @cached_property
    def votes(self) -> Floats:
        votes = np.zeros((len(self.labels), len(self.schema.classes)))
        votes[np.arange(len(votes)), self.labels] = self.certainties
        return votes

    @cached_property
    def triangles(self) -> Floats:
        """(conditions, 3) where each set starts, peaks and ends."""
        triangles = np.empty((len(self.features), 3))
        for at, (feature, chosen) in enumerate(zip(self.features, self.sets, strict=True)):
            if self.schema.levels[feature]:
                triangles[at] = chosen - 1, chosen, chosen + 1
            else:
                triangles[at] = [-math.inf, *self.peaks_of(feature), math.inf][chosen : chosen + 3]
        return triangles

    def peaks_of(self, feature: int) -> Floats:
        return self.peaks[self.peak_starts[feature] : self.peak_starts[feature + 1]]


@kernel
def _memberships(x: Floats, starts: Ints, features: Ints, triangles: Floats) -> Floats:
    products = np.ones((len(x), len(starts) - 1))
    for row in range(len(x)):
        for rule in range(len(starts) - 1):
            for at in range(starts[rule], starts[rule + 1]):
                cell, peak = x[row, features[at]], triangles[at, 1]
                foot = triangles[at, 0] if cell < peak else triangles[at, 2]
                # Halves cannot overflow. An outer set's foot is infinite, which keeps it at 1.
                fall = 0.0 if cell == peak else (cell / 2 - peak / 2) / (foot / 2 - peak / 2)
                if not fall < 1:
                    products[row, rule] = 0.0
                    break
                products[row, rule] *= 1 - fall
    return products
