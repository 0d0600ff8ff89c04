"""The commands that run a server and look after its database."""

import sys
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from pukeko import preload
from pukeko.errors import InvalidInput, printable

if TYPE_CHECKING:
    from pukeko.settings import Settings
    from pukeko.store import Store

app = typer.Typer()
keys = typer.Typer(help="Make, list and revoke API keys.", no_args_is_help=True)
app.add_typer(keys, name="keys")

Database = Annotated[
    str | None,
    typer.Option(help="An SQLAlchemy URL.", show_default="sqlite:///pukeko.db", metavar="URL"),
]


def settings_with(**flags: Any) -> "Settings":
    """Return the settings from flags, then PUKEKO_ environment variables, then defaults."""
    from pydantic import ValidationError

    from pukeko.settings import Settings

    try:
        return Settings(**{name: value for name, value in flags.items() if value is not None})
    except ValidationError as error:
        fault = error.errors()[0]
        name = str(fault["loc"][0])
        source = f"--{name}" if flags.get(name) is not None else f"PUKEKO_{name.upper()}"
        raise InvalidInput("bad_setting", f"{source}: {fault['msg']}.") from error


def _store(database: str | None) -> "Store":
    from pukeko.store import Store
    from pukeko.store.migrate import migrate

    store = Store(settings_with(database=database).database)
    migrate(store.database)
    return store


@app.command()
def serve(
    host: Annotated[
        str | None, typer.Option(help="The address to listen on.", show_default="127.0.0.1")
    ] = None,
    port: Annotated[int | None, typer.Option(show_default="8000")] = None,
    database: Database = None,
    workers: Annotated[
        int | None, typer.Option(help="Training processes.", show_default="one a core, up to 8")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(help="A Dask scheduler to run tasks on.", metavar="tcp://…")
    ] = None,
    open: Annotated[
        bool | None, typer.Option("--open", help="Need no keys, even beyond loopback.")
    ] = None,
) -> None:
    """Run the service. Each flag is also a variable, such as PUKEKO_DATABASE."""
    preload.use_one_thread()
    preload.collect_seldom()
    settings = settings_with(
        host=host, port=port, database=database, workers=workers, scheduler=scheduler, open=open
    )
    from pukeko.api import server

    server.serve(settings)


@app.command(name="compile")
def compile_kernels() -> None:
    """Compile the learners' kernels now, so that no request has to. It is needed only once."""
    from pukeko.jobs import warm_up
    from pukeko.settings import CORES

    for done, total in warm_up.compile_kernels(min(CORES, 6)):
        print(f"Compiling kernels, which is needed only once: {done} of {total}", file=sys.stderr)


@app.command()
def backup(file: Path, database: Database = None) -> None:
    """Copy everything to a new file, as of one moment. Servers may go on running."""
    from pukeko.store import Store
    from pukeko.store.backup import back_up

    back_up(Store(settings_with(database=database).database).database, file)


@app.command()
def restore(file: Path, database: Database = None) -> None:
    """Fill an empty database, SQLite or Postgres, from a backup."""
    from pukeko.store import Store, backup

    backup.restore(file, Store(settings_with(database=database).database).database)


@keys.command()
def create(
    scope: Annotated[
        Literal["predict", "read", "write", "admin"],
        typer.Option(help="Each includes those before it."),
    ],
    name: Annotated[str | None, typer.Option(help="What it is for.")] = None,
    project: Annotated[str | None, typer.Option(help="The only project that it sees.")] = None,
    alias: Annotated[
        list[str] | None, typer.Option(help="All that a predict key may call; repeatable.")
    ] = None,
    expires: Annotated[datetime | None, typer.Option(help="When it stops working, in UTC.")] = None,
    database: Database = None,
) -> None:
    """Print a new key. From then on every call to the API needs one."""
    from pukeko.store.keys import Grant, new_secret

    secret, ends = new_secret(), expires and expires.replace(tzinfo=UTC)
    _store(database).keys.add(secret, Grant(scope, name, project, alias or None, ends))
    print(secret)


@keys.command(name="list")
def list_keys(database: Database = None) -> None:
    """Show each key's id, scope, state, date and name, its bounds, and when it was last used."""
    for key in _store(database).keys.all():
        state = "revoked" if key.revoked_at else "expired" if key.has_expired else "active"
        facts = [
            key.project and f"in {key.project}",
            key.aliases and f"for {', '.join(key.aliases)}",
            key.expires_at and f"until {key.expires_at:%F %R}",
            f"last used {key.last_used_at:%F %R}" if key.last_used_at else "no use recorded",
        ]
        about = printable(f"{key.name or ''}  ({'; '.join(map(str, filter(None, facts)))})")
        print(f"{key.id}  {key.scope:7}  {state:7}  {key.created_at:%Y-%m-%d}  {about}")


@keys.command()
def revoke(id: str, database: Database = None) -> None:
    """Revoke a key by its id. Running servers refuse it within two seconds."""
    _store(database).keys.revoke(id)
