"""Answering a short JSON prediction without the framework, which costs more than the prediction.

The route in `routes/predict.py` takes every other form of the call, and would answer this alike.
"""

import re
from functools import partial

from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pukeko.api.formats import response_of
from pukeko.api.problems import answer_to
from pukeko.api.requests import departure
from pukeko.api.routes.predict import direct_router
from pukeko.api.routing import CALLER
from pukeko.app.predicting import predict_json
from pukeko.app.runtime.context import Context
from pukeko.app.runtime.parcels import MAX_BYTES_HELD
from pukeko.app.runtime.service import Service
from pukeko.errors import PukekoError

(_ROUTE,) = direct_router.routes
_PATH = re.compile("/v1/models/([^/]+)/predict")
_JSON = b"application/json"


class Shortcut:
    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app = app
        self._service = service
        self._most_bytes = min(service.settings.max_json_bytes, MAX_BYTES_HELD)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or (name := self._model_called(scope)) is None:
            return await self._app(scope, receive, send)
        scope["route"], caller = _ROUTE, scope[CALLER]
        context = Context(
            self._service, caller, "predict", scope["path"], partial(departure, receive)
        )
        try:
            caller.require("predict")
            served = await context.served(name)
            first, body = await receive(), None
            sent = first.get("body", b"")
            if sent[:1] == b"{" and not first.get("more_body"):  # An array is a file.
                body, _ = await predict_json(context, served, sent, None, wants_csv=False)
        except Exception as error:
            await answer_to(error)(scope, receive, send)
            if isinstance(error, PukekoError | ClientDisconnect):
                return None
            raise
        if body is None:
            return await self._app(scope, partial(_replay, [first], receive), send)
        if not isinstance(body, bytes):
            return await response_of(body)(scope, receive, send)
        headers = [(b"content-length", b"%d" % len(body)), (b"content-type", _JSON)]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        return await send({"type": "http.response.body", "body": body})

    def _model_called(self, scope: Scope) -> str | None:
        """Return the id or alias, if the call is short, in JSON both ways, and has no query."""
        named = _PATH.fullmatch(scope["path"])
        if named is None or scope["method"] != "POST" or scope["query_string"]:
            return None
        headers = dict(reversed(scope["headers"]))  # The first of a name counts.
        length = headers.get(b"content-length", b"")
        is_short = length.isdigit() and int(length) <= self._most_bytes
        says_json = headers.get(b"content-type", b"").partition(b";")[0] == _JSON
        may_want_csv = b"csv" in headers.get(b"accept", b"").lower()
        return named[1] if is_short and says_json and not may_want_csv else None


async def _replay(taken: list[Message], receive: Receive) -> Message:
    return taken.pop() if taken else await receive()
