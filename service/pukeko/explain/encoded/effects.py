"""Explaining the forms that compute on encoded numbers, by erasing one feature at a time."""

import numpy as np

from pukeko.arrays import Floats
from pukeko.explain.generic import as_text, importance, never_seen, reasons, structure
from pukeko.explain.records import Explanation, Finding
from pukeko.models import Json, View
from pukeko.models.encoded import EncodedModel
from pukeko.models.model import plain_answer
from pukeko.models.pickled import PickledEstimator

MAX_EFFECTS = 50
ROUNDING = 1e-12


@reasons.register
def encoded_reasons(model: EncodedModel, row: Floats, label: int, shows_rows: bool) -> Explanation:
    """A feature's effect is what the answer would lose with it at its training mean."""
    if model.schema.classes and label not in model.present:
        return never_seen(model, label)
    encoded = model.encoding.transform(row[np.newaxis])
    scores = model.scores(encoded)[0]
    found: Explanation = {"text": plain_answer(model, row, label)}
    contrast = np.ones(1)
    if model.schema.classes:
        own = int(np.searchsorted(model.present, label))
        other = next(place for place in np.argsort(-scores, kind="stable") if place != own)
        contrast = np.zeros(len(scores))
        contrast[[own, other]] = 1, -1
        found["against"] = model.labels[other]
    effects = _score_drops(model, encoded[0]) @ contrast
    effects[np.abs(effects) <= ROUNDING * np.abs(scores).max()] = 0
    strongest = np.argsort(-np.abs(effects), kind="stable")[:MAX_EFFECTS]
    features = model.schema.features
    found["effects"] = [
        Finding(
            feature=features[f].name, value=features[f].to_json(row[f]), effect=float(effects[f])
        )
        for f in strongest
    ]
    return found


def _score_drops(model: EncodedModel, encoded: Floats) -> Floats:
    """(features, scores) how far one row's scores fall with each feature at its mean."""
    losses: Floats = model.scores(encoded[np.newaxis]) - model.scores_without_each_feature(encoded)
    # The two are summed in different orders, which must not give an effect where nothing changed.
    losses[model.encoding.by_feature(np.abs(encoded - model.encoding.means)) == 0] = 0
    return losses


def mean_effects(model: EncodedModel, sample: Floats) -> Floats:
    """(features,) how far each moves the scores of some encoded rows."""
    moves = (np.abs(_score_drops(model, row)).mean(axis=1) for row in sample)
    return sum(moves, np.zeros(len(model.schema.features))) / max(len(sample), 1)


@structure.register
def _estimator_structure(model: PickledEstimator, view: View) -> Json:
    return {
        "form": model.form,
        "algorithm": model.algorithm,
        "estimator": model.description,
        "inputs": model.encoding.names(model.schema.features),
    }


@as_text.register
def _estimator_text(model: PickledEstimator, view: View) -> str:
    return (
        f"{model.description}\n\nFitted by the plug-in {model.algorithm} on "
        f"{model.encoding.width} imputed, scaled and one-hot columns.\n"
    )


@importance.register
def _estimator_importance(model: PickledEstimator) -> Floats:
    return np.array(model.importances) if model.importances else mean_effects(model, model.probes)
