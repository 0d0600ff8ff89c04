"""A support vector machine: one two-class machine for each pair of classes."""

from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.kernels import kernel
from pukeko.models import dot
from pukeko.models.encoded import EncodedModel, require_weights
from pukeko.models.equations import Equations, linear_equations
from pukeko.models.model import Json, View
from pukeko.models.svm.kernels import SvmKernel, squared_norms
from pukeko.models.text import as_lines
from pukeko.stored import FloatMatrix, FloatVector, IntVector, Nested, require

MAX_VECTORS_SHOWN = 1000
MAX_VECTORS_IN_TEXT = 50
MAX_CELLS_IN_TEXT = 8
VECTORS_EXPLAINED = 5
ROWS_FOR_IMPORTANCE = 50
WORK_FOR_IMPORTANCE = 1e10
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
        """(rows, pairs) f(x) for each pair: 0 on its boundary, and -1 and +1 on its margins."""
        return self.encoding.in_batches(x, self.decisions, self.cells_per_row)

    def margin(self, x: Floats) -> Floats:
        """(rows,) the answer's least f(x) against another class. Below 1 is inside the margin."""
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
    def _norms(self) -> Floats:
        return squared_norms(self.encoded_vectors)

    def decisions(self, encoded: Floats) -> Floats:
        if len(self.weights):
            return encoded @ self.weights + self.biases
        gram = self.kernel.gram(encoded, self.encoded_vectors, self._norms)
        return _kernel_decisions(gram, self.sides, self.alphas, self.biases)

    def scores(self, encoded: Floats) -> Floats:
        return worst_pair_log_odds(self.decisions(encoded), self.slopes, len(self.present))

    def reasons_for(self, row: Floats, label: int, shows_rows: bool) -> Json:
        reasons = super().reasons_for(row, label, shows_rows)
        if label not in self.present:
            return reasons
        own, rival = map(self.labels.index, (self.schema.classes[label], reasons["against"]))
        encoded = self.encoding.transform(row[np.newaxis])
        pair = self._pairs.index((min(own, rival), max(own, rival)))
        decision = self.decisions(encoded)[0, pair] * (1 if own > rival else -1)
        place = "inside" if abs(decision) < 1 else "outside"
        reasons["text"] += f" The row is {place} the margin, at {decision:.3g}."
        reasons["margin"] = float(decision)
        if shows_rows:
            reasons["support_vectors"] = self._hardest_pulls(encoded, own, rival)
        return reasons

    def structure(self, view: View) -> Json:
        labels = self.labels
        counts = self._counts()
        described: Json = {
            "form": self.form,
            "kernel": asdict(self.kernel) | {"formula": self.kernel.formula()},
            "classes": labels,
            "machines": [
                {
                    "negative": labels[low],
                    "positive": labels[high],
                    "bias": float(self.biases[pair]),
                    "slope": float(self.slopes[pair]),
                    "support_vectors": int(counts[low, high]),
                }
                for pair, (low, high) in enumerate(self._pairs)
            ],
            "support_vector_count": len(self.sides),
            "support_vectors": [self._vector(v) for v in self._heaviest(MAX_VECTORS_SHOWN)],
        }
        if len(self.weights):
            described["equations"] = self._equations().to_json()
        return described

    def text(self, view: View) -> str:
        heading = f"Support vector machine with k(x, z) = {self.kernel.formula()}\n\n"
        if len(self.weights):
            return heading + self._equations().text()
        counts = self._counts()
        lines = [
            f"{title}: {counts[pair]} support vectors, bias {bias:.6g}"
            for title, pair, bias in zip(self._titles(), self._pairs, self.biases, strict=True)
        ]
        lines += ["", f"{'alpha':>10}  support vector"]
        for vector in self._heaviest(MAX_VECTORS_IN_TEXT):
            cells = zip(self.schema.features, self.support_vectors[vector], strict=True)
            words = [f"{column.name} = {column.short_label(cell)}" for column, cell in cells]
            row = ", ".join(words[:MAX_CELLS_IN_TEXT]) + ", …" * (len(words) > MAX_CELLS_IN_TEXT)
            label = self.schema.classes[self.support_classes[vector]]
            lines.append(f"{self.alphas[vector].max():10.4g}  {label}: {row}")
        if len(self.sides) > MAX_VECTORS_IN_TEXT:
            lines.append(f"… and {len(self.sides) - MAX_VECTORS_IN_TEXT:,} more")
        return heading + as_lines(*lines)

    def dot(self, view: View) -> str:
        return self._equations().dot() if len(self.weights) else dot.text_panel(self.text(view))

    def size(self) -> dict[str, int]:
        counts = {"support_vectors": len(self.sides), "weights": self.weights.size}
        return {name: count for name, count in counts.items() if count} or {"support_vectors": 0}

    def importance(self) -> Floats:
        """For a curved boundary: how far each feature moves the scores of some support vectors."""
        if len(self.weights):
            return self.encoding.spread(self.weights)
        work = self.support_vectors.size * self.encoding.width + 1
        rows = np.clip(WORK_FOR_IMPORTANCE // work, 2, ROWS_FOR_IMPORTANCE)
        return self.mean_losses(self.encoded_vectors[:: int(len(self.sides) // rows) + 1])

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
    def _pairs(self) -> list[tuple[int, int]]:
        return [(low, high) for low, high in combinations(range(len(self.present)), 2)]

    def _titles(self) -> list[str]:
        labels = self.labels
        return [f"f for {labels[high]} against {labels[low]}" for low, high in self._pairs]

    def _counts(self) -> Ints:
        """(present, present) the support vectors of each pair."""
        counts = np.zeros((len(self.present),) * 2, dtype=np.int32)
        np.add.at(counts, self.sides, self.alphas > 0)
        return counts + counts.T

    def _heaviest(self, most: int) -> list[int]:
        return [int(v) for v in np.argsort(-self.alphas.sum(axis=1), kind="stable")[:most]]

    def _hardest_pulls(self, encoded: Floats, own: int, rival: int) -> list[Json]:
        """The support vectors that weigh most in a row's decision. A positive pull is for `own`."""
        similarity = self.kernel.gram(encoded, self.encoded_vectors, self._norms)[0]
        signed = self.alphas[:, rival] * (self.sides == own)
        signed -= self.alphas[:, own] * (self.sides == rival)
        pulls = signed * np.clip(similarity, -MAX_DECISION, MAX_DECISION)
        strongest = np.argsort(-np.abs(pulls), kind="stable")[:VECTORS_EXPLAINED]
        return [self._vector(v) | {"pull": float(pulls[v])} for v in strongest if signed[v]]

    def _vector(self, vector: int) -> Json:
        cells = zip(self.schema.features, self.support_vectors[vector].tolist(), strict=True)
        alphas, labels = self.alphas[vector], self.labels
        return {
            "label": labels[self.sides[vector]],
            "alpha": float(alphas.max()),
            "alphas": {labels[rival]: float(alphas[rival]) for rival in np.flatnonzero(alphas)},
            "row": {column.name: column.to_json(cell) for column, cell in cells},
        }

    def _equations(self) -> Equations:
        features = self.schema.features
        return linear_equations(self._titles(), self.encoding, features, self.weights, self.biases)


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
    """(rows, classes) the log-odds of each class in the pair that it loses worst, or else 0.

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
