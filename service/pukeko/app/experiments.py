"""Running an experiment: every learner on every dataset."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from pydantic import Field, ValidationInfo, field_validator

from pukeko.app.catalogue import Labelled, Seed
from pukeko.app.creating import submit
from pukeko.app.runtime.context import Context
from pukeko.errors import InvalidInput, PukekoError, TooLarge
from pukeko.evaluation.protocols import Protocol, default_protocol, protocol_json
from pukeko.jobs.kinds.experiment import Cell, ExperimentJob
from pukeko.jobs.kinds.spec import Submission
from pukeko.jobs.kinds.study import Study
from pukeko.learners import AnyLearner, Learner
from pukeko.learners.defaults import possible_tasks
from pukeko.learners.fitting import check_learner
from pukeko.learners.memory import loaded_for
from pukeko.notices import Notice
from pukeko.problems import error_record
from pukeko.resources.datasets import DatasetBrief
from pukeko.resources.evaluations import EvaluationAnswer
from pukeko.resources.experiments import DatasetRoles, ExperimentAnswer
from pukeko.resources.repository import Repository
from pukeko.store.records import NewResource
from pukeko.table import Task
from pukeko.table.prepared import Roles, prepare_data

MAX_CELLS = 2000

# Faults in the request itself, as against a learner or a protocol that does not suit a dataset.
_MISTAKES = ("unknown_column", "unknown_class", "conflicting_roles", "bad_weight")


class ExperimentRequest(Labelled):
    datasets: list[str | DatasetRoles] = Field(
        min_length=1, description="Each an id, or an object that also says which column is what."
    )
    learners: list[AnyLearner] = Field(min_length=1, max_length=100)
    protocol: Protocol | None = Field(default=None, description="Default: as for a model.")
    seed: Seed = 1
    group: str | None = Field(default=None, description="For each dataset that names none.")
    time: Literal[True] | str | None = Field(
        default=None, description="For each dataset that names none."
    )

    @field_validator("learners")
    @classmethod
    def _few_enough_cells(cls, learners: list[Learner], info: ValidationInfo) -> list[Learner]:
        if len(info.data.get("datasets", ())) * len(learners) > MAX_CELLS:
            raise ValueError(f"An experiment has at most {MAX_CELLS:,} cells. Make several.")
        return learners


async def run(context: Context, request: ExperimentRequest) -> ExperimentAnswer:
    return await submit(context, ExperimentAnswer, _prepare, request)


def _prepare(request: ExperimentRequest, repository: Repository) -> Submission:
    """A cell that cannot work fails at once and alone, unless none can."""
    learners, protocol, seed = request.learners, request.protocol, request.seed
    cells, parts, refusals, names, datasets = [], [], [], [], []
    for line, entry in enumerate(request.datasets):
        entry = DatasetRoles(dataset=entry) if isinstance(entry, str) else entry
        id, roles = entry.dataset, roles_in(entry, request.group, request.time)
        datasets.append({"dataset": id, **dict(roles)})
        name = repository.finished(DatasetBrief, id).name or id
        names.append(f"{name} ({roles.target})" if name in names and roles.target else name)
        study = Study(dataset=id, learner=learners[0], roles=roles, protocol=protocol, seed=seed)
        for index, trial in enumerate(_trials(repository, study, learners)):
            learner = learners[index] if isinstance(trial, PukekoError) else trial[0].learner
            content = EvaluationAnswer.content(
                dataset=id, learner=learner, seed=seed, dataset_index=line, learner_index=index
            )
            part = NewResource("evaluation", content, sources=[id], listed=False)
            if isinstance(trial, PukekoError):
                refusals.append(trial)
                parts.append(replace(part, status="failed", error=error_record(trial)))
            else:
                cells.append(Cell(evaluation=part.id, study=trial[0], splits=trial[1]))
                parts.append(replace(part, status="queued"))
    if not cells:
        raise refusals[0]
    content = ExperimentAnswer.content(
        datasets=datasets,
        dataset_names=names,
        learners=learners,
        protocol=protocol and protocol_json(protocol),
        seed=seed,
        warnings=_refused(refusals, len(parts)),
    )
    sources = [entry["dataset"] for entry in datasets]
    new = NewResource("experiment", content, request.name, request.tags, sources, parts)
    return new, ExperimentJob(cells=cells)


def roles_in(body: Roles, group: str | None = None, time: bool | str | None = None) -> Roles:
    roles = body.model_dump(include=set(Roles.model_fields))
    return Roles.model_validate(roles | {"group": body.group or group, "time": body.time or time})


def _trials(
    repository: Repository, study: Study, learners: Sequence[Learner]
) -> list[tuple[Study, int] | PukekoError]:
    """For each learner, its study and how many splits that has, or why it cannot be run."""
    tasks: set[Task] = {task for learner in learners for task in possible_tasks(learner)}
    reserved = study.protocol.columns() if study.protocol else ()
    try:
        prepared = prepare_data(
            repository.dataset(study.dataset), study.roles, tasks, reserved, lazily=True
        )
        # One task and one protocol for all the learners, so that their results are paired.
        roles = study.roles.model_copy(update={"task": prepared.table.schema.task})
        protocol = study.protocol or default_protocol(prepared)
        study = study.model_copy(update={"roles": roles, "protocol": protocol})
        splits = len(study.split(repository, prepared))
    except (InvalidInput, TooLarge) as error:
        if error.code in _MISTAKES:
            raise InvalidInput(error.code, f"In {study.dataset}: {error}") from error
        return [error] * len(learners)
    trials: list[tuple[Study, int] | PukekoError] = []
    for learner in learners:
        own = study.model_copy(update={"learner": learner}).suited_to(prepared)
        try:
            if roles.task not in own.learner.supported_tasks():
                own.prepare_data(repository)  # It has the words for this refusal.
            prepared = replace(prepared, table=loaded_for(own.learner, prepared.table))
            check_learner(own.learner, prepared.table)
            trials.append((own, splits))
        except (InvalidInput, TooLarge) as error:
            trials.append(error)
    return trials


def _refused(refusals: Sequence[PukekoError], cells: int) -> list[Notice]:
    if not refusals:
        return []
    message = f"{len(refusals)} of the {cells} cells cannot be run. The first: {refusals[0]}"
    return [Notice(code="cells_refused", message=message)]
