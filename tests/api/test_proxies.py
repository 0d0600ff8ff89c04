"""`tests/console/test_prefix.py` has the tests with a real proxy."""

import httpx
import pytest

from pukeko.api.server import Server
from pukeko.cli.server import settings_with
from pukeko.errors import InvalidInput
from tests.serving import problem

PAGE = "http://localhost:3000"


@pytest.mark.anyio
@pytest.mark.parametrize(("method", "path"), [("GET", "/fault"), ("POST", "/v1/models/m/predict")])
async def test_an_unforeseen_fault_has_the_headers_of_any_answer(tmp_path, method, path):
    settings = settings_with(database=f"sqlite:///{tmp_path}/pukeko.db", cors_origins=PAGE)
    server = Server(settings)
    await server.service.keyring.refresh()
    server.framework.get("/fault")(lambda: 1 / 0)
    server.service.predictors = None
    transport = httpx.ASGITransport(server.config.app, raise_app_exceptions=False)
    async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as api:
        response = await api.request(
            method, path, json={}, headers={"X-Request-ID": "mine", "Origin": PAGE}
        )
    assert "fault in pukeko" in problem(response, 500)
    assert response.headers["x-request-id"] == "mine"
    assert response.headers["access-control-allow-origin"] == PAGE


@pytest.mark.parametrize("prefix", ["http://localhost/a", "/a b", "/a/../b", "/v1", "/console"])
def test_a_prefix_that_cannot_work_stops_the_start(prefix, tmp_path, monkeypatch):
    monkeypatch.setenv("PUKEKO_PATH_PREFIX", prefix)
    with pytest.raises(InvalidInput, match="PUKEKO_PATH_PREFIX"):
        Server(settings_with(database=f"sqlite:///{tmp_path}/pukeko.db"))
