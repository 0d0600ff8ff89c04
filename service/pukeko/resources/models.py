"""A model as a record."""

from typing import Self

from pydantic import Field, computed_field

from pukeko.evaluation.summary import Metrics
from pukeko.export.formats import ModelFormat, formats_of
from pukeko.learners.registry import LearnerJson
from pukeko.models import Model
from pukeko.notices import Notice
from pukeko.resources.base import Answer, Private, ResourceAnswer
from pukeko.store.blobs import Blobs
from pukeko.store.records import Content, Json
from pukeko.table import Column, Schema, Task
from pukeko.table.reading import Reading
from pukeko.table.schema import ColumnType, Derivation


class Feature(Answer):
    name: str
    type: ColumnType
    values: list[str] | None = Field(default=None, exclude_if=lambda values: values is None)
    ordered: bool | None = Field(default=None, exclude_if=lambda ordered: ordered is None)
    reading: Reading = Field(default=Reading(), description="How it reads text in this column.")

    @classmethod
    def of(cls, column: Column) -> Self:
        coded = {"values": column.values, "ordered": column.ordered} if column.values else {}
        return cls(name=column.name, type=column.type, reading=column.reading, **coded)

    def column(self) -> Column:
        values = tuple(self.values or ())
        return Column(self.name, self.type, values, bool(self.ordered), self.reading)


class Request(Answer, title="ModelRequest"):
    """What training was asked for, where the model's other fields do not tell."""

    features: list[str] | None
    ignore: list[str]
    default_evaluation: bool = Field(description="Whether `evaluation` was left out.")
    evaluation: Json | None = Field(description="The protocol, without any list of folds.")


class ModelBrief(ResourceAnswer):
    kind = "model"

    dataset: str | None = Field(default=None, description="What it learnt from; it may be gone.")
    parent: str | None = Field(default=None, description="The model that it was retrained from.")
    learner: LearnerJson | None = Field(default=None, description="With every default filled in.")
    target: str
    task: Task
    classes: list[str] = Field(description="Empty for regression.")
    positive: str | None = None
    weight: str | None = None
    group: str | None = None
    time: bool | str | None = None
    derive: list[Derivation] | None = Field(
        default=None, description="The kinds of column that it was to derive features from."
    )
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
    formats: list[ModelFormat] | None = Field(
        default=None, description="Those that it can be exported in, once it is trained."
    )
    target_reading: Private[Reading] = Reading()
    # The `Study` that it was trained by. It is not parsed here, as its plug-in may be gone.
    settings: Private[Json | None] = None

    @computed_field(description="Null unless it was trained from data.")  # type: ignore[prop-decorator]
    @property
    def requested(self) -> Request | None:
        if not self.settings:
            return None
        roles, protocol = self.settings["roles"], self.settings["protocol"]
        return Request(
            features=roles["features"],
            ignore=roles["ignore"],
            default_evaluation=self.settings["default_evaluation"],
            evaluation=protocol and {n: v for n, v in protocol.items() if n != "assignment"},
        )

    def columns(self) -> list[Column]:
        """Return its features, and then its target."""
        kind: ColumnType = "nominal" if self.classes else "numeric"
        target = Column(self.target, kind, tuple(self.classes), reading=self.target_reading)
        return [*(feature.column() for feature in self.features), target]


def schema_content(schema: Schema) -> Content:
    features = map(Feature.of, schema.features)
    return ModelAnswer.content(
        target=schema.target.name,
        task=schema.task,
        classes=schema.classes,
        features=[feature.model_dump(mode="json", exclude_defaults=True) for feature in features],
        target_reading=schema.target.reading,
    )


def model_content(
    blobs: Blobs, model: Model, parts: dict[str, bytes], job_id: str | None = None
) -> Content:
    """parts: its archive as "model", its "training" facts and its "row_hashes"."""
    formats = formats_of(model)
    staged = blobs.stage_all(parts, job_id)
    size = {"bytes": len(parts["model"]), **model.size()}
    return ModelAnswer.content(staged, size=size, formats=formats)
