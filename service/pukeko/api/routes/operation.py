"""Routes for whoever runs the service."""

from importlib.metadata import version
from typing import Literal

from fastapi import Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import Field

from pukeko.api.gauges import ServiceState
from pukeko.api.routing import Anyone, Reader, new_router
from pukeko.resources.base import Answer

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
    """Requests, jobs, workers, memory, and each alias's drift and performance, for Prometheus."""
    state = ServiceState(context)
    text = generate_latest(request.app.state.metrics) + generate_latest(state)
    return Response(text, media_type=CONTENT_TYPE_LATEST)
