"""Reading what a model has learnt."""

from collections.abc import Callable
from functools import partial

import numpy as np
from pydantic import ConfigDict, Field

from pukeko.charts.features import importance_chart
from pukeko.charts.style import Chart
from pukeko.evaluation.views.boundary import Boundary, boundary
from pukeko.explain.generic import importance_shares
from pukeko.jobs.task import Result, WorkerTask
from pukeko.models import Model
from pukeko.resources.base import Answer
from pukeko.resources.models import ModelBrief
from pukeko.resources.repository import Repository


class Structure(Answer):
    """The other fields depend on the form."""

    model_config = ConfigDict(extra="allow")

    form: str = Field(description="Such as tree, rules or committee.")


class FeatureWeight(Answer):
    name: str
    importance: float = Field(description="Its share of the model's whole.")


class Importance(Answer):
    items: list[FeatureWeight] = Field(description="Heaviest first.")


def view(id: str, read: Callable[..., Result], *options: object) -> WorkerTask[Result]:
    """Return the task that gives `read(model, *options)`."""
    return partial(_view, id, read, options)


def _view(
    id: str, read: Callable[..., Result], options: tuple[object, ...], repository: Repository
) -> Result:
    return read(repository.model(repository.finished(ModelBrief, id).id), *options)


def ranked_importance(model: Model) -> Importance:
    shares, features = importance_shares(model), model.schema.features
    order = np.argsort(-shares, kind="stable")
    items = [FeatureWeight(name=features[at].name, importance=shares[at]) for at in order]
    return Importance(items=items)


def draw_importance(importance: Importance) -> Chart:
    return importance_chart({item.name: item.importance for item in importance.items})


def decision_boundary(id: str, x: str | None, y: str | None, repository: Repository) -> Boundary:
    id = repository.finished(ModelBrief, id).id
    return boundary(repository.model(id), repository.training_facts(id), x, y)
