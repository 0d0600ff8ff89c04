"""Making, listing and revoking API keys."""

import asyncio
from contextlib import suppress
from datetime import datetime

from pydantic import Field

from pukeko.app.catalogue import Name
from pukeko.app.moments import Moment
from pukeko.app.runtime.context import Context
from pukeko.errors import Conflict, Unavailable
from pukeko.resources.base import Answer, Items
from pukeko.store.keys import Grant, Scope, new_secret
from pukeko.store.tables import DEFAULT_PROJECT
from pukeko.validation import Body


class KeyRequest(Body):
    scope: Scope = Field(description="Each of predict, read, write, admin includes those before.")
    name: Name | None = Field(default=None, description="It is recorded with all that it does.")
    project: Name | None = Field(
        default=None,
        description="The only project that it sees. Default: the caller's, if that is not "
        "`default` or the caller's key lives there; else it may choose any.",
    )
    aliases: list[Name] | None = Field(
        default=None, min_length=1, max_length=100, description="All that a `predict` key may call."
    )
    expires_at: Moment | None = Field(default=None, description="At the latest, the caller's own.")


class KeyAnswer(Answer, title="Key"):
    id: str
    name: str | None
    scope: Scope
    project: str | None
    aliases: list[str] | None
    created_at: datetime
    expires_at: datetime | None
    last_used_at: datetime | None = Field(description="Other replicas add theirs within seconds.")
    revoked_at: datetime | None


class NewKey(KeyAnswer, title="NewKey"):
    key: str = Field(description="Shown this once: only its hash is kept.")


class CallerAnswer(Answer, title="Caller"):
    scope: Scope = Field(description="That of its key; `admin` where the server needs none.")
    project: str = Field(description="The one that this call works in.")
    key: KeyAnswer | None


def describe_caller(context: Context) -> CallerAnswer:
    scope, key = context.caller.scope, context.caller.key
    assert scope is not None
    described = KeyAnswer(**vars(key)) if key else None
    return CallerAnswer(scope=scope, project=context.caller.tenant.project, key=described)


async def create(context: Context, request: KeyRequest) -> NewKey:
    if not context.service.keyring.in_use:
        raise Conflict(
            "no_keys_yet", "The first key locks the server, so make it with `pukeko keys create`."
        )
    secret, tenant, maker = new_secret(), context.caller.tenant, context.caller.key
    # No key makes one that reaches further, or lasts longer, than itself.
    home = tenant.project if tenant.is_bound or tenant.project != DEFAULT_PROJECT else None
    ends = min(
        filter(None, (request.expires_at, maker.expires_at if maker else None)), default=None
    )
    grant = Grant(request.scope, request.name, request.project or home, request.aliases, ends)
    key = await asyncio.to_thread(context.store.keys.add, secret, grant)
    await context.service.keyring.refresh()
    return NewKey(key=secret, **vars(key))


async def page(context: Context) -> Items[KeyAnswer]:
    with suppress(Unavailable):  # A read-only database can still list them.
        await context.service.keyring.note_use()
    keys = await asyncio.to_thread(context.store.keys.all)
    return Items[KeyAnswer](items=[KeyAnswer(**vars(key)) for key in keys])


async def revoke(context: Context, id: str) -> None:
    await asyncio.to_thread(context.store.keys.revoke, id)
    await context.service.keyring.refresh()
