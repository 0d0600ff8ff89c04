"""The route that compares models or evaluations."""

import asyncio
from typing import Annotated, Self

from pydantic import Field, model_validator

from pukeko.api.formats import PICTURES, Format, pictured
from pukeko.api.requests import Body, new_router
from pukeko.api.routes.evaluations import testing
from pukeko.api.service import Running, Service
from pukeko.charts.comparisons import compare_chart
from pukeko.errors import InvalidInput
from pukeko.evaluation.comparison.compare import Comparison, compare
from pukeko.evaluation.comparison.entries import MAX_ENTRIES, Entry
from pukeko.evaluation.held_out import HeldOut
from pukeko.metrics.decisions import Costs
from pukeko.store.records import Resource
from pukeko.table.labels import Label

router = new_router("compare")

Ids = Annotated[list[str], Field(min_length=2, max_length=MAX_ENTRIES)]


class CompareRequest(Body):
    models: Ids | None = Field(default=None, description="Compared by their own evaluations.")
    evaluations: Ids | None = None
    dataset: str | None = Field(default=None, description="First test every model on these rows.")
    metric: str | None = Field(
        default=None, description="Default: accuracy, RMSE, or with `costs` the mean `cost`."
    )
    costs: Costs | None = Field(default=None, description="{actual: {predicted: cost}}")
    positive: Label | None = Field(default=None, description="For the picture's ROC and lift.")

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.models is None) == (self.evaluations is None):
            raise ValueError("Give either 'models' or 'evaluations'.")
        if self.dataset is not None and self.models is None:
            raise ValueError("'dataset' tests models, so give 'models' with it.")
        return self


@router.post("/compare", response_model=Comparison, responses=PICTURES)
async def compare_results(
    service: Running, body: CompareRequest, format: Format = "json"
) -> object:
    """Rank them, test each pair, and recommend the best, or a simpler one shown to be as good."""
    finished = service.store.resources.finished
    entries = []
    for name in body.models or body.evaluations or ():
        resource = await asyncio.to_thread(finished, "model" if body.models else "evaluation", name)
        entries.append(_entry(resource, await _held_out(service, resource, body.dataset)))
    return await pictured(
        service,
        lambda: compare(entries, body.metric, body.costs),
        lambda view: compare_chart(view, entries, body.positive),
        format,
    )


async def _held_out(service: Service, resource: Resource, dataset_id: str | None) -> HeldOut:
    if dataset_id is not None:
        spec = await asyncio.to_thread(testing, service.repository, resource, dataset_id)
        return await service.chore(spec.held_out)
    evaluation = resource.id if resource.kind == "evaluation" else resource.fields.get("evaluation")
    if evaluation is None:
        raise InvalidInput(
            "not_comparable",
            f"The model {resource.id} has no evaluation of its own. Give 'dataset', which first "
            "tests every model on the same rows, or compare 'evaluations'.",
        )
    return await asyncio.to_thread(service.held_out, evaluation)


def _entry(resource: Resource, held: HeldOut) -> Entry:
    fields = resource.fields
    algorithm = (fields.get("learner") or {}).get("algorithm")
    size = fields.get("size") or {}
    return Entry(resource.id, held, fields.get("fit_seconds"), size, algorithm, resource.name)
