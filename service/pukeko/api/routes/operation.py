"""Routes for whoever runs the service."""

from contextlib import suppress
from importlib.metadata import version
from typing import Literal, get_args

from fastapi import Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Gauge, generate_latest
from pydantic import Field

from pukeko.api.requests import new_router
from pukeko.api.resources import Answer
from pukeko.api.service import Running
from pukeko.errors import Unavailable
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
async def health() -> Health:
    """The process is alive."""
    return Health()


@router.get("/ready")
def ready(service: Running) -> Readiness:
    """The database and the workers answer; otherwise 503."""
    if service.stopping:
        raise Unavailable("stopping", "The server is stopping.")
    service.store.database.ping()
    slots = service.runner.workers.slots
    if service.settings.scheduler and not slots:
        raise Unavailable("no_workers", "The Dask scheduler is away, or has no workers.")
    return Readiness(workers=slots)


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(service: Running, request: Request) -> Response:
    """Requests, jobs, workers and memory, for Prometheus."""
    now = CollectorRegistry()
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
