"""A log line, an id and a measurement for every request."""

import random
import re
import time
from functools import lru_cache

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pukeko.api.routing import CALLER
from pukeko.logs import log_request, request_id

_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60, 300)
_SOUND_ID = re.compile(rb"[\w.:-]{1,100}")


class Observer:
    def __init__(self, app: ASGIApp, registry: CollectorRegistry) -> None:
        self._app = app
        ProcessCollector(registry=registry)
        seconds = Histogram(
            "pukeko_request_seconds",
            "How long requests take.",
            ["method", "route", "status"],
            buckets=_BUCKETS,
            registry=registry,
        )
        self._series = lru_cache(maxsize=1024)(seconds.labels)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        given = dict(scope["headers"]).get(b"x-request-id", b"")
        identifier = given if given and _SOUND_ID.fullmatch(given) else _new_id()
        request_id.set(identifier.decode())
        status = 500

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                added = (b"x-request-id", identifier), (b"x-content-type-options", b"nosniff")
                message["headers"] = [*message.get("headers", ()), *added]
            await send(message)

        started = time.perf_counter()
        try:
            return await self._app(scope, receive, send_with_id)
        finally:
            seconds = time.perf_counter() - started
            # The route's pattern and not its path, which would make a series for every id.
            route = getattr(scope.get("route"), "path", None)
            self._series(scope["method"] if route else "", route or "", status).observe(seconds)
            fields = {"method": scope["method"], "path": scope["path"], "status": status}
            if (caller := scope.get(CALLER)) and caller.scope:
                fields["project"], fields["key"], _ = caller.tenant
            fields["ms"] = round(10_000 * seconds) / 10
            log_request(fields)


def _new_id() -> bytes:
    """It is no secret, and so need not cost a call to the system."""
    return b"%016x" % random.getrandbits(64)
