"""A support vector machine: one two-class machine for each pair of classes."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.features.encoding import BATCH_CELLS
from pukeko.kernels import kernel
from pukeko.models.encoded import EncodedModel, require_weights
from pukeko.models.svm.kernels import SvmKernel, squared_norms
from pukeko.stored import FloatMatrix, FloatVector, IntVector, Nested, require

MAX_DECISION = 1e200


@dataclass(frozen=True, eq=False)
class SupportVectorMachine(EncodedModel):
    """Pairs come as `combinations(present, 2)`, and f(x) is positive for the later class.

    support_vectors: (vectors, features) training rows as they were, coded by `schema`. The
        primal solver keeps none.
    sides: (vectors,) the place in `present` of each one's class.
    alphas: (vectors, present) each one's multiplier against each other class.
    weights: (width, pairs) for the linear kernel, which predicts by them; else (0, pairs).
    biases, slopes: (pairs,). A pair's log-odds are its slope times f(x).
    """

    form = "svm"

    kernel: Nested[SvmKernel]
    support_vectors: FloatMatrix
    sides: IntVector
    alphas: FloatMatrix
    weights: FloatMatrix
    biases: FloatVector
    slopes: FloatVector

    def decision_function(self, x: Floats) -> Floats:
        """Return f(x) as (rows, pairs): 0 on a pair's boundary, -1 and +1 on its margins."""
        return self.encoding.in_batches(x, self.decisions, self.cells_per_row)

    def margin(self, x: Floats) -> Floats:
        """Return the predicted class's least f(x) against another. Below 1 is in the margin."""
        decisions = self.decision_function(x)
        answers = worst_pair_log_odds(decisions, self.slopes, len(self.present)).argmax(axis=1)[
            :, np.newaxis
        ]
        lows, highs = np.triu_indices(len(self.present), 1)
        own = np.where(answers == highs, decisions, np.where(answers == lows, -decisions, np.inf))
        closest: Floats = own.min(axis=1)
        return closest

    @property
    def support_classes(self) -> Ints:
        """(vectors,) the class code of each support vector."""
        return self.present[self.sides]

    @property
    def cells_per_row(self) -> int:
        return len(self.biases) + (0 if len(self.weights) else len(self.sides))

    @cached_property
    def encoded_vectors(self) -> Floats:
        return self.encoding.transform(self.support_vectors)

    @cached_property
    def norms(self) -> Floats:
        return squared_norms(self.encoded_vectors)

    def decisions(self, encoded: Floats) -> Floats:
        if len(self.weights):
            return encoded @ self.weights + self.biases
        gram = self.kernel.gram(encoded, self.encoded_vectors, self.norms)
        return _kernel_decisions(gram, self.sides, self.alphas, self.biases)

    def scores(self, encoded: Floats) -> Floats:
        return worst_pair_log_odds(self.decisions(encoded), self.slopes, len(self.present))

    def scores_without_each_feature(self, encoded: Floats) -> Floats:
        usual, classes = self.encoding.means, len(self.present)
        if len(self.weights):
            return super().scores_without_each_feature(encoded)
        vectors, starts = self.encoded_vectors, self.encoding.starts
        gram = self.kernel.without_each_feature(encoded, usual, vectors, starts)
        # In batches, since many classes make very many pairs.
        batches = np.array_split(gram, len(gram) * len(self.biases) // BATCH_CELLS + 1)
        each = (_kernel_decisions(own, self.sides, self.alphas, self.biases) for own in batches)
        return np.concatenate([worst_pair_log_odds(own, self.slopes, classes) for own in each])

    def size(self) -> dict[str, int]:
        counts = {"support_vectors": len(self.sides), "weights": self.weights.size}
        return {name: count for name, count in counts.items() if count} or {"support_vectors": 0}

    def check(self) -> None:
        super().check()
        classes, vectors = len(self.present), len(self.sides)
        require(classes >= 2, "the target has classes")
        require_weights(self.biases, classes * (classes - 1) // 2)
        require_weights(self.alphas, vectors, classes)
        width = self.encoding.width if self.kernel.name == "linear" else 0
        require_weights(self.weights, width, len(self.biases))
        require(((self.sides >= 0) & (self.sides < classes)).all(), "vectors have classes")
        require(self.support_vectors.shape == (vectors, len(self.schema.features)), "rows fit")
        require(not np.isinf(self.support_vectors).any(), "cells are finite or missing")
        nominal = self.schema.nominal
        codes = self.support_vectors[:, nominal]
        require(not ((codes < 0) | (codes >= self.schema.levels[nominal])).any(), "values exist")
        require_weights(self.slopes, len(self.biases))
        require((self.slopes > 0).all(), "slopes are positive")

    @cached_property
    def pairs(self) -> list[tuple[int, int]]:
        return [(low, high) for low, high in combinations(range(len(self.present)), 2)]


@kernel
def _kernel_decisions(gram: Floats, sides: Ints, alphas: Floats, biases: Floats) -> Floats:
    classes = alphas.shape[1]
    decisions = np.empty((len(gram), len(biases)))
    for row in range(len(gram)):
        pulls = np.zeros((classes, classes))
        for vector in range(len(sides)):
            side, similarity = sides[vector], gram[row, vector]
            for rival in range(classes):
                pulls[side, rival] += alphas[vector, rival] * similarity
        pair = 0
        for low in range(classes):
            for high in range(low + 1, classes):
                decision = pulls[high, low] - pulls[low, high] + biases[pair]
                # A polynomial can overflow far from the training rows; that pair is then a tie.
                decisions[row, pair] = decision if abs(decision) < MAX_DECISION else 0.0
                pair += 1
    return decisions


@kernel
def worst_pair_log_odds(decisions: Floats, slopes: Floats, classes: int) -> Floats:
    """Return (rows, classes): each class's log-odds in its worst pair, or 0 if it loses none.

    After Abe and Inoue (2002). A class that wins all of its pairs leads, as it would in a vote.
    """
    worst = np.zeros((len(decisions), classes))
    for row in range(len(decisions)):
        pair = 0
        for low in range(classes):
            for high in range(low + 1, classes):
                odds = slopes[pair] * decisions[row, pair]
                worst[row, high] = min(worst[row, high], odds)
                worst[row, low] = min(worst[row, low], -odds)
                pair += 1
    return worst
