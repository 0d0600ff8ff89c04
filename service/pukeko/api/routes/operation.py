"""Routes for whoever runs the service."""

from contextlib import suppress
from importlib.metadata import version
from typing import Literal, get_args

from fastapi import Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Gauge, generate_latest
from pydantic import Field

from pukeko.api.routing import Anyone, Reader, new_router
from pukeko.errors import Unavailable
from pukeko.resources.base import Answer
from pukeko.store.records import Status

router = new_router("operation", prefix="")
_VERSION = version("pukeko")


class Health(Answer):
    status: Literal["ok"] = "ok"
    version: str = _VERSION


class Readiness(Answer):
    status: Literal["ready"] = "ready"
    workers: int = Field(description="How many tasks this server can run at once.")


@router.get("/health")
async def health(context: Anyone) -> Health:
    """The process is alive."""
    return Health()


@router.get("/ready")
def ready(context: Anyone) -> Readiness:
    """The database takes writes and the workers answer; otherwise 503."""
    return Readiness(workers=context.service.ready_workers())


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(context: Reader, request: Request) -> Response:
    """Requests, jobs, workers and memory, for Prometheus."""
    now, service = CollectorRegistry(), context.service
    Gauge("pukeko_workers", "Tasks that can run.", registry=now).set(service.runner.workers.slots)
    Gauge("pukeko_workers_busy", "Tasks running.", registry=now).set(service.runner.busy)
    database_up = Gauge("pukeko_database_up", "Whether the database answers.", registry=now)
    jobs = Gauge("pukeko_jobs", "Jobs in the database.", ["status"], registry=now)
    with suppress(Unavailable):
        counts = service.store.queue.counts()
        database_up.set(1)
        for status in get_args(Status):
            jobs.labels(status).set(counts.get(status, 0))
    text = generate_latest(request.app.state.metrics) + generate_latest(now)
    return Response(text, media_type=CONTENT_TYPE_LATEST)
