"""Finding out who is calling. Every path needs a key, unless it is declared open."""

from collections.abc import Collection
from functools import partial

from starlette.types import ASGIApp, Receive, Send
from starlette.types import Scope as Connection

from pukeko.api.middleware.origins import Headers, OriginChecks
from pukeko.api.problems import ProblemResponse
from pukeko.api.routing import CALLER, PROJECT_HEADER
from pukeko.app.runtime.context import Caller
from pukeko.app.runtime.keyring import Keyring
from pukeko.errors import PukekoError, Unauthorized
from pukeko.problems import Problem
from pukeko.settings import Settings, is_loopback
from pukeko.store.keys import Key
from pukeko.store.records import not_found
from pukeko.store.tables import DEFAULT_PROJECT
from pukeko.store.tenancy import Tenant

# The first steps of the paths of the console and the reference. They are pages, and hold no data.
PAGES = frozenset({"", "console", "docs", "openapi.json", "static-offline-docs"})
_PROJECT = PROJECT_HEADER.lower().encode()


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
            try:
                # The caller keeps a copy. The original would make a cycle of every request.
                connection[CALLER] = self._identify(dict(connection))
            except PukekoError as refusal:
                answer = ProblemResponse(Problem.of(refusal))
        await answer(connection, receive, send)

    def _identify(self, connection: Connection) -> Caller:
        path, headers = connection["path"], dict(connection["headers"])
        again = partial(self._identify, connection)
        if path in self._open_routes:
            return Caller(None, again)
        is_page, key = path[1:].partition("/")[0] in PAGES, None
        if self._always_needs_keys or self._keyring.in_use:
            key = None if is_page else self._key_in(headers)
        else:
            if not is_page:  # So the console still loads, and shows the refusal.
                self._origins.refuse_proxy(connection, headers)
            self._origins.refuse_foreign_page(headers)
        if is_page:
            return Caller(None, again)
        return Caller(key.scope if key else "admin", again, self._tenant(headers, key), key)

    def _key_in(self, headers: Headers) -> Key:
        scheme, _, secret = headers.get(b"authorization", b"").partition(b" ")
        if scheme.lower() != b"bearer":
            raise Unauthorized(
                "key_required",
                "Send a key as 'Authorization: Bearer KEY'. `pukeko keys create` makes one.",
            )
        if (key := self._keyring.use(secret.strip())) is None:
            raise Unauthorized("bad_key", "This key is unknown, or has been revoked.")
        if key.has_expired:
            raise Unauthorized("bad_key", f"This key expired on {key.expires_at:%F at %R} UTC.")
        return key

    def _tenant(self, headers: Headers, key: Key | None) -> Tenant:
        """To a key that lives in a project, no other exists."""
        home = key.project if key else None
        project = headers.get(_PROJECT, b"").decode("latin-1").strip() or home or DEFAULT_PROJECT
        if project not in self._keyring.projects or home not in (None, project):
            raise not_found("project", project)
        return Tenant(project, (key.name or key.id) if key else None, home is not None)
