"""Serving the web console: static files, and the Vega bundle that draws its charts."""

import asyncio
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.types import Scope

from pukeko.api.routing import Anyone
from pukeko.app.views import bundle_vega

FOLDER = Path(__file__).parents[1] / "console"

_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "connect-src 'self'",
    "img-src 'self' blob:",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    # The browser itself then refuses to parse any string as HTML.
    "require-trusted-types-for 'script'",
)
# Every file is revalidated, or an upgrade could leave a browser with modules of two versions.
_HEADERS = {"Content-Security-Policy": "; ".join(_POLICY), "Cache-Control": "no-cache"}


class _Files(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(_HEADERS)
        return response


def add_console(app: FastAPI) -> None:
    bundle: str | None = None
    bundling = asyncio.Lock()
    etag = f'"{version("vl-convert-python")}"'

    async def page(request: Request) -> Response:
        return FileResponse(FOLDER / "index.html", headers=_HEADERS)

    @app.get("/console/vega.js", include_in_schema=False)
    async def vega(context: Anyone, request: Request) -> Response:
        nonlocal bundle
        headers = _HEADERS | {"ETag": etag}
        if request.headers.get("if-none-match") == etag:
            return Response(status_code=304, headers=headers)
        async with bundling:
            bundle = bundle or await context.offload(bundle_vega)
        return Response(bundle, headers=headers, media_type="text/javascript")

    app.add_route("/", page, include_in_schema=False)
    app.mount("/console", _Files(directory=FOLDER))
