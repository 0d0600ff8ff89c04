"""Datasets, models and evaluations as the store keeps them: fields, and staged blobs."""

from collections.abc import Iterable

from pydantic import TypeAdapter

from pukeko.evaluation.held_out import HeldOut, dump_held_out
from pukeko.evaluation.summary import summarize
from pukeko.io.storage import dump_dataset
from pukeko.models import Model
from pukeko.notices import Notice
from pukeko.store.blobs import Blobs
from pukeko.store.records import Content, Json, Resource
from pukeko.table import Column, Dataset, Schema
from pukeko.table.profile import profile
from pukeko.table.reading import Reading

_READING = TypeAdapter(Reading)
_BULKY_MEASURES = {"per_class", "averages", "intervals", "folds", "baseline"}


def warnings_field(notices: Iterable[Notice]) -> list[Json]:
    return [notice.model_dump(mode="json") for notice in dict.fromkeys(notices)]


def dataset_content(
    blobs: Blobs,
    dataset: Dataset,
    notices: Iterable[Notice] = (),
    job_id: str | None = None,
    **fields: object,
) -> Content:
    return Content(
        {"rows": len(dataset), "warnings": warnings_field(notices), **fields},
        {
            "columns": [
                column.model_dump(mode="json", exclude_defaults=True) for column in profile(dataset)
            ]
        },
        {"rows": blobs.stage(dump_dataset(dataset), job_id)},
    )


def schema_content(schema: Schema) -> Content:
    """What a model says of its inputs and its target."""
    features = [
        {"name": column.name, "type": column.type, "reading": _reading_field(column)}
        | ({"values": column.values, "ordered": column.ordered} if column.is_coded else {})
        for column in schema.features
    ]
    target = {"target": schema.target.name, "task": schema.task, "classes": schema.classes}
    return Content(target, {"features": features, "target_reading": _reading_field(schema.target)})


def _reading_field(column: Column) -> Json:
    fields: Json = _READING.dump_python(column.reading, mode="json", exclude_defaults=True)
    return fields


def columns_of(model: Resource) -> list[Json]:
    """Its features and then its target, each with the fields of a `Column`."""
    fields = model.fields
    target = {
        "name": fields["target"],
        "type": "nominal" if fields["classes"] else "numeric",
        "values": fields["classes"],
        "reading": fields.get("target_reading", {}),
    }
    return [*fields["features"], target]


def model_content(
    blobs: Blobs, model: Model, parts: dict[str, bytes], job_id: str | None = None
) -> Content:
    """parts: its archive as "model", its "training" facts and its "row_hashes"."""
    staged = {role: blobs.stage(data, job_id) for role, data in parts.items()}
    return Content({"size": {"bytes": len(parts["model"]), **model.size()}}, blobs=staged)


def evaluation_content(blobs: Blobs, held: HeldOut, job_id: str, **fields: object) -> Content:
    summary = summarize(held)
    return Content(
        summary.model_dump(mode="json", exclude=_BULKY_MEASURES) | fields,
        summary.model_dump(mode="json", include=_BULKY_MEASURES),
        {"predictions": blobs.stage(dump_held_out(held), job_id)},
    )
