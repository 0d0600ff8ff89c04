"""Making a dataset from another. A dataset itself never changes."""

from pydantic import Field

from pukeko.app.catalogue import Labelled, Seed
from pukeko.app.creating import create, idempotency_of, name_after
from pukeko.app.runtime.context import Context
from pukeko.evaluation.protocols import Group, Ordered
from pukeko.features.discretizers import MAX_BINS, NEEDS_CLASSES, Method, discretize_dataset
from pukeko.io.derive import retype, split
from pukeko.io.options import ReadingOptions
from pukeko.notices import collect_notices, condensed
from pukeko.resources.base import Answer
from pukeko.resources.datasets import CutBy, DatasetAnswer, DatasetBrief, dataset_content
from pukeko.resources.repository import Repository
from pukeko.store.blobs import Blobs
from pukeko.store.records import Content, NewResource
from pukeko.table import Dataset
from pukeko.table.labels import Label
from pukeko.table.schema import ColumnType

# Each new dataset, by what is added to its source's name.
Made = dict[str, Content]


class RetypeRequest(Labelled, ReadingOptions):
    """The reading options here are for every column."""

    types: dict[str, ColumnType] = Field(default={}, description="The new type of each column.")
    ordinal: dict[str, list[Label]] = Field(
        default={}, description="For each ordered column, all its values from least to greatest."
    )
    readings: dict[str, ReadingOptions] = Field(
        default={}, description="Reading options for single columns."
    )

    def make(self, source: Dataset, blobs: Blobs) -> Made:
        said = self.model_dump(include=set(ReadingOptions.model_fields), exclude_unset=True)
        retyped = retype(source, self.types, self.ordinal, self.readings, ReadingOptions(**said))
        return {"retyped": dataset_content(blobs, *retyped)}


class SplitRequest(Labelled):
    test: float = Field(default=0.3, gt=0, lt=1, description="The share of rows to set aside.")
    target: str | None = Field(default=None, description="What to stratify by. Default: the last.")
    seed: Seed = 1
    group: Group = None
    ordered: Ordered = False

    def make(self, source: Dataset, blobs: Blobs) -> Made:
        with collect_notices() as notices:
            parts = split(source, self.test, self.target, self.seed, self.group, self.ordered)
        train, test = (dataset_content(blobs, part, notices) for part in parts)
        return {"train": train, "test": test}


class DiscretizeRequest(Labelled):
    method: Method = "mdl"
    columns: list[str] | None = Field(
        default=None, description="Default: every numeric column but the target."
    )
    bins: int = Field(default=10, ge=2, le=MAX_BINS, description="For equal width or depth.")
    target: str | None = Field(
        default=None, description="For `mdl` and `chi_merge`. Default: the last column."
    )

    def make(self, source: Dataset, blobs: Blobs) -> Made:
        with collect_notices() as notices:
            binned, cuts = discretize_dataset(
                source, self.method, self.columns, self.bins, self.target
            )
        content = dataset_content(blobs, binned, condensed(notices))
        if self.method in NEEDS_CLASSES:
            cut_by = CutBy(target=self.target or source.columns[-1].name, method=self.method)
            content |= DatasetAnswer.content(cut_by=cut_by)
        return {"discretized": content | DatasetAnswer.content(cuts=cuts)}


class SplitAnswer(Answer, title="Split"):
    train: DatasetAnswer
    test: DatasetAnswer


Derivation = RetypeRequest | SplitRequest | DiscretizeRequest


async def derive(context: Context, id: str, request: Derivation) -> list[DatasetAnswer]:
    source = await context.finished(DatasetBrief, id)
    made = await context.offload(_make, request, id)
    inherited = DatasetAnswer.content(source=id, cut_by=source.cut_by)
    new = []
    for word, content in made.items():
        name = request.name if len(made) == 1 else None
        name = name or name_after(request.name or source.name, word)
        new.append(
            NewResource(
                "dataset",
                inherited | content,
                name,
                request.tags,
                [id],
                description=request.description,
            )
        )
    created = await create(context, new, await idempotency_of(context, request))
    return [DatasetAnswer.of(dataset) for dataset in created]


def _make(request: Derivation, id: str, repository: Repository) -> Made:
    return request.make(repository.dataset(id), repository.store.blobs)
