"""What every use case runs in: the service, and who is calling it."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeVar, get_args

from pukeko.app.runtime.service import Service
from pukeko.errors import Forbidden
from pukeko.resources.base import AnyResource
from pukeko.resources.repository import Repository
from pukeko.store import Store
from pukeko.store.keys import Scope

Result = TypeVar("Result")

_RANKS = {scope: rank for rank, scope in enumerate(get_args(Scope))}


class Caller(NamedTuple):
    """scope: that of its key; `admin` where the server needs none; None on an open path.

    identify: finds the scope again, and raises if the caller would no longer be let in.
    """

    scope: Scope | None
    identify: Callable[[], Scope | None]

    def may(self, needed: Scope) -> bool:
        return self.scope is not None and _RANKS[self.scope] >= _RANKS[needed]

    def require(self, needed: Scope) -> None:
        if not self.may(needed):
            raise Forbidden(
                "scope_too_narrow",
                f"This key's scope is '{self.scope}', and the route needs '{needed}'.",
            )


class Context(NamedTuple):
    """needs: the scope that the use case was called under.

    idempotency: the caller's key for this call, if it gave one, with the call's address.
    """

    service: Service
    caller: Caller
    needs: Scope | None
    idempotency: tuple[str, str] | None = None

    @property
    def store(self) -> Store:
        return self.service.store

    @property
    def repository(self) -> Repository:
        return self.service.repository

    def check_access_again(self) -> None:
        """Refuse a caller who has lost access since the call began, as when a key is revoked."""
        if self.needs is not None:
            self.caller._replace(scope=self.caller.identify()).require(self.needs)

    async def finished(self, kind: type[AnyResource], resource_id: str) -> AnyResource:
        return await asyncio.to_thread(self.repository.finished, kind, resource_id)

    async def offload(self, function: Callable[..., Result], *arguments: object) -> Result:
        """Call `function(*arguments, repository)` in a helper process, under the limits."""
        return await self.service.offload(partial(function, *arguments))
