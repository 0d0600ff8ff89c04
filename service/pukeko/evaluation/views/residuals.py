"""The errors of a regression."""

import numpy as np
from pydantic import BaseModel, Field

from pukeko.errors import InvalidInput
from pukeko.evaluation.held_out import HeldOut
from pukeko.evaluation.views.curves import points
from pukeko.metrics.ranking import MAX_POINTS

WORST_SHOWN = 20
BARS = 30


class ResidualPoint(BaseModel):
    row: int = Field(description="Its place in the dataset, counted from 0.")
    actual: float
    predicted: float
    residual: float = Field(description="`actual` minus `predicted`.")


class ResidualBar(BaseModel):
    low: float
    high: float
    rows: float


class Residuals(BaseModel):
    target: str
    mean: float = Field(description="Above 0, the model predicts too little on the whole.")
    sd: float
    histogram: list[ResidualBar] = Field(description="Of every residual.")
    points: list[ResidualPoint] = Field(
        description=f"Up to {MAX_POINTS:,}: the {WORST_SHOWN} worst, and a sample of the rest."
    )


def residuals(held: HeldOut) -> Residuals:
    if held.classes:
        raise InvalidInput(
            "wrong_task",
            "Residuals need a numeric prediction, and this evaluation predicts classes. "
            "See its confusion matrix or calibration.",
        )
    predicted, weight = held.outputs[:, 0], held.pooled_weight
    errors = held.actual - predicted
    shown = np.arange(len(held))
    if len(held) > MAX_POINTS:
        sample = np.random.default_rng(0).choice(shown, MAX_POINTS - WORST_SHOWN, replace=False)
        shown = np.union1d(sample, np.argpartition(np.abs(errors), -WORST_SHOWN)[-WORST_SHOWN:])
    mean = float(np.average(errors, weights=weight))
    # Errors that are equal but for rounding still need a range that can be cut into bars.
    slack = 1e-9 * np.abs(errors).max()
    span = (errors.min() - slack, errors.max() + slack)
    rows, edges = np.histogram(errors, BARS, span, weights=weight)
    return Residuals(
        target=held.target,
        mean=mean,
        sd=float(np.sqrt(np.average((errors - mean) ** 2, weights=weight))),
        histogram=points(ResidualBar, low=edges[:-1], high=edges[1:], rows=rows.round(6)),
        points=points(
            ResidualPoint,
            row=held.row[shown],
            actual=held.actual[shown],
            predicted=predicted[shown],
            residual=errors[shown],
        ),
    )
