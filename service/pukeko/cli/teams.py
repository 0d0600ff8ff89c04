"""The commands for projects, and for who changed what."""

import json
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pukeko.cli import arguments as given
from pukeko.cli.connection import client_command
from pukeko.cli.output import Result, Table
from pukeko.cli.summaries import fields

if TYPE_CHECKING:
    from pukeko.client import Client

app = typer.Typer(rich_help_panel="Teams")

Limit = Annotated[str | None, typer.Option(metavar="N", help="A number, or none.")]


@client_command(app)
def project(
    client: "Client",
    name: str,
    create: Annotated[bool, typer.Option("--create", help="Make it.")] = False,
    description: given.Description = None,
    max_bytes: Limit = None,
    max_queued_jobs: Limit = None,
    remove: Annotated[bool, typer.Option("--remove", help="Delete it.")] = False,
    cascade: Annotated[bool, typer.Option("--cascade", help="With its work and keys.")] = False,
) -> Result:
    """Show a project and its use of its limits; change it, --create it or --remove it."""
    limits = {"max_bytes": max_bytes, "max_queued_jobs": max_queued_jobs}
    settings: Any = {limit: None if n == "none" else n for limit, n in limits.items() if n}
    settings |= given.labels(None, None, description)
    if remove:
        if create or settings:
            raise typer.BadParameter("--remove takes no setting.")
        client.projects.delete(name, cascade=cascade)
        return Result({"deleted": name}, f"Deleted the project {name}.")
    if create:
        found = client.projects.create(name, **settings)
    else:
        found = client.projects.update(name, **settings) if settings else client.projects.get(name)
    names = "name", "stored_bytes", "max_bytes", "queued_jobs", "max_queued_jobs", "description"
    return Result(found, fields([found], *names))


@client_command(app)
def projects(client: "Client") -> Result:
    """List projects, newest first."""
    items = client.projects.list()
    return Result(
        {"items": items}, fields(items, "name", "max_bytes", "max_queued_jobs", "description")
    )


@client_command(app)
def whoami(client: "Client") -> Result:
    """Show the key in use, its scope, and the project that it works in."""
    caller = client.caller()
    shown = (caller["key"] or {"name": None, "expires_at": None}) | caller
    return Result(caller, fields([shown], "name", "scope", "project", "expires_at"))


@client_command(app)
def audit(
    client: "Client",
    subject: Annotated[str | None, typer.Argument(help="An id, or an alias's name.")] = None,
    by: Annotated[str | None, typer.Option(help="A key's name.")] = None,
    action: Annotated[str | None, typer.Option(help="Such as model.deleted.")] = None,
    limit: Annotated[int, typer.Option(min=1, help="Only the newest.")] = 100,
) -> Result:
    """List who changed what, newest first."""
    changes = client.audit(subject=subject, by=by, action=action, limit=limit)
    names = "by", "action", "subject", "name"
    rows = [
        (
            change["at"][:19].replace("T", " "),
            *(change[name] for name in names),
            json.dumps(change["details"], ensure_ascii=False) if change["details"] else "",
        )
        for change in changes
    ]
    table = Table(("at (UTC)", *names, "details"), rows)
    return Result({"items": changes}, table if rows else "No changes.")
