"""Rules over overlapping sets, whose answer changes smoothly with every number."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.kernels import kernel
from pukeko.models.model import Json, Model, View
from pukeko.models.rules import listing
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
# The class shares always count for this much, so the answer glides to them as rules fade out.
DEFAULT_STRENGTH = 0.02
_STRENGTHS_AT_ONCE = 1_000_000
_MAX_RULES_IN_A_SENTENCE = 3


@dataclass(frozen=True, eq=False)
class FuzzyRuleSet(Model):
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
        totals = np.tile(self._default_strengths, (len(x), 1))
        for start in range(0, len(x), step):
            totals[start : start + step] += self.memberships(x[start : start + step]) @ self._votes
        totals /= totals.sum(axis=1, keepdims=True)
        return totals

    def memberships(self, x: Floats) -> Floats:
        """(rows, rules). A missing value belongs to no set."""
        return _memberships(x, self.starts, self.features, self._triangles)

    def reasons_for(self, row: Floats, label: int, shows_rows: bool) -> Json:
        x = np.array(row, ndmin=2)
        memberships = self.memberships(x)[0]
        strengths = memberships * self.certainties
        fired = np.argsort(-strengths, kind="stable")[: np.count_nonzero(strengths)].tolist()
        rules = [
            self._rule_json(rule)
            | {"membership": float(memberships[rule]), "strength": float(strengths[rule])}
            for rule in fired
        ]
        if not shows_rows:
            rules = [*map(listing.anonymous, rules)]
        classes, probabilities = self.schema.classes, self.predict(x)[0]
        answer, cited = f"{self.schema.target.name} = {classes[label]}", rules
        if label != probabilities.argmax():
            answer += f" with a probability of {probabilities[label]:.3f}"
            cited = [rule for rule in rules if rule["label"] == classes[label]]
        strongest = "; ".join(
            f"rule {rule['number']} ({listing.premise_text(rule)}) says {rule['label']} "
            f"with strength {rule['strength']:.2f}"
            for rule in cited[:_MAX_RULES_IN_A_SENTENCE]
        )
        text = f"No rule fires, so the class shares apply: {answer}."
        if rules:
            text = f"The rules that fire sum to {answer}."
            text += f" The strongest: {strongest}." if cited else " None of them is for it."
        totals = (memberships @ self._votes + self._default_strengths).tolist()
        return {"text": text, "rules": rules, "votes": dict(zip(classes, totals, strict=True))}

    def structure(self, view: View) -> Json:
        shown = range(len(self.labels))[: view.depth]
        columns = self.schema.features
        sets = {
            columns[feature].name: {
                name: columns[feature].to_json(at) for name, at in peaks.items()
            }
            for feature, peaks in self._sets_in_use(shown).items()
        }
        return {
            "form": self.form,
            "sets": sets,
            "rules": [self._rule_json(rule) for rule in shown],
            "hidden_rules": len(self.labels) - len(shown),
            "default": {"label": self.schema.classes[self._default], "strength": DEFAULT_STRENGTH},
        }

    def text(self, view: View) -> str:
        return listing.as_text(self.schema, *self._listing(view.depth))

    def dot(self, view: View) -> str:
        depth = listing.MAX_RULES_DRAWN if view.depth is None else view.depth
        return listing.as_drawing(self.schema, *self._listing(depth))

    def size(self) -> dict[str, int]:
        return {"rules": len(self.labels) + 1, "conditions": len(self.features)}

    def importance(self) -> Floats:
        counts = self.counts[:-1] * self.certainties[:, np.newaxis]
        width = len(self.schema.features)
        return listing.share_out(counts, self.counts[-1], self.starts, self.features, width)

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
        listing.check_counts(rules + 1, classes, self.counts)

    @property
    def _default(self) -> int:
        return int(self.counts[-1].argmax())

    @cached_property
    def _default_strengths(self) -> Floats:
        return np.asarray(self.counts[-1] / self.counts[-1].sum() * DEFAULT_STRENGTH)

    @cached_property
    def _votes(self) -> Floats:
        votes = np.zeros((len(self.labels), len(self.schema.classes)))
        votes[np.arange(len(votes)), self.labels] = self.certainties
        return votes

    @cached_property
    def _triangles(self) -> Floats:
        """(conditions, 3) where each set starts, peaks and ends."""
        triangles = np.empty((len(self.features), 3))
        for at, (feature, chosen) in enumerate(zip(self.features, self.sets, strict=True)):
            if self.schema.levels[feature]:
                triangles[at] = chosen - 1, chosen, chosen + 1
            else:
                triangles[at] = [-math.inf, *self._peaks(feature), math.inf][chosen : chosen + 3]
        return triangles

    def _peaks(self, feature: int) -> Floats:
        return self.peaks[self.peak_starts[feature] : self.peak_starts[feature + 1]]

    def _sets_in_use(self, shown: range) -> dict[int, dict[str, float]]:
        used = np.unique(self.features[: self.starts[len(shown)]]).tolist()
        return {
            feature: dict(zip(SET_NAMES[len(peaks)], peaks, strict=True))
            for feature in used
            if (peaks := self._peaks(feature).tolist())
        }

    def _condition_json(self, at: int) -> Json:
        column, chosen = self.schema.features[self.features[at]], self.sets[at]
        if column.is_coded:
            value = column.values[chosen]
            return {"feature": column.name, "text": f"{column.name} = {value}", "values": [value]}
        name = SET_NAMES[len(self._peaks(self.features[at]))][chosen]
        return {"feature": column.name, "text": f"{column.name} is {name}", "set": name}

    def _rule_json(self, rule: int) -> Json:
        label, classes = int(self.labels[rule]), self.schema.classes
        return {
            "number": rule + 1,
            "conditions": [self._condition_json(at) for at in range(*self.starts[rule : rule + 2])],
            "label": classes[label],
            "certainty": float(self.certainties[rule]),
            **listing.figures_json(self.counts[rule], label, float(self.counts[-1].sum())),
            "distribution": dict(zip(classes, self.counts[rule].tolist(), strict=True)),
        }

    def _listing(self, depth: int | None) -> tuple[list[str], list[listing.Line], int]:
        shown, columns = range(len(self.labels))[:depth], self.schema.features
        lines = []
        for rule in shown:
            described = self._rule_json(rule)
            figures = listing.figures_text(described)
            figures["certainty"] = f"{described['certainty']:.2f}"
            conditions = [condition["text"] for condition in described["conditions"]]
            lines.append(listing.Line(rule + 1, conditions, int(self.labels[rule]), figures))
        lines.append(listing.Line(None, [], self._default, {"certainty": f"{DEFAULT_STRENGTH}"}))
        heading = ["Each rule fires by degree, and the class of greatest total strength wins."]
        for feature, peaks in self._sets_in_use(shown).items():
            places = (f"{name} at {columns[feature].short_label(at)}" for name, at in peaks.items())
            heading.append(f"{columns[feature].name}: {', '.join(places)}")
        return heading, lines, len(self.labels) - len(shown)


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
