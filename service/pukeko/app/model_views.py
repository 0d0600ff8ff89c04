"""Reading what a model has learnt."""

from collections.abc import Callable
from functools import partial
from typing import Literal

import numpy as np
from pydantic import ConfigDict, Field

from pukeko.arrays import Floats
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
from pukeko.evaluation.views.sensitivity import sensitivity_shares
from pukeko.explain.generic import importance_shares
from pukeko.io.by_schema import encode_table
from pukeko.io.raw import raw_table
from pukeko.jobs.task import Result, WorkerTask
from pukeko.models import Model
from pukeko.resources.base import Answer
from pukeko.resources.datasets import DatasetBrief
from pukeko.resources.models import ModelBrief
from pukeko.resources.repository import Repository

ImportanceBy = Literal["weights", "answers"]


class Structure(Answer):
    """The other fields depend on the form."""

    model_config = ConfigDict(extra="allow")

    form: str = Field(description="Such as tree, rules or committee.")


class FeatureWeight(Answer):
    name: str
    importance: float = Field(description="Its share of the model's whole.")


class Importance(Answer):
    by: ImportanceBy = Field(description="It is `weights` if the model's dataset is not here.")
    items: list[FeatureWeight] = Field(description="Heaviest first.")


def view(id: str, read: Callable[..., Result], *options: object) -> WorkerTask[Result]:
    """Return the task that gives `read(model, *options)`."""
    return partial(_view, id, read, options)


def _view(
    id: str, read: Callable[..., Result], options: tuple[object, ...], repository: Repository
) -> Result:
    return read(repository.model(repository.finished(ModelBrief, id).id), *options)


def ranked_importance(id: str, by: ImportanceBy, repository: Repository) -> Importance:
    about = repository.finished(ModelBrief, id)
    model = repository.model(about.id)
    if by == "answers" and (dataset := _own_dataset(about, repository)):
        shares = sensitivity_shares(model, _rows(model, dataset, repository))
    else:
        by, shares = "weights", importance_shares(model)
    order, features = np.argsort(-shares, kind="stable"), model.schema.features
    items = [FeatureWeight(name=features[at].name, importance=shares[at]) for at in order]
    return Importance(by=by, items=items)


def draw_importance(importance: Importance) -> Chart:
    shares = {item.name: item.importance for item in importance.items}
    return importance_chart(shares, by_answers=importance.by == "answers")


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
    if (dataset := dataset or _own_dataset(about, repository)) is None:
        return effect_at_typical_row(model, feature, label, repository.training_facts(about.id))
    return effect_over_rows(model, feature, label, _rows(model, dataset, repository))


def _own_dataset(model: ModelBrief, repository: Repository) -> str | None:
    is_here = model.dataset and repository.store.resources.existing([model.dataset])
    return model.dataset if is_here else None


def _rows(model: Model, dataset: str, repository: Repository) -> Floats:
    rows = raw_table(repository.dataset(repository.finished(DatasetBrief, dataset).id)).data_rows()
    return encode_table(model.schema.features, rows, lazily=True).x
