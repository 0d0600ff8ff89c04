"""Serving under a path prefix, whether or not the proxy takes it off."""

from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send


class Prefix:
    """Takes the prefix off each path, and puts it on each `Location`.

    With ASGI's `root_path` it would stay in the path, and all who read that must allow for it.
    """

    def __init__(self, app: ASGIApp, prefix: str) -> None:
        self._app = app
        self._prefix = prefix

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        if scope["path"] == self._prefix:  # The console's links are relative, and need the slash.
            return await RedirectResponse(f"{self._prefix}/")(scope, receive, send)
        if scope["path"].startswith(f"{self._prefix}/"):
            scope["path"] = scope["path"].removeprefix(self._prefix)

        async def send_with_prefix(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if location := headers.get("location"):
                    # The router's redirects name a host, which may be the proxy's name for us.
                    local = urlsplit(location)._replace(scheme="", netloc="")
                    headers["location"] = self._prefix + local.geturl()
            await send(message)

        return await self._app(scope, receive, send_with_prefix)
