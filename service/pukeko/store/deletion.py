"""Deleting a resource, and what that means for those that need it.

Finished work needs no inputs: a model predicts without its dataset. These need `cascade`:

- an input of unfinished work: the cascade cancels that work and does not delete it;
- a model with aliases, or with evaluations requested after training: the cascade deletes them;
- a model of an alias's earlier version: the version stays, and cannot be rolled back to;
- a part of another resource: the cascade leaves the owner without it.
"""

from sqlalchemy import Connection, delete, select, update

from pukeko.errors import Conflict, Option, listed
from pukeko.store import Store, audit
from pukeko.store.records import UNFINISHED, Kind, Resource
from pukeko.store.resources import fetch
from pukeko.store.tables import alias_versions, aliases, jobs, resources, sources


def delete_resource(store: Store, kind: Kind, resource_id: str, *, cascade: bool) -> None:
    """Delete a resource. Its own job, if still running, loses its lease and stops."""
    with store.database.write() as connection:
        resource = fetch(connection, kind, resource_id)
        made_from_it = resources.c.id.in_(
            select(sources.c.resource_id).where(sources.c.source_id == resource.id)
        )
        unfinished = connection.execute(
            select(jobs.c.id, jobs.c.resource_id)
            .join(resources)
            .where(made_from_it, jobs.c.status.in_(UNFINISHED))
        ).all()
        later_evaluations = select(resources.c.id).where(
            made_from_it, resources.c.kind == "evaluation", resources.c.owner_id.is_(None)
        )
        evaluations = list(connection.scalars(later_evaluations)) if kind == "model" else []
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
                "leaves the owner without",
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
            store.queue.end(connection, job.id, "cancelled")
        _take_from_owner(connection, resource)
        along = {
            "aliases": names,
            "cancelled": [job.id for job in unfinished],
            "evaluations": evaluations,
        }
        details = {what: ids for what, ids in along.items() if ids}
        audit.record(connection, f"{kind}.deleted", resource.id, resource.name, **details)
        connection.execute(delete(resources).where(resources.c.id.in_([resource.id, *evaluations])))


def _take_from_owner(connection: Connection, part: Resource) -> None:
    owner = resources.c.id == part.owner
    fields = connection.scalar(select(resources.c.fields).where(owner))
    if fields and fields.get(part.kind) == part.id:
        connection.execute(update(resources).where(owner).values(fields=fields | {part.kind: None}))
