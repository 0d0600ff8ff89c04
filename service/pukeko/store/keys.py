"""API keys. Only their hashes are kept."""

import hashlib
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Literal

from sqlalchemy import ColumnElement, Connection, insert, select, update

from pukeko.errors import InvalidInput
from pukeko.store import locks
from pukeko.store.audit import record_in
from pukeko.store.database import Database
from pukeko.store.projects import fetch_project
from pukeko.store.records import new_id, not_found
from pukeko.store.tables import keys, now
from pukeko.store.tenancy import known

# Each scope includes those before it.
Scope = Literal["predict", "read", "write", "admin"]


@dataclass(frozen=True)
class Grant:
    """What a key may do. project, aliases: the only ones that it may use, if any are named."""

    scope: Scope
    name: str | None = None
    project: str | None = None
    aliases: list[str] | None = None
    expires_at: datetime | None = None


@dataclass(frozen=True, kw_only=True)
class Key(Grant):
    id: str
    secret_hash: str
    created_at: datetime
    revoked_at: datetime | None
    last_used_at: datetime | None

    @property
    def has_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= now()


_KEYS = select(*(keys.c[field.name] for field in fields(Key)))


def new_secret() -> str:
    return f"pk_{secrets.token_urlsafe(32)}"


def hash_secret(secret: bytes) -> str:
    """Hash with SHA-256. Secrets are long and random, so a slow, salted hash adds only latency."""
    return hashlib.sha256(secret).hexdigest()


class Keys:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, secret: str, grant: Grant, *, replaces: bool = False) -> Key:
        """Add a key. A known secret returns its existing key, so a revoked one stays revoked.

        replaces: a new secret revokes the keys that have the same name, and no project.
        """
        if grant.aliases is not None and grant.scope != "predict":
            raise InvalidInput("invalid_request", "Only a 'predict' key can be held to aliases.")
        if grant.expires_at is not None and grant.expires_at <= now():
            raise InvalidInput("invalid_request", "The key would have expired already.")
        secret_hash = hash_secret(secret.encode())
        same = _KEYS.where(keys.c.secret_hash == secret_hash)
        with self._database.write(locks.KEYS) as connection:
            if grant.project is not None:
                fetch_project(connection, grant.project)
            if connection.execute(same).first() is None:
                if replaces:
                    _revoke(connection, (keys.c.name == grant.name) & keys.c.project.is_(None))
                made = {
                    "id": (id := new_id("key")),
                    "secret_hash": secret_hash,
                    "created_at": now(),
                }
                connection.execute(insert(keys).values(vars(grant) | made))
                record_in(
                    connection, grant.project, "key.created", id, grant.name, scope=grant.scope
                )
            return Key(**connection.execute(same).mappings().one())

    def all(self) -> list[Key]:
        """Return the keys that the tenant may know of, newest first, including revoked ones."""
        with self._database.connect() as connection:
            query = _KEYS.where(known(connection, keys.c.project)).order_by(keys.c.serial.desc())
            return [Key(**row) for row in connection.execute(query).mappings()]

    def revoke(self, key_id: str) -> None:
        if all(key.id != key_id for key in self.all()):
            raise not_found("key", key_id)
        with self._database.write(locks.KEYS) as connection:
            _revoke(connection, keys.c.id == key_id)

    def note_use(self, last_used: Mapping[str, datetime]) -> None:
        """last_used: by a key's id. Another replica may have noted a later time."""
        for id, moment in last_used.items():
            is_older = keys.c.last_used_at.is_(None) | (keys.c.last_used_at < moment)
            with self._database.scratch() as connection:
                connection.execute(
                    update(keys).where(keys.c.id == id, is_older).values(last_used_at=moment)
                )


def _revoke(connection: Connection, which: ColumnElement[bool]) -> None:
    revocation = update(keys).where(which, keys.c.revoked_at.is_(None)).values(revoked_at=now())
    for key in connection.execute(
        revocation.returning(keys.c.id, keys.c.name, keys.c.project)
    ).all():
        record_in(connection, key.project, "key.revoked", key.id, key.name)
