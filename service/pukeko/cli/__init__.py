"""The `pukeko` command. Each command imports what it needs, so that `--help` answers at once."""

import sys
from typing import Annotated

import typer

from pukeko.cli import (
    catalogue,
    datasets,
    learning,
    listings,
    predicting,
    production,
    server,
    teams,
    views,
)
from pukeko.cli.output import tell, with_flags
from pukeko.errors import PukekoError, TooMany, Unavailable

# typer itself exits with 2 for wrong usage, and with 130 on Ctrl-C.
FAILED, TRY_AGAIN = 1, 3

app = typer.Typer(
    help="Turn a table into a classifier that people can trust.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["--help", "-h"]},
)
for commands in (
    learning.app,
    predicting.app,
    production.app,
    listings.app,
    datasets.app,
    views.app,
    catalogue.app,
    teams.app,
    server.app,
):
    app.add_typer(commands)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"pukeko {version('pukeko')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version)
    ] = False,
) -> None:
    pass


def main() -> None:
    try:
        app()
    except PukekoError as error:
        tell("\n".join([f"pukeko: {with_flags(error)}", *getattr(error, "__notes__", ())]))
        sys.exit(TRY_AGAIN if isinstance(error, Unavailable | TooMany) else FAILED)
