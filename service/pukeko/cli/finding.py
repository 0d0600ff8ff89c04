"""Finding a record of any kind by its id."""

from typing import TYPE_CHECKING, Annotated

import typer

from pukeko.errors import InvalidInput, NotFound

if TYPE_CHECKING:
    from pukeko.client import Client, Job, Resource


Id = Annotated[str, typer.Argument(help="Any id, or a model's alias.")]

_BY_PREFIX = {
    "ds": "datasets",
    "ev": "evaluations",
    "exp": "experiments",
    "swp": "sweeps",
    "job": "jobs",
}


def find(client: "Client", id: str) -> "Resource | Job":
    prefix, _, rest = id.partition("_")
    try:
        found: Resource | Job = getattr(client, _BY_PREFIX.get(rest and prefix, "models")).get(id)
    except NotFound:
        if id not in client.aliases():  # An alias may look like an id, as exp_2 does.
            raise
        found = client.models.get(id)
    return found


def wrong_kind(record: "Resource | Job", cannot: str) -> InvalidInput:
    return InvalidInput("wrong_kind", f"{type(record).__name__}s, such as {record.id}, {cannot}.")
