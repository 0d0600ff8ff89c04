"""Routes for aliases."""

import asyncio
from datetime import datetime
from typing import Annotated, Self

from fastapi import Path, Query
from pydantic import Field

from pukeko.api.requests import Body, Name, Paging, new_router
from pukeko.api.resources import Answer, Items
from pukeko.api.service import Running
from pukeko.errors import InvalidInput, quoted
from pukeko.store.aliases import Alias
from pukeko.store.records import PREFIXES

router = new_router("aliases")


class AliasRequest(Body):
    model: str = Field(description="A finished model's id.")


class AliasAnswer(Answer, title="Alias"):
    name: str
    model: str
    created_at: datetime
    updated_at: datetime

    @classmethod
    def of(cls, alias: Alias) -> Self:
        return cls(**vars(alias))


@router.put("/aliases/{name}")
async def point_alias(
    service: Running,
    name: Annotated[str, Path(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$", max_length=100)],
    body: AliasRequest,
) -> AliasAnswer:
    """Make or move an alias. It serves wherever a model's id does, and moves under load."""
    if name.startswith(PREFIXES["model"] + "_") or name == "import":
        raise InvalidInput(
            "reserved_name", f"{quoted(name)} would be taken for an id or a route. Choose another."
        )
    # Loading it first proves that it can predict, and spares its first callers the wait.
    predictor = await service.predictors.get(body.model)
    alias = await asyncio.to_thread(service.store.aliases.point, name, predictor.id)
    await service.predictors.refresh()
    return AliasAnswer.of(alias)


@router.get("/aliases")
def list_aliases(
    service: Running,
    window: Paging,
    model: Annotated[Name | None, Query(description="Only those that point at this model.")] = None,
) -> Items[AliasAnswer]:
    """Newest first."""
    return Items[AliasAnswer].of(service.store.aliases.page(model, window), AliasAnswer.of)


@router.get("/aliases/{name}")
def get_alias(service: Running, name: str) -> AliasAnswer:
    """Where it points."""
    return AliasAnswer.of(service.store.aliases.get(name))


@router.delete("/aliases/{name}", status_code=204)
async def delete_alias(service: Running, name: str) -> None:
    """The model stays."""
    await asyncio.to_thread(service.store.aliases.remove, name)
    await service.predictors.refresh()
