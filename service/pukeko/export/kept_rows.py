"""The training rows inside a model: finding those that it needs, and dropping the rest."""

from dataclasses import replace
from typing import Any

import numpy as np

from pukeko.features.derived.categories import CategoryScores
from pukeko.models.bayes.densities import Densities
from pukeko.models.model import Model
from pukeko.models.neighbours.model import Neighbours
from pukeko.models.pickled import PickledEstimator
from pukeko.models.svm.machine import SupportVectorMachine
from pukeko.notices import Notice
from pukeko.stored import Stored, contents, parts


def without_spare_rows(model: Model) -> Model:
    """A model that predicts the same, less the training rows that it keeps only to show."""
    bare: Model = _bare(model)
    return bare


def rows_notice(model: Model) -> Notice | None:
    """A warning for whoever takes the model away, if any part of it is made of training rows."""
    held = dict.fromkeys(filter(None, map(_rows_held, parts(model))))
    if not held:
        return None
    message = (
        f"The file holds {' and '.join(held)}. Whoever has it can read them, so treat it as you "
        "would the data."
    )
    return Notice(code="holds_training_rows", message=message)


def _rows_held(part: Stored) -> str | None:
    if isinstance(part, Neighbours):
        return "the training rows among which the model looks for neighbours"
    if isinstance(part, SupportVectorMachine) and len(part.support_vectors):
        return "the training rows that are the model's support vectors"
    if isinstance(part, Densities) and len(part.centres) > part.widths.size:
        return "the training values on which the model's kernel densities are centred"
    if isinstance(part, CategoryScores) and part.has_effects and part.min_rows == 1:
        return "the outcomes of training rows that are alone in their category"
    if part.holds_code or not type(part).__module__.startswith("pukeko."):
        return "any training rows that the plug-in keeps"
    return None


def _bare(value: Any) -> Any:
    """The very same object, where nothing in it changes."""
    if isinstance(value, tuple):
        items = tuple(map(_bare, value))
        return value if all(new is old for new, old in zip(items, value, strict=True)) else items
    if isinstance(value, SupportVectorMachine) and len(value.weights):
        # A linear machine predicts by its weights.
        names = ("support_vectors", "sides", "alphas")
        return replace(value, **{name: getattr(value, name)[:0].copy() for name in names})
    if isinstance(value, PickledEstimator):
        # Importance needs some rows to be measured on, but they need not be anyone's.
        means, deviations = value.encoding.means, value.encoding.deviations
        made_up = np.random.default_rng(0).normal(means, deviations, value.probes.shape)
        return replace(value, probes=made_up)
    changes = {n: new for n, old in contents(value).items() if (new := _bare(old)) is not old}
    return replace(value, **changes) if changes else value
