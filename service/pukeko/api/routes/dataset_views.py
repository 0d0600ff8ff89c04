"""Routes that read a dataset."""

import asyncio
from functools import partial
from pathlib import PurePath
from typing import Annotated

from fastapi import Query, Response
from fastapi.responses import StreamingResponse
from pydantic import Field

from pukeko.api.formats import PICTURES, Format, also, as_download, pictured
from pukeko.api.requests import Name, Paging, new_router
from pukeko.api.resources import Answer, Items
from pukeko.api.service import Running
from pukeko.charts.features import attributes_chart
from pukeko.errors import InvalidInput
from pukeko.features.attribute_scores import AttributeScore, score_attributes
from pukeko.io.as_written import records_as_read, text_of
from pukeko.io.writers import MEDIA_TYPES, ExportFormat, write_dataset
from pukeko.learners.neighbours.bayes_error import BayesError, estimate_bayes_error
from pukeko.store.repository import Repository
from pukeko.table.prepared import Roles, prepare_data

router = new_router("datasets")

Record = dict[str, str | int | float | None]
AsWritten = Annotated[bool, Query(description="Give the file's own text in place of typed values.")]


class RowPage(Items[Record]):
    pass


class Attributes(Answer):
    target: str
    items: list[AttributeScore] = Field(description="In column order.")
    bayes_error: BayesError


@router.get("/datasets/{id}/rows")
async def list_rows(
    service: Running,
    id: str,
    window: Paging,
    as_written: AsWritten = False,
    model: Annotated[
        Name | None,
        Query(description="Give only this model's features, as it reads them from the text."),
    ] = None,
) -> RowPage:
    """In file order, with null for missing."""
    finished = service.store.resources.finished
    dataset = await asyncio.to_thread(finished, "dataset", id)
    rows = slice(window.after or 0, (window.after or 0) + window.limit)
    after = str(rows.stop) if rows.stop < dataset.fields["rows"] else None
    if model is not None and as_written:
        raise InvalidInput("invalid_request", "Give either 'as_written' or 'model'.")
    if model is not None:
        model_id = (await asyncio.to_thread(finished, "model", model)).id
        items = await service.chore(partial(_rows_as_read, id, model_id, rows))
    elif as_written:
        items = await service.chore(partial(_rows_as_written, id, rows))
    else:
        items = await asyncio.to_thread(lambda: service.repository.dataset(id).take(rows).records())
    return RowPage(items=items, next=after)


def _rows_as_written(dataset_id: str, rows: slice, repository: Repository) -> list[Record]:
    return [*text_of(repository.dataset(dataset_id), rows).records()]


def _rows_as_read(
    dataset_id: str, model_id: str, rows: slice, repository: Repository
) -> list[Record]:
    return [
        *records_as_read(repository.model(model_id).schema, repository.dataset(dataset_id), rows)
    ]


@router.get("/datasets/{id}/attributes", response_model=Attributes, responses=PICTURES)
async def score_dataset_attributes(
    service: Running, id: str, target: str | None = None, format: Format = "json"
) -> Attributes | Response:
    """How much each column says about `target` (by default the last), and the Bayes error."""

    def score() -> Attributes:
        table = prepare_data(service.dataset(id), Roles(target=target)).table
        return Attributes(
            target=table.schema.target.name,
            items=score_attributes(table),
            bayes_error=estimate_bayes_error(table),
        )

    return await pictured(service, score, lambda view: attributes_chart(view.items), format)


@router.get(
    "/datasets/{id}/export",
    response_class=Response,
    responses=also(*(media_type.partition(";")[0] for media_type in MEDIA_TYPES.values())),
)
def export_dataset(
    service: Running, id: str, format: ExportFormat = "csv", as_written: AsWritten = False
) -> Response:
    """The CSV is safe to open in a spreadsheet; ARFF and Parquet are exact.

    The CSV of a scored dataset always has the user's columns as they were written.
    """
    resource, dataset = (
        service.store.resources.finished("dataset", id),
        service.repository.dataset(id),
    )
    if as_written or (format == "csv" and resource.fields.get("model")):
        dataset = text_of(dataset)
    name = resource.name or id
    stem = PurePath(name.removesuffix(".gz")).stem or id
    return StreamingResponse(
        write_dataset(dataset, format, stem),
        headers=as_download(f"{stem}.{format}"),
        media_type=MEDIA_TYPES[format],
    )
