"""Routes for aliases."""

from typing import Annotated

from fastapi import Path, Query

from pukeko.api.requests import Paging
from pukeko.api.routing import Reader, Writer, new_router
from pukeko.app import aliases
from pukeko.app.aliases import AliasAnswer, AliasRequest
from pukeko.app.catalogue import Name
from pukeko.resources.base import Items

router = new_router("aliases")


@router.put("/aliases/{name}")
async def point_alias(
    context: Writer,
    name: Annotated[str, Path(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$", max_length=100)],
    body: AliasRequest,
) -> AliasAnswer:
    """Make or move an alias. It serves wherever a model's id does, and moves under load."""
    return await aliases.point(context, name, body)


@router.get("/aliases")
def list_aliases(
    context: Reader,
    window: Paging,
    model: Annotated[Name | None, Query(description="Only those that point at this model.")] = None,
) -> Items[AliasAnswer]:
    """Newest first."""
    return aliases.page(context, model, window)


@router.get("/aliases/{name}")
def get_alias(context: Reader, name: str) -> AliasAnswer:
    """Where it points."""
    return aliases.get(context, name)


@router.delete("/aliases/{name}", status_code=204)
async def delete_alias(context: Writer, name: str) -> None:
    """The model stays."""
    await aliases.delete(context, name)
