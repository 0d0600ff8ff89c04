"""Training a model."""

from typing import Any

from pydantic import Field

from pukeko.app.catalogue import Labelled, Seed
from pukeko.app.creating import submit
from pukeko.app.retraining import inherited_settings, without_reserved
from pukeko.app.runtime.context import Context
from pukeko.errors import InvalidInput, PukekoError
from pukeko.evaluation.protocols import Protocol, default_protocol
from pukeko.jobs.kinds.spec import Submission
from pukeko.jobs.kinds.study import Study
from pukeko.jobs.kinds.train import TrainJob
from pukeko.learners import AnyLearner
from pukeko.resources.datasets import DatasetBrief
from pukeko.resources.models import ModelAnswer, schema_content
from pukeko.resources.repository import Repository
from pukeko.store.records import Json, NewResource
from pukeko.table.prepared import Roles
from pukeko.validation import parse_values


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
        description="A model whose settings, features and labels are the defaults. The dataset is "
        "read as that model reads its columns.",
    )


async def train(context: Context, request: TrainRequest) -> ModelAnswer:
    return await submit(context, ModelAnswer, _prepare, request)


def _prepare(request: TrainRequest, repository: Repository) -> Submission:
    given = _settings(repository, request)
    repository.finished(DatasetBrief, given["dataset"])
    study, default_evaluation = parse_values(Study, given), given["default_evaluation"]
    prepared = study.prepare_data(repository)
    study, splits = study.suited_to(prepared), 0
    settings = study.settings(default_evaluation)
    if default_evaluation:
        study = study.model_copy(update={"protocol": default_protocol(prepared)})
    if study.protocol is not None:
        try:
            splits = len(study.split(repository, prepared))
        except PukekoError:
            if not default_evaluation:
                raise
            splits = 1  # The job meets the same refusal, and turns it into a warning.
    content = schema_content(prepared.table.schema) | ModelAnswer.content(
        **study.fields(),
        **study.roles.model_dump(include={"weight", "group", "time", "derive"}),
        positive=prepared.positive,
        rows=len(prepared.table),
        warnings=[*dict.fromkeys(prepared.notices)],
        settings=settings,
    )
    job = TrainJob(study=study, splits=splits, evaluation_optional=default_evaluation)
    labels = request.model_dump(include=set(Labelled.model_fields))
    if request.from_model is not None:
        parent = repository.get(ModelAnswer, request.from_model)
        content |= ModelAnswer.content(parent=parent.id)
        labels |= parent.model_dump(include=labels.keys() - request.model_fields_set)
    return NewResource("model", content, sources=[study.dataset], **labels), job


def _settings(repository: Repository, request: TrainRequest) -> Json:
    given: dict[str, Any] = {name: getattr(request, name) for name in request.model_fields_set}
    settings: Json = {"roles": {}, "protocol": None, "default_evaluation": True, "seed": 1}
    if request.from_model is not None:
        earlier = repository.get(ModelAnswer, request.from_model)
        settings = inherited_settings(repository, earlier, request, request.dataset)
    if request.evaluation is not None:
        settings["roles"] |= request.evaluation.row_roles()
    settings["roles"] |= {name: given[name] for name in Roles.model_fields if name in given}
    settings |= {n: given[n] for n in ("dataset", "learner", "seed") if given.get(n) is not None}
    if "evaluation" in given:
        settings |= {"protocol": request.evaluation, "default_evaluation": False}
    for name in ("dataset", "learner"):
        if settings.get(name) is None:
            raise InvalidInput("invalid_request", f"'{name}' is required.")
    if request.from_model is not None and "features" not in given:
        settings["roles"] = without_reserved(settings)
    return settings
