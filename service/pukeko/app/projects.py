"""Projects, and the list of who changed what."""

import asyncio
from datetime import datetime
from typing import Any

from pydantic import Field

from pukeko.app.catalogue import Description, Name, after_deleting
from pukeko.app.runtime.context import Context
from pukeko.resources.base import Answer, Items
from pukeko.store.projects import Project
from pukeko.store.records import Window
from pukeko.validation import Body


class ProjectSettings(Body):
    description: Description = None
    max_bytes: int | None = Field(
        default=None, ge=0, lt=2**63, description="For its datasets, models, evaluations and logs."
    )
    max_queued_jobs: int | None = Field(default=None, ge=0, lt=2**31)


class ProjectRequest(ProjectSettings):
    name: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$", max_length=100)


class ProjectBrief(Answer):
    name: str
    description: str | None
    max_bytes: int | None
    max_queued_jobs: int | None
    created_at: datetime
    created_by: str | None


class ProjectAnswer(ProjectBrief, title="Project"):
    stored_bytes: int
    queued_jobs: int


class ChangeAnswer(Answer, title="Change"):
    at: datetime
    by: str | None = Field(description="The key's name or id. Null if none was used.")
    action: str = Field(description="Such as model.deleted or alias.moved.")
    subject: str = Field(description="An id, or the name of an alias or a project.")
    name: str | None = Field(description="The subject's name at the time.")
    project: str | None = Field(description="Null for a change to the whole server.")
    details: dict[str, Any]


async def create(context: Context, request: ProjectRequest) -> ProjectAnswer:
    context.caller.require_unbound()
    settings = request.model_dump(exclude={"name"}, exclude_none=True)
    project = await asyncio.to_thread(context.store.projects.add, request.name, settings)
    await context.service.keyring.refresh()
    return ProjectAnswer(**vars(project), stored_bytes=0, queued_jobs=0)


def page(context: Context, window: Window) -> Items[ProjectBrief]:
    found = context.store.projects.page(window)
    return Items[ProjectBrief].of(found, lambda project: ProjectBrief(**vars(project)))


def get(context: Context, name: str) -> ProjectAnswer:
    return _with_usage(context, context.store.projects.get(name))


def change(context: Context, name: str, settings: ProjectSettings) -> ProjectAnswer:
    context.store.projects.get(name)
    context.caller.require_unbound()
    changed = context.store.projects.change(name, settings.model_dump(exclude_unset=True))
    return _with_usage(context, changed)


async def delete(context: Context, name: str, cascade: bool) -> None:
    await asyncio.to_thread(context.store.projects.get, name)
    context.caller.require_unbound()
    await asyncio.to_thread(context.store.projects.remove, name, cascade)
    await context.service.keyring.refresh()
    await after_deleting(context)


def changes(context: Context, wanted: dict[str, Name], window: Window) -> Items[ChangeAnswer]:
    is_operator = context.caller.may("admin") and not context.caller.tenant.is_bound
    found = context.store.audit.page(wanted, window, whole_server=is_operator)
    return Items[ChangeAnswer].of(found, lambda change: ChangeAnswer(**vars(change)))


def _with_usage(context: Context, project: Project) -> ProjectAnswer:
    stored, queued = context.store.projects.usage(project.name)
    return ProjectAnswer(**vars(project), stored_bytes=stored, queued_jobs=queued)
