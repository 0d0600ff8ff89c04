"""What SQLite and Postgres each provide, and what they share."""

from collections.abc import Collection
from contextlib import AbstractContextManager
from typing import Any, Literal, Protocol

from sqlalchemy import Connection, Engine

from pukeko.errors import Unavailable
from pukeko.store.locks import Lock

# `Database` says what each is for.
Purpose = Literal["read", "write", "scratch", "snapshot"]

LOCK_WAIT_SECONDS = 30
# Parameters stay out of error messages, and so out of logs: they can hold users' rows.
ENGINE_OPTIONS: dict[str, Any] = {"hide_parameters": True, "pool_size": 8, "max_overflow": 12}


class Backend(Protocol):
    engine: Engine

    def transaction(
        self, purpose: Purpose, locks: Collection[Lock]
    ) -> AbstractContextManager[Connection]:
        """locks: those that a writer needs. With none, it is the only writer."""

    def ping(self, connection: Connection) -> None: ...

    def close(self) -> None: ...


def unavailable(cause: object) -> Unavailable:
    first_line = str(cause).partition("\n")[0]
    return Unavailable(
        "database_unavailable", f"The database cannot be used just now: {first_line}"
    )
