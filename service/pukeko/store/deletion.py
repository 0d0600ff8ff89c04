"""Deleting a resource, and what that means for those that need it.

Finished work needs no inputs: a model predicts without its dataset. These need `cascade`:

- an input of unfinished work: the cascade cancels that work and does not delete it;
- a model with aliases, or with evaluations requested after training: the cascade deletes them;
- a model of an alias's earlier version: the version stays, and cannot be rolled back to;
- a part of another resource: the cascade leaves the owner without it. An experiment keeps the
  figures of such a cell, so that its ranking stands.
"""

from functools import partial

from sqlalchemy import Connection, delete, exists, select, update

from pukeko.errors import Conflict, Option, listed
from pukeko.store import Store, audit, locks
from pukeko.store.locks import Lock
from pukeko.store.queue import JOBS, Job, as_job
from pukeko.store.records import UNFINISHED, Kind, Resource
from pukeko.store.resources import fetch
from pukeko.store.tables import alias_versions, aliases, jobs, resources, sources
from pukeko.store.tenancy import project_of


def delete_resource(store: Store, kind: Kind, resource_id: str, *, cascade: bool) -> None:
    """Delete a resource. Its own job, if still running, loses its lease and stops."""
    id = store.resources.get(kind, resource_id).id  # It may have been named by an alias.
    with store.database.write(locks.family(id), found=partial(_locks, kind, id)) as connection:
        resource = fetch(connection, kind, id)
        unfinished, evaluations = _dependents(connection, kind, id)
        names = list(
            connection.scalars(select(aliases.c.name).where(aliases.c.model_id == resource.id))
        )
        earlier = connection.scalars(
            select(aliases.c.name)
            .join(alias_versions)
            .where(alias_versions.c.model_id == resource.id, aliases.c.model_id != resource.id)
            .distinct()
        )

        needs = [
            (names, "the alias {}", "removes the alias with its versions and its log"),
            (list(earlier), "a rollback of {}", "gives up that rollback"),
            ([job.resource_id for job in unfinished], "the unfinished {}", "cancels that work"),
            (evaluations, "the evaluation {}", "deletes the evaluation"),
            (
                [resource.owner] if resource.owner else [],
                "its owner {}",
                "leaves the owner without it",
            ),
        ]
        if not cascade and (blockers := [need for need in needs if need[0]]):
            who = " and ".join(phrase.format(listed(ids)) for ids, phrase, _ in blockers)
            effects = " and ".join(effect for _, _, effect in blockers)
            option = Option("cascade", True)
            raise Conflict(
                "in_use",
                f"The {kind} {resource.id} is needed by {who}. {option} {effects}.",
                [option],
            )

        for job in unfinished:
            store.queue.end(connection, job, "cancelled")
        _take_from_owner(connection, resource)
        along = {
            "aliases": names,
            "cancelled": [job.id for job in unfinished],
            "evaluations": evaluations,
        }
        details = {what: ids for what, ids in along.items() if ids}
        audit.record(connection, f"{kind}.deleted", resource.id, resource.name, **details)
        connection.execute(delete(resources).where(resources.c.id.in_([resource.id, *evaluations])))


def _dependents(connection: Connection, kind: Kind, id: str) -> tuple[list[Job], list[str]]:
    """Return the unfinished jobs that read a resource, and a model's later evaluations."""
    made_from_it = resources.c.id.in_(
        select(sources.c.resource_id).where(sources.c.source_id == id)
    )
    unfinished = JOBS.join_from(jobs, resources).where(made_from_it, jobs.c.status.in_(UNFINISHED))
    later_evaluations = select(resources.c.id).where(
        made_from_it, resources.c.kind == "evaluation", resources.c.owner_id.is_(None)
    )
    evaluations = list(connection.scalars(later_evaluations)) if kind == "model" else []
    return list(map(as_job, connection.execute(unfinished))), evaluations


def _locks(kind: Kind, id: str, connection: Connection) -> set[Lock]:
    if connection.scalar(select(exists().where(aliases.c.model_id == id))):
        return {locks.project(project_of(connection))}  # As for any deletion of an alias.
    unfinished, evaluations = _dependents(connection, kind, id)
    return locks.families(connection, [id, *(job.resource_id for job in unfinished), *evaluations])


def _take_from_owner(connection: Connection, part: Resource) -> None:
    is_owner = resources.c.id == part.owner
    query = select(resources.c.kind, resources.c.fields, resources.c.bulky_fields).where(is_owner)
    if (owner := connection.execute(query).first()) is None:
        return
    change = update(resources).where(is_owner)
    if owner.fields.get(part.kind) == part.id:
        connection.execute(change.values(fields=owner.fields | {part.kind: None}))
    if owner.kind == "experiment":
        status = "cancelled" if part.status in UNFINISHED else part.status
        figures = {"id": part.id, "status": status, "error": part.error, "fields": part.fields}
        kept = [*owner.bulky_fields.get("deleted_cells", ()), figures]
        connection.execute(change.values(bulky_fields=owner.bulky_fields | {"deleted_cells": kept}))
