"""Showing an ensemble of any kind: as an overview, or one member at a time."""

from functools import singledispatch

import numpy as np

from pukeko.arrays import Floats
from pukeko.errors import InvalidInput
from pukeko.explain.dot import text_panel
from pukeko.explain.generic import as_dot, as_text, importance_shares, structure
from pukeko.models import Json, Model, View
from pukeko.models.ensembles.committee import Ensemble
from pukeko.models.trees.ensemble import TreeEnsemble


@singledispatch
def overview(model: Model) -> Json:
    """Return the `structure` of the whole ensemble."""
    raise NotImplementedError


@singledispatch
def overview_text(model: Model) -> str:
    """Return the text of the whole ensemble."""
    raise NotImplementedError


@structure.register
def _structure(model: Ensemble | TreeEnsemble, view: View) -> Json:
    if view.member is None:
        return overview(model)
    return structure(_member(model, view.member), _within(view)) | {"member": view.member}


@as_text.register
def _text(model: Ensemble | TreeEnsemble, view: View) -> str:
    if view.member is None:
        return overview_text(model)
    return as_text(_member(model, view.member), _within(view))


@as_dot.register
def _dot(model: Ensemble | TreeEnsemble, view: View) -> str:
    if view.member is None:
        return text_panel(overview_text(model))
    return as_dot(_member(model, view.member), _within(view))


def members_importance(model: Ensemble, weights: Floats) -> Floats:
    """(features,) the weighted sum of the members' shares, since their own scales differ."""
    shares: Floats = weights @ np.array([importance_shares(member) for member in model.members])
    return shares


def _within(view: View) -> View:
    return View(view.depth, node=view.node)


def _member(model: Ensemble | TreeEnsemble, number: int) -> Model:
    count = len(model.members if isinstance(model, Ensemble) else model.roots)
    if not 0 <= number < count:
        raise InvalidInput(
            "unknown_member", f"There is no member {number}. Choose from 0 to {count - 1}."
        )
    return model.members[number] if isinstance(model, Ensemble) else model.tree(number)
