"""What every use case runs in: the service, and who is calling it."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple, NoReturn, TypeVar, get_args

from pukeko.app.runtime.parcels import Payload, held_or_written
from pukeko.app.runtime.predictors import Served
from pukeko.app.runtime.service import Service
from pukeko.errors import Forbidden, listed
from pukeko.jobs.task import WorkerTask
from pukeko.resources.base import AnyResource
from pukeko.resources.repository import Repository
from pukeko.scratch import scratch_file
from pukeko.store import Store
from pukeko.store.aliases import Alias
from pukeko.store.keys import Key, Scope
from pukeko.store.tables import DEFAULT_PROJECT
from pukeko.store.tenancy import Tenant

Result = TypeVar("Result")

OFFLOAD_SECONDS = 900

_RANKS = {scope: rank for rank, scope in enumerate(get_args(Scope))}


class Caller(NamedTuple):
    """scope: that of its key; `admin` where the server needs none; None on an open path.

    identify: finds the caller again, and raises if it would no longer be let in.
    tenant: its project, and its key's name. key: that key, if it has one.
    """

    scope: Scope | None
    identify: Callable[[], "Caller"]
    tenant: Tenant = Tenant(DEFAULT_PROJECT)
    key: Key | None = None

    def may(self, needed: Scope) -> bool:
        return self.scope is not None and _RANKS[self.scope] >= _RANKS[needed]

    def require(self, needed: Scope) -> None:
        if not self.may(needed):
            raise Forbidden(
                "scope_too_narrow",
                f"This key's scope is '{self.scope}', and the route needs '{needed}'.",
            )

    def require_model(self, name: str) -> None:
        """A key that is held to aliases may call those alone, and no model by its id."""
        if self.key and self.key.aliases is not None and name not in self.key.aliases:
            raise Forbidden(
                "alias_not_allowed", f"This key may call only {listed(self.key.aliases)}."
            )

    def require_unbound(self) -> None:
        if self.tenant.is_bound:
            raise Forbidden("key_in_project", "This needs an admin key that lives in no project.")


class Context(NamedTuple):
    """needs: the scope that the use case was called under.

    path: what was called. Calls to one path share their turns at the helpers.
    departure: waits until the caller has gone, and then raises.
    idempotency: the caller's key for this call, if it gave one, with the call's address.
    """

    service: Service
    caller: Caller
    needs: Scope | None
    path: str
    departure: Callable[[], Awaitable[NoReturn]]
    idempotency: tuple[str, str] | None = None

    @property
    def store(self) -> Store:
        return self.service.store.for_tenant(self.caller.tenant)

    @property
    def repository(self) -> Repository:
        return self.service.repository.for_tenant(self.caller.tenant)

    def check_access_again(self) -> None:
        """Refuse a caller who has lost access since the call began, as when a key is revoked."""
        if self.needs is not None:
            self.caller.identify().require(self.needs)

    async def served(self, name: str) -> Served:
        """Return what a model's id or an alias stands for, ready to predict."""
        self.caller.require_model(name)
        return await self.service.predictors.get(self.caller.tenant, name)

    async def alias(self, name: str) -> Alias | None:
        """Return None for a model's id."""
        return await self.service.predictors.alias(self.caller.tenant, name)

    async def finished(self, kind: type[AnyResource], resource_id: str) -> AnyResource:
        return await asyncio.to_thread(self.repository.finished, kind, resource_id)

    async def while_wanted(self, work: Awaitable[Result]) -> Result:
        """Await the work, and cancel it if the caller goes. The request must have been read."""
        working, leaving = asyncio.ensure_future(work), asyncio.ensure_future(self.departure())
        try:
            await asyncio.wait([working, leaving], return_when=asyncio.FIRST_COMPLETED)
            return leaving.result() if leaving.done() else working.result()
        finally:
            working.cancel()
            leaving.cancel()

    async def offload(
        self, function: Callable[..., Result], *arguments: object, seconds: float = OFFLOAD_SECONDS
    ) -> Result:
        """Call `function(*arguments, repository)` in a helper process, under the limits."""
        task = partial(function, *arguments)
        return await self.while_wanted(
            self.service.offload(task, self.caller.tenant, self.path, seconds)
        )

    async def produce(
        self, function: Callable[..., tuple[Iterable[bytes], Result]], *arguments: object
    ) -> tuple[Payload, Result]:
        """As `offload`, for a function that returns an answer's bytes in pieces, and one value."""
        with ExitStack() as stack:
            path = None
            with suppress(OSError):  # A short answer needs no file, and so no room on the disk.
                path = stack.enter_context(scratch_file())
            held, value = await self.offload(_produce, partial(function, *arguments), path)
            if held is not None:
                return held, value
            assert path is not None
            return path.open("rb"), value


def _produce(
    task: WorkerTask[tuple[Iterable[bytes], Result]], path: Path | None, repository: Repository
) -> tuple[bytes | None, Result]:
    pieces, value = task(repository)
    return held_or_written(pieces, path), value
