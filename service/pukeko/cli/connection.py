"""What every client command shares: the options that find a server, output and exit codes."""

import inspect
import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pukeko.cli.output import Result, tell, warn
from pukeko.errors import InvalidInput, PukekoWarning, Unauthorized

if TYPE_CHECKING:
    from pukeko.client import Client

Command = Callable[..., Result]

_PANEL = "Server and output"
Url = Annotated[
    str | None,
    typer.Option(
        help="A running server. Default: PUKEKO_URL, else a temporary one on the local database.",
        rich_help_panel=_PANEL,
    ),
]
Key = Annotated[
    str | None,
    typer.Option(envvar="PUKEKO_KEY", help="If the server has keys.", rich_help_panel=_PANEL),
]
Project = Annotated[
    str | None,
    typer.Option(envvar="PUKEKO_PROJECT", help="If not the key's own.", rich_help_panel=_PANEL),
]
Database = Annotated[
    str | None,
    typer.Option(
        help="The local database, as an SQLAlchemy URL.",
        show_default="sqlite:///pukeko.db",
        metavar="URL",
        rich_help_panel=_PANEL,
    ),
]
AsJson = Annotated[
    bool, typer.Option("--json", help="Print the server's JSON.", rich_help_panel=_PANEL)
]


def client_command(
    app: typer.Typer, name: str | None = None, *, does_work: bool = False
) -> Callable[[Command], Command]:
    """Register a command that takes a client, its own options and, optionally, `as_json`.

    does_work: the command waits for a job, so a temporary server needs workers.
    """

    def register(command: Command) -> Command:
        own = dict(inspect.signature(command).parameters)

        def run(
            *,
            url: Url = None,
            key: Key = None,
            project: Project = None,
            database: Database = None,
            as_json: AsJson = False,
            **given: Any,
        ) -> None:
            if url and database:
                raise typer.BadParameter("Give --url or --database, but not both.")
            url = None if database else url or os.environ.get("PUKEKO_URL")
            if given.get("no_wait") and not url:
                raise typer.BadParameter("--no-wait needs --url: a temporary server does not last.")
            if "as_json" in own:
                given["as_json"] = as_json
            with _connected(url, key, project, database, does_work) as client, _printing_warnings():
                result = command(client, **given)
            result.show(as_json)
            if result.shortfall:
                tell(f"pukeko: {result.shortfall}")
                raise typer.Exit(1)

        # typer reads the options from the signature: the command's own, and then those of `run`.
        *shared, _ = inspect.signature(run).parameters.values()
        parameters = [p for p in own.values() if p.name not in ("client", "as_json")] + shared
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        panel = app.rich_help_panel
        app.command(name or command.__name__, help=command.__doc__, rich_help_panel=panel)(run)
        return command

    return register


@contextmanager
def _connected(
    url: str | None, key: str | None, project: str | None, database: str | None, does_work: bool
) -> Iterator["Client"]:
    import httpx

    from pukeko.client import Client

    try:
        if url:
            with Client(url, key=key, project=project) as client:
                yield client
            return
        from pukeko.cli.local import temporary_server

        with (
            temporary_server(database, with_workers=does_work) as url,
            httpx.Client(trust_env=False, timeout=None) as direct_http,
        ):
            yield Client(url, key=key, project=project, http=direct_http)
    except Unauthorized as refusal:
        if key:
            raise
        detail = "This needs a key, in --key or PUKEKO_KEY. `pukeko keys create` makes one."
        raise Unauthorized(refusal.code, detail) from refusal
    except OSError as error:
        raise InvalidInput("bad_file", f"{error.filename}: {error.strerror}.") from error


@contextmanager
def _printing_warnings() -> Iterator[None]:
    with warnings.catch_warnings(action="always", category=PukekoWarning):
        warnings.showwarning = lambda message, *place, **more: warn(message)
        yield
