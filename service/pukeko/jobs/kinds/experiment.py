"""Datasets by learners, on paired folds.

Each cell is an evaluation that the experiment owns. It is committed as soon as it is done, so it
can be read at once, and is not done again after a restart.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from pydantic import BaseModel

from pukeko.errors import InvalidInput, PukekoError, TooLarge
from pukeko.evaluation.protocols import Protocol, default_protocol
from pukeko.jobs.attempt import Attempt, in_database
from pukeko.jobs.kinds.estimate import estimate
from pukeko.jobs.kinds.spec import JobSpec, Submission
from pukeko.jobs.kinds.study import Study
from pukeko.learners import Learner
from pukeko.learners.defaults import possible_tasks
from pukeko.notices import Notice
from pukeko.store.contents import warnings_field
from pukeko.store.queue import Outcome
from pukeko.store.records import UNFINISHED, Content, Json, NewResource, error_record
from pukeko.store.repository import Repository
from pukeko.table import Task
from pukeko.table.prepared import Roles, prepare_data

# Faults in the request itself, as against a learner or a protocol that does not suit a dataset.
_MISTAKES = ("unknown_column", "unknown_class", "conflicting_roles", "bad_weight")


class Cell(BaseModel):
    evaluation: str
    study: Study
    splits: int


class ExperimentJob(JobSpec):
    kind = "experiment"

    cells: list[Cell]

    async def run(self, attempt: Attempt) -> Outcome:
        parts = await in_database(attempt.store.resources.parts, attempt.lease.resource_id)
        unfinished = {part.id for part in parts if part.status in UNFINISHED}
        attempt.total = sum(cell.splits for cell in self.cells)
        attempt.done = sum(cell.splits for cell in self.cells if cell.evaluation not in unfinished)
        remaining = [pair for pair in enumerate(self.cells, 1) if pair[1].evaluation in unfinished]
        await attempt.each(remaining, lambda pair: self._fill(attempt, *pair))
        return Outcome(Content())

    async def _fill(self, attempt: Attempt, number: int, cell: Cell) -> None:
        record = partial(attempt.store.queue.advance_part, attempt.lease, cell.evaluation)
        await in_database(record, "running")
        try:
            about = f"Cell {number} of {len(self.cells)}: "
            content = await estimate(attempt, cell.study, cell.splits, about)
        except PukekoError as error:
            await in_database(record, "failed", None, error)
        else:
            await in_database(record, "succeeded", content)


def prepare_experiment(
    repository: Repository,
    datasets: Sequence[tuple[str, Roles]],
    learners: Sequence[Learner],
    protocol: Protocol | None,
    seed: int,
    labels: Json,
) -> Submission:
    """A cell that cannot work fails at once and alone, unless none can."""
    cells, parts, refusals, names = [], [], [], []
    for line, (dataset_id, roles) in enumerate(datasets):
        name = repository.store.resources.finished("dataset", dataset_id).name or dataset_id
        names.append(f"{name} ({roles.target})" if name in names and roles.target else name)
        study = Study(
            dataset=dataset_id, learner=learners[0], roles=roles, protocol=protocol, seed=seed
        )
        for index, trial in enumerate(_trials(repository, study, learners)):
            place = {"dataset_index": line, "learner_index": index}
            learner = learners[index] if isinstance(trial, PukekoError) else trial[0].learner
            fields = study.fields() | place | {"learner": learner.model_dump(mode="json")}
            part = NewResource("evaluation", Content(fields), sources=[dataset_id], listed=False)
            if isinstance(trial, PukekoError):
                refusals.append(trial)
                parts.append(replace(part, status="failed", error=error_record(trial)))
            else:
                cells.append(Cell(evaluation=part.id, study=trial[0], splits=trial[1]))
                parts.append(replace(part, status="queued"))
    if not cells:
        raise refusals[0]
    fields = {
        "datasets": [
            {"dataset": name, **roles.model_dump(mode="json")} for name, roles in datasets
        ],
        "dataset_names": names,
        "learners": [learner.model_dump(mode="json") for learner in learners],
        "protocol": protocol and protocol.model_dump(mode="json", exclude={"assignment"}),
        "seed": seed,
        "warnings": warnings_field(_refused(refusals, len(parts))),
    }
    sources = [dataset_id for dataset_id, _ in datasets]
    draft = NewResource("experiment", Content(fields), sources=sources, parts=parts, **labels)
    return draft, ExperimentJob(cells=cells)


def _trials(
    repository: Repository, study: Study, learners: Sequence[Learner]
) -> list[tuple[Study, int] | PukekoError]:
    """For each learner, its study and how many splits that has, or why it cannot be run."""
    tasks: set[Task] = {task for learner in learners for task in possible_tasks(learner)}
    reserved = study.protocol.columns() if study.protocol else ()
    try:
        prepared = prepare_data(repository.dataset(study.dataset), study.roles, tasks, reserved)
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
            own.learner.check(prepared.table)
            trials.append((own, splits))
        except (InvalidInput, TooLarge) as error:
            trials.append(error)
    return trials


def _refused(refusals: Sequence[PukekoError], cells: int) -> list[Notice]:
    if not refusals:
        return []
    message = f"{len(refusals)} of the {cells} cells cannot be run. The first: {refusals[0]}"
    return [Notice(code="cells_refused", message=message)]
