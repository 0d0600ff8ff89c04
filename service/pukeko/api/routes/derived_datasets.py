"""Routes that make a dataset from another. A dataset itself never changes."""

import asyncio
from collections.abc import Callable
from functools import partial

from fastapi import Response
from pydantic import Field

from pukeko.api.answering import Decisions
from pukeko.api.requests import Labelled, RepeatGuard, Repeats, Wait, new_router
from pukeko.api.resources import Answer, accept, keep, location, long_work
from pukeko.api.routes.datasets import DatasetAnswer
from pukeko.api.service import Running, Service
from pukeko.evaluation.protocols import Group, Ordered
from pukeko.features.discretizers import MAX_BINS, NEEDS_CLASSES, Method, discretize_dataset
from pukeko.io.derive import retype, split
from pukeko.io.options import ReadingOptions
from pukeko.jobs.kinds.score import ScoreJob
from pukeko.jobs.kinds.spec import Seed, Submission
from pukeko.notices import collect_notices, condensed
from pukeko.store.blobs import Blobs
from pukeko.store.contents import dataset_content
from pukeko.store.records import Content, NewResource, Resource
from pukeko.store.repository import Repository
from pukeko.table import Dataset
from pukeko.table.labels import Label
from pukeko.table.schema import ColumnType

router = new_router("datasets")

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
        fields = {}
        if self.method in NEEDS_CLASSES:
            target = self.target or source.columns[-1].name
            fields = {"cut_by": {"target": target, "method": self.method}}
        return {"discretized": content | Content(fields, {"cuts": cuts})}


class ScoreRequest(Labelled, Decisions):
    dataset: str


class SplitAnswer(Answer, title="Split"):
    train: DatasetAnswer
    test: DatasetAnswer


@router.post("/datasets/{id}/retype", status_code=201)
async def retype_dataset(
    service: Running, id: str, body: RetypeRequest, repeats: Repeats, response: Response
) -> DatasetAnswer:
    """A copy whose text is read again: with other types or reading options, or in an order."""
    return DatasetAnswer.of((await _derive(service, id, body, repeats, response))[0])


@router.post("/datasets/{id}/split", status_code=201)
async def split_dataset(
    service: Running, id: str, body: SplitRequest, repeats: Repeats, response: Response
) -> SplitAnswer:
    """Two datasets, each in file order: with the same mix of classes, or early and late."""
    train, test = map(DatasetAnswer.of, await _derive(service, id, body, repeats, response))
    return SplitAnswer(train=train, test=test)


@router.post("/datasets/{id}/discretize", status_code=201)
async def discretize(
    service: Running, id: str, body: DiscretizeRequest, repeats: Repeats, response: Response
) -> DatasetAnswer:
    """A copy with numbers in bins. The `discretized` learner makes a model that takes numbers."""
    return DatasetAnswer.of((await _derive(service, id, body, repeats, response))[0])


@router.post("/models/{id}/score", tags=["predict"], **long_work(DatasetAnswer))
async def score_dataset(
    service: Running,
    id: str,
    body: ScoreRequest,
    repeats: Repeats,
    response: Response,
    wait: Wait = 0,
) -> DatasetAnswer:
    """A new dataset: every record, then `label` and a `probability_` for each class, or `value`."""

    def prepare() -> Submission:
        model = service.store.resources.finished("model", id)
        source = service.store.resources.finished("dataset", body.dataset)
        spec = ScoreJob(
            model=model.id,
            row_errors=body.on_error == "row",
            **body.model_dump(include={"dataset", "threshold", "costs", "strict"}),
        )
        content = Content({"source": source.id, "model": model.id})
        name = body.name or _name_after(source.name, "scored")
        draft = NewResource("dataset", content, name, body.tags, [source.id, model.id])
        return draft, spec.checked(service.repository)

    return DatasetAnswer.of(await accept(service, prepare, repeats.over(body), wait, response))


async def _derive(
    service: Service,
    source_id: str,
    body: RetypeRequest | SplitRequest | DiscretizeRequest,
    repeats: RepeatGuard,
    response: Response,
) -> list[Resource]:
    source = await asyncio.to_thread(service.store.resources.finished, "dataset", source_id)
    made = await service.chore(partial(_make, body.make, source.id))
    inherited = {"source": source.id, "cut_by": source.fields.get("cut_by")}
    drafts = [
        NewResource(
            "dataset",
            Content(inherited) | content,
            body.name
            if body.name and len(made) == 1
            else _name_after(body.name or source.name, word),
            body.tags,
            [source.id],
        )
        for word, content in made.items()
    ]
    datasets = await keep(service, drafts, repeats.over(body))
    response.headers["Location"] = location(datasets[0])
    return datasets


def _make(make: Callable[[Dataset, Blobs], Made], source_id: str, repository: Repository) -> Made:
    return make(repository.dataset(source_id), repository.store.blobs)


def _name_after(name: str | None, word: str) -> str | None:
    return name and f"{name[:180]} ({word})"
