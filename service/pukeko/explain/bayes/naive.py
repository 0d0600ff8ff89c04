"""Explaining naive Bayes."""

import numpy as np

from pukeko.arrays import Floats
from pukeko.explain.generic import as_text, importance, per_class, reasons, structure
from pukeko.explain.records import Explanation, Finding
from pukeko.explain.shapley.evidence import likeliest_first
from pukeko.explain.text import aligned
from pukeko.metrics.information import mutual_information
from pukeko.models import Json, View
from pukeko.models.bayes.naive import NaiveTables

LARGEST_LOG = 700.0


@reasons.register
def _reasons(model: NaiveTables, row: Floats, label: int, shows_rows: bool) -> Explanation:
    logs, probabilities = model.log_likelihoods(row), model.predict(row[np.newaxis])[0]
    rival = next((code for code in likeliest_first(model, row) if code != label), label)
    known = np.flatnonzero(~np.isnan(row))
    with np.errstate(invalid="ignore"):
        odds = np.nan_to_num(logs[:, label] - logs[:, rival], posinf=np.inf, neginf=-np.inf)
    known = known[np.argsort(-np.abs(odds[known]), kind="stable")]

    features, classes = model.schema.features, model.schema.classes
    evidence: list[Finding] = [
        {
            "feature": features[feature].name,
            "value": features[feature].to_json(row[feature]),
            "likelihoods": per_class(model, np.exp(logs[feature].clip(max=LARGEST_LOG))),
            "log_odds": float(odds[feature]) if np.isfinite(odds[feature]) else None,
        }
        for feature in known
    ]
    if not shows_rows:
        # A kernel's likelihood peaks at training values, as does any in a class of one row.
        for finding in evidence:
            del finding["likelihoods"]
    text = (
        f"{classes[label]} has a probability of {probabilities[label]:.3f}, "
        f"from a prior of {model.priors[label]:.3f}."
    )
    if (np.isneginf(logs.sum(axis=0)) | (model.priors == 0)).all():
        text += " The row is impossible in every class, so the priors stand."
    return {
        "text": text,
        "priors": per_class(model, model.priors),
        "against": classes[rival],
        "evidence": evidence,
    }


@structure.register
def _structure(model: NaiveTables, view: View) -> Json:
    features = []
    for feature, column in enumerate(model.schema.features):
        described: Json = {"name": column.name, "type": column.type}
        if column.values:
            by_value = zip(column.values, _table(model, feature), strict=True)
            described["values"] = {value: per_class(model, line) for value, line in by_value}
        else:
            line = model.places[feature]
            described |= {
                name: per_class(model, own) for name, own in _moments(model, line).items()
            }
        features.append(described)
    return {"form": model.form, "priors": per_class(model, model.priors), "features": features}


@as_text.register
def _text(model: NaiveTables, view: View) -> str:
    rows = [[model.schema.target.name, *model.schema.classes]]
    rows.append(["  prior", *(f"{prior:.4f}" for prior in model.priors)])
    for feature, column in enumerate(model.schema.features):
        rows += [[""], [column.name]]
        if column.values:
            for value, line in zip(column.values, _table(model, feature), strict=True):
                rows.append([f"  {value}", *(f"{share:.4f}" for share in line)])
            continue
        for name, own in _moments(model, model.places[feature]).items():
            if column.type == "numeric":
                rows.append([f"  {name}", *(f"{number:.6g}" for number in own)])
            elif name == "mean":
                rows.append([f"  {name}", *map(column.short_label, own)])
            else:
                rows.append([f"  {name}", *(f"{span / 86_400:.4g} days" for span in own)])
    return f"Naive Bayes\n\n{aligned(rows)}"


@importance.register
def _importance(model: NaiveTables) -> Floats:
    """What each feature alone tells of the class."""
    tables = (
        _table(model, feature) if column.values else model.densities.sliced(place)
        for feature, (column, place) in enumerate(
            zip(model.schema.features, model.places, strict=True)
        )
    )
    return np.array([mutual_information(table * model.priors) for table in tables])


def _table(model: NaiveTables, feature: int) -> Floats:
    first = model.places[feature]
    return model.tables[first : first + model.schema.levels[feature]]


def _moments(model: NaiveTables, line: int) -> dict[str, Floats]:
    """The numbers that describe a numeric feature, each for all classes."""
    curves = model.densities
    means, sds = np.transpose([curves.moments(line, label) for label in range(len(model.priors))])
    is_kernel = len(curves.centres) > curves.widths.size
    return {"mean": means, "sd": sds} | ({"bandwidth": curves.widths[line]} if is_kernel else {})
