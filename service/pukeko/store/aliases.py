"""Names that point at models, with the versions that they have been through."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from datetime import datetime
from functools import partial

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, update

from pukeko.store import audit, locks
from pukeko.store.database import Database
from pukeko.store.events import Events
from pukeko.store.listings import matches_words
from pukeko.store.records import Idempotency, Json, Page, Window, newest_first, not_found
from pukeko.store.resources import fetch, key_reused, require_succeeded
from pukeko.store.tables import alias_versions as versions
from pukeko.store.tables import aliases, now
from pukeko.store.tenancy import own, project_of, tenant_of


@dataclass(frozen=True)
class Alias:
    """An alias with its current version. serial: it tells one from a later one of the same name."""

    serial: int
    project: str
    name: str
    model: str
    version: int
    threshold: Json | None
    costs: Json | None
    note: str | None
    log: bool
    key: str | None
    created_at: datetime
    updated_at: datetime


@dataclass(frozen=True)
class NewVersion:
    """signature: the model's target, classes and features."""

    model: str
    threshold: Json | None
    costs: Json | None
    note: str | None
    signature: Json


@dataclass(frozen=True)
class Version(NewVersion):
    version: int
    created_at: datetime
    created_by: str | None


_ALIASES = select(
    aliases.c.serial,
    aliases.c.project,
    aliases.c.name,
    aliases.c.model_id,
    aliases.c.version,
    *(versions.c[name] for name in ("threshold", "costs", "note")),
    *(aliases.c[name] for name in ("log", "key", "created_at", "updated_at")),
).join_from(
    aliases,
    versions,
    (versions.c.alias == aliases.c.serial) & (versions.c.version == aliases.c.version),
)
_VERSIONS = select(versions.c.model_id, *(versions.c[field.name] for field in fields(Version)[1:]))


class Aliases:
    def __init__(self, database: Database, events: Events) -> None:
        self._database = database
        self._events = events

    def change(
        self,
        name: str,
        seen: Alias | None,
        version: NewVersion | None,
        settings: Json,
        idempotency: Idempotency | None = None,
    ) -> Alias | None:
        """Make an alias, or give it a version and `settings` (`log` and `key`).

        seen: the alias that the change was worked out from. If it is no longer so, return None.
        """
        models = [version.model] if version else []
        with self._database.write(
            locks.alias(self._database.project, name),
            found=partial(locks.families, ids=models, shared=True),
        ) as connection:
            if _find(connection, name) != seen:
                return None
            changes = settings | {"updated_at": now()}
            if version is not None:
                model = require_succeeded(fetch(connection, "model", version.model))
                changes |= {"model_id": model.id, "version": seen.version + 1 if seen else 1}
            if seen is None:
                made = {"project": project_of(connection), "created_at": changes["updated_at"]}
                connection.execute(insert(aliases).values(name=name, **changes, **made))
            else:
                connection.execute(update(aliases).where(_named(connection, name)).values(changes))
            told = {}
            if version is not None:
                told = self._add_version(connection, name, version, seen, idempotency)
            if told or any(getattr(seen, field) != value for field, value in settings.items()):
                action = "alias.moved" if told else "alias.changed"
                audit.record(connection, action, name, **told, **settings)
            return _find(connection, name)

    def find(self, name: str) -> Alias | None:
        with self._database.connect() as connection:
            return _find(connection, name)

    def get(self, name: str) -> Alias:
        if (alias := self.find(name)) is None:
            raise not_found("alias", name)
        return alias

    def all(self) -> list[Alias]:
        with self._database.connect() as connection:
            return [
                Alias(*row) for row in connection.execute(_ALIASES.where(own(connection, aliases)))
            ]

    def page(self, model: str | None, q: str | None, window: Window) -> Page[Alias]:
        query = _ALIASES if model is None else _ALIASES.where(aliases.c.model_id == model)
        with self._database.connect() as connection:
            query = query.where(
                own(connection, aliases), *matches_words(func.lower(aliases.c.name), q)
            )
            return newest_first(
                connection, query, aliases.c.serial, window, lambda rows: [Alias(*r) for r in rows]
            )

    def remove(self, name: str) -> None:
        # The whole project, since its log goes too, and any job may have batches in that.
        with self._database.write(locks.project(self._database.project)) as connection:
            if _find(connection, name) is None:
                raise not_found("alias", name)
            connection.execute(delete(aliases).where(_named(connection, name)))
            audit.record(connection, "alias.deleted", name)

    def version(self, alias: Alias, number: int) -> Version:
        query = _VERSIONS.where(versions.c.alias == alias.serial, versions.c.version == number)
        with self._database.connect() as connection:
            if (row := connection.execute(query).first()) is None:
                raise not_found("alias", alias.name)
            return Version(*row)

    def versions(self, alias: Alias, window: Window) -> Page[Version]:
        query = _VERSIONS.add_columns(versions.c.version.label("serial"))
        with self._database.connect() as connection:
            return newest_first(
                connection,
                query.where(versions.c.alias == alias.serial),
                versions.c.version,
                window,
                lambda rows: [Version(*row[:-1]) for row in rows],
            )

    def is_repeat(self, alias: Alias, idempotency: Idempotency) -> bool:
        """Whether a call with this key has made one of its versions already."""
        same = (versions.c.alias == alias.serial) & (versions.c.idempotency_key == idempotency.key)
        with self._database.connect() as connection:
            earlier = connection.execute(select(versions).where(same)).first()
        if earlier and earlier.request_hash != idempotency.request_hash:
            raise key_reused(f"version {earlier.version}")
        return earlier is not None

    def health(self) -> dict[int, Json]:
        """Return what was last found in each log, by the alias's serial."""
        query = select(aliases.c.serial, aliases.c.health).where(aliases.c.health.is_not(None))
        with self._database.connect() as connection:
            return dict(connection.execute(query.where(own(connection, aliases))).all())

    def record_health(
        self, serial: int, revise: Callable[[Json | None], tuple[Json | None, Json | None]]
    ) -> None:
        """revise: takes the last health, and returns the next and any new drift to tell of."""
        mine = aliases.c.serial == serial
        with self._database.write(locks.log(serial)) as connection:
            health, drift = revise(connection.scalar(select(aliases.c.health).where(mine)))
            stored = connection.execute(update(aliases).where(mine).values(health=health))
            if drift and stored.rowcount:
                self._events.record(connection, project_of(connection), "drift.detected", drift)

    def _add_version(
        self,
        connection: Connection,
        name: str,
        version: NewVersion,
        before: Alias | None,
        idempotency: Idempotency | None,
    ) -> Json:
        """Return what there is to tell of it."""
        alias, by = (
            connection.execute(select(aliases).where(_named(connection, name))).one(),
            tenant_of(connection).name,
        )
        made = {field.name: getattr(version, field.name) for field in fields(NewVersion)[1:]}
        connection.execute(
            insert(versions).values(
                alias=alias.serial,
                version=alias.version,
                model_id=alias.model_id,
                created_at=alias.updated_at,
                created_by=by,
                idempotency_key=idempotency and idempotency.key,
                request_hash=idempotency and idempotency.request_hash,
                **made,
            )
        )
        told = {
            "version": alias.version,
            "model": alias.model_id,
            "previous_model": before and before.model,
        }
        told |= {field: value for field, value in made.items() if field != "signature"}
        self._events.record(
            connection, alias.project, "alias.moved", {"alias": name, "created_by": by} | told
        )
        return told


def _named(connection: Connection, name: str) -> ColumnElement[bool]:
    return (aliases.c.project == project_of(connection)) & (aliases.c.name == name)


def _find(connection: Connection, name: str) -> Alias | None:
    query = _ALIASES.where(_named(connection, name))
    row = connection.execute(query).first() if name.isprintable() else None
    return None if row is None else Alias(*row)
