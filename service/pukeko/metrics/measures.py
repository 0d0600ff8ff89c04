"""The metrics, computed from sums over predictions.

Sums add and subtract, so one set of formulas serves all rows pooled, each fold, and the
jackknife's all-but-one-block. An undefined measure is NaN here.
"""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from pukeko.arrays import Floats
from pukeko.errors import InvalidInput, quoted, suggestion
from pukeko.table import Task

Sums = dict[str, Floats]


@dataclass(frozen=True)
class Metric:
    title: str
    higher_is_better: bool
    low: float = 0.0
    high: float = np.inf


_ERRORS = {
    "mae": Metric("Mean absolute error", False),
    "rmse": Metric("Root mean squared error", False),
    "rae": Metric("Relative absolute error", False),
    "rrse": Metric("Root relative squared error", False),
}
METRICS: dict[Task, dict[str, Metric]] = {
    "classification": {
        "accuracy": Metric("Accuracy", True, high=1),
        "error_rate": Metric("Error rate", False, high=1),
        "balanced_accuracy": Metric("Balanced accuracy", True, high=1),
        "kappa": Metric("Kappa statistic", True, -1, 1),
        "mcc": Metric("Matthews correlation", True, -1, 1),
        "macro_precision": Metric("Macro precision", True, high=1),
        "macro_recall": Metric("Macro recall", True, high=1),
        "macro_f1": Metric("Macro F1", True, high=1),
        "weighted_f1": Metric("Weighted F1", True, high=1),
        "auc": Metric("Area under ROC", True, high=1),
        "log_loss": Metric("Log loss", False),
        "brier": Metric("Brier score", False),
        **_ERRORS,
    },
    "regression": {
        **_ERRORS,
        "r2": Metric("R squared", True, -np.inf, 1),
        "correlation": Metric("Correlation coefficient", True, -1, 1),
    },
}
HEADLINE: dict[Task, str] = {"classification": "accuracy", "regression": "rmse"}


def require_metric(name: str, known: Collection[str]) -> None:
    if name not in known:
        raise InvalidInput(
            "unknown_metric",
            f"There is no metric {quoted(name)} for these results. {suggestion(name, known)}",
        )


def ratio(top: Any, bottom: Any) -> Floats:
    """Divide, giving NaN where the denominator is not positive."""
    quotient: Floats = top / np.where(bottom > 0, bottom, np.nan)
    return quotient


def mean_of_defined(values: Floats, weights: Any = 1.0) -> Floats:
    """Return the weighted mean along the last axis, ignoring NaN."""
    known = ~np.isnan(values)
    counted = known * weights
    return ratio((np.where(known, values, 0) * counted).sum(axis=-1), counted.sum(axis=-1))


def defined(value: Any) -> float | None:
    """Return a float, or None if it is not finite, since JSON has no NaN."""
    return float(value) if math.isfinite(value) else None


def tally(value: float) -> float:
    """Round a sum of weights to 13 significant digits, and return an int if it is whole."""
    rounded = float(f"{value:.13g}")
    return int(rounded) if rounded.is_integer() and abs(rounded) < 2**53 else rounded


def measures(sums: Sums) -> Sums:
    """Return every metric but `auc`. The relative errors need the sums of a baseline too."""
    outputs = sums["hit"].shape[-1] if "hit" in sums else 1
    errors = {
        "mae": ratio(sums["absolute"], sums["weight"] * outputs),
        "rmse": np.sqrt(ratio(sums["squared"], sums["weight"] * outputs)),
    }
    if "base_squared" in sums:
        errors["rae"] = ratio(sums["absolute"], sums["base_absolute"])
        errors["rrse"] = np.sqrt(ratio(sums["squared"], sums["base_squared"]))
    return _class_measures(sums) | errors if "hit" in sums else errors | _number_measures(sums)


def _class_measures(sums: Sums) -> Sums:
    total = sums["support"].sum(axis=-1)
    accuracy = ratio(sums["hit"].sum(axis=-1), total)
    support, said = (
        ratio(sums[name], sums[name].sum(axis=-1, keepdims=True)) for name in ("support", "said")
    )
    chance = (support * said).sum(axis=-1)
    spread = (1 - (support**2).sum(axis=-1)) * (1 - (said**2).sum(axis=-1))
    rates = class_rates(sums)
    recall = mean_of_defined(rates["tpr"])
    # With two classes, the Brier score customarily counts only one of them.
    halves = 2 if support.shape[-1] == 2 else 1
    return {
        "accuracy": accuracy,
        "error_rate": ratio((sums["support"] - sums["hit"]).sum(axis=-1), total),
        "balanced_accuracy": recall,
        "kappa": np.clip(ratio(accuracy - chance, 1 - chance), -1, 1),
        "mcc": np.clip(ratio(accuracy - chance, np.sqrt(np.maximum(spread, 0))), -1, 1),
        "macro_precision": mean_of_defined(rates["precision"]),
        "macro_recall": recall,
        "macro_f1": mean_of_defined(rates["f"]),
        "weighted_f1": mean_of_defined(rates["f"], sums["support"]),
        "log_loss": ratio(sums["log"], total),
        "brier": ratio(sums["squared"], total * halves),
    }


def class_rates(sums: Sums, beta: float = 1.0, w: float = 0.5) -> Sums:
    """Return the one-vs-rest rates of each class, each with the shape (..., classes)."""
    hit, support, said = sums["hit"], sums["support"], sums["said"]
    tpr = ratio(hit, support)
    fpr = np.clip(ratio(said - hit, support.sum(axis=-1, keepdims=True) - support), 0, 1)
    return {
        "tpr": tpr,
        "fpr": fpr,
        "tnr": 1 - fpr,
        "fnr": 1 - tpr,
        "precision": ratio(hit, said),
        "f": ratio((1 + beta**2) * hit, beta**2 * support + said),
        "pd": 1 - np.sqrt(w * (1 - tpr) ** 2 + (1 - w) * fpr**2),
    }


def _number_measures(sums: Sums) -> Sums:
    def centred_sum(first: str, second: str) -> Floats:
        return sums[first + second] - ratio(sums[first] * sums[second], sums["weight"])

    # A constant's variance is only rounding error, so it is set to 0.
    actual, predicted = (
        np.where(centred_sum(name, name) > 1e-12 * sums[name * 2], centred_sum(name, name), 0)
        for name in "yp"
    )
    correlation = ratio(centred_sum("y", "p"), np.sqrt(actual) * np.sqrt(predicted))
    return {"r2": 1 - ratio(sums["squared"], actual), "correlation": np.clip(correlation, -1, 1)}


def class_sums(matrix: Floats) -> Sums:
    """Return the sums that `class_rates` needs, from a confusion matrix."""
    return {"hit": matrix.diagonal(), "support": matrix.sum(axis=1), "said": matrix.sum(axis=0)}


def tallies(matrix: Floats) -> list[list[float]]:
    return [[tally(cell) if cell else 0 for cell in line] for line in matrix.tolist()]
