"""Routes that upload and list datasets."""

import asyncio
from functools import partial
from typing import Annotated

from fastapi import Query, Request, Response
from pydantic import ConfigDict, Field

from pukeko.api.requests import Name, Repeats, Tags, new_router
from pukeko.api.resources import (
    ResourceAnswer,
    add_catalogue_routes,
    add_get_route,
    keep,
    location,
)
from pukeko.api.service import Running
from pukeko.api.uploads import FILE_CONTENT, Upload, received
from pukeko.io import ReadAs, ReadOptions, read_file
from pukeko.io.limits import Limits
from pukeko.notices import Notice
from pukeko.store.contents import dataset_content
from pukeko.store.records import Content, NewResource
from pukeko.store.repository import Repository
from pukeko.table.profile import ColumnProfile

router = new_router("datasets")


class UploadOptions(ReadOptions):
    model_config = ConfigDict(extra="forbid")

    name: Name | None = Field(default=None, description="Default: the file's name.")
    tag: Tags = Field(default=[], description="Words to find it by.")
    wait: float = Field(default=0, description="No effect: an upload answers once it is read.")


class DatasetBrief(ResourceAnswer):
    rows: int | None = Field(default=None, description="Null until its job has made it.")
    source: str | None = Field(default=None, description="The dataset that it was made from.")
    model: str | None = Field(default=None, description="The model that scored it.")
    read_as: ReadAs | None = Field(default=None, description="Null unless it was uploaded.")
    warnings: list[Notice] = []


class DatasetAnswer(DatasetBrief, title="Dataset"):
    columns: list[ColumnProfile] = []
    cuts: dict[str, list[float | str]] | None = Field(
        default=None, description="By column, where it was made by discretizing."
    )


@router.post(
    "/datasets",
    status_code=201,
    openapi_extra={"requestBody": {"required": True, "content": FILE_CONTENT}},
)
async def upload_dataset(
    service: Running,
    request: Request,
    options: Annotated[UploadOptions, Query()],
    repeats: Repeats,
    response: Response,
) -> DatasetAnswer:
    """Read CSV, TSV, ARFF, xlsx, xls, ods, Parquet, JSON or JSON Lines, plain, gzipped or zipped.

    Send it as the multipart field `file`, or as the whole body. Every guess shows in `read_as` or
    in a warning, and a parameter overrides it.
    """
    async with received(request) as upload:
        idempotency = await repeats.over_file(upload.path)
        dataset = await asyncio.to_thread(service.store.resources.repeat_of, idempotency)
        if dataset is None:
            content = await service.chore(partial(_read, upload, options, service.settings.limits))
            draft = NewResource("dataset", content, options.name or upload.name, options.tag)
            (dataset,) = await keep(service, [draft], idempotency)
    response.headers["Location"] = location(dataset)
    return DatasetAnswer.of(dataset)


def _read(upload: Upload, options: ReadOptions, limits: Limits, repository: Repository) -> Content:
    uploaded = read_file(upload.path, options, limits, upload.filename)
    read_as = uploaded.read_as.model_dump(mode="json")
    return dataset_content(
        repository.store.blobs, uploaded.dataset, uploaded.notices, read_as=read_as
    )


add_get_route(router, "dataset", DatasetAnswer)
add_catalogue_routes(router, "dataset", DatasetBrief, DatasetAnswer)
