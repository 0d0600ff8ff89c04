"""The commands for a model in production: aliases, outcomes, reports and the log."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from pukeko.cli import arguments as given
from pukeko.cli.connection import client_command
from pukeko.cli.output import Result, Table
from pukeko.cli.summaries import fields, summary

if TYPE_CHECKING:
    from pukeko.client import Alias, Client, View

app = typer.Typer(rich_help_panel="In production")

AliasName = Annotated[str, typer.Argument(help="An alias.")]
Note = Annotated[str | None, typer.Option(help="Why this version is made.")]
Since = Annotated[str | None, typer.Option(help="Rows logged from this date or time on, in UTC.")]
Until = Annotated[str | None, typer.Option(help="Rows logged before this.")]
Picture = Annotated[Path | None, typer.Option("--output", "-o", help="Also draw it: .svg or .png.")]

_CLEARED = ("threshold", "costs", "key")
_MAIN_METRICS = ("accuracy", "balanced_accuracy", "auc", "log_loss", "rmse", "mae", "r2", "cost")


@client_command(app)
def alias(
    client: "Client",
    name: str,
    model: Annotated[str | None, typer.Argument(help="A model's id. Default: it stays.")] = None,
    threshold: given.Threshold = None,
    costs: given.Costs = None,
    log: Annotated[bool | None, typer.Option(help="Store each prediction, with its row.")] = None,
    key_column: Annotated[
        str | None, typer.Option(help="A column, such as an order number, that finds a row.")
    ] = None,
    clear: Annotated[
        list[str] | None, typer.Option(help="A setting to drop: threshold, costs or key.")
    ] = None,
    note: Note = None,
    force: Annotated[bool, typer.Option("--force", help="Even if it may break callers.")] = False,
    remove: Annotated[bool, typer.Option("--remove", help="With its log. Models stay.")] = False,
) -> Result:
    """Point an alias at a model, change its settings, show its versions, or --remove it."""
    if unknown := set(clear or ()).difference(_CLEARED):
        raise typer.BadParameter(f"--clear takes threshold, costs or key, not {unknown.pop()!r}.")
    asked = given.rule(threshold, costs) | {"log": log, "key": key_column, "note": note}
    settings: Any = dict.fromkeys(clear or ()) | {n: v for n, v in asked.items() if v is not None}
    if remove:
        if model or settings:
            raise typer.BadParameter("--remove takes no model and no setting.")
        client.delete_alias(name)
        return Result({"name": name, "model": None})
    if model is not None:
        return _described(client.models.get(model).set_alias(name, force=force, **settings))
    found = client.alias(name)
    return _described(found.update(**settings) if settings else found)


@client_command(app)
def rollback(
    client: "Client",
    name: AliasName,
    version: Annotated[int | None, typer.Argument(help="Default: the one before.")] = None,
    note: Note = None,
) -> Result:
    """Go back to an earlier version's model and decision rule."""
    return _described(client.alias(name).rollback(version, note=note))


@client_command(app)
def outcomes(
    client: "Client",
    name: AliasName,
    file: Annotated[str, typer.Argument(help="With ids or keys, and the target; - for input.")],
    read: given.Read = None,
) -> Result:
    """Say what came of logged predictions."""
    matches = client.alias(name).add_outcomes(given.source(file), **given.reading(read))
    left_out = f"{matches['unmatched']:,} outcomes were left out." if matches["unmatched"] else ""
    return Result(matches, f"Stored {matches['matched']:,} outcomes.", shortfall=left_out)


@client_command(app)
def monitor(
    client: "Client",
    name: AliasName,
    since: Since = None,
    until: Until = None,
    period: Annotated[Literal["hour", "day", "week", "month"] | None, typer.Option()] = None,
    output: Picture = None,
) -> Result:
    """Report on an alias's log: drift, and performance by period and by version."""
    report = client.alias(name).monitor(since=since, until=until, period=period)
    periods = [(part["since"][:16].replace("T", " "), part) for part in report["periods"]]
    versions = [(part["version"], part) for part in report["versions"]]
    parts = [_by_part(report["period"], periods), _by_part("version", versions)]
    return _reported(report, output, *(parts if report["rows"] else ()))


@client_command(app)
def drift(
    client: "Client",
    model: given.ModelId,
    data: given.Data,
    output: Picture = None,
    read: given.Read = None,
) -> Result:
    """Report how a file or a dataset differs from a model's training."""
    return _reported(client.drift(model, given.dataset(client, data, read)), output)


@client_command(app, does_work=True)
def logged(
    client: "Client",
    name: AliasName,
    since: Since = None,
    until: Until = None,
    with_outcomes: Annotated[bool, typer.Option("--with-outcomes", help="Only those.")] = False,
    with_predictions: Annotated[
        bool, typer.Option("--with-predictions", help="Add ids, times and answers.")
    ] = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Also save it: .csv, .arff or .parquet.")
    ] = None,
) -> Result:
    """Make a dataset of an alias's logged rows, to retrain or compare on."""
    dataset = client.alias(name).dataset(
        since=since, until=until, with_outcomes=with_outcomes, with_predictions=with_predictions
    )
    if output is not None:
        dataset.export(output)
    return summary(dataset)


@client_command(app)
def erase(
    client: "Client",
    name: AliasName,
    keys: Annotated[list[str] | None, typer.Argument(help="Values of the alias's key.")] = None,
    since: Since = None,
    until: Until = None,
    everything: Annotated[bool, typer.Option("--all", help="The whole log.")] = False,
) -> Result:
    """Erase logged predictions, with their rows and outcomes."""
    if everything == bool(keys or since or until):
        raise typer.BadParameter("Give keys, --since or --until; or else --all.")
    found = client.alias(name)
    erased = found.erase(keys=keys or (), since=since, until=until, everything=everything)
    return Result({"erased": erased}, f"Erased {erased:,} logged predictions.")


def _described(alias: "Alias") -> Result:
    logs = ("logs" + (f" by {alias.key!r}" if alias.key else "")) if alias.log else "does not log"
    versions = [
        version | {"created": version["created_at"][:16].replace("T", " ")}
        for version in alias.versions()
    ]
    names = ("version", "model", "threshold", "costs", "created", "created_by", "note")
    used = [name for name in names if any(version[name] for version in versions)]
    heading = f"{alias.name} is now {alias.model}, and {logs}."
    return Result(alias.json, heading, fields(versions, *used))


def _reported(report: "View", output: Path | None, *parts: Table) -> Result:
    if output is not None:
        report.save(output)
    estimated, measured = report["estimated"], report["measured"] or {"metrics": {}, "rows": 0}
    heading = f"{report['rows']:,} rows, {measured['rows']:,} with an outcome"
    drifts = [*report["columns"], report["predictions"] | {"name": "(the answers)"}]
    drifts = [drift | {"drifted": "yes" if drift["drifted"] else ""} for drift in drifts]
    metrics = [
        (
            name,
            estimated.get(name),
            measured["metrics"].get(name),
            *measured.get("intervals", {}).get(name, (None, None)),
        )
        for name in _MAIN_METRICS
        if name in estimated or name in measured["metrics"]
    ]
    tables = [
        fields(drifts, "name", "distance", "drifted", "missing", "unseen"),
        *(
            [Table(("metric", "estimated", "measured", "95% from", "to"), metrics)]
            if metrics
            else []
        ),
    ]
    return Result(report.json, heading, *(tables if report["rows"] else ()), *parts)


def _by_part(title: str, parts: list[tuple[object, given.Json]]) -> Table:
    metric = "accuracy" if any(part["estimated"] for _, part in parts) else "rmse"
    rows = [
        (
            name,
            part["rows"],
            sum(column["drifted"] for column in part["columns"]),
            part["estimated"].get(metric),
            part["measured"] and part["measured"]["metrics"].get(metric),
        )
        for name, part in parts
    ]
    return Table((title, "rows", "columns drifted", f"estimated {metric}", "measured"), rows)
