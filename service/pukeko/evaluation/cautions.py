"""The warnings that follow from an evaluation's own figures."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import stdtrit

from pukeko.errors import listed, quoted
from pukeko.evaluation.held_out import HeldOut
from pukeko.evaluation.intervals import jackknife_variance
from pukeko.evaluation.scored import Scored
from pukeko.notices import Notice

_HEADLINES = ("auc", "kappa", "r2")
_VERDICTS = {False: "not clearly better", True: "worse"}


def no_better_than_baseline(
    held: HeldOut,
    metrics: Mapping[str, float | None],
    intervals: Mapping[str, tuple[float, float]],
    baseline: Mapping[str, float | None],
    commonest: str | None,
) -> list[Notice]:
    """Warn unless the model clearly beats a constant prediction, by its own costs if any."""
    message = None
    if held.costs is not None:
        message = _no_cheaper(held)
    elif held.classes and intervals["accuracy"][0] <= (baseline["accuracy"] or 0):
        is_worse = intervals["accuracy"][1] < (baseline["accuracy"] or 0)
        message = (
            f"An accuracy of {metrics['accuracy']:.1%} is {_VERDICTS[is_worse]} than the "
            f"{baseline['accuracy']:.1%} from always answering {quoted(commonest)}."
        )
        if intervals.get("auc", (0, 1))[0] > 0.5:
            message += (
                f" The model does rank the rows (AUC {metrics['auc']:.2f}), so a threshold or "
                "costs may make it useful."
            )
    elif not held.classes and intervals.get("rrse", (0, 0))[1] >= 1:
        is_worse = intervals["rrse"][0] > 1
        message = (
            f"An RMSE of {metrics['rmse']:.4g} is {_VERDICTS[is_worse]} than the "
            f"{baseline['rmse']:.4g} from always answering the mean."
        )
    return [Notice(code="no_better_than_baseline", message=message)] if message else []


def _no_cheaper(held: HeldOut) -> str | None:
    model, sample = (Scored(part, "cost", held.costs) for part in (held, held.one_repeat()))
    constant, savings = model.baseline, sample.baseline.replicates - sample.replicates
    half_width = stdtrit(max(len(savings) - 1, 1), 0.975) * math.sqrt(jackknife_variance(savings))
    if constant.score - model.score > half_width:
        return None
    return (
        f"By the model's own costs, a mean cost of {model.score:.4g} is not clearly better than "
        f"the {constant.score:.4g} from always answering "
        f"{quoted(held.classes[constant.held.label[0]])}."
    )


def never_predicted(labels: Sequence[str]) -> list[Notice]:
    message = (
        f"No row was given the label {listed(labels)}. Precision is undefined there, and "
        "its averages are over the other classes."
    )
    return [Notice(code="class_never_predicted", message=message)] if labels else []


def undefined_metrics(held: HeldOut, metrics: Mapping[str, float | None]) -> list[Notice]:
    """Warn, with the reason, if a headline metric has no value."""
    names = [name for name in _HEADLINES if name in metrics and metrics[name] is None]
    if not names:
        return []
    message = f"There is no {' or '.join(names)}, as {why_undefined(held, names[0])}."
    return [Notice(code="undefined_metric", message=message)]


def why_undefined(held: HeldOut, metric: str) -> str:
    """Return a clause that says why a metric has no value."""
    if metric == "log_loss" and not held.has_probabilities:
        return "only labels were given, and no probabilities"
    if np.ptp(held.actual) == 0:
        value = quoted(held.classes[held.codes[0]]) if held.classes else f"{held.actual[0]:g}"
        return f"{quoted(held.target)} is {value} in every test row"
    if np.ptp(held.label if held.classes else held.outputs) == 0:
        return "every test row was given the same answer"
    return "the test rows' values are too alike, or too large, to work it out"
