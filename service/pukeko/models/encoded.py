"""What the forms that compute on encoded numbers share: probabilities and explanations."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.features.encoding import Encoding
from pukeko.kernels import kernel
from pukeko.models.model import Json, Model
from pukeko.stored import IntVector, Nested, require
from pukeko.table import Schema

MAX_EFFECTS = 50
EFFECTS_IN_TEXT = 3
ROUNDING = 1e-12
# With encoded numbers bounded too, no sum of products can overflow.
LARGEST_WEIGHT = 1e50


@dataclass(frozen=True, eq=False)
class EncodedModel(Model):
    """present: the codes of the classes that had training rows, rising; empty for regression."""

    encoding: Nested[Encoding]
    present: IntVector

    @abstractmethod
    def scores(self, encoded: Floats) -> Floats:
        """(rows, present) log-probabilities, up to a constant for each row; or (rows, 1) values."""

    @property
    def cells_per_row(self) -> int:
        """How many numbers `scores` holds for a row on the way, which sets the batch size."""
        return self.schema.outputs

    @property
    def labels(self) -> list[str]:
        """What each score is of: a class, or the target."""
        return [self.schema.classes[code] for code in self.present] or [self.schema.target.name]

    def predict(self, x: Floats) -> Floats:
        scores = self.encoding.in_batches(x, self.scores, self.cells_per_row)
        classes = len(self.schema.classes)
        return _probabilities(scores, self.present, classes) if classes else scores

    def reasons_for(self, row: Floats, label: int, shows_rows: bool) -> Json:
        """A feature's effect is what the answer would lose with it at its training mean."""
        if self.schema.classes and label not in self.present:
            return never_seen(self.schema, label)
        encoded = self.encoding.transform(row[np.newaxis])
        scores = self.scores(encoded)[0]
        if self.schema.classes:
            own = int(np.searchsorted(self.present, label))
            other = next(place for place in np.argsort(-scores, kind="stable") if place != own)
            contrast = np.zeros(len(scores))
            contrast[[own, other]] = 1, -1
            lead, rival = scores @ contrast, self.labels[other]
            opening = f"{self.labels[own]} leads {rival} by {lead:.3g} in log-odds"
            if lead < 0:
                opening = f"{self.labels[own]} trails {rival}, with log-odds of {lead:.3g}"
            about: Json = {"against": rival}
        else:
            contrast, about = np.ones(1), {}
            opening = f"{self.schema.target.name} is put at {scores[0]:.6g}"
        typical = float(self.scores(self.encoding.means[np.newaxis])[0] @ contrast)
        effects = self.losses_by_feature(encoded[0]) @ contrast
        effects[np.abs(effects) <= ROUNDING * np.abs(scores).max()] = 0
        strongest = np.argsort(-np.abs(effects), kind="stable")[:MAX_EFFECTS]
        features = self.schema.features
        reasons = ", ".join(
            f"{features[f].name} = {features[f].short_label(row[f])} ({effects[f]:+.3g})"
            for f in strongest[:EFFECTS_IN_TEXT]
            if effects[f]
        )
        return {
            "text": f"{opening}, against {typical:.4g} for an average row. "
            f"The largest effects: {reasons or 'none'}.",
            **about,
            "score": float(scores @ contrast),
            "baseline": typical,
            "effects": [
                {
                    "feature": features[f].name,
                    "value": features[f].to_json(row[f]),
                    "effect": float(effects[f]),
                }
                for f in strongest
            ],
        }

    def losses_by_feature(self, encoded: Floats) -> Floats:
        """(features, scores) how far one row's scores fall with each feature at its mean."""
        batches = self.encoding.without_each_feature(encoded, self.cells_per_row)
        erased = np.concatenate([self.scores(batch) for batch in batches])
        losses: Floats = self.scores(encoded[np.newaxis]) - erased
        return losses

    def mean_losses(self, sample: Floats) -> Floats:
        """(features,) how far each moves the scores of some encoded rows."""
        moves = (np.abs(self.losses_by_feature(row)).mean(axis=1) for row in sample)
        return sum(moves, np.zeros(len(self.schema.features))) / max(len(sample), 1)

    def check(self) -> None:
        self.encoding.require_takes(self.schema.features)
        require_classes(self.present, len(self.schema.classes))


def never_seen(schema: Schema, label: int) -> Json:
    """The reasons for a class that had no training rows, which costs can still choose."""
    return {"text": f"No training row was {schema.classes[label]}, so its probability is 0."}


def require_classes(present: Ints, classes: int) -> None:
    require(len(present) >= 2 if classes else not len(present), "two classes or more had rows")
    require(((present >= 0) & (present < classes)).all(), "classes exist")
    require((np.diff(present) > 0).all(), "classes are in order")


def require_weights(weights: Floats, *shape: int) -> None:
    require(weights.shape == shape, f"weights have the shape {shape}")
    require((np.abs(weights) <= LARGEST_WEIGHT).all(), "weights are finite")


@kernel
def _probabilities(scores: Floats, present: Ints, classes: int) -> Floats:
    """The softmax of each row's scores, with 0 for the classes that are not present."""
    probabilities = np.zeros((len(scores), classes))
    for row in range(len(scores)):
        top, total = -np.inf, 0.0
        for score in scores[row]:
            top = max(top, score)
        for place in range(len(present)):
            probabilities[row, present[place]] = np.exp(scores[row, place] - top)
            total += probabilities[row, present[place]]
        for code in present:
            probabilities[row, code] /= total
    return probabilities
