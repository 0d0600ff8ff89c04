"""The commands that draw a resource, or look into how a model does."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from pukeko.cli import arguments as given
from pukeko.cli.connection import client_command
from pukeko.cli.finding import Id, find, wrong_kind
from pukeko.cli.output import Result, Table
from pukeko.cli.summaries import effect_summary, slices_summary
from pukeko.errors import quoted, suggestion

if TYPE_CHECKING:
    from pukeko.client import Client, Evaluation

app = typer.Typer(rich_help_panel="Look after")

EvaluationId = Annotated[str, typer.Argument(help="An evaluation, or a model for its own.")]

_CHARTS = {
    "Dataset": ("attributes",),
    "Model": ("structure", "importance", "effect", "boundary", "training_curve"),
    "Evaluation": (
        *("confusion", "roc", "lift", "precision_recall"),
        *("calibration", "residuals", "slices"),
    ),
    "Experiment": ("ranking", "critical_difference", "z", "frontier"),
    "Sweep": ("curve",),
}


@client_command(app)
def draw(
    client: "Client",
    id: Id,
    chart: Annotated[str, typer.Argument(help="Such as structure, importance, confusion or roc.")],
    file: Annotated[Path, typer.Argument(help="A .svg or .png file.")],
    column: Annotated[str | None, typer.Option(help="For effect and slices.")] = None,
) -> Result:
    """Save a picture of a model, an evaluation, a dataset or an experiment."""
    from pukeko.client import Experiment, Model

    record, chart = find(client, id), chart.replace("-", "_")
    charts: tuple[str, ...] = _CHARTS.get(type(record).__name__, ())
    if isinstance(record, Model):
        charts += _CHARTS["Evaluation"]
        record = record.evaluation if chart in _CHARTS["Evaluation"] else record
    if not charts:
        raise wrong_kind(record, "have no pictures")
    if chart not in charts:
        raise typer.BadParameter(f"There is no chart {quoted(chart)}. {suggestion(chart, charts)}")
    if column is None and chart == "effect":
        raise typer.BadParameter("Name the feature whose effect to draw in --column.")
    if column is not None and chart not in ("effect", "slices"):
        raise typer.BadParameter("Only effect and slices take --column.")
    if isinstance(record, Experiment) and chart != "ranking":
        view = record.ranking(chart=cast(Any, chart))
    else:
        view = getattr(record, chart)(*([] if column is None else [column]))
    return Result({"file": str(view.save(file))})


@client_command(app)
def importance(
    client: "Client",
    model: given.ModelId,
    by_answers: Annotated[
        bool, typer.Option("--by-answers", help="Go by how far each moves the answers.")
    ] = False,
) -> Result:
    """List a model's columns by their weight in it."""
    view = client.models.get(model).importance("answers" if by_answers else "weights")
    rows = [[item["name"], f"{item['importance']:.1%}"] for item in view["items"]]
    return Result(view.json, Table(["column", f"share of the {view['by']}"], rows))


@client_command(app)
def effect(
    client: "Client",
    model: given.ModelId,
    feature: Annotated[str, typer.Argument(help="A column of numbers, dates or categories.")],
    positive: Annotated[str | None, typer.Option(help="The class to follow.")] = None,
    data: Annotated[
        str | None, typer.Option(help="A file or a dataset to average over. Default: the model's.")
    ] = None,
    read: given.Read = None,
) -> Result:
    """Show how a model's answer moves with one feature."""
    rows = None if data is None else given.dataset(client, data, read)
    return effect_summary(client.models.get(model).effect(feature, positive=positive, data=rows))


@client_command(app)
def slices(
    client: "Client",
    id: EvaluationId,
    by: Annotated[str | None, typer.Option(help="List every slice of this column.")] = None,
    bins: Annotated[int | None, typer.Option(help="Bands for numbers and dates.")] = None,
) -> Result:
    """Find the slices of the rows where a model does significantly worse."""
    return slices_summary(_evaluation(client, id, "slices").slices(by, bins=bins))


@client_command(app)
def cell(client: "Client", id: EvaluationId, actual: str, predicted: str) -> Result:
    """List the rows behind one cell of a confusion matrix, and what each counts as."""
    rows = _evaluation(client, id, "confusion matrix").cell(actual, predicted)
    records = json.loads(rows.to_json(orient="records"))
    return Result({"items": records}, Table([*rows], [[*row.values()] for row in records]))


def _evaluation(client: "Client", id: str, wanted: str) -> "Evaluation":
    from pukeko.client import Evaluation, Model

    record = find(client, id)
    record = record.evaluation if isinstance(record, Model) else record
    if not isinstance(record, Evaluation):
        raise wrong_kind(record, f"have no {wanted}; evaluations and models do")
    return record
