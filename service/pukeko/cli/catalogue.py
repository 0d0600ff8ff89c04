"""The commands that list, show, move and delete what the server keeps."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, cast

import typer

from pukeko.cli import arguments as given
from pukeko.cli.connection import client_command
from pukeko.cli.output import Result, Table
from pukeko.cli.summaries import effect_summary, fields, heading, slices_summary, summary
from pukeko.errors import InvalidInput, NotFound, quoted, suggestion

if TYPE_CHECKING:
    from pukeko.client import Client, Evaluation, Job, Resource

app = typer.Typer(rich_help_panel="Look after")
listings = typer.Typer(rich_help_panel="List")

EvaluationId = Annotated[str, typer.Argument(help="An evaluation, or a model for its own.")]
Id = Annotated[str, typer.Argument(help="Any id, or a model's alias.")]

_TYPES: tuple[Any, ...] = ("numeric", "nominal", "date", "text")
_BY_PREFIX = {
    "ds": "datasets",
    "ev": "evaluations",
    "exp": "experiments",
    "swp": "sweeps",
    "job": "jobs",
}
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


def _find(client: "Client", id: str) -> "Resource | Job":
    prefix, _, rest = id.partition("_")
    try:
        found: Resource | Job = getattr(client, _BY_PREFIX.get(rest and prefix, "models")).get(id)
    except NotFound:
        if id not in client.aliases():  # An alias may look like an id, as exp_2 does.
            raise
        found = client.models.get(id)
    return found


def _wrong_kind(record: "Resource | Job", cannot: str) -> InvalidInput:
    return InvalidInput("wrong_kind", f"{type(record).__name__}s, such as {record.id}, {cannot}.")


@client_command(app)
def upload(
    client: "Client",
    file: Annotated[str, typer.Argument(help="A file, or - for standard input.")],
    name: given.Name = None,
    tag: given.Tags = None,
    description: given.Description = None,
    read: given.Read = None,
) -> Result:
    """Read a file into a dataset, and show its columns."""
    return summary(given.upload(client, file, read, **given.labels(name, tag, description)))


@client_command(app)
def retype(
    client: "Client",
    dataset: Annotated[str, typer.Argument(help="A dataset's id.")],
    read: Annotated[
        list[str],
        typer.Option(metavar="NAME=VALUE", help="As for upload: decimal=comma, nominal=zip, …"),
    ],
    column: Annotated[
        list[str] | None, typer.Option(help="Read only this column so; repeatable.")
    ] = None,
    name: given.Name = None,
    tag: given.Tags = None,
) -> Result:
    """Read a dataset's text again, with other types or reading options, into a new dataset."""
    pairs = given.reading(read)
    types = {own: kind for kind in _TYPES for own in pairs.pop(kind, ())}
    options: Any = {key: pairs[key] if key == "missing" else pairs[key][-1] for key in pairs}
    if column:
        options = {"readings": dict.fromkeys(column, options)}
    source = client.datasets.get(dataset)
    return summary(source.retype(types, **options, name=name, tags=tag or ()))


@client_command(app)
def show(
    client: "Client",
    id: Id,
    node: Annotated[int | None, typer.Option(help="Print a tree from this node down.")] = None,
) -> Result:
    """Describe anything by its id. For a model, print what it learnt too."""
    from pukeko.client import Model, Resource

    record = _find(client, id)
    if isinstance(record, Resource) and record.status == "succeeded":
        record.wait()  # It has ended, so this only repeats its warnings.
    result = summary(record)
    if isinstance(record, Model) and record.status == "succeeded":
        return Result(result.json, *result.parts, str(record.structure(node=node)))
    return Result(result.json, *result.parts)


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

    record, chart = _find(client, id), chart.replace("-", "_")
    charts: tuple[str, ...] = _CHARTS.get(type(record).__name__, ())
    if isinstance(record, Model):
        charts += _CHARTS["Evaluation"]
        record = record.evaluation if chart in _CHARTS["Evaluation"] else record
    if not charts:
        raise _wrong_kind(record, "have no pictures")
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

    record = _find(client, id)
    record = record.evaluation if isinstance(record, Model) else record
    if not isinstance(record, Evaluation):
        raise _wrong_kind(record, f"have no {wanted}; evaluations and models do")
    return record


@client_command(app)
def export(
    client: "Client",
    id: Annotated[str, typer.Argument(help="A model or a dataset.")],
    file: Path,
    format: Annotated[str | None, typer.Option(help="Default: told by the file's suffix.")] = None,
    dialect: Annotated[
        str | None, typer.Option(help="For SQL: postgres, sqlite or duckdb.")
    ] = None,
    probability: Annotated[
        str | None, typer.Option(metavar="CLASS", help="For SQL: give this, and not the label.")
    ] = None,
) -> Result:
    """Save a model (.pukeko, .onnx, .sql, .bif, .xml, .joblib) or a dataset (.csv, .arff, …)."""
    record = _find(client, id)
    if not hasattr(record, "export"):
        raise _wrong_kind(record, "cannot be exported; models and datasets can")
    given_options = {"dialect": dialect, "probability": probability}
    options = {name: value for name, value in given_options.items() if value is not None}
    if options and not record.id.startswith("mod_"):
        raise typer.BadParameter("--dialect and --probability are for a model's SQL.")
    return Result({"file": str(record.export(file, format, **options))})


@client_command(app, "import")
def import_model(
    client: "Client",
    file: Annotated[str, typer.Argument(help="A .pukeko export, or a network's file.")],
    target: Annotated[str | None, typer.Option(help="For a network: the node to predict.")] = None,
    name: given.Name = None,
    tag: given.Tags = None,
) -> Result:
    """Add a model from a file."""
    return summary(
        client.import_model(given.source(file), target=target, name=name, tags=tag or ())
    )


@client_command(app)
def label(
    client: "Client",
    id: Id,
    name: given.Name = None,
    tag: given.Tags = None,
    description: given.Description = None,
) -> Result:
    """Set a resource's name, tags or description. What is left out stays."""
    record = _find(client, id)
    if not hasattr(record, "update"):
        raise _wrong_kind(record, "have no labels")
    return summary(record.update(**given.labels(name, tag, description)))


@client_command(app, does_work=True)
def wait(client: "Client", id: Id) -> Result:
    """Follow queued or running work to its end. Ctrl-C leaves it as it is."""
    return summary(_find(client, id).wait())


@client_command(app)
def cancel(client: "Client", id: Id) -> Result:
    """Stop a job, or the work on a resource."""
    record = _find(client, id).cancel()
    too_late = "" if record.status == "cancelled" else f"{record.id} had already {record.status}."
    return Result(record.json, heading(record), shortfall=too_late)


@client_command(app)
def delete(
    client: "Client",
    id: Id,
    cascade: Annotated[
        bool, typer.Option("--cascade", help="With what still needs it, but never a model.")
    ] = False,
) -> Result:
    """Delete a dataset, model, evaluation, experiment or sweep."""
    record = _find(client, id)
    if record.id != id:
        detail = f"{quoted(id)} is an alias. Delete {record.id}, or use `pukeko alias --remove`."
        raise InvalidInput("wrong_kind", detail)
    if not hasattr(record, "delete"):
        raise _wrong_kind(record, "go when what they made is deleted")
    record.delete(cascade=cascade)
    return Result({"deleted": record.id}, f"Deleted {heading(record)}")


def _add_listing(kind: str, columns: dict[str, Callable[[given.Json], Any]]) -> None:
    def listing(
        client: "Client",
        status: Annotated[
            Literal["queued", "running", "succeeded", "failed", "cancelled"] | None, typer.Option()
        ] = None,
        dataset: Annotated[str | None, typer.Option(help="Only those from this dataset.")] = None,
        model: Annotated[str | None, typer.Option(help="Only those from this model.")] = None,
        name: Annotated[str | None, typer.Option(help="The whole name.")] = None,
        tag: str | None = None,
        search: Annotated[
            str | None, typer.Option(help="Words in its name, tags or description.")
        ] = None,
        algorithm: str | None = None,
        target: str | None = None,
        sort: Annotated[
            str | None, typer.Option(help="created_at or a metric; -auc for the greatest first.")
        ] = None,
        limit: Annotated[int | None, typer.Option(min=1, help="Only the first so many.")] = None,
    ) -> Result:
        filters = {"status": status, "dataset": dataset, "model": model, "name": name, "tag": tag}
        filters |= {"q": search, "algorithm": algorithm, "target": target, "sort": sort}
        records = getattr(client, kind).list(limit=limit, **filters)
        metric, shown = (sort or "created_at").removeprefix("-"), columns
        if metric != "created_at":
            shown = columns | {metric: _at("metrics", metric)}
        rows = [
            (
                r.id,
                r.status,
                *(cell(r.json) for cell in shown.values()),
                f"{r.created_at.astimezone():%F %R}",
            )
            for r in records
        ]
        table = Table(("id", "status", *shown, "created"), rows)
        return Result(
            {"items": [record.json for record in records]}, table if rows else f"No {kind}."
        )

    listing.__doc__ = f"List {kind}, newest first."
    client_command(listings, kind)(listing)


def _at(*path: str) -> Callable[[given.Json], Any]:
    def cell(value: Any) -> Any:
        for step in path:
            value = (value or {}).get(step)
        return value

    return cell


_SCORES = {"accuracy": _at("metrics", "accuracy"), "rmse": _at("metrics", "rmse")}
_NAME, _ALGORITHM = {"name": _at("name")}, {"algorithm": _at("learner", "algorithm")}

_add_listing("datasets", _NAME | {"rows": _at("rows")})
_add_listing("models", _NAME | _ALGORITHM | {"target": _at("target")} | _SCORES)
_add_listing("evaluations", _ALGORITHM | {"protocol": _at("protocol", "method")} | _SCORES)
_add_listing("experiments", _NAME | {"learners": lambda made: len(made["learners"])})
_add_listing("sweeps", _NAME | _ALGORITHM | {"parameter": _at("parameter")})
_add_listing("jobs", {"resource": _at("resource"), "progress": _at("progress", "message")})


@client_command(listings)
def aliases(client: "Client") -> Result:
    """List aliases, and the models that they point at."""
    items = [{"name": name, "model": model} for name, model in client.aliases().items()]
    return Result({"items": items}, fields(items, "name", "model") if items else "No aliases.")


@client_command(listings)
def algorithms(client: "Client", name: Annotated[str | None, typer.Argument()] = None) -> Result:
    """List the algorithms, or the parameters of one."""
    known = client.algorithms()
    if name is None:
        items = list(known.values())
        return Result({"items": items}, fields(items, "name", "family", "summary"))
    if name not in known:
        detail = f"There is no algorithm {quoted(name)}. {suggestion(name, known)}"
        raise NotFound("algorithm_not_found", detail)
    parameters = [
        (parameter, json.dumps(schema.get("default")), schema.get("description"))
        for parameter, schema in known[name]["parameters"]["properties"].items()
        if parameter != "algorithm"
    ]
    return Result(
        known[name], known[name]["summary"], Table(("parameter", "default", "meaning"), parameters)
    )
