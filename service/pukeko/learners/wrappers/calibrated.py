from typing import Literal

import numpy as np
from pydantic import Field
from scipy.special import expit

from pukeko.arrays import Bools, Floats
from pukeko.learners import AnyLearner, Learner
from pukeko.learners.bayes.naive_bayes import NaiveBayes
from pukeko.learners.folds import cross_validate, draw_seed, fit_weighted, seeded_fit
from pukeko.models.wrappers.calibrated import (
    Calibrated,
    Curve,
    IsotonicCurve,
    SigmoidCurve,
    sigmoid_terms,
)
from pukeko.table import Table
from pukeko.table.folds import fold_rows

# A sigmoid keeps some slope, so that it never loses the order of the rows.
LEAST_SLOPE = 1e-3

_UNCHANGED = IsotonicCurve(np.array([0.0, 1.0]), np.array([0.0, 1.0]))


class Calibrating(Learner):
    """Mends another learner's probabilities, so that 80% comes true four times in five.

    A curve for each class is fitted to predictions for rows that the learner had not seen
    (Platt, 1999; Zadrozny and Elkan, 2002).

    >>> from pukeko.estimator import Classifier
    >>> from sklearn.datasets import load_iris
    >>> Classifier(Calibrating()).fit(*load_iris(return_X_y=True)).predict([[6.5, 3, 5.5, 2]])
    array([2])
    """

    algorithm: Literal["calibrated"] = "calibrated"
    base: AnyLearner = Field(default=NaiveBayes(), description="The learner to calibrate.")
    method: Literal["sigmoid", "isotonic"] = Field(
        default="sigmoid",
        description="`sigmoid` fits a smooth curve, and suits few rows. `isotonic` fits any rising "
        "curve, and wants a thousand rows or more.",
    )
    folds: int = Field(
        default=5, ge=2, le=100, description="The folds that give the curves their rows."
    )

    family = "wrappers"
    search_space = {"method": ["sigmoid", "isotonic"]}

    def feature_style(self) -> None:
        return None

    def fit(self, table: Table, rng: np.random.Generator) -> Calibrated:
        curves: list[Curve] = [_UNCHANGED] * table.schema.outputs
        if np.count_nonzero(table.class_weights) > 1:
            folds = list(fold_rows(table, self.folds, rng))
            tested = cross_validate(seeded_fit(self.base, draw_seed(rng)), table, folds)
            fit_curve = _fit_sigmoid if self.method == "sigmoid" else _fit_isotonic
            for code in np.unique(tested.codes):
                targets = _platt_targets(tested.codes == code)
                curves[code] = fit_curve(tested.outputs[:, code], targets, tested.weight)
        return Calibrated(table.schema, fit_weighted(self.base, table, rng), tuple(curves))

    def fits(self) -> int:
        return (self.folds + 1) * self.base.fits()


def _platt_targets(is_positive: Bools) -> Floats:
    """Platt's targets, which stop short of 0 and 1 as a finite sample must."""
    positives, negatives = is_positive.sum(), (~is_positive).sum()
    targets: Floats = np.where(is_positive, (positives + 1) / (positives + 2), 1 / (negatives + 2))
    return targets


def _fit_sigmoid(given: Floats, targets: Floats, weights: Floats) -> Curve:
    from scipy.optimize import minimize

    terms = np.column_stack([*sigmoid_terms(given), np.ones(len(given))])
    shares = weights / weights.sum()

    def log_loss(slopes: Floats) -> tuple[float, Floats]:
        log_odds = terms @ slopes
        loss = shares @ (np.logaddexp(0, log_odds) - targets * log_odds)
        return loss, (shares * (expit(log_odds) - targets)) @ terms

    bounds = [(LEAST_SLOPE, None), (0, None), (None, None)]
    return SigmoidCurve(*minimize(log_loss, [0.5, 0, 0], jac=True, bounds=bounds).x.tolist())


def _fit_isotonic(given: Floats, targets: Floats, weights: Floats) -> Curve:
    from sklearn.isotonic import IsotonicRegression

    fitted = IsotonicRegression().fit(given.clip(0, 1), targets, sample_weight=weights)
    return IsotonicCurve(fitted.X_thresholds_, np.maximum.accumulate(fitted.y_thresholds_))
