"""The commands that make a dataset, and read its rows."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from pukeko.cli import arguments as given
from pukeko.cli.connection import client_command
from pukeko.cli.output import Result, Table
from pukeko.cli.summaries import summary

if TYPE_CHECKING:
    from pukeko.client import Client

app = typer.Typer(rich_help_panel="Look after")

_TYPES: tuple[Any, ...] = ("numeric", "nominal", "date", "text")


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
def rows(
    client: "Client",
    dataset: Annotated[str, typer.Argument(help="A dataset's id.")],
    filled: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Only those with a value in it, such as error."),
    ] = None,
    limit: Annotated[int, typer.Option(min=1, help="Only the first so many.")] = 20,
) -> Result:
    """List a dataset's first rows, each with its place, counted from 0."""
    found = client.datasets.get(dataset).head(limit, filled=filled)
    items = found.astype(object).where(found.notna(), None).to_dict("records")
    places = found.index.tolist()
    lines = [[at, *map(_in_full, item.values())] for at, item in zip(places, items, strict=True)]
    table = Table(["row", *found], lines)
    return Result({"items": items, "rows": places}, table if items else "No rows.")


def _in_full(value: object) -> object:
    """A table rounds figures, and these are the user's own numbers."""
    return f"{value:.15g}" if isinstance(value, float) else value
