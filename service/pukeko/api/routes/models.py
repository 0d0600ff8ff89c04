"""Routes that train and list models."""

from collections.abc import Collection
from typing import Any

from fastapi import Response
from pydantic import Field, ValidationError

from pukeko.api.problems import invalid_request
from pukeko.api.requests import Labelled, Repeats, Wait, new_router
from pukeko.api.resources import (
    Answer,
    ResourceAnswer,
    accept,
    add_catalogue_routes,
    add_get_route,
    long_work,
)
from pukeko.api.service import Running
from pukeko.errors import InvalidInput
from pukeko.evaluation.protocols import Protocol
from pukeko.evaluation.summary import Metrics
from pukeko.jobs.kinds.spec import Seed, Submission
from pukeko.jobs.kinds.study import Study
from pukeko.jobs.kinds.train import prepare_training
from pukeko.learners import AnyLearner
from pukeko.learners.registry import LearnerJson
from pukeko.notices import Notice
from pukeko.store.contents import columns_of
from pukeko.store.records import Json, Resource
from pukeko.store.repository import Repository
from pukeko.table import Task
from pukeko.table.cells.words import match_names
from pukeko.table.prepared import Roles
from pukeko.table.reading import Reading
from pukeko.table.schema import ColumnType

router = new_router("models")


class TrainRequest(Labelled, Roles):
    dataset: str | None = Field(default=None, description="Required, unless `from_model` is given.")
    learner: AnyLearner | None = Field(
        default=None, description="Required, unless `from_model` is given."
    )
    evaluation: Protocol | None = Field(
        default=None,
        description="A protocol, or null for none. If left out: 10-fold cross-validation, or a "
        "70/30 holdout above 50,000 rows.",
    )
    seed: Seed = 1
    from_model: str | None = Field(
        default=None,
        description="A model whose settings, features included, are the defaults. The dataset is "
        "read as that model reads its columns.",
    )


class Feature(Answer):
    name: str
    type: ColumnType
    values: list[str] | None = Field(default=None, exclude_if=lambda values: values is None)
    reading: Reading = Field(default=Reading(), description="How it reads text in this column.")


class ModelBrief(ResourceAnswer):
    dataset: str | None = Field(default=None, description="What it learnt from; it may be gone.")
    learner: LearnerJson | None = Field(default=None, description="With every default filled in.")
    target: str
    task: Task
    classes: list[str] = Field(description="Empty for regression.")
    positive: str | None = None
    weight: str | None = None
    group: str | None = None
    time: bool | str | None = None
    seed: int | None = None
    rows: int | None = Field(default=None, description="How many it learnt from.")
    size: dict[str, int] | None = Field(
        default=None, description="`bytes`, and counts such as `leaves` or `rules`."
    )
    fit_seconds: float | None = Field(default=None, description="The final fit's wall time.")
    evaluation: str | None = Field(default=None, description="The id of its own evaluation.")
    metrics: Metrics | None = Field(default=None, description="That evaluation's.")
    warnings: list[Notice] = []


class ModelAnswer(ModelBrief, title="Model"):
    features: list[Feature] = Field(description="The columns that it reads from a row.")


@router.post("/models", **long_work(ModelAnswer))
async def train_model(
    service: Running, body: TrainRequest, repeats: Repeats, response: Response, wait: Wait = 0
) -> ModelAnswer:
    """Fit a learner on all the rows, and estimate how well it does on others."""

    def prepare() -> Submission:
        settings = _settings(service.repository, body)
        service.store.resources.finished("dataset", settings["dataset"])
        labels = {"name": body.name, "tags": body.tags}
        study = parse_study(settings)
        return prepare_training(service.repository, study, settings["default_evaluation"], labels)

    return ModelAnswer.of(await accept(service, prepare, repeats.over(body), wait, response))


def parse_study(settings: Json) -> Study:
    """Stored settings can be out of date, as when a plug-in has gone."""
    try:
        return Study.model_validate(settings)
    except ValidationError as error:
        raise invalid_request(error.errors()) from error


def settings_of(model: Resource) -> Json:
    """As it was trained, with the roles of its columns spelt out."""
    fields = model.fields
    if not fields.get("settings"):
        raise InvalidInput(
            "not_trained", f"The model {model.id} was made without data, so it has no learner."
        )
    roles = {name: fields[name] for name in ("target", "task", "positive", "weight")}
    roles["features"] = [feature["name"] for feature in fields["features"]]
    # Group and time pass on as roles, so that a later protocol keeps to them too.
    protocol, named = fields["settings"]["protocol"], fields["settings"]["roles"]
    protocol = protocol and {**protocol}
    for role, option in (("group", "group"), ("time", "ordered")):
        implied = protocol.pop(option, None) if protocol else None
        roles[role] = named.get(role) or implied or None
    return {
        **fields["settings"],
        "protocol": protocol,
        "roles": roles,
        "read_like": columns_of(model),
    }


def _settings(repository: Repository, body: TrainRequest) -> Json:
    given: dict[str, Any] = {name: getattr(body, name) for name in body.model_fields_set}
    settings: Json = {"roles": {}, "protocol": None, "default_evaluation": True, "seed": 1}
    if body.from_model is not None:
        settings = _inherited(
            repository, repository.store.resources.get("model", body.from_model), body
        )
    if body.evaluation is not None:
        settings["roles"] |= body.evaluation.row_roles()
    settings["roles"] |= {name: given[name] for name in Roles.model_fields if name in given}
    settings |= {n: given[n] for n in ("dataset", "learner", "seed") if given.get(n) is not None}
    if "evaluation" in given:
        settings |= {"protocol": body.evaluation, "default_evaluation": False}
    for name in ("dataset", "learner"):
        if settings.get(name) is None:
            raise InvalidInput("invalid_request", f"'{name}' is required.")
    if body.from_model is not None and "features" not in given:
        settings["roles"] = without_reserved(settings)
    return settings


def _inherited(repository: Repository, model: Resource, body: TrainRequest) -> Json:
    settings = settings_of(model)
    if "ignore" in body.model_fields_set:
        settings["roles"]["features"] = model.fields["settings"]["roles"]["features"]
    if body.dataset is not None:
        repository.store.resources.finished("dataset", body.dataset)
        _respell(settings, repository.dataset(body.dataset).positions)
    roles = settings["roles"]
    if body.target not in (None, roles["target"]):
        roles |= {"task": None, "positive": None}
    if body.task not in (None, roles["task"]):
        roles["positive"] = None
        settings["read_like"].pop()  # Its target had the type of the other task.
    if body.dataset not in (None, settings["dataset"]) and (
        (settings["protocol"] or {}).get("assignment")
    ):
        settings |= {"protocol": None, "default_evaluation": True}  # Those folds were other rows'.
    return settings


def _respell(settings: Json, names: Collection[str]) -> None:
    """Name each column as a dataset does that has it in another letter case."""
    roles, protocol = settings["roles"], settings["protocol"] or {}
    settings["read_like"] = [{**column} for column in settings["read_like"]]
    places = [(roles, role) for role in ("target", "weight", "group", "time")]
    places += [(protocol, "column"), *((column, "name") for column in settings["read_like"])]
    places = [(holder, key) for holder, key in places if isinstance(holder.get(key), str)]
    features = roles["features"] or ()
    matches = match_names({*features, *(holder[key] for holder, key in places)}, names)
    for holder, key in places:
        holder[key] = matches.get(holder[key], holder[key])
    roles["features"] = [matches.get(name, name) for name in features] or None


def without_reserved(settings: Json) -> Json:
    """The roles, less any inherited feature that has since been given another."""
    study = parse_study(settings)
    roles = study.roles
    taken = {
        roles.target,
        roles.weight,
        roles.group,
        *(study.protocol.columns() if study.protocol else ()),
    }
    features = [name for name in roles.features or () if name not in taken]
    return roles.model_dump() | {"features": features or None}


add_get_route(router, "model", ModelAnswer)
add_catalogue_routes(router, "model", ModelBrief, ModelAnswer)
