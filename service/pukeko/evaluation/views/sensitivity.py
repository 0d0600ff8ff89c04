"""How far each column moves a model's answers: its total effect (Sobol, 1993; Jansen, 1999).

A model's own weights favour a column with many cuts or derived features, even if it is noise.
"""

import numpy as np

from pukeko.arrays import Floats
from pukeko.evaluation.views.effect import affordable_sample
from pukeko.explain.generic import importance_shares
from pukeko.models import Model
from pukeko.serving.predictor import predict_finite

MAX_COLUMNS_TRIED = 60


def sensitivity_shares(model: Model, x: Floats) -> Floats:
    """Return (features,) each one's share of the squared change that shuffling it makes.

    Of many columns, only those with the most weight in the model are tried.
    """
    rows, changes = affordable_sample(model, x), np.zeros(len(model.schema.features))
    answers = predict_finite(model, rows)[0]
    unit = np.ptp(answers) or 1  # Or the squares of large numbers would overflow.
    for feature in np.argsort(-importance_shares(model), kind="stable")[:MAX_COLUMNS_TRIED]:
        changed = rows.copy()
        changed[:, feature] = np.roll(rows[:, feature], 1)  # The sample is in random order.
        changes[feature] = np.square((predict_finite(model, changed)[0] - answers) / unit).sum()
    shares: Floats = changes / (changes.sum() or 1)
    return shares
