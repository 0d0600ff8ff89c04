import math
from typing import Literal

import numpy as np
from pydantic import Field

from pukeko.arrays import Bools, Floats
from pukeko.learners.ensembles.rounds import Rounds
from pukeko.learners.folds import resampled
from pukeko.models import Model
from pukeko.models.ensembles.committee import Committee
from pukeko.notices import warn
from pukeko.table import Table

# An error this near to chance is chance: refitting the last member gives it, up to rounding.
ROUNDING = 1e-12


class AdaBoost(Rounds):
    """A weighted vote among models that each attend to the rows that the last got wrong.

    Freund and Schapire, "Experiments with a new boosting algorithm", 1996; SAMME is from Zhu,
    Zou, Rosset and Hastie, "Multi-class AdaBoost", 2009. With two classes they are the same.

    >>> from pukeko.estimator import Classifier
    >>> from sklearn.datasets import load_iris
    >>> Classifier(AdaBoost(rounds=5)).fit(*load_iris(return_X_y=True)).predict([[6.5, 3, 5.5, 2]])
    array([2])
    """

    algorithm: Literal["adaboost"] = "adaboost"
    variant: Literal["auto", "m1", "samme"] = Field(
        default="auto",
        description="`m1` needs members that are right over half the time; `samme`, only better "
        "than a guess. `auto` is `m1` until a member falls short of it, and then starts again "
        "as `samme`.",
    )
    resample: bool = Field(
        default=False,
        description="Fit each member on rows drawn by weight, in place of weighted rows. It is "
        "always so for a base that takes no weights.",
    )

    search_space = {"rounds": [10, 30]}

    def fit(self, table: Table, rng: np.random.Generator) -> Committee:
        classes = max(int(np.count_nonzero(table.class_weights)), 2)
        rivals = classes - 1 if self.variant == "samme" else 1
        members, errors = self._boost(table, rivals, rng)
        if self.variant == "auto" and classes > 2 and _is_chance(errors[-1], rivals):
            rivals = classes - 1
            members, errors = self._boost(table, rivals, rng)

        useful = [error for error in errors if error and not _is_chance(error, rivals)]
        if (kept := len(useful) or 1) < self.rounds:
            reason = "was too often wrong" if errors[-1] else "made no training error"
            warn(
                "boosting_stopped",
                f"Boosting stopped with {kept} of {self.rounds} members, since one {reason}.",
            )
        if not useful:
            return Committee(table.schema, (members[0],), np.ones(1), errors=np.array(errors))
        votes = np.array([_vote(error, rivals) for error in useful])
        return Committee(
            table.schema, tuple(members[:kept]), votes, "hard", "softmax", np.array(useful)
        )

    def _boost(
        self, table: Table, rivals: int, rng: np.random.Generator
    ) -> tuple[list[Model], list[float]]:
        """Each round's member and error, up to and with the first that is perfect or useless."""
        members, errors = [], []
        # The total stays the table's own, since a base may count weights as rows.
        weights, total = table.weights, table.weights.sum()
        for round_rng in rng.spawn(self.rounds):
            member, wrong = self._fit_round(table, weights, round_rng)
            error = float(weights[wrong].sum() / weights.sum())
            members.append(member)
            errors.append(error)
            if not error or _is_chance(error, rivals):
                break
            weights = np.where(wrong, weights, weights * math.exp(-_vote(error, rivals)))
            weights = weights / weights.sum() * total
        return members, errors

    def _fit_round(
        self, table: Table, weights: Floats, rng: np.random.Generator
    ) -> tuple[Model, Bools]:
        """A member, and (rows,) where it is wrong."""
        weighted = table.reweighted(weights)
        draws = self.resample or not self.base.takes_weights
        member = self.base.fit(resampled(weighted, rng) if draws else weighted, rng)
        return member, member.choose(member.predict(table.x)) != table.labels


def _is_chance(error: float, rivals: int) -> bool:
    return error >= rivals / (rivals + 1) - ROUNDING


def _vote(error: float, rivals: int) -> float:
    return math.log1p(-error) - math.log(error) + math.log(rivals)
