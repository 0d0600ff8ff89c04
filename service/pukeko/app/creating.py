"""Making a resource, at once or by a job, and only once for one idempotency key."""

import asyncio
import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from pukeko.app.catalogue import Labelled
from pukeko.app.runtime.context import Context
from pukeko.jobs.kinds.spec import Submission
from pukeko.resources.base import AnyResource
from pukeko.resources.repository import Repository
from pukeko.store.records import Idempotency, NewResource, Resource

Asked = TypeVar("Asked", bound=Labelled)


@dataclass(frozen=True)
class Upload:
    path: Path
    filename: str | None

    @property
    def name(self) -> str | None:
        """What to call the resource, where the user does not say."""
        return "".join(filter(str.isprintable, self.filename or ""))[:200] or None


async def idempotency_of(context: Context, sent: BaseModel | Upload) -> Idempotency | None:
    """Return the call's key with a hash of the call, which tells a repeat from a reused key."""
    if context.idempotency is None:
        return None
    key, address = context.idempotency
    if isinstance(sent, Upload):
        with sent.path.open("rb") as file:
            text = (await asyncio.to_thread(hashlib.file_digest, file, "sha256")).hexdigest()
        return Idempotency(key, _hashed(address + text))
    return Idempotency(key, await context.offload(_hash_of_request, address, sent))


async def repeat_of(context: Context, idempotency: Idempotency | None) -> Resource | None:
    if idempotency is None:
        return None
    return await asyncio.to_thread(context.store.resources.repeat_of, idempotency)


def _hash_of_request(address: str, request: BaseModel, _: Repository) -> str:
    return _hashed(address + request.model_dump_json(exclude_unset=True))


def _hashed(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


async def submit(
    context: Context,
    kind: type[AnyResource],
    prepare: Callable[[Asked, Repository], Submission],
    request: Asked,
) -> AnyResource:
    """Queue a job. `prepare` runs in a helper process, and refuses what is bound to fail."""
    store, idempotency = context.store, await idempotency_of(context, request)
    if earlier := await repeat_of(context, idempotency):
        return kind.of(earlier)
    new, job = await context.offload(prepare, request)
    if "description" in request.model_fields_set:
        new = replace(new, description=request.description)
    limit = context.service.settings.max_queued_jobs
    queued = await asyncio.to_thread(
        store.queue.submit, new, job.kind, job.as_json(), idempotency, limit
    )
    context.service.runner.wake()
    return kind.of(queued)


async def create(
    context: Context, new: Sequence[NewResource], idempotency: Idempotency | None
) -> list[Resource]:
    """Store finished resources, and leave none of their staged blobs behind if that fails."""

    def store() -> list[Resource]:
        made: list[Resource] = []
        try:
            made = context.store.resources.create(new, idempotency)
        finally:
            if not made or made[0].id != new[0].id:
                staged = [blob for each in new for blob in each.content.blobs.values()]
                context.store.blobs.abandon(staged)
        return made

    return await asyncio.to_thread(store)


def name_after(name: str | None, word: str) -> str | None:
    return name and f"{name[:180]} ({word})"
