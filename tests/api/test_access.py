"""Who may call what."""

import json
import re
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import httpx
import pytest
from starlette.applications import Starlette

from pukeko.api.middleware.guard import Guard
from pukeko.api.server import Server as InProcessServer
from pukeko.app.placing import IN_PROCESS_BYTES
from pukeko.app.runtime.keyring import Keyring
from pukeko.client import Client
from pukeko.settings import Settings
from pukeko.store.keys import Grant
from tests.compatibility.freeze import RELEASES, ROWS
from tests.serving import Api, Server, answer, eventually, problem, training

SCOPES = ["predict", "read", "write", "admin"]
ADMIN_KEY = "an admin key, seeded by a variable"
PAGE = "http://localhost:5173"
# Every other route that changes something needs `write`, and every other GET needs `read`.
EXCEPTIONS = {
    "GET /health": None,
    "GET /ready": None,
    "POST /v1/models/{id}/predict": "predict",
    "POST /v1/models/{id}/query": "predict",
    "GET /v1/caller": "predict",
    "POST /v1/compare": "read",
    "POST /v1/datasets/{id}/predict": "read",
    "POST /v1/evaluations/{id}/cost": "read",
    "POST /v1/models/{id}/drift": "read",
    "POST /v1/projects": "admin",
    "PATCH /v1/projects/{name}": "admin",
    "DELETE /v1/projects/{name}": "admin",
    "GET /v1/keys": "admin",
    "POST /v1/keys": "admin",
    "DELETE /v1/keys/{id}": "admin",
}


def bearing(key):
    return {"Authorization": f"Bearer {key}"}


def pukeko(*arguments):
    command = [sys.executable, "-m", "pukeko", *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def assert_ends_unfinished(stream):
    """The job has no worker, so only a loss of access closes its stream."""
    # An open stream is pinged every 15 seconds, so waiting for its end would never time out.
    first, *pings = islice(filter(None, stream.iter_lines()), 6)
    assert '"queued"' in first and len(pings) < 5


@pytest.fixture(scope="module")
def locked(tmp_path_factory):
    database = f"sqlite:///{tmp_path_factory.mktemp('locked')}/pukeko.db"
    server = Server(database, workers=0, admin_key=ADMIN_KEY, cors_origins=PAGE)
    yield server
    server.stop()


def test_every_route_takes_its_scope_and_no_narrower(locked):
    api = locked.api
    made = (api.post("/v1/keys", json={"scope": s}, headers=bearing(ADMIN_KEY)) for s in SCOPES)
    keys = [answer(response, 201)["key"] for response in made]
    paths = api.read("/openapi.json")["paths"]
    routes = [(method.upper(), path) for path in paths for method in paths[path]]
    assert set(EXCEPTIONS) < {" ".join(route) for route in routes}
    for method, path in routes:
        usual = "predict" if path.startswith("/v2") else "read" if method == "GET" else "write"
        needed = EXCEPTIONS.get(f"{method} {path}", usual)
        callers = [{}, bearing("a guess"), *map(bearing, keys)]
        url = re.sub(r"{\w+}", "nothing", path)
        statuses = [api.request(method, url, headers=caller).status_code for caller in callers]
        refusals = [] if needed is None else [401, 401] + [403] * SCOPES.index(needed)
        assert statuses[: len(refusals)] == refusals, (method, path)
        assert not {401, 403, 500} & set(statuses[len(refusals) :]), (method, path)


def test_a_key_is_told_its_own_scope_but_not_its_secret(locked, api):
    wanted = {"scope": "predict", "name": "shop"}
    made = answer(locked.api.post("/v1/keys", json=wanted, headers=bearing(ADMIN_KEY)), 201)
    response = locked.api.get("/v1/caller", headers=bearing(made["key"]))
    caller = answer(response)
    assert (caller["scope"], caller["project"]) == ("predict", "default")
    assert caller["key"]["id"] == made["id"] and made["key"] not in response.text
    with Client(locked.url, key=made["key"]) as client:
        assert client.caller()["key"]["name"] == "shop"
    shown = pukeko("whoami", "--url", locked.url, "--key", made["key"])
    assert shown.splitlines()[1].split() == ["shop", "predict", "default"]
    assert api.read("/v1/caller") == {"scope": "admin", "project": "default", "key": None}


def test_only_a_key_that_may_read_is_shown_neighbours(locked):
    api, admin = locked.api, bearing(ADMIN_KEY)
    export = (RELEASES / "0.1.0" / "exports" / "knn.pukeko").read_bytes()
    model = answer(api.post("/v1/models/import", content=export, headers=admin), 201)
    keys = {
        scope: answer(api.post("/v1/keys", json={"scope": scope}, headers=admin), 201)["key"]
        for scope in ("predict", "read")
    }
    roads = [
        {"json": {"rows": ROWS}},
        {"json": {"rows": [ROWS[0] | {"padding": "x" * IN_PROCESS_BYTES}]}},
        {"files": {"file": ("rows.json", json.dumps(ROWS[:1]))}},
    ]
    for scope, key in keys.items():
        for road in roads:
            for accept in ("application/json", "text/csv"):
                headers = bearing(key) | {"Accept": accept}
                route = f"/v1/models/{model['id']}/predict?explain=true"
                text = api.post(route, headers=headers, **road).raise_for_status().text
                assert "nearest training rows" in text
                assert ("distance" in text) == (scope == "read")
                assert ('"neighbours"' in text) == (scope == "read" and "json" in accept)


def test_pages_stay_open_and_a_listed_origin_may_send_a_key(locked):
    for page in ("/", "/docs", "/openapi.json"):
        assert locked.api.get(page, follow_redirects=True).status_code == 200
    asking = {
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "Authorization",
    }
    assert locked.api.options("/v1/models", headers=asking | {"Origin": PAGE}).status_code == 200
    other = locked.api.options("/v1/models", headers=asking | {"Origin": "http://localhost:1"})
    assert "access-control-allow-origin" not in other.headers
    refusal = locked.api.get("/v1/models", headers={"Origin": PAGE})
    assert (refusal.status_code, refusal.headers["access-control-allow-origin"]) == (401, PAGE)


def test_the_first_key_locks_a_running_server_for_good(serve, tmp_path):
    server = serve(workers=0)
    api, database = server.api, ("--database", server.database)
    problem(api.post("/v1/keys", json={"scope": "admin"}), 409)
    events = f"/v1/jobs/{api.queue(api.upload())['job']}/events"
    with api.stream("GET", events) as stream:
        (key,) = pukeko("keys", "create", "--scope", "read", *database).splitlines()
        assert_ends_unfinished(stream)
    eventually(lambda: api.get("/v1/models").status_code == 401)
    assert api.get("/v1/models", headers=bearing(key)).status_code == 200
    assert api.get("/v1/models", params={"key": key, "access_token": key}).status_code == 401
    kept = b"".join(path.read_bytes() for path in Path(tmp_path).glob("pukeko.db*"))
    assert key.encode() not in kept and key not in server.log()
    pukeko("keys", "revoke", pukeko("keys", "list", *database).split()[0], *database)
    eventually(lambda: api.get("/v1/models", headers=bearing(key)).status_code == 401)
    assert api.get("/v1/models").status_code == 401


def test_a_stream_and_a_wait_end_with_their_key(locked):
    with Api(base_url=locked.url, headers=bearing(ADMIN_KEY), timeout=60, trust_env=False) as admin:
        made = answer(admin.post("/v1/keys", json={"scope": "write"}), 201)
        dataset, caller = admin.upload(), bearing(made["key"])
        body = training(dataset)
        with ThreadPoolExecutor(1) as pool:
            waiting = pool.submit(admin.post, "/v1/models?wait=50", json=body, headers=caller)
            (job,) = eventually(lambda: admin.read("/v1/jobs", dataset=dataset["id"])["items"])
            with admin.stream("GET", f"/v1/jobs/{job['id']}/events", headers=caller) as stream:
                admin.delete(f"/v1/keys/{made['id']}")
                assert_ends_unfinished(stream)
            assert "revoked" in problem(waiting.result(), 401)


@pytest.mark.parametrize(
    "header", ["Forwarded", "Via", "X-Forwarded-For", "X-Forwarded-Proto", "X-Real-IP"]
)
def test_a_proxy_needs_a_key(api, locked, header):
    proxied = {header: "127.0.0.1"}
    assert "pukeko keys create" in problem(api.get("/v1/jobs", headers=proxied), 403)
    assert api.get("/ready", headers=proxied | {"Host": "balancer.test"}).status_code == 200
    assert locked.api.get("/v1/jobs", headers=proxied | bearing(ADMIN_KEY)).status_code == 200


@pytest.mark.parametrize(
    ("version", "connection", "status"),
    [("1.0", "close", 403), ("1.1", "close", 200), ("1.0", "Keep-Alive", 200)],
    ids=["nginx", "urllib", "ab"],
)
def test_nginx_is_known_without_any_header_of_its_own(api, version, connection, status):
    request = f"GET /v1/jobs HTTP/{version}\r\nHost: localhost\r\nConnection: {connection}\r\n\r\n"
    with socket.create_connection((api.base_url.host, api.base_url.port)) as wire:
        wire.sendall(request.encode())
        assert int(wire.recv(100).split()[1]) == status


def test_a_web_page_cannot_drive_a_server_without_keys(api):
    own = str(api.base_url).rstrip("/")
    assert "PUKEKO_ALLOWED_HOSTS" in problem(api.get("/v1/jobs", headers={"Host": "a.test"}), 403)
    for origin in ("http://a.test", "null", PAGE):
        posted = api.post("/v1/datasets", content="a\n1\n", headers={"Origin": origin})
        assert "PUKEKO_CORS_ORIGINS" in problem(posted, 403)
    for headers in ({"Origin": own}, {"Host": "localhost:1"}, {"Host": "[::1]:1"}):
        assert api.get("/v1/jobs", headers=headers).status_code == 200


@pytest.mark.parametrize(
    ("settings", "host", "status"),
    [
        ({}, "localhost", 401),
        ({"open": True}, "any.test", 403),
        ({"open": True}, "192.0.2.1.any.test", 403),
        ({"open": True}, "192.0.2.1:8000", 404),
        ({"open": True}, "[2001:db8::1]:8000", 404),
        ({"open": True}, "api:8000", 404),
        ({"open": True}, "host.docker.internal", 404),
        ({"open": True}, "this.machine.test", 404),
        ({"open": True, "allowed_hosts": "*"}, "any.test", 404),
        ({"open": True, "allowed_hosts": "api"}, "printer.local", 403),
        ({"open": True, "allowed_hosts": "api"}, "api:8000", 404),
        ({"open": True, "allowed_hosts": "api"}, "any.test", 403),
    ],
)
@pytest.mark.anyio
async def test_beyond_loopback_keys_are_needed_unless_it_is_opened(
    settings, host, status, monkeypatch
):
    """In process, so that no test listens beyond loopback. 404 is the empty app's answer."""
    monkeypatch.setattr(socket, "gethostname", lambda: "This.Machine.test")
    guarded = Guard(Starlette(), Settings(host="0.0.0.0", **settings), Keyring(store=None), ())
    async with httpx.AsyncClient(transport=httpx.ASGITransport(guarded)) as client:
        response = await client.get(f"http://{host}/v1/models", headers={"Via": "1.1 proxy"})
        assert response.status_code == status


@pytest.mark.anyio
async def test_a_route_that_declares_no_scope_is_closed(tmp_path):
    server = InProcessServer(Settings(database=f"sqlite:///{tmp_path}/pukeko.db"))
    app, service = server.config.app, server.service
    server.framework.get("/elsewhere/new")(lambda: "secret")
    for scope in ("write", "admin"):
        service.store.keys.add(scope, Grant(scope))
    await service.keyring.refresh()
    async with httpx.AsyncClient(
        transport=httpx.ASGITransport(app), base_url="http://localhost"
    ) as api:
        assert (await api.get("/elsewhere/new")).status_code == 401
        for key, status in (("write", 403), ("admin", 200)):
            response = await api.get("/elsewhere/new", headers={"Authorization": f"Bearer {key}"})
            assert response.status_code == status
