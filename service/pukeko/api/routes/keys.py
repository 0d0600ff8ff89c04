"""Routes for API keys."""

import asyncio
from datetime import datetime

from pydantic import Field

from pukeko.api.requests import Body, Name, new_router
from pukeko.api.resources import Answer, Items
from pukeko.api.service import Running
from pukeko.errors import Conflict
from pukeko.store.keys import Scope, new_secret

router = new_router("keys")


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


@router.post("/keys", status_code=201)
async def create_key(service: Running, body: KeyRequest) -> NewKey:
    """Another key. The first is made with `pukeko keys create`, since it locks the server."""
    if not service.keyring.in_use:
        raise Conflict(
            "no_keys_yet", "The first key locks the server, so make it with `pukeko keys create`."
        )
    secret = new_secret()
    key = await asyncio.to_thread(service.store.keys.add, secret, body.scope, body.name)
    await service.keyring.refresh()
    return NewKey(key=secret, **vars(key))


@router.get("/keys")
def list_keys(service: Running) -> Items[KeyAnswer]:
    """Newest first, revoked ones too, on one page."""
    return Items[KeyAnswer](items=[KeyAnswer(**vars(key)) for key in service.store.keys.all()])


@router.delete("/keys/{id}", status_code=204)
async def revoke_key(service: Running, id: str) -> None:
    """It stays in the list, marked as revoked."""
    await asyncio.to_thread(service.store.keys.revoke, id)
    await service.keyring.refresh()
