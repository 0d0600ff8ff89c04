"""Whom a server without keys answers: programs near it, but no proxy and no foreign web page."""

import socket
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.types import Scope as Connection

from pukeko.errors import Forbidden, quoted
from pukeko.settings import Settings, is_loopback

Headers = dict[bytes, bytes]

# How the names of the headers begin that proxies, load balancers and tunnels add.
_PROXY_HEADERS = (
    *(b"forwarded", b"via", b"x-forwarded", b"x-original-", b"x-real-ip", b"cdn-loop"),
    *(b"client-ip", b"x-client-ip", b"true-client-ip", b"x-cluster-client-ip"),
    *(b"cf-connecting-ip", b"fastly-client-ip", b"fly-client-ip"),
    *(b"x-envoy-", b"x-varnish", b"tailscale-"),
)
# Nobody can register a name under these, so no web site can point one at this server.
_PRIVATE_DOMAINS = (".internal", ".local", ".home.arpa")


class OriginChecks:
    """The checks that stand in for a key. Each raises `Forbidden`."""

    def __init__(self, settings: Settings) -> None:
        self._open = settings.open
        self._hosts = {host.lower() for host in settings.allowed_hosts}
        # An operator who lists the names does not want others guessed at.
        self._takes_private_names = settings.open and not self._hosts
        if settings.open:
            self._hosts |= {socket.gethostname().lower(), settings.host.lower()}
        self._origins = set(settings.cors_origins)
        self._last_good_host: bytes | None = None

    def refuse_proxy(self, connection: Connection, headers: Headers) -> None:
        """Listening on loopback keeps strangers out only until a proxy passes their calls on."""
        if not self._open and (sign := _sign_of_proxy(connection, headers)):
            raise Forbidden(
                "proxy_needs_key",
                f"This call seems to come through a proxy ({sign}), and the server has no keys. "
                "Make one with `pukeko keys create`, or start with --open to let everyone in.",
            )

    def refuse_foreign_page(self, headers: Headers) -> None:
        host, origin = headers.get(b"host", b"localhost"), headers.get(b"origin")
        # A page can point its own name at this machine, and then its origin looks like ours.
        if host != self._last_good_host:
            name = _host_name(host.decode("latin-1"))
            if not self._answers_to(name):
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

    def _answers_to(self, name: str) -> bool:
        if is_loopback(name) or not self._hosts.isdisjoint({name, "*"}):
            return True
        if _is_address(name):
            return self._open
        return self._takes_private_names and ("." not in name or name.endswith(_PRIVATE_DOMAINS))


def _sign_of_proxy(connection: Connection, headers: Headers) -> str | None:
    """The caller's address is no guide: a proxy's is loopback, and uvicorn may rewrite it."""
    for name in headers:
        if name.startswith(_PROXY_HEADERS):
            return f"it has the header {quoted(name.decode('latin-1'))}"
    # nginx adds no header unless told to. Clients that speak 1.0 have no need to say `close`.
    if connection["http_version"] == "1.0" and headers.get(b"connection", b"").lower() == b"close":
        return "it is HTTP/1.0 with 'Connection: close', as nginx sends"
    return None


def _is_address(name: str) -> bool:
    try:
        ip_address(name)
    except ValueError:
        return False
    return True


def _host_name(header: str) -> str:
    try:
        return urlsplit(f"//{header}").hostname or header
    except ValueError:
        return header
