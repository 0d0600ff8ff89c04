"""A list of crisp rules, tried in order or put to a vote."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from pukeko.arrays import Floats
from pukeko.models import Form
from pukeko.models.model import Json
from pukeko.models.rules.premises import Premises, check_counts
from pukeko.stored import FloatMatrix, FloatVector, IntVector, Nested, require

# Votes are counted in whole millionths, so that every database adds them up as we do.
FULL_VOTE = 1_000_000
# Imaginary rows, spread over the classes, that keep a small rule from claiming certainty.
_SMOOTHING_ROWS = 2.0


@dataclass(frozen=True, eq=False)
class RuleList(Form):
    """The last rule is the default, and has no conditions.

    labels: (rules,) the class that each answers.
    counts: (rules, classes) the training weight that each decides, or votes on.
    counts_alone: (rules, classes) the same if it were the only rule.
    votes: (rules,) from 0 to 1, or None where the first rule that matches decides.
    notes: what the learner has to add about each rule but the default.
    findings: what else the learner shows in the structure; `remarks` say it in the text.
    """

    form = "rules"

    premises: Nested[Premises]
    labels: IntVector
    counts: FloatMatrix
    counts_alone: FloatMatrix
    votes: FloatVector | None = None
    notes: dict[Literal["kind", "fitness"], tuple[str, ...]] = field(default_factory=dict)
    findings: Json = field(default_factory=dict)
    remarks: tuple[str, ...] = ()

    def predict(self, x: Floats) -> Floats:
        if self.votes is None:
            return self.premises.blend(x, self.probabilities, ordered=True)
        blended = self.premises.blend(x, self.ballots_and_smoothing, ordered=False)
        totals: Floats = blended[:, :-1] + blended[:, -1:] * self.seen
        totals[~totals.any(axis=1)] = self.probabilities[-1]
        totals /= totals.sum(axis=1, keepdims=True)
        return totals

    def size(self) -> dict[str, int]:
        return {"rules": len(self.labels), "conditions": len(self.premises.features)}

    def check(self) -> None:
        rules, classes = len(self.premises), len(self.schema.classes)
        self.premises.check_against(self.schema)
        require(rules > 0 and not self.premises[rules - 1], "the last rule is a default")
        require(len(self.labels) == rules, "each rule has a class")
        require(((self.labels >= 0) & (self.labels < classes)).all(), "classes exist")
        check_counts(rules, classes, self.counts, self.counts_alone)
        if self.votes is not None:
            require(len(self.votes) == rules, "each rule has a vote")
            require(((self.votes >= 0) & (self.votes <= 1)).all(), "votes lie between 0 and 1")
        require(all(len(n) == rules - 1 for n in self.notes.values()), "each rule has its notes")
        json.dumps(self.findings, allow_nan=False)

    @property
    def default(self) -> int:
        return len(self.labels) - 1

    @cached_property
    def seen(self) -> Floats:
        """(classes,) 1 for a class that occurred in training."""
        return np.where(self.counts_alone[-1] > 0, 1.0, 0.0)

    @cached_property
    def probabilities(self) -> Floats:
        """(rules, classes) smoothed class shares, in which a rule's own class always leads."""
        smoothed: Floats = self.counts + _SMOOTHING_ROWS * self.seen / self.seen.sum()
        smoothed[np.arange(len(smoothed)), self.labels] = smoothed.max(axis=1) * (1 + 1e-9)
        smoothed /= smoothed.sum(axis=1, keepdims=True)
        return smoothed

    @cached_property
    def ballots(self) -> Floats:
        assert self.votes is not None
        return np.append(np.maximum(np.round(self.votes[:-1] * FULL_VOTE), 1), 0)

    @cached_property
    def ballots_and_smoothing(self) -> Floats:
        """(rules, classes + 1) each rule's vote, then what it adds to every class alike.

        That addition changes no winner. It gives a rule that fires alone its own probability.
        """
        rules = np.arange(len(self.labels))
        own = self.probabilities[rules, self.labels]
        outputs = np.zeros((len(rules), len(self.schema.classes) + 1))
        outputs[rules, self.labels] = self.ballots
        outputs[:, -1] = self.ballots * (1 - own) / np.maximum(self.seen.sum() * own - 1, 0.1)
        return outputs
