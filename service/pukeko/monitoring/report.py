"""A report on some rows: their drift, and the model's performance on them."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np
from pydantic import BaseModel, Field

from pukeko.arrays import Floats
from pukeko.errors import InvalidInput, listed, quoted
from pukeko.evaluation.summary import Metrics
from pukeko.metrics.decisions import Costs, cost_matrix
from pukeko.monitoring.answered import Answered, judged_together, windows_by_model
from pukeko.monitoring.drift import FALSE_ALARMS, ColumnDrift, Drift, compare_shares, find_drift
from pukeko.monitoring.histograms import Shares
from pukeko.monitoring.performance import Judged, Measured, estimate, measure
from pukeko.notices import Notice, condensed

# With fewer rows, a shift of half a standard deviation is missed more often than not.
FEW_ROWS = 200
MIN_ACCURACY_GAP = 0.02
MIN_ODD_SHARE = 0.02


class Report(BaseModel):
    rows: int
    columns: list[ColumnDrift] = Field(description="Against the model's training. Worst first.")
    predictions: Drift = Field(description="The drift of the mean answer.")
    estimated: Metrics = Field(
        description="What the calibrated probabilities imply, if the class still depends on the "
        "columns as it did in training. Empty for regression."
    )
    measured: Measured | None = Field(description="On the rows with an outcome; null if none has.")
    warnings: list[Notice]


def report_on(parts: Sequence[Answered], costs: Costs | None = None) -> Report:
    """parts: by rising version. costs: if they cover the classes, these replace the newest's."""
    parts = [part for part in parts if len(part)]
    columns, answers = find_drift(windows_by_model(parts))
    report = Report(
        rows=sum(map(len, parts)),
        columns=columns,
        predictions=answers,
        estimated={},
        measured=None,
        warnings=[*condensed(_drift_notices(columns, answers))],
    )
    if parts:
        alike, rows, matrix = _judge(parts, costs)
        known = rows.with_outcomes()
        report.estimated, report.measured = estimate(rows, matrix), measure(known, matrix)
        report.warnings += _gaps(parts, alike)
        if rows.classes:
            report.warnings += _unlike_training(columns)
        if rows.classes and report.measured:
            report.warnings += [
                *_partial_outcomes(rows, known),
                *_worse_than_estimated(known, alike),
            ]
        elif report.measured:
            report.warnings += _worse_than_tested(report.measured, alike)
    return report


def measured_on(parts: Sequence[Answered], costs: Costs | None = None) -> Measured | None:
    """Return a report's `measured` alone, without the search for drift."""
    if not (parts := [part for part in parts if len(part)]):
        return None
    _, rows, matrix = _judge(parts, costs)
    return measure(rows.with_outcomes(), matrix)


def _judge(
    parts: Sequence[Answered], costs: Costs | None
) -> tuple[list[Answered], Judged, Floats | None]:
    """Return the parts that predict the newest's target, their rows, and the cost matrix."""
    alike = [part for part in parts if part.signature.predicts_as(parts[-1].signature)]
    rows = judged_together(alike)
    return alike, rows, _cost_matrix(rows.classes, costs, parts[-1].costs)


def _cost_matrix(classes: tuple[str, ...], *choices: Costs | None) -> Floats | None:
    for costs in filter(None, choices if classes else ()):
        with suppress(InvalidInput):
            return cost_matrix(classes, costs)
    return None


def _drift_notices(columns: Sequence[ColumnDrift], answers: Drift) -> Iterator[Notice]:
    for column in columns:
        if column.drifted:
            message = f"The column {quoted(column.name)} has drifted: {column.change}"
            yield Notice(code="column_drifted", message=message, column=column.name)
    if answers.drifted:
        yield Notice(code="answers_drifted", message=f"The answers have drifted: {answers.change}")


def _gaps(parts: Sequence[Answered], alike: Sequence[Answered]) -> Iterator[Notice]:
    """Say what the report could not take into account."""
    if (rows := sum(map(len, parts))) < FEW_ROWS:
        message = f"With only {rows} rows, no drift but a gross one can show."
        yield Notice(code="few_rows", message=message)
    if others := [part.version for part in parts if part not in alike]:
        message = (
            f"The version {listed(others)} predicted another target, so its rows are not in "
            "'estimated' or 'measured'. See 'versions'."
        )
        yield Notice(code="target_changed", message=message)
    if unknown := dict.fromkeys(part.model for part in parts if not part.reference):
        message = (
            f"There is no summary of the training of {listed(unknown)}, as the model or its data "
            "is not on this server. Drift in its rows cannot show."
        )
        yield Notice(code="no_reference", message=message)
    raw = (p.model for p in alike if p.signature.classes and not _calibration_rows(p))
    if uncalibrated := dict.fromkeys(raw):
        message = (
            f"{listed(uncalibrated)} has no held-out evaluation to calibrate by, so 'estimated' "
            "takes its probabilities as they are, and may be far too high. Train with 'evaluation'."
        )
        yield Notice(code="not_calibrated", message=message)


def _unlike_training(columns: Sequence[ColumnDrift]) -> Iterator[Notice]:
    if odd := [c.name for c in columns if c.drifted and c.unseen + c.missing >= MIN_ODD_SHARE]:
        message = (
            f"Many values of {listed(odd)} are missing, or like none in training. The model's "
            "probabilities were never checked on such rows, so 'estimated' may be far off."
        )
        yield Notice(code="estimate_doubtful", message=message)


def _partial_outcomes(rows: Judged, known: Judged) -> Iterator[Notice]:
    """Warn if outcomes come more often for some answers, as when only those flagged are checked."""
    every, some = (np.bincount(r.labels, minlength=len(r.classes)) for r in (rows, known))
    counts = np.array([every - some, some], np.float64)
    shares = Shares(counts, counts.sum(axis=1), str)
    if compare_shares([shares], np.ones(2), FALSE_ALARMS).drifted:
        rates = some / np.maximum(every, 1)
        most, least = rates.argmax(), np.where(every > 0, rates, np.inf).argmin()
        message = (
            f"Outcomes have come for {rates[most]:.0%} of the rows answered "
            f"{quoted(rows.classes[most])}, and for {rates[least]:.0%} of those answered "
            f"{quoted(rows.classes[least])}. So 'measured' does not speak for all the rows."
        )
        yield Notice(code="partial_outcomes", message=message)


def _worse_than_estimated(known: Judged, parts: Sequence[Answered]) -> Iterator[Notice]:
    if not (calibration_rows := min(map(_calibration_rows, parts))):
        return
    count = len(known.labels)
    expected = float(known.chances[np.arange(count), known.labels].mean())
    found = float(np.mean(known.labels == known.actual))
    middle = (expected + found) / 2
    error = math.sqrt(middle * (1 - middle) * (1 / count + 1 / calibration_rows))
    if expected - found > max(3 * error, MIN_ACCURACY_GAP):
        message = (
            f"The model is right for {found:.1%} of the rows with an outcome, where its "
            f"probabilities imply {expected:.1%}. They no longer hold, so go by 'measured', and "
            "think of retraining."
        )
        yield Notice(code="worse_than_estimated", message=message)


def _worse_than_tested(measured: Measured, parts: Sequence[Answered]) -> Iterator[Notice]:
    """A model of a number has no probabilities to hold it to, so it is held to its evaluation."""
    bounds = (part.reference.error_bound if part.reference else None for part in parts)
    bound = max(math.inf if own is None else own for own in bounds)
    if measured.intervals.get("mae", (0, 0))[0] > bound:
        message = (
            f"The model misses the outcomes by {measured.metrics['mae']:.6g} on average, where its "
            f"evaluation found at most {bound:.6g}. Think of retraining."
        )
        yield Notice(code="worse_than_tested", message=message)


def _calibration_rows(part: Answered) -> float:
    return part.reference.held_out.size if part.reference and part.reference.held_out else 0
