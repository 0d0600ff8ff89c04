"""Reading what a model has learnt."""

import asyncio
from collections.abc import Callable

import numpy as np
from pydantic import ConfigDict, Field
from pydantic_core import to_json

from pukeko.app.runtime.context import Context
from pukeko.evaluation.views.boundary import Boundary, boundary
from pukeko.explain.generic import importance_shares, structure
from pukeko.jobs.task import Result
from pukeko.models import Model, View
from pukeko.resources.base import Answer
from pukeko.resources.models import ModelBrief


class Structure(Answer):
    """The other fields depend on the form."""

    model_config = ConfigDict(extra="allow")

    form: str = Field(description="Such as tree, rules or committee.")


class FeatureWeight(Answer):
    name: str
    importance: float = Field(description="Its share of the model's whole.")


class Importance(Answer):
    items: list[FeatureWeight] = Field(description="Heaviest first.")


async def view(context: Context, id: str, read: Callable[..., Result], *options: object) -> Result:
    """Return `read(model, *options)`."""
    model_id = (await context.finished(ModelBrief, id)).id
    return await asyncio.to_thread(lambda: read(context.repository.model(model_id), *options))


def structure_json(model: Model, view: View) -> bytes:
    return to_json(structure(model, view), inf_nan_mode="null")


def ranked_importance(model: Model) -> Importance:
    shares, features = importance_shares(model), model.schema.features
    order = np.argsort(-shares, kind="stable")
    items = [FeatureWeight(name=features[at].name, importance=shares[at]) for at in order]
    return Importance(items=items)


async def decision_boundary(context: Context, id: str, x: str | None, y: str | None) -> Boundary:
    model_id = (await context.finished(ModelBrief, id)).id
    facts = await asyncio.to_thread(context.repository.training_facts, model_id)
    return await view(context, model_id, boundary, facts, x, y)
