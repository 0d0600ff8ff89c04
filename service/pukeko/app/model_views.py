"""Reading what a model has learnt."""

from collections.abc import Callable
from functools import partial

import numpy as np
from pydantic import ConfigDict, Field

from pukeko.charts.features import importance_chart
from pukeko.charts.style import Chart
from pukeko.errors import InvalidInput
from pukeko.evaluation.views.boundary import Boundary, boundary
from pukeko.evaluation.views.effect import (
    Effect,
    effect_at_typical_row,
    effect_over_rows,
    feature_with_effect,
)
from pukeko.explain.generic import importance_shares
from pukeko.io.by_schema import encode_table
from pukeko.io.raw import raw_table
from pukeko.jobs.task import Result, WorkerTask
from pukeko.models import Model
from pukeko.resources.base import Answer
from pukeko.resources.datasets import DatasetBrief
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


def feature_effect(
    id: str, feature: str, positive: str | None, dataset: str | None, repository: Repository
) -> Effect:
    """Average over `dataset`, or else over the model's own if that is on this server."""
    about = repository.finished(ModelBrief, id)
    model, label = repository.model(about.id), about.positive if positive is None else positive
    feature_with_effect(model.schema, feature)  # Before the rows are read, which takes longer.
    if positive is not None and not about.classes:
        raise InvalidInput("wrong_task", "This model predicts a number. Leave 'positive' out.")
    if dataset is None and about.dataset and repository.store.resources.existing([about.dataset]):
        dataset = about.dataset
    if dataset is None:
        return effect_at_typical_row(model, feature, label, repository.training_facts(about.id))
    rows = raw_table(repository.dataset(repository.finished(DatasetBrief, dataset).id)).data_rows()
    return effect_over_rows(model, feature, label, encode_table(model.schema.features, rows).x)
