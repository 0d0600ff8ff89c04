"""Making, listing and revoking API keys."""

import asyncio
from datetime import datetime

from pydantic import Field

from pukeko.app.catalogue import Name
from pukeko.app.runtime.context import Context
from pukeko.errors import Conflict
from pukeko.resources.base import Answer, Items
from pukeko.store.keys import Scope, new_secret
from pukeko.validation import Body


class KeyRequest(Body):
    scope: Scope = Field(description="Each of predict, read, write, admin includes those before.")
    name: Name | None = None


class KeyAnswer(Answer, title="Key"):
    id: str
    name: str | None
    scope: Scope
    created_at: datetime
    revoked_at: datetime | None


class NewKey(KeyAnswer, title="NewKey"):
    key: str = Field(description="Shown this once: only its hash is kept.")


async def create(context: Context, request: KeyRequest) -> NewKey:
    if not context.service.keyring.in_use:
        raise Conflict(
            "no_keys_yet", "The first key locks the server, so make it with `pukeko keys create`."
        )
    secret = new_secret()
    key = await asyncio.to_thread(context.store.keys.add, secret, request.scope, request.name)
    await context.service.keyring.refresh()
    return NewKey(key=secret, **vars(key))


def page(context: Context) -> Items[KeyAnswer]:
    return Items[KeyAnswer](items=[KeyAnswer(**vars(key)) for key in context.store.keys.all()])


async def revoke(context: Context, id: str) -> None:
    await asyncio.to_thread(context.store.keys.revoke, id)
    await context.service.keyring.refresh()
