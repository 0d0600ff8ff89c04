"""Finding out who is calling. Every path needs a key, unless it is declared open."""

from collections.abc import Collection
from functools import partial

from starlette.types import ASGIApp, Receive, Send
from starlette.types import Scope as Connection

from pukeko.api.middleware.origins import Headers, OriginChecks
from pukeko.api.problems import ProblemResponse
from pukeko.api.routing import CALLER
from pukeko.app.runtime.context import Caller
from pukeko.app.runtime.keyring import Keyring
from pukeko.errors import PukekoError, Unauthorized
from pukeko.problems import Problem
from pukeko.settings import Settings, is_loopback
from pukeko.store.keys import Scope

# The first steps of the paths of the console and the reference. They are pages, and hold no data.
PAGES = frozenset({"", "console", "docs", "openapi.json", "static-offline-docs"})
_NOBODY = None, None


class Guard:
    """With keys, checks them. Without, keeps proxies and web pages from driving the server.

    open_routes: they tell nothing, and a load balancer may call them by any name.
    """

    def __init__(
        self, app: ASGIApp, settings: Settings, keyring: Keyring, open_routes: Collection[str]
    ) -> None:
        self._app = app
        self._keyring = keyring
        self._open_routes = open_routes
        self._always_needs_keys = not (settings.open or is_loopback(settings.host))
        self._origins = OriginChecks(settings)

    async def __call__(self, connection: Connection, receive: Receive, send: Send) -> None:
        answer = self._app
        if connection["type"] == "http":
            identify = partial(self._identify, connection)
            try:
                connection[CALLER] = Caller(*identify(), identify)
            except PukekoError as refusal:
                answer = ProblemResponse(Problem.of(refusal))
        await answer(connection, receive, send)

    def _identify(self, connection: Connection) -> tuple[Scope | None, str | None]:
        path, headers = connection["path"], dict(connection["headers"])
        if path in self._open_routes:
            return _NOBODY
        is_page = path[1:].partition("/")[0] in PAGES
        if self._always_needs_keys or self._keyring.in_use:
            return _NOBODY if is_page else self._key_holder(headers)
        if not is_page:  # So the console still loads, and shows the refusal.
            self._origins.refuse_proxy(connection, headers)
        self._origins.refuse_foreign_page(headers)
        return _NOBODY if is_page else ("admin", None)

    def _key_holder(self, headers: Headers) -> tuple[Scope, str]:
        scheme, _, secret = headers.get(b"authorization", b"").partition(b" ")
        if scheme.lower() != b"bearer":
            raise Unauthorized(
                "key_required",
                "Send a key as 'Authorization: Bearer KEY'. `pukeko keys create` makes one.",
            )
        if (key := self._keyring.find(secret.strip())) is None:
            raise Unauthorized("bad_key", "This key is unknown, or has been revoked.")
        return key.scope, key.name or key.id
