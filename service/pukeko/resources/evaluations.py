"""An evaluation as a record."""

from pydantic import Field

from pukeko.evaluation.held_out import HeldOut, dump_held_out
from pukeko.evaluation.summary import Baseline, ClassMeasures, Fold, Metrics, Summary, summarize
from pukeko.learners.registry import LearnerJson
from pukeko.notices import Notice
from pukeko.resources.base import Private, ResourceAnswer
from pukeko.store.blobs import Blobs
from pukeko.store.records import Content, Json


def _described(name: str) -> str | None:
    return Summary.model_fields[name].description


class EvaluationBrief(ResourceAnswer):
    """The results are null, or empty, until it has succeeded."""

    kind = "evaluation"

    dataset: str = Field(description="Whose rows were tested.")
    model: str | None = None
    learner: LearnerJson | None = None
    protocol: Json | None = Field(default=None, description=_described("protocol"))
    seed: int | None = None
    target: str | None = None
    rows: int | None = Field(default=None, description=_described("rows"))
    classes: list[str] = []
    positive: str | None = None
    metrics: Metrics | None = Field(default=None, description=_described("metrics"))
    warnings: list[Notice] = []
    # Of its model, or the medians of the models fitted on its splits.
    size: Private[dict[str, int] | None] = None
    fit_seconds: Private[float | None] = None
    peak_bytes: Private[int | None] = None
    # Its place, if it is a cell of an experiment.
    dataset_index: Private[int] = 0
    learner_index: Private[int] = 0


class EvaluationAnswer(EvaluationBrief, title="Evaluation"):
    per_class: dict[str, ClassMeasures] = {}
    averages: dict[str, ClassMeasures] = Field(default={}, description=_described("averages"))
    intervals: dict[str, tuple[float, float]] = Field(
        default={}, description=_described("intervals")
    )
    folds: list[Fold] = Field(default=[], description=_described("folds"))
    baseline: Baseline | None = None

    def summary(self) -> Summary:
        return Summary.model_validate(self, from_attributes=True)


def evaluation_content(blobs: Blobs, held: HeldOut, job_id: str) -> Content:
    staged = {"predictions": blobs.stage(dump_held_out(held), job_id)}
    return EvaluationAnswer.content(staged, **dict(summarize(held)))
