"""Many classes decided by two-class models, each of which sets some classes against others."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.features.encoding import BATCH_CELLS
from pukeko.models.encoded import require_classes
from pukeko.models.ensembles.committee import Ensemble
from pukeko.stored import IntMatrix, IntVector, require

Scheme = Literal["one_vs_rest", "one_vs_one", "ecoc"]

# No member is believed more than this, or a single one could rule a class out.
MIN_PROBABILITY = 1e-6
EDGE = 1e-9


@dataclass(frozen=True, eq=False)
class OutputCodes(Ensemble):
    """The class whose code the members contradict least wins; probabilities break a tie.

    That is the vote for one against the rest and for pairs, and the Hamming distance for codes.

    present: the codes of the classes that had training rows.
    codes: (present, members) +1 for a member's second class, -1 for its first, 0 for neither.
    """

    form = "output_codes"

    scheme: Scheme
    present: IntVector
    codes: IntMatrix

    @cached_property
    def distance(self) -> int:
        return least_distance(self.codes)

    @cached_property
    def sides(self) -> Floats:
        """(2 * members, present) 1 where a class is a member's first; then, its second."""
        return np.vstack([self.codes.T < 0, self.codes.T > 0]).astype(np.float64)

    def predict(self, x: Floats) -> Floats:
        probabilities = np.zeros((len(x), self.schema.outputs))
        step = max(16 * BATCH_CELLS // len(self.members), 1)
        for start in range(0, len(x), step):
            rows = slice(start, start + step)
            probabilities[rows, self.present] = self.decode(*self.member_answers(x[rows]))
        return probabilities

    def decode(self, bits: Floats, chances: Floats) -> Floats:
        """(rows, members) what each chose, and its chance of a 1, to (rows, present)."""
        shares = self._shares(chances)
        distances = self.distances(bits)
        nearest = distances == distances.min(axis=1, keepdims=True)
        winner, likeliest = np.where(nearest, shares, -1).argmax(axis=1), shares.argmax(axis=1)
        # Where the vote overrules the probabilities, the winner is given just enough to lead.
        rows = np.flatnonzero(winner != likeliest)
        shares[rows, winner[rows]] = shares[rows, likeliest[rows]] * (1 + EDGE)
        shares /= shares.sum(axis=1, keepdims=True)
        return shares

    def distances(self, bits: Floats) -> Floats:
        """(rows, present) how many members contradict each class."""
        distances: Floats = np.hstack([bits, 1 - bits]) @ self.sides
        return distances

    def check(self) -> None:
        require(len(self.schema.classes) > 0, "the target has classes")
        require_classes(self.present, len(self.schema.classes))
        require(self.codes.shape == (len(self.present), len(self.members)), "each has a code")
        require(np.isin(self.codes, (-1, 0, 1)).all(), "codes are -1, 0 or 1")
        require(self.distance > 0 and self.codes.any(axis=1).all(), "codewords differ")
        for member in self.members:
            require(member.schema.features == self.schema.features, "members take the columns")
            require(len(member.schema.classes) == 2, "members have two classes")

    def member_answers(self, x: Floats) -> tuple[Floats, Floats]:
        """(rows, members) twice: the class that each chooses, and its probability of a 1."""
        bits, chances = np.empty((2, len(x), len(self.members)))
        for number, member in enumerate(self.members):
            output = member.predict(x)
            bits[:, number], chances[:, number] = member.choose(output), output[:, 1]
        return bits, chances

    def _shares(self, chances: Floats) -> Floats:
        """(rows, present) in proportion to the probabilities."""
        if self.scheme == "one_vs_rest":
            return (chances + 1e-300) @ self.sides[len(self.members) :]
        both = np.hstack([1 - chances, chances]).clip(MIN_PROBABILITY, 1 - MIN_PROBABILITY)
        if self.scheme == "one_vs_one":
            # Price et al. (1995): exact where the pairs agree with each other.
            odds_against: Floats = (1 / both - 1) @ self.sides
            return 1 / (1 + odds_against)
        # Two codewords are told apart by `distance` members, who all saw the same evidence.
        logs = np.log(both) @ self.sides / self.distance
        shares: Floats = np.exp(logs - logs.max(axis=1, keepdims=True))
        return shares


def least_distance(codes: Ints) -> int:
    """The fewest members that set any two classes against each other."""
    signs = codes.astype(np.float32)
    opposed = (np.abs(signs) @ np.abs(signs).T - signs @ signs.T) / 2
    return int(opposed[np.triu_indices(len(codes), 1)].min())
