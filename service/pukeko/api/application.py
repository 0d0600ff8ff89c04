"""Putting the application together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from importlib.metadata import version

from fastapi import FastAPI, Request
from fastapi.middleware.cors import CORSMiddleware
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi_offline import FastAPIOffline
from prometheus_client import CollectorRegistry
from starlette.routing import Route
from starlette.types import ASGIApp

from pukeko.api.console import add_console
from pukeko.api.examples import INTRODUCTION
from pukeko.api.formats import WARNINGS_HEADER
from pukeko.api.middleware.guard import PAGES, Guard
from pukeko.api.middleware.observing import Observer
from pukeko.api.middleware.prefix import Prefix
from pukeko.api.middleware.shortcut import Shortcut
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
    monitoring,
    operation,
    predict,
    projects,
    sweeps,
)
from pukeko.api.routing import ScopedRoute
from pukeko.app.runtime.service import Service
from pukeko.errors import InvalidInput
from pukeko.scratch import sweep

_MODULES = (
    predict,
    inference,
    datasets,
    algorithms,
    models,
    model_views,
    aliases,
    monitoring,
    evaluations,
    evaluation_views,
    compare,
    experiments,
    sweeps,
    jobs,
    projects,
    keys,
    operation,
)


def create_app(service: Service) -> FastAPI:
    sweep()  # The uploads of a server that was killed.
    prefix = service.settings.path_prefix

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        async with service.running():
            yield

    app = FastAPIOffline(
        title="pukeko",
        version=version("pukeko"),
        description=INTRODUCTION,
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        servers=[{"url": prefix}] if prefix else None,
        # FastAPI's own OpenTelemetry records can quote a request's rows.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.service = service
    app.state.metrics = CollectorRegistry()
    app.router.route_class = ScopedRoute
    for module in _MODULES:
        app.include_router(module.router)
    app.add_route("/docs", _reference, include_in_schema=False)
    add_console(app)
    answer_errors_as_problems(app)
    generate = app.openapi
    app.openapi = cache(lambda: finished(generate()))  # type: ignore[method-assign]
    # Routes are tried in order. FastAPI's own would make the document on the event loop.
    document = Route("/openapi.json", lambda request: JSONResponse(app.openapi()))
    app.router.routes[:0] = [*predict.direct_router.routes, document]
    return app


def behind_middleware(framework: FastAPI, service: Service) -> ASGIApp:
    """From the inside out. All of it is outside FastAPI's own, so even a 500 passes through it."""
    routes = [r for module in _MODULES for r in module.router.routes if isinstance(r, ScopedRoute)]
    open_routes = {route.path for route in routes if route.needs is None}
    app: ASGIApp = Shortcut(framework, service)
    app = Guard(app, service.settings, service.keyring, open_routes)
    if prefix := service.settings.path_prefix:
        _refuse_own_path(prefix, [*(route.path for route in routes), *(f"/{p}" for p in PAGES)])
        app = Prefix(app, prefix)
    if origins := service.settings.cors_origins:
        app = CORSMiddleware(
            app,
            allow_origins=origins,
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=[
                "Content-Disposition",
                "Location",
                "Retry-After",
                "X-Request-ID",
                WARNINGS_HEADER,
                predict.VERSION_HEADER,
                inference.JSON_LENGTH_HEADER,
            ],
        )
    return Observer(app, framework.state.metrics)


async def _reference(request: Request) -> HTMLResponse:
    """Its links are relative, as the console's are, and so hold under any prefix."""
    return get_swagger_ui_html(
        title="pukeko - Swagger UI",
        openapi_url="openapi.json",
        swagger_js_url="static-offline-docs/swagger-ui-bundle.js",
        swagger_css_url="static-offline-docs/swagger-ui.css",
        swagger_favicon_url="static-offline-docs/favicon.png",
        swagger_ui_parameters={"validatorUrl": None},
    )


def _refuse_own_path(prefix: str, paths: list[str]) -> None:
    """Else nothing would tell whether the proxy has taken the prefix off already."""
    if any(f"{path}/".startswith(f"{prefix}/") for path in paths):
        raise InvalidInput(
            "bad_setting", f"PUKEKO_PATH_PREFIX: {prefix} is one of the server's own paths."
        )
