"""Comparing models or evaluations."""

from dataclasses import replace
from typing import Annotated, Self

from pydantic import Field, model_validator

from pukeko.app.evaluations import job_to_test
from pukeko.charts.comparisons import compare_chart
from pukeko.charts.style import Chart
from pukeko.errors import InvalidInput, quoted
from pukeko.evaluation.comparison.compare import Comparison, compare
from pukeko.evaluation.comparison.entries import MAX_ENTRIES, Entry
from pukeko.evaluation.held_out import HeldOut
from pukeko.metrics.decisions import Costs, decision_rule
from pukeko.notices import Notice
from pukeko.resources.evaluations import EvaluationBrief
from pukeko.resources.models import ModelBrief
from pukeko.resources.repository import Repository
from pukeko.store.aliases import Alias
from pukeko.table.labels import Label
from pukeko.validation import Body

Ids = Annotated[list[str], Field(min_length=2, max_length=MAX_ENTRIES)]


class CompareRequest(Body):
    models: Ids | None = Field(
        default=None,
        description="Compared by their own evaluations. If one is an alias with a threshold or "
        "costs, all decide by that rule, as they would in its place.",
    )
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


def comparison(request: CompareRequest, repository: Repository) -> Comparison:
    return _compared(request, repository)[0]


def comparison_chart(request: CompareRequest, repository: Repository) -> Chart:
    return compare_chart(*_compared(request, repository), request.positive)


def _compared(request: CompareRequest, repository: Repository) -> tuple[Comparison, list[Entry]]:
    entries, costs = _entries(request, repository), request.costs
    aliases = filter(None, map(repository.store.aliases.find, request.models or ()))
    ruling = next((alias for alias in aliases if alias.threshold or alias.costs), None)
    if ruling is None:
        return compare(entries, request.metric, costs), entries
    entries = [_decided_by(ruling, entry) for entry in entries]
    found = compare(entries, request.metric, costs or ruling.costs)
    rule = "costs" if ruling.costs else "threshold"
    message = f"Every model decides here by the {rule} of the alias {quoted(ruling.name)}."
    found.warnings.append(Notice(code="alias_rule", message=message))
    return found, entries


def _decided_by(alias: Alias, entry: Entry) -> Entry:
    rule = decision_rule(entry.held.classes, alias.threshold, alias.costs)
    return (
        replace(entry, held=replace(entry.held, label=rule(entry.held.outputs))) if rule else entry
    )


def _entries(request: CompareRequest, repository: Repository) -> list[Entry]:
    entries = []
    for name in request.models or request.evaluations or ():
        rival: ModelBrief | EvaluationBrief
        if request.models:
            rival = repository.finished(ModelBrief, name)
            held = _model_predictions(repository, rival, request.dataset)
        else:
            rival = repository.finished(EvaluationBrief, name)
            held = repository.held_out(rival.id)
        algorithm, size = (rival.learner or {}).get("algorithm"), rival.size or {}
        entries.append(Entry(rival.id, held, rival.fit_seconds, size, algorithm, rival.name))
    return entries


def _model_predictions(repository: Repository, model: ModelBrief, dataset: str | None) -> HeldOut:
    if dataset is not None:
        return job_to_test(repository, model, dataset).held_out(repository)
    if model.evaluation is None:
        raise InvalidInput(
            "not_comparable",
            f"The model {model.id} has no evaluation of its own. Give 'dataset', which first "
            "tests every model on the same rows, or compare 'evaluations'.",
        )
    return repository.held_out(model.evaluation)
