"""The commands that apply a model to rows."""

import csv
import io
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import quote

import typer

from pukeko.cli import arguments as given
from pukeko.cli.connection import client_command
from pukeko.cli.output import Result, Table, warn
from pukeko.cli.summaries import summary

if TYPE_CHECKING:
    from pukeko.client import Client

app = typer.Typer(rich_help_panel="Predict")


@client_command(app)
def predict(
    client: "Client",
    model: given.ModelId,
    data: given.Data,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write CSV to this file.")
    ] = None,
    keep: Annotated[
        list[str] | None, typer.Option(help="A column to echo, such as an id; repeatable.")
    ] = None,
    explain: Annotated[bool, typer.Option("--explain", help="Say why, for each row.")] = False,
    threshold: given.Threshold = None,
    costs: given.Costs = None,
    strict: given.Strict = False,
    on_error: given.OnError = "fail",
    read: given.Read = None,
    as_json: bool = False,
) -> Result:
    """Answer for each row: as a table in a terminal, and otherwise as CSV."""
    if as_json and output:
        raise typer.BadParameter("--output writes CSV. To keep --json, redirect it with >.")
    options = given.decisions(threshold, costs, strict, on_error)
    options |= {"keep": keep or [], "explain": explain}
    # The server's own CSV is safe to open in a spreadsheet, which a DataFrame's is not.
    headers = {"Accept": "application/json" if as_json else "text/csv"}
    if given.is_dataset_id(data):
        path = f"/v1/datasets/{given.dataset(client, data, read).id}/predict"
        response = client.request("POST", path, json=options | {"model": model}, headers=headers)
    else:
        path, options = f"/v1/models/{quote(model, safe='')}/predict", options | given.reading(read)
        file = given.source(data)
        response = client.request("POST", path, params=options, file=file, headers=headers)
    if as_json:
        answer = response.json()
        _warn(answer["warnings"])
        failed = sum("error" in prediction for prediction in answer["predictions"])
        return Result(answer, shortfall=_unanswered(failed))
    _warn(json.loads(response.headers.get("Pukeko-Warnings", "[]")))
    csv.field_size_limit(sys.maxsize)
    names, *rows = csv.reader(io.StringIO(response.text, newline=""))
    errors = [at for at, name in enumerate(names) if name.endswith("error")]
    shortfall = _unanswered(sum(bool(row[errors[-1]]) for row in rows) if on_error == "row" else 0)
    if output is not None:
        output.write_bytes(response.content)
        return Result(None, shortfall=shortfall)
    shown = _table(names, rows, len(keep or ())) if sys.stdout.isatty() else response.content
    return Result(None, shown, shortfall=shortfall)


def _warn(warnings: list[given.Json]) -> None:
    from pukeko.client._errors import warnings_in

    for warning in warnings_in({"warnings": warnings}):
        warn(warning)


def _unanswered(rows: int) -> str:
    return f"{rows:,} of the rows got an error in place of an answer." if rows else ""


def _table(headers: list[str], rows: list[list[str]], kept: int) -> Table:
    """Build the table to print. Predictions are rounded; the user's own columns are not."""
    rounded = {
        place
        for place, name in enumerate(headers)
        if place >= kept and name.removeprefix("predicted_").startswith(("probability_", "value"))
    }
    cells = [[float(c) if c and at in rounded else c for at, c in enumerate(row)] for row in rows]
    return Table(headers, cells)


@client_command(app, does_work=True)
def score(
    client: "Client",
    model: given.ModelId,
    data: given.Data,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Also save it: .csv, .arff or .parquet.")
    ] = None,
    reasons: Annotated[
        int, typer.Option(help="Add this many of each row's largest contributions.")
    ] = 0,
    threshold: given.Threshold = None,
    costs: given.Costs = None,
    strict: given.Strict = False,
    read: given.Read = None,
) -> Result:
    """Make a dataset of the rows and their predictions, for more rows than predict takes."""
    options = given.decisions(threshold, costs, strict, "fail")
    options["reasons"] = reasons
    scorer = client.models.get(model)
    scored = (scorer if scorer.id == model else client.alias(model)).score(
        given.dataset(client, data, read), **options
    )
    if output is not None:
        scored.export(output)
    return summary(scored)
