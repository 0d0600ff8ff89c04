"""Names that point at models."""

import asyncio
from datetime import datetime

from pydantic import Field

from pukeko.app.runtime.context import Context
from pukeko.errors import InvalidInput, quoted
from pukeko.resources.base import Answer, Items
from pukeko.store.records import PREFIXES, Window
from pukeko.validation import Body


class AliasRequest(Body):
    model: str = Field(description="A finished model's id.")


class AliasAnswer(Answer, title="Alias"):
    name: str
    model: str
    created_at: datetime
    updated_at: datetime


async def point(context: Context, name: str, request: AliasRequest) -> AliasAnswer:
    if name.startswith(PREFIXES["model"] + "_") or name == "import":
        raise InvalidInput(
            "reserved_name", f"{quoted(name)} would be taken for an id or a route. Choose another."
        )
    # Loading it first proves that it can predict, and spares its first callers the wait.
    predictor = await context.service.predictors.get(request.model)
    alias = await asyncio.to_thread(context.store.aliases.point, name, predictor.id)
    await context.service.predictors.refresh()
    return AliasAnswer(**vars(alias))


def page(context: Context, model: str | None, window: Window) -> Items[AliasAnswer]:
    found = context.store.aliases.page(model, window)
    return Items[AliasAnswer].of(found, lambda alias: AliasAnswer(**vars(alias)))


def get(context: Context, name: str) -> AliasAnswer:
    return AliasAnswer(**vars(context.store.aliases.get(name)))


async def delete(context: Context, name: str) -> None:
    await asyncio.to_thread(context.store.aliases.remove, name)
    await context.service.predictors.refresh()
