"""A dataset as a record."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from tempfile import SpooledTemporaryFile
from typing import IO

import orjson
from pydantic import BaseModel, Field, field_validator

from pukeko.errors import NotFound, Unavailable
from pukeko.features.discretizers import Method
from pukeko.io import ReadAs
from pukeko.io.storage import dump_dataset, load_dataset
from pukeko.io.storage.first_format import load_first_format
from pukeko.notices import Notice
from pukeko.resources.base import Private, ResourceAnswer
from pukeko.scratch import needing_room
from pukeko.store import Store
from pukeko.store.blobs import MAX_BYTES_READ_WHOLE, Blobs
from pukeko.store.records import Content, Resource
from pukeko.table import Dataset
from pukeko.table.identifiers import is_row_id
from pukeko.table.profile import ColumnProfile, profile


class CutBy(BaseModel):
    """How a dataset's bins were made to follow a class."""

    target: str
    method: Method


class DatasetBrief(ResourceAnswer):
    kind = "dataset"

    rows: int | None = Field(default=None, description="Null until its job has made it.")
    source: str | None = Field(default=None, description="The dataset that it was made from.")
    model: str | None = Field(default=None, description="The model that scored it.")
    alias_version: int | None = Field(default=None, description="If it was scored by an alias.")
    read_as: ReadAs | None = Field(default=None, description="Null unless it was uploaded.")
    warnings: list[Notice] = []
    cut_by: Private[CutBy | None] = None


class DatasetAnswer(DatasetBrief, title="Dataset"):
    columns: list[ColumnProfile] = []
    cuts: dict[str, list[float | str]] | None = Field(
        default=None, description="By column, where it was made by discretizing."
    )

    @field_validator("columns", mode="before")
    @classmethod
    def _parsed(cls, stored: object) -> object:
        """They are stored as JSON text, which is cheap to pass on. 0.1.0 stored a list."""
        return orjson.loads(stored) if isinstance(stored, str) else stored


def answer_json(dataset: Resource) -> bytes:
    """Write a dataset's `DatasetAnswer` without parsing its columns, which may be thousands."""
    if not isinstance(columns := dataset.fields["columns"], str):
        return DatasetAnswer.of(dataset).model_dump_json().encode()
    rest = DatasetAnswer.of(replace(dataset, fields=dataset.fields | {"columns": []}))
    return orjson.dumps(rest.model_dump(mode="json") | {"columns": orjson.Fragment(columns)})


def dataset_content(
    blobs: Blobs, dataset: Dataset, notices: Iterable[Notice] = (), job_id: str | None = None
) -> Content:
    with _dumped(dataset) as file:
        staged = blobs.stage(file, job_id)
    return DatasetAnswer.content(
        {"columns": staged},
        rows=len(dataset),
        warnings=[*dict.fromkeys(notices)],
        columns=orjson.dumps(profile(dataset)).decode(),
    )


def open_dataset(store: Store, dataset_id: str) -> Dataset:
    """One that 0.1.0 stored is rewritten in row groups, with its ids marked, when first opened."""
    with suppress(NotFound):
        return load_dataset(store.blobs.open(dataset_id, "columns"))
    try:
        blob = store.blobs.read(dataset_id, "rows")
    except NotFound:  # Another process may have rewritten it just now.
        return load_dataset(store.blobs.open(dataset_id, "columns"))
    record = store.resources.get("dataset", dataset_id)
    dataset = load_first_format(blob, DatasetBrief.of(record).read_as)
    marked = [
        column | {"id_like": True} if is_row_id(*dataset[column["name"]]) else column
        for column in record.fields["columns"]
    ]
    # With a full disk or a read-only database, it can still be used as it is.
    with suppress(Unavailable), _dumped(dataset) as file:
        store.resources.restate(dataset_id, {"columns": marked})
        store.blobs.add(dataset_id, "columns", file, instead_of="rows")
    return dataset


@contextmanager
def _dumped(dataset: Dataset) -> Iterator[IO[bytes]]:
    with SpooledTemporaryFile(MAX_BYTES_READ_WHOLE) as file:
        with needing_room():
            dump_dataset(dataset, file)
        yield file
