"""Routes for aliases."""

from typing import Annotated

from fastapi import Path, Query

from pukeko.api.requests import Paging
from pukeko.api.routing import Creator, Reader, Writer, new_router
from pukeko.app import aliases
from pukeko.app.aliases import AliasAnswer, AliasRequest, RollbackRequest, VersionAnswer
from pukeko.app.catalogue import Name
from pukeko.resources.base import Items

router = new_router("aliases")


@router.put("/aliases/{name}")
async def point_alias(
    context: Writer,
    name: Annotated[str, Path(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$", max_length=100)],
    body: AliasRequest,
    force: Annotated[
        bool, Query(description="Move it even if that may break its callers.")
    ] = False,
) -> AliasAnswer:
    """Make or move an alias. It serves wherever a model's id does, and moves under load.

    Another model, rule or note makes a new version. A model with another target, other classes or
    further columns is a 409 that says so.
    """
    return await aliases.point(context, name, body, force)


@router.get("/aliases")
def list_aliases(
    context: Reader,
    window: Paging,
    model: Annotated[Name | None, Query(description="Only those that point at this model.")] = None,
    q: Annotated[Name | None, Query(description="Words that must all be in its name.")] = None,
) -> Items[AliasAnswer]:
    """Newest first."""
    return aliases.page(context, model, q, window)


@router.get("/aliases/{name}")
def get_alias(context: Reader, name: str) -> AliasAnswer:
    """Where it points."""
    return aliases.get(context, name)


@router.get("/aliases/{name}/versions")
def list_alias_versions(context: Reader, name: str, window: Paging) -> Items[VersionAnswer]:
    """Newest first."""
    return aliases.versions(context, name, window)


@router.post("/aliases/{name}/rollback")
async def roll_back_alias(
    context: Creator, name: str, body: RollbackRequest | None = None
) -> AliasAnswer:
    """Make a new version with an earlier one's model and decision rule."""
    return await aliases.roll_back(context, name, body or RollbackRequest())


@router.delete("/aliases/{name}", status_code=204)
async def delete_alias(context: Writer, name: str) -> None:
    """Its versions and its log go with it. The models stay."""
    await aliases.delete(context, name)
