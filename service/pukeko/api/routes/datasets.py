"""Routes for datasets."""

from functools import partial
from typing import Annotated

from fastapi import Query, Request, Response

from pukeko.api.formats import (
    PICTURES,
    Format,
    also,
    as_download,
    json_response,
    response_of,
    shown,
)
from pukeko.api.requests import Paging
from pukeko.api.resources import (
    Waiting,
    add_catalogue_routes,
    add_get_route,
    created,
    location,
    long_work,
)
from pukeko.api.routing import Creator, Reader, new_router
from pukeko.api.uploads import FILE_CONTENT, received
from pukeko.app import datasets, deriving, predicting
from pukeko.app.catalogue import Name
from pukeko.app.datasets import Attributes, RowPage, UploadOptions
from pukeko.app.deriving import DiscretizeRequest, RetypeRequest, SplitAnswer, SplitRequest
from pukeko.app.predicting import ScoreRequest
from pukeko.io.writers import MEDIA_TYPES, ExportFormat
from pukeko.resources.datasets import DatasetAnswer, DatasetBrief, answer_json

router = new_router("datasets")

AsWritten = Annotated[bool, Query(description="Give the file's own text in place of typed values.")]


@router.post(
    "/datasets",
    status_code=201,
    response_model=DatasetAnswer,
    openapi_extra={"requestBody": {"required": True, "content": FILE_CONTENT}},
)
async def upload_dataset(
    context: Creator, request: Request, options: Annotated[UploadOptions, Query()]
) -> Response:
    """Read CSV, TSV, ARFF, xlsx, xls, ods, Parquet, JSON or JSON Lines, plain, gzipped or zipped.

    Send it as the multipart field `file`, or as the whole body. Every guess shows in `read_as` or
    in a warning, and a parameter overrides it.
    """
    async with received(request) as file:
        dataset = await datasets.upload(context, file, options)
    return Response(answer_json(dataset), 201, {"Location": location(dataset)}, "application/json")


add_get_route(router, DatasetAnswer, datasets.with_ids_marked)
add_catalogue_routes(router, DatasetBrief, DatasetAnswer)


@router.get("/datasets/{id}/rows", response_model=RowPage)
async def list_rows(
    context: Reader,
    id: str,
    window: Paging,
    as_written: AsWritten = False,
    model: Annotated[
        Name | None,
        Query(description="Give only this model's features, as it reads them from the text."),
    ] = None,
    filled: Annotated[
        str | None, Query(description="Only the rows with a value in this column, such as `error`.")
    ] = None,
) -> Response:
    """In file order, with null for missing."""
    return await json_response(
        context, partial(datasets.list_rows, id, window, as_written, model, filled)
    )


@router.get("/datasets/{id}/attributes", response_model=Attributes, responses=PICTURES)
async def score_dataset_attributes(
    context: Reader, id: str, target: str | None = None, format: Format = "json"
) -> Response:
    """How much each column says about `target` (by default the last), and the Bayes error."""
    scores = partial(datasets.score_columns, id, target)
    return await shown(context, scores, datasets.draw_scores, format)


@router.get(
    "/datasets/{id}/export",
    response_class=Response,
    responses=also(*(media_type.partition(";")[0] for media_type in MEDIA_TYPES.values())),
)
async def export_dataset(
    context: Reader, id: str, format: ExportFormat = "csv", as_written: AsWritten = False
) -> Response:
    """The CSV is safe to open in a spreadsheet; ARFF and Parquet are exact.

    The CSV of a scored dataset always has the user's columns as they were written.
    """
    data, name = await datasets.export(context, id, format, as_written)
    return response_of(data, MEDIA_TYPES[format], as_download(name))


@router.post("/datasets/{id}/retype", status_code=201)
async def retype_dataset(
    context: Creator, id: str, body: RetypeRequest, response: Response
) -> DatasetAnswer:
    """A copy whose text is read again: with other types or reading options, or in an order."""
    (dataset,) = await deriving.derive(context, id, body)
    return created(response, dataset)


@router.post("/datasets/{id}/split", status_code=201)
async def split_dataset(
    context: Creator, id: str, body: SplitRequest, response: Response
) -> SplitAnswer:
    """Two datasets, each in file order: with the same mix of classes, or early and late."""
    train, test = await deriving.derive(context, id, body)
    return SplitAnswer(train=created(response, train), test=test)


@router.post("/datasets/{id}/discretize", status_code=201)
async def discretize(
    context: Creator, id: str, body: DiscretizeRequest, response: Response
) -> DatasetAnswer:
    """A copy with numbers in bins. The `discretized` learner makes a model that takes numbers."""
    (dataset,) = await deriving.derive(context, id, body)
    return created(response, dataset)


@router.post("/models/{id}/score", tags=["predict"], **long_work(DatasetAnswer))
async def score_dataset(
    context: Creator, id: str, body: ScoreRequest, answer: Waiting
) -> DatasetAnswer:
    """A new dataset: every record, then `label` and a `probability_` for each class, or `value`.

    With `reasons`, each row's largest contributions follow, as `reason_1`, `reason_1_value` and
    `reason_1_contribution` and so on, and then `reason_scale` and `reason_sampling_error`.
    """
    return await answer(await predicting.score(context, id, body))
