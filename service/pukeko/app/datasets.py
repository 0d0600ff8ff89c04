"""Uploading a dataset, and reading one back."""

import asyncio
import re
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from functools import partial

import numpy as np
from pydantic import ConfigDict, Field

from pukeko.app.catalogue import Description, Name, Tags
from pukeko.app.creating import Upload, create, idempotency_of, repeat_of
from pukeko.app.runtime.context import Context
from pukeko.app.runtime.parcels import Payload
from pukeko.charts.features import attributes_chart
from pukeko.charts.style import Chart
from pukeko.errors import InvalidInput, PukekoError
from pukeko.features.attribute_scores import AttributeScore, score_attributes, with_banded_target
from pukeko.io import ReadOptions, read_file
from pukeko.io.as_written import records_as_read, text_of
from pukeko.io.by_schema import read_columns, ways_of
from pukeko.io.encoder import Ways
from pukeko.io.limits import Limits
from pukeko.io.raw import ALL_ROWS, raw_table
from pukeko.io.writers import ExportFormat, write_csv, write_dataset
from pukeko.learners.neighbours.bayes_error import BayesError, estimate_bayes_error
from pukeko.resources.base import Answer, Items
from pukeko.resources.datasets import DatasetAnswer, DatasetBrief, dataset_content
from pukeko.resources.models import ModelBrief
from pukeko.resources.repository import Repository
from pukeko.store.records import Content, NewResource, Resource, Window
from pukeko.table import Dataset
from pukeko.table.lazy import row_groups
from pukeko.table.prepared import Roles, prepare_data

Row = dict[str, str | int | float | None]


class UploadOptions(ReadOptions):
    model_config = ConfigDict(extra="forbid")

    name: Name | None = Field(default=None, description="Default: the file's name.")
    tag: Tags = Field(default=[], description="Words to find it by.")
    description: Description = None
    wait: float = Field(default=0, description="No effect: an upload answers once it is read.")


# At the end of a name, or before the word that tells a copy from its source: "loans.csv (scored)".
_FILE_SUFFIX = re.compile(r"\.[A-Za-z][A-Za-z0-9]{0,6}(\.gz|\.zip)?(?=$| \()")


class RowPage(Items[Row]):
    rows: list[int] | None = Field(
        default=None,
        exclude_if=lambda rows: rows is None,
        description="With `filled`: each item's place in the dataset, counted from 0.",
    )


class Attributes(Answer):
    target: str
    bands: list[str] | None = Field(
        description="The ranges that a numeric target was cut into, to serve as its classes."
    )
    items: list[AttributeScore] = Field(description="In column order.")
    bayes_error: BayesError


async def upload(context: Context, file: Upload, options: UploadOptions) -> Resource:
    idempotency = await idempotency_of(context, file)
    dataset = await repeat_of(context, idempotency)
    if dataset is None:
        content = await context.offload(_read, file, options, context.service.settings.limits)
        new = NewResource(
            "dataset",
            content,
            options.name or file.name,
            options.tag,
            description=options.description,
        )
        (dataset,) = await create(context, [new], idempotency)
    return dataset


def _read(file: Upload, options: ReadOptions, limits: Limits, repository: Repository) -> Content:
    read = read_file(file.path, options, limits, file.filename)
    content = dataset_content(repository.store.blobs, read.dataset, read.notices)
    return content | DatasetAnswer.content(read_as=read.read_as)


async def with_ids_marked(context: Context, dataset: DatasetAnswer) -> DatasetAnswer:
    """One of 0.1.0 has no readings, and gets its marks only when it is first opened."""
    may_be_old = not any(column.reading or column.id_like for column in dataset.columns)
    if may_be_old and await asyncio.to_thread(context.store.blobs.has, dataset.id, "rows"):
        with suppress(PukekoError):  # Its record is worth having, even if its rows cannot be read.
            return await context.offload(_opened, dataset.id)
    return dataset


def _opened(id: str, repository: Repository) -> DatasetAnswer:
    repository.dataset(id)
    return repository.finished(DatasetAnswer, id)


def list_rows(
    id: str,
    window: Window,
    as_written: bool,
    model: str | None,
    filled: str | None,
    repository: Repository,
) -> RowPage:
    total = repository.finished(DatasetBrief, id).rows or 0
    rows = slice(window.after or 0, (window.after or 0) + window.limit)
    if as_written + (model is not None) + (filled is not None) > 1:
        raise InvalidInput("invalid_request", "Give either 'as_written', 'model' or 'filled'.")
    dataset = repository.dataset(id)
    if filled is not None:
        return _filled_rows(dataset, filled, window)
    if model is not None:
        schema = repository.model(repository.finished(ModelBrief, model).id).schema

        def find_ways() -> tuple[Ways, int]:
            return ways_of(read_columns(schema.features, raw_table(dataset).data_rows())), 0

        ways = repository.remember((model, id, "ways"), find_ways)
        items = records_as_read(schema, dataset, rows, ways)
    else:
        items = (text_of(dataset, rows) if as_written else dataset.take(rows)).records()
    return RowPage(items=items, next=str(rows.stop) if rows.stop < total else None)


def _filled_rows(dataset: Dataset, column: str, window: Window) -> RowPage:
    start = window.after or 0
    found = start + np.flatnonzero(~np.isnan(dataset[column][1][start:]))
    shown, rest = found[: window.limit], found[window.limit :]
    following = str(rest[0]) if len(rest) else None
    return RowPage(items=dataset.take(shown).records(), rows=shown.tolist(), next=following)


def score_columns(id: str, target: str | None, repository: Repository) -> Attributes:
    repository.finished(DatasetBrief, id)
    table = prepare_data(repository.dataset(id), Roles(target=target, derive=())).table
    bands = None
    if not table.schema.classes:
        table = with_banded_target(table)
        bands = list(table.schema.classes)
    scores, error = score_attributes(table), estimate_bayes_error(table)
    return Attributes(target=table.schema.target.name, bands=bands, items=scores, bayes_error=error)


def draw_scores(scores: Attributes) -> Chart:
    return attributes_chart(scores.items)


async def export(
    context: Context, id: str, format: ExportFormat, as_written: bool
) -> tuple[Payload | AsyncIterator[Payload], str]:
    """Return the file's bytes, and a name for it. A long CSV is made while it is being sent."""
    resource = await context.finished(DatasetBrief, id)
    as_written = as_written or (format == "csv" and resource.model is not None)
    stem = _FILE_SUFFIX.sub("", resource.name or id) or id
    first, *others = row_groups(resource.rows or 0) if format == "csv" else [ALL_ROWS]
    write = partial(_write, id, format, as_written, stem)
    # A refusal can only be told before the answer has begun.
    start, _ = await context.produce(write, first)

    async def parts() -> AsyncIterator[Payload]:
        yield start
        for rows in others:
            yield (await context.produce(write, rows))[0]

    return parts() if others else start, f"{stem}.{format}"


def _write(
    id: str, format: ExportFormat, as_written: bool, name: str, rows: slice, repository: Repository
) -> tuple[Iterator[bytes], None]:
    dataset = repository.dataset(id)
    part = text_of(dataset, rows) if as_written else dataset.take(rows)
    return write_csv(part, header=False) if rows.start else write_dataset(part, format, name), None
