"""Experiments and sweeps as records."""

from pydantic import Field, JsonValue

from pukeko.evaluation.sweeps import SweepCurve, SweepPoint
from pukeko.learners.registry import LearnerJson
from pukeko.notices import Notice
from pukeko.resources.base import ResourceAnswer
from pukeko.store.records import Json
from pukeko.table.prepared import Roles


class DatasetRoles(Roles):
    dataset: str


class ExperimentAnswer(ResourceAnswer, title="Experiment"):
    kind = "experiment"

    datasets: list[DatasetRoles]
    learners: list[LearnerJson]
    protocol: Json | None
    seed: int
    warnings: list[Notice]
    dataset_names: list[str] = Field(description="What each dataset was called when it began.")


class SweepBrief(ResourceAnswer):
    kind = "sweep"

    dataset: str
    learner: LearnerJson
    parameter: str
    values: list[JsonValue]
    metric: str
    protocol: Json
    seed: int
    best: JsonValue = Field(default=None, description=SweepCurve.model_fields["best"].description)
    warnings: list[Notice] = []


class SweepAnswer(SweepBrief, title="Sweep"):
    points: list[SweepPoint] = []
