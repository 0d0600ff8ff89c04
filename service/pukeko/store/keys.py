"""API keys. Only their hashes are kept."""

import hashlib
import secrets
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from sqlalchemy import insert, select, update

from pukeko.store.database import Database
from pukeko.store.records import new_id, not_found
from pukeko.store.tables import keys, now

# Each scope includes those before it.
Scope = Literal["predict", "read", "write", "admin"]


@dataclass(frozen=True)
class Key:
    id: str
    name: str | None
    scope: Scope
    secret_hash: str
    created_at: datetime
    revoked_at: datetime | None


def new_secret() -> str:
    return f"pk_{secrets.token_urlsafe(32)}"


def hash_secret(secret: bytes) -> str:
    """Hash with SHA-256. Secrets are long and random, so a slow, salted hash adds only latency."""
    return hashlib.sha256(secret).hexdigest()


class Keys:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(
        self, secret: str, scope: Scope, name: str | None = None, *, replaces: bool = False
    ) -> Key:
        """Add a key. A known secret returns its existing key, so a revoked one stays revoked.

        replaces: a new secret revokes the keys that have the same name.
        """
        secret_hash = hash_secret(secret.encode())
        known = select(keys).where(keys.c.secret_hash == secret_hash)
        with self._database.write() as connection:
            if connection.execute(known).first() is None:
                if replaces:
                    earlier = (keys.c.name == name) & keys.c.revoked_at.is_(None)
                    connection.execute(update(keys).where(earlier).values(revoked_at=now()))
                key = {"id": new_id("key"), "name": name, "scope": scope, "created_at": now()}
                connection.execute(insert(keys).values(secret_hash=secret_hash, **key))
            return Key(*connection.execute(known).one()[1:])

    def all(self) -> list[Key]:
        """Return all keys, newest first, including revoked ones."""
        with self._database.connect() as connection:
            rows = connection.execute(select(keys).order_by(keys.c.serial.desc()))
            return [Key(*row[1:]) for row in rows]

    def revoke(self, key_id: str) -> None:
        if all(key.id != key_id for key in self.all()):
            raise not_found("key", key_id)
        active = (keys.c.id == key_id) & keys.c.revoked_at.is_(None)
        with self._database.write() as connection:
            connection.execute(update(keys).where(active).values(revoked_at=now()))
