"""Comparing models or evaluations."""

import asyncio
from typing import Annotated, Self

from pydantic import Field, model_validator

from pukeko.app.evaluations import job_to_test
from pukeko.app.runtime.context import Context
from pukeko.errors import InvalidInput
from pukeko.evaluation.comparison.compare import Comparison, compare
from pukeko.evaluation.comparison.entries import MAX_ENTRIES, Entry
from pukeko.evaluation.held_out import HeldOut
from pukeko.metrics.decisions import Costs
from pukeko.resources.evaluations import EvaluationBrief
from pukeko.resources.models import ModelBrief
from pukeko.table.labels import Label
from pukeko.validation import Body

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


async def compare_results(
    context: Context, request: CompareRequest
) -> tuple[Comparison, list[Entry]]:
    """Return the comparison, and the entries that it was made from."""
    entries = []
    for name in request.models or request.evaluations or ():
        rival: ModelBrief | EvaluationBrief
        if request.models:
            rival = await context.finished(ModelBrief, name)
            held = await _model_predictions(context, rival, request.dataset)
        else:
            rival = await context.finished(EvaluationBrief, name)
            held = await asyncio.to_thread(context.repository.held_out, rival.id)
        algorithm, size = (rival.learner or {}).get("algorithm"), rival.size or {}
        entries.append(Entry(rival.id, held, rival.fit_seconds, size, algorithm, rival.name))
    return await asyncio.to_thread(compare, entries, request.metric, request.costs), entries


async def _model_predictions(context: Context, model: ModelBrief, dataset: str | None) -> HeldOut:
    if dataset is not None:
        job = await asyncio.to_thread(job_to_test, context.repository, model, dataset)
        return await context.offload(job.held_out)
    if model.evaluation is None:
        raise InvalidInput(
            "not_comparable",
            f"The model {model.id} has no evaluation of its own. Give 'dataset', which first "
            "tests every model on the same rows, or compare 'evaluations'.",
        )
    return await asyncio.to_thread(context.repository.held_out, model.evaluation)
