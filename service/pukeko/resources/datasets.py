"""A dataset as a record."""

from collections.abc import Iterable

from pydantic import BaseModel, Field

from pukeko.features.discretizers import Method
from pukeko.io import ReadAs
from pukeko.io.storage import dump_dataset
from pukeko.notices import Notice
from pukeko.resources.base import Private, ResourceAnswer
from pukeko.store.blobs import Blobs
from pukeko.store.records import Content
from pukeko.table import Dataset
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


def dataset_content(
    blobs: Blobs, dataset: Dataset, notices: Iterable[Notice] = (), job_id: str | None = None
) -> Content:
    return DatasetAnswer.content(
        {"rows": blobs.stage(dump_dataset(dataset), job_id)},
        rows=len(dataset),
        warnings=[*dict.fromkeys(notices)],
        columns=[c.model_dump(mode="json", exclude_defaults=True) for c in profile(dataset)],
    )
