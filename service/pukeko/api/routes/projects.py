"""Routes for projects, and for the list of changes."""

from typing import Annotated

from fastapi import Query, Response

from pukeko.api.requests import Paging
from pukeko.api.routing import Admin, Reader, new_router
from pukeko.app import projects
from pukeko.app.catalogue import Name
from pukeko.app.projects import (
    ChangeAnswer,
    ProjectAnswer,
    ProjectBrief,
    ProjectRequest,
    ProjectSettings,
)
from pukeko.resources.base import Items

router = new_router("projects")


@router.post("/projects", status_code=201)
async def create_project(context: Admin, body: ProjectRequest, response: Response) -> ProjectAnswer:
    """A place of its own for a team's work. Callers choose it by the header `Pukeko-Project`."""
    response.headers["Location"] = f"/v1/projects/{body.name}"
    return await projects.create(context, body)


@router.get("/projects")
def list_projects(context: Reader, window: Paging) -> Items[ProjectBrief]:
    """Newest first. A key that lives in a project sees only that."""
    return projects.page(context, window)


@router.get("/projects/{name}")
def get_project(context: Reader, name: str) -> ProjectAnswer:
    """Its limits, and how much of them is used."""
    return projects.get(context, name)


@router.patch("/projects/{name}")
def change_project(context: Admin, name: str, body: ProjectSettings) -> ProjectAnswer:
    """Set its description or its limits. What is left out stays, and null lifts a limit."""
    return projects.change(context, name, body)


@router.delete("/projects/{name}", status_code=204)
async def delete_project(
    context: Admin,
    name: str,
    cascade: Annotated[bool, Query(description="With all its work, models too, and keys.")] = False,
) -> None:
    """If it has work or keys, that is a 409."""
    await projects.delete(context, name, cascade)


@router.get("/audit")
def list_changes(
    context: Reader,
    window: Paging,
    subject: Annotated[Name | None, Query(description="An id, or an alias's name.")] = None,
    by: Annotated[Name | None, Query(description="A key's name.")] = None,
    action: Annotated[Name | None, Query(description="Such as model.deleted.")] = None,
) -> Items[ChangeAnswer]:
    """Who changed what in this project, newest first."""
    wanted = {"subject": subject, "by": by, "action": action}
    return projects.changes(context, {name: v for name, v in wanted.items() if v}, window)
