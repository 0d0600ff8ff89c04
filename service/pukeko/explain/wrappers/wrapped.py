"""Explaining the forms that wrap another model."""

from dataclasses import asdict

import numpy as np

from pukeko.arrays import Floats
from pukeko.explain.generic import as_dot, as_text, importance, per_class, reasons, structure
from pukeko.explain.records import Explanation
from pukeko.explain.text import aligned, as_lines
from pukeko.explain.wrappers.derived import by_own_columns
from pukeko.features.derived.step import Derived
from pukeko.models import Form, Json, View
from pukeko.models.wrappers.calibrated import Calibrated
from pukeko.models.wrappers.least_cost import LeastCost
from pukeko.models.wrappers.pipeline import Pipeline
from pukeko.models.wrappers.searched import Searched
from pukeko.models.wrappers.wrapped import Wrapped, unwrap

MAX_CLASSES_IN_TEXT = 20

_SHOWN_AT = np.array([0, 0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 1])


@reasons.register
def _reasons(model: Wrapped, row: Floats, label: int, shows_rows: bool) -> Explanation:
    return reasons(model.inner, row, label, shows_rows)


@structure.register
def _structure(model: Wrapped, view: View) -> Json:
    inner = structure(model.inner, view)
    if not isinstance(model, Pipeline):
        return {"form": model.form, "model": inner}
    if not isinstance(model.step, Derived):
        return inner
    features = model.schema.features
    made = list(zip(model.inner.schema.features, model.step.sources(features), strict=True))
    derived = [
        {"name": column.name, "columns": [features[at].name for at in sources]}
        for column, sources in made[len(model.step.kept) :]
    ]
    return inner | {"derived": [*derived, *inner.get("derived", ())]}


@as_text.register
def _text(model: Wrapped, view: View) -> str:
    return as_text(model.inner, view)


@as_dot.register
def _dot(model: Wrapped, view: View) -> str:
    return as_dot(model.inner, view)


@importance.register
def _importance(model: Wrapped) -> Floats:
    return importance(model.inner)


@reasons.register
def _pipeline_reasons(model: Pipeline, row: Floats, label: int, shows_rows: bool) -> Explanation:
    found = reasons(model.inner, model.step.transform(row[np.newaxis])[0], label, shows_rows)
    # A plug-in's own explanation may have any shape.
    if isinstance(model.step, Derived) and isinstance(unwrap(model)[-1], Form):
        return by_own_columns(found, model, row)
    return found


@importance.register
def _pipeline_importance(model: Pipeline) -> Floats:
    features = model.schema.features
    totals = np.zeros(len(features))
    for sources, amount in zip(model.step.sources(features), importance(model.inner), strict=True):
        np.add.at(totals, list(sources), amount / len(sources))
    return totals


@reasons.register
def _cost_reasons(model: LeastCost, row: Floats, label: int, shows_rows: bool) -> Explanation:
    classes, probabilities = model.schema.classes, model.predict(row[np.newaxis])
    expected, likeliest = (probabilities @ model.costs)[0], int(probabilities.argmax())
    cost = (
        "the least expected cost,"
        if label == model.choose(probabilities)[0]
        else "an expected cost of"
    )
    text = f"Answering {classes[label]} has {cost} {expected[label]:.4g}"
    if likeliest != label:
        text += f", against {expected[likeliest]:.4g} for the likelier {classes[likeliest]}"
    inner = reasons(model.inner, row, label, shows_rows)
    return inner | {
        "text": f"{text}. Before costs: {inner['text']}",
        "expected_costs": per_class(model, expected),
    }


@structure.register
def _cost_structure(model: LeastCost, view: View) -> Json:
    classes = model.schema.classes
    costs = {
        actual: per_class(model, line) for actual, line in zip(classes, model.costs, strict=True)
    }
    return _structure(model, view) | {"costs": costs}


@as_text.register
def _cost_text(model: LeastCost, view: View) -> str:
    classes = model.schema.classes[:MAX_CLASSES_IN_TEXT]
    lines = [
        [actual, *(f"{cost:.4g}" for cost in line[: len(classes)])]
        for actual, line in zip(classes, model.costs, strict=False)
    ]
    table = aligned([["actual \\ predicted", *classes], *lines])
    return f"Answers the class of least expected cost\n\n{table}\n{as_text(model.inner, view)}"


@reasons.register
def _calibrated_reasons(
    model: Calibrated, row: Floats, label: int, shows_rows: bool
) -> Explanation:
    classes = model.schema.classes
    given, mended = model.inner.predict(row[np.newaxis])[0], model.predict(row[np.newaxis])[0]
    inner = reasons(model.inner, row, label, shows_rows)
    return inner | {
        "text": f"Calibration moves the probability of {classes[label]} from "
        f"{given[label]:.3f} to {mended[label]:.3f}. Before it: {inner['text']}",
        "uncalibrated": per_class(model, given),
    }


@structure.register
def _calibrated_structure(model: Calibrated, view: View) -> Json:
    curves = {label: mended.tolist() for label, mended in _curve_points(model).items()}
    return _structure(model, view) | {"given": _SHOWN_AT.tolist(), "curves": curves}


@as_text.register
def _calibrated_text(model: Calibrated, view: View) -> str:
    lines = [
        [label, *(f"{p:.3f}" for p in mended)] for label, mended in _curve_points(model).items()
    ]
    table = aligned([["given", *(f"{p:g}" for p in _SHOWN_AT)], *lines])
    return f"Calibrated probabilities\n\n{table}\n{as_text(model.inner, view)}"


def _curve_points(model: Calibrated) -> dict[str, Floats]:
    pairs = zip(model.schema.classes, model.curves, strict=True)
    return {label: curve(_SHOWN_AT) for label, curve in pairs}


@structure.register
def _search_structure(model: Searched, view: View) -> Json:
    return _structure(model, view) | {
        "metric": model.metric,
        "validation": model.validation,
        "scores": model.scores,
        "blend_scores": model.blend_scores,
        "chosen": [trial.learner for trial in model.leaderboard if trial.weight],
        "leaderboard": [asdict(trial) for trial in model.leaderboard],
    }


@as_text.register
def _search_text(model: Searched, view: View) -> str:
    lines = [
        [
            trial.name,
            "" if trial.score is None else f"{trial.score:.4f}",
            f"{trial.weight:.2f}" if trial.weight else "",
            trial.note or "",
        ]
        for trial in model.leaderboard
    ]
    verdict = "The winner's score is optimistic: trust the model's evaluation."
    if model.scores:
        verdict = f"On rows that had no part in choosing, the model has {_figures(model.scores)}."
    if model.blend_scores:
        verdict += f" A blend would have {_figures(model.blend_scores)}."
    heading = as_lines(f"Leaderboard, by {model.validation}. {verdict}")
    table = aligned([["learner", model.metric, "weight"], *lines])
    return f"{heading}\n{table}\n{as_text(model.inner, view)}"


def _figures(scores: dict[str, float]) -> str:
    return ", ".join(f"{name} {value:.4f}" for name, value in scores.items())
