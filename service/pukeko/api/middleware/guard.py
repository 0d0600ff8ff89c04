"""Who may call what."""

import re
from collections.abc import Callable
from contextvars import ContextVar
from functools import partial
from typing import get_args

from starlette.types import ASGIApp, Receive, Send
from starlette.types import Scope as Connection

from pukeko.api.keyring import Keyring
from pukeko.api.middleware.callers import Callers, Headers
from pukeko.api.problems import Problem
from pukeko.errors import Forbidden, PukekoError, Unauthorized
from pukeko.settings import Settings, is_loopback
from pukeko.store.keys import Scope

# Where a request holds the scope of its key, if the server needs one.
KEY_SCOPE = "pukeko.key_scope"

_RANKS = {scope: rank for rank, scope in enumerate(get_args(Scope))}
_PREDICTS = re.compile(r"/v1/models/[^/]+/(predict|query)")
_READS_BY_POST = re.compile(r"/v1/compare|/v1/datasets/[^/]+/predict|/v1/evaluations/[^/]+/cost")
# They tell nothing, and a load balancer calls them by any name.
_HEALTH_CHECKS = ("/health", "/ready")

_admission: ContextVar[Callable[[], None]] = ContextVar("admission")


def scope_needed(method: str, path: str) -> Scope | None:
    if not path.startswith(("/v1", "/v2", "/metrics")):
        return None
    if path.startswith("/v1/keys"):
        return "admin"
    if path.startswith("/v2") or (method == "POST" and _PREDICTS.fullmatch(path)):
        return "predict"
    if method in ("GET", "HEAD") or (method == "POST" and _READS_BY_POST.fullmatch(path)):
        return "read"
    return "write"


def check_access_again() -> None:
    """Refuse the current request if it would no longer be let in, as when its key is revoked."""
    _admission.get()()


class Guard:
    """With keys, checks them. Without, keeps proxies and web pages from driving the server."""

    def __init__(self, app: ASGIApp, settings: Settings, keyring: Keyring) -> None:
        self._app = app
        self._keyring = keyring
        self._always_needs_keys = not (settings.open or is_loopback(settings.host))
        self._callers = Callers(settings)

    async def __call__(self, connection: Connection, receive: Receive, send: Send) -> None:
        answer = self._app
        if connection["type"] == "http":
            admit = partial(self._admit, connection)
            _admission.set(admit)
            try:
                admit()
            except PukekoError as refusal:
                answer = Problem.of(refusal).response()
        await answer(connection, receive, send)

    def _admit(self, connection: Connection) -> None:
        headers = dict(connection["headers"])
        needed = scope_needed(connection["method"], connection["path"])
        if self._always_needs_keys or self._keyring.in_use:
            connection[KEY_SCOPE] = self._check_key(headers, needed)
        elif connection["path"] not in _HEALTH_CHECKS:
            if needed is not None:  # So the console still loads, and shows the refusal.
                self._callers.refuse_proxy(connection, headers)
            self._callers.refuse_foreign_page(headers)

    def _check_key(self, headers: Headers, needed: Scope | None) -> Scope | None:
        if needed is None:
            return None
        scheme, _, secret = headers.get(b"authorization", b"").partition(b" ")
        if scheme.lower() != b"bearer":
            raise Unauthorized(
                "key_required",
                "Send a key as 'Authorization: Bearer KEY'. `pukeko keys create` makes one.",
            )
        held = self._keyring.scope_of(secret.strip())
        if held is None:
            raise Unauthorized("bad_key", "This key is unknown, or has been revoked.")
        if _RANKS[held] < _RANKS[needed]:
            raise Forbidden(
                "scope_too_narrow", f"This key's scope is '{held}', and the route needs '{needed}'."
            )
        return held
