"""Keeping projects apart.

A `Database` is opened for a tenant, which its connections carry. Every query that finds a thing by
its id or name, or lists things, is held to `own`, and every new row is marked by `stamp`. Routes
and tasks are only ever handed a store with a tenant, so they cannot reach another project.
"""

from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, Table, Text, bindparam, func, true

from pukeko.store.tables import DEFAULT_PROJECT


class Tenant(NamedTuple):
    """project: None for the service's own work, which sees every project.

    name: who is acting. is_bound: it may not learn that other projects exist.
    """

    project: str | None = None
    name: str | None = None
    is_bound: bool = False


SERVICE = Tenant()


def tenant_of(connection: Connection) -> Tenant:
    tenant: Tenant = connection.get_execution_options().get("tenant", SERVICE)
    return tenant


def project_of(connection: Connection) -> str:
    """Return the project that new things go into."""
    return tenant_of(connection).project or DEFAULT_PROJECT


def own(connection: Connection, table: Table) -> ColumnElement[bool]:
    project = tenant_of(connection).project
    return true() if project is None else table.c.project == project


def own_by_parameter(table: Table) -> ColumnElement[bool]:
    """As `own`, for a statement that is built once. It is then run with `owning`."""
    return table.c.project == func.coalesce(bindparam("tenant", type_=Text), table.c.project)


def owning(connection: Connection, **parameters: object) -> dict[str, object]:
    return parameters | {"tenant": tenant_of(connection).project}


def known(connection: Connection, project: ColumnElement[str]) -> ColumnElement[bool]:
    """For projects and keys, all of which a tenant sees unless it is bound to one project."""
    tenant = tenant_of(connection)
    return project == tenant.project if tenant.is_bound else true()


def stamp(connection: Connection) -> dict[str, str | None]:
    return {"project": project_of(connection), "created_by": tenant_of(connection).name}
