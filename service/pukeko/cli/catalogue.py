"""The commands that show, move, label and delete what the server keeps."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pukeko.cli import arguments as given
from pukeko.cli.connection import client_command
from pukeko.cli.finding import Id, find, wrong_kind
from pukeko.cli.output import Result
from pukeko.cli.summaries import heading, summary
from pukeko.errors import InvalidInput, quoted

if TYPE_CHECKING:
    from pukeko.client import Client

app = typer.Typer(rich_help_panel="Look after")


@client_command(app)
def show(
    client: "Client",
    id: Id,
    node: Annotated[int | None, typer.Option(help="Print a tree from this node down.")] = None,
) -> Result:
    """Describe anything by its id. For a model, print what it learnt too."""
    from pukeko.client import Model, Resource

    record = find(client, id)
    if isinstance(record, Resource) and record.status == "succeeded":
        record.wait()  # It has ended, so this only repeats its warnings.
    result = summary(record)
    if isinstance(record, Model) and record.status == "succeeded":
        return Result(result.json, *result.parts, str(record.structure(node=node)))
    return Result(result.json, *result.parts)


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
    record = find(client, id)
    if not hasattr(record, "export"):
        raise wrong_kind(record, "cannot be exported; models and datasets can")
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
    record = find(client, id)
    if not hasattr(record, "update"):
        raise wrong_kind(record, "have no labels")
    return summary(record.update(**given.labels(name, tag, description)))


@client_command(app, does_work=True)
def wait(client: "Client", id: Id) -> Result:
    """Follow queued or running work to its end. Ctrl-C leaves it as it is."""
    return summary(find(client, id).wait())


@client_command(app)
def cancel(client: "Client", id: Id) -> Result:
    """Stop a job, or the work on a resource."""
    record = find(client, id).cancel()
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
    record = find(client, id)
    if record.id != id:
        detail = f"{quoted(id)} is an alias. Delete {record.id}, or use `pukeko alias --remove`."
        raise InvalidInput("wrong_kind", detail)
    if not hasattr(record, "delete"):
        raise wrong_kind(record, "go when what they made is deleted")
    record.delete(cascade=cascade)
    return Result({"deleted": record.id}, f"Deleted {heading(record)}")
