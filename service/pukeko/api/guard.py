"""Who may call what."""

import re
from typing import get_args
from urllib.parse import urlsplit

from starlette.types import ASGIApp, Receive, Send
from starlette.types import Scope as Connection

from pukeko.api.keyring import Keyring
from pukeko.api.problems import Problem
from pukeko.errors import Forbidden, PukekoError, Unauthorized, quoted
from pukeko.settings import Settings, is_loopback
from pukeko.store.keys import Scope

# Where a request holds the scope of its key, if the server needs one.
KEY_SCOPE = "pukeko.key_scope"

_RANKS = {scope: rank for rank, scope in enumerate(get_args(Scope))}
_PREDICTS = re.compile(r"/v1/models/[^/]+/(predict|query)")
_READS_BY_POST = re.compile(r"/v1/compare|/v1/datasets/[^/]+/predict|/v1/evaluations/[^/]+/cost")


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


class Guard:
    """With keys, checks them. Without, keeps web pages from driving the server."""

    def __init__(self, app: ASGIApp, settings: Settings, keyring: Keyring) -> None:
        self._app = app
        self._keyring = keyring
        self._always_needs_keys = not (settings.open or is_loopback(settings.host))
        self._hosts = {host.lower() for host in settings.allowed_hosts}
        self._any_host = "*" in self._hosts or not (self._hosts or is_loopback(settings.host))
        self._origins = set(settings.cors_origins)
        self._last_good_host: bytes | None = None

    async def __call__(self, connection: Connection, receive: Receive, send: Send) -> None:
        answer = self._app
        if connection["type"] == "http":
            headers = dict(connection["headers"])
            try:
                if self._always_needs_keys or self._keyring.in_use:
                    needed = scope_needed(connection["method"], connection["path"])
                    connection[KEY_SCOPE] = self._check_key(headers, needed)
                else:
                    self._check_caller(headers.get(b"host", b"localhost"), headers.get(b"origin"))
            except PukekoError as refusal:
                answer = Problem.of(refusal).response()
        await answer(connection, receive, send)

    def _check_key(self, headers: dict[bytes, bytes], needed: Scope | None) -> Scope | None:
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

    def _check_caller(self, host: bytes, origin: bytes | None) -> None:
        # A page can point its own name at this machine, and then its origin looks like ours.
        if not self._any_host and host != self._last_good_host:
            name = _host_name(host.decode("latin-1"))
            if not (is_loopback(name) or name in self._hosts):
                raise Forbidden(
                    "foreign_host",
                    f"A server without keys does not answer to the name {quoted(name)}. "
                    "Use localhost, add the name to PUKEKO_ALLOWED_HOSTS, or make a key.",
                )
            self._last_good_host = host
        if origin is None or origin.partition(b"://")[2] == host:
            return
        if self._origins.isdisjoint({"*", page := origin.decode("latin-1")}):
            raise Forbidden(
                "foreign_origin",
                f"Pages from {quoted(page)} may not call this server. "
                "Add that origin to PUKEKO_CORS_ORIGINS.",
            )


def _host_name(header: str) -> str:
    try:
        return urlsplit(f"//{header}").hostname or header
    except ValueError:
        return header
