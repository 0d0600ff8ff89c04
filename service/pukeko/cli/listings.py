"""The commands that list what the server keeps."""

import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from pukeko.cli import arguments as given
from pukeko.cli.connection import client_command
from pukeko.cli.output import Result, Table
from pukeko.cli.summaries import fields
from pukeko.errors import NotFound, quoted, suggestion

if TYPE_CHECKING:
    from pukeko.client import Client

app = typer.Typer(rich_help_panel="List")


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
            str | None,
            typer.Option(help="created_at, name or a metric; -auc for greatest first."),
        ] = None,
        limit: Annotated[int | None, typer.Option(min=1, help="Only the first so many.")] = None,
    ) -> Result:
        filters = {"status": status, "dataset": dataset, "model": model, "name": name, "tag": tag}
        filters |= {"q": search, "algorithm": algorithm, "target": target, "sort": sort}
        records = getattr(client, kind).list(limit=limit, **filters)
        metric, shown = (sort or "created_at").removeprefix("-"), columns
        if metric not in ("created_at", "name"):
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
    client_command(app, kind)(listing)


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


@client_command(app)
def aliases(client: "Client") -> Result:
    """List aliases, and the models that they point at."""
    items = [{"name": name, "model": model} for name, model in client.aliases().items()]
    return Result({"items": items}, fields(items, "name", "model") if items else "No aliases.")


@client_command(app)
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
