"""Putting the application together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from importlib.metadata import version

from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import JSONResponse
from fastapi_offline import FastAPIOffline
from prometheus_client import CollectorRegistry
from starlette.routing import Route

from pukeko.api.console import add_console
from pukeko.api.examples import INTRODUCTION
from pukeko.api.formats import WARNINGS_HEADER
from pukeko.api.middleware.guard import Guard
from pukeko.api.middleware.observing import Observer
from pukeko.api.openapi import finished
from pukeko.api.problems import answer_errors_as_problems
from pukeko.api.routes import (
    algorithms,
    aliases,
    compare,
    datasets,
    evaluation_views,
    evaluations,
    experiments,
    inference,
    jobs,
    keys,
    model_views,
    models,
    operation,
    predict,
    sweeps,
)
from pukeko.api.routing import ScopedRoute
from pukeko.app.runtime.service import Service

_MODULES = (
    predict,
    inference,
    datasets,
    algorithms,
    models,
    model_views,
    aliases,
    evaluations,
    evaluation_views,
    compare,
    experiments,
    sweeps,
    jobs,
    keys,
    operation,
)


def create_app(service: Service) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        async with service.running():
            yield

    app = FastAPIOffline(
        title="pukeko",
        version=version("pukeko"),
        description=INTRODUCTION,
        lifespan=lifespan,
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
        # FastAPI's own OpenTelemetry records can quote a request's rows.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.service = service
    app.state.metrics = CollectorRegistry()
    app.router.route_class = ScopedRoute
    for module in _MODULES:
        app.include_router(module.router)
    add_console(app)
    answer_errors_as_problems(app)
    generate = app.openapi
    app.openapi = cache(lambda: finished(generate()))  # type: ignore[method-assign]
    # Routes are tried in order. FastAPI's own would make the document on the event loop.
    document = Route("/openapi.json", lambda request: JSONResponse(app.openapi()))
    app.router.routes[:0] = [*predict.direct_router.routes, document]

    routes = (route for module in _MODULES for route in module.router.routes)
    open_routes = {r.path for r in routes if isinstance(r, ScopedRoute) and r.needs is None}
    app.add_middleware(Guard, service.settings, service.keyring, open_routes)
    if origins := service.settings.cors_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=origins,
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=[
                "Content-Disposition",
                "Location",
                "Retry-After",
                "X-Request-ID",
                WARNINGS_HEADER,
                inference.JSON_LENGTH_HEADER,
            ],
        )
    app.add_middleware(Observer, app.state.metrics)
    return app
