"""Reading an experiment: its cells, and its ranking of the learners."""

import json
from collections import Counter
from dataclasses import replace
from typing import Self

from pydantic import Field

from pukeko.evaluation.comparison import ranking
from pukeko.evaluation.comparison.grid import Cell
from pukeko.evaluation.comparison.scales import Scale
from pukeko.evaluation.comparison.standings import Ranking
from pukeko.evaluation.summary import Metrics
from pukeko.problems import Problem
from pukeko.resources.base import Answer, Items
from pukeko.resources.evaluations import EvaluationAnswer, EvaluationBrief
from pukeko.resources.experiments import ExperimentAnswer
from pukeko.resources.repository import Repository
from pukeko.store.records import Json, Resource, Status, Window


class CellAnswer(Answer, title="Cell"):
    dataset: str
    dataset_index: int = Field(description="Its place in the experiment's datasets.")
    learner: int = Field(description="Its place in the experiment's learners.")
    status: Status
    evaluation: str | None = Field(description="Once it has succeeded, and until it is deleted.")
    metrics: Metrics | None
    fit_seconds: float | None = Field(description="The median over the splits.")
    peak_bytes: int | None = Field(
        description="Likewise, of the most memory that fitting and testing took."
    )
    size: dict[str, int] | None = Field(description="Likewise, of the model's counts.")
    error: Problem | None

    @classmethod
    def of(cls, part: Resource) -> Self:
        cell = EvaluationBrief.of(part)
        evaluation = cell.id if cell.status == "succeeded" and part.owner else None
        return cls.model_validate(
            dict(cell) | {"learner": cell.learner_index, "evaluation": evaluation}
        )


def _parts(id: str, repository: Repository, *, whole: bool = False) -> list[Resource]:
    """Return the cells in order. One whose evaluation was deleted has its figures, and no owner."""
    found = {part.id: part for part in repository.store.resources.parts(id, whole=whole)}
    experiment = repository.store.resources.get("experiment", id)
    for figures in experiment.fields.get("deleted_cells", ()):
        found[figures["id"]] = replace(experiment, **figures)
    return sorted(
        found.values(),
        key=lambda part: (part.fields["dataset_index"], part.fields["learner_index"]),
    )


def list_cells(
    id: str, status: Status | None, window: Window, repository: Repository
) -> Items[CellAnswer]:
    cells, limit = _parts(id, repository), window.limit
    wanted = [
        at for at in range(window.after or 0, len(cells)) if status in (None, cells[at].status)
    ]
    return Items[CellAnswer](
        items=[CellAnswer.of(cells[at]) for at in wanted[:limit]],
        next=str(wanted[limit]) if len(wanted) > limit else None,
    )


def rank(
    id: str,
    metric: str | None,
    weights: ranking.Weights,
    baseline: int,
    scale: Scale,
    repository: Repository,
) -> Ranking:
    experiment = repository.get(ExperimentAnswer, id)
    parts = map(EvaluationAnswer.of, _parts(id, repository, whole=True))
    cells = [
        Cell(
            cell.dataset_index,
            cell.learner_index,
            cell.summary() if cell.status == "succeeded" else None,
            cell.fit_seconds,
            cell.peak_bytes,
            cell.size,
        )
        for cell in parts
        if cell.status in ("succeeded", "failed")
    ]
    learners = learner_names(experiment.learners)
    return ranking.rank(cells, experiment.dataset_names, learners, metric, weights, baseline, scale)


def learner_names(learners: list[Json]) -> list[str]:
    """Each algorithm, followed by the parameters that tell it from its namesakes."""
    names = []
    for learner in learners:
        namesakes = [other for other in learners if other["algorithm"] == learner["algorithm"]]
        telling = [
            f"{name}={_brief(value)}"
            for name, value in learner.items()
            if any(other.get(name) != value for other in namesakes)
        ]
        names.append(" ".join([learner["algorithm"], *telling]))
    counts = Counter(names)
    return [f"{name} #{at}" if counts[name] > 1 else name for at, name in enumerate(names)]


def _brief(value: object) -> str:
    if isinstance(value, list):
        return "[" + ",".join(map(_brief, value)) + "]"
    if isinstance(value, dict) and "algorithm" in value:
        return str(value["algorithm"])
    return value if isinstance(value, str) else json.dumps(value)
