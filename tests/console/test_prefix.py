"""The API, its reference and the console behind nginx, under a path prefix."""

import pytest
from playwright.sync_api import expect

from pukeko.client import Client
from tests.nginx import Nginx
from tests.serving import LOANS, PATIENCE, Api, Server, answer, problem

PREFIX = "/tools/pukeko"
KEY = "a-key-of-twenty-letters"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    database = f"sqlite:///{tmp_path_factory.mktemp('prefixed')}/pukeko.db"
    server = Server(database, workers=1, path_prefix=f"{PREFIX}/", admin_key=KEY)
    yield server
    server.kill()


@pytest.fixture
def proxy(request, server, tmp_path):
    nginx = Nginx(tmp_path, PREFIX, server.url + getattr(request, "param", "/"))
    yield nginx
    nginx.stop()


@pytest.mark.parametrize("proxy", ["/", ""], ids=["taken off", "passed on"], indirect=True)
def test_every_location_leads_back_through_the_proxy(proxy):
    with Api(base_url=proxy.url, timeout=PATIENCE, trust_env=False) as api:
        assert api.get("/ready").status_code == 200
        problem(api.get("/v1/models"), 401)
        assert list(answer(api.get("/v2/models/none"), 401)) == ["error"]
        api.headers["Authorization"] = f"Bearer {KEY}"
        made = api.post("/v1/datasets", content=LOANS.read_bytes())
        assert api.read(proxy.origin + made.headers["location"]) == made.json()
        assert api.get("/v1/datasets/?limit=1", follow_redirects=True).url == (
            f"{proxy.url}/v1/datasets?limit=1"
        )
    assert Client(proxy.url, key=KEY).upload(LOANS).id.startswith("ds_")


def test_the_bare_prefix_leads_to_the_console(server):
    assert server.api.get(PREFIX, follow_redirects=True).url == f"{server.url}{PREFIX}/"


def test_the_reference_calls_the_api_under_the_prefix(proxy, browser):
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(f"{proxy.url}/docs")
        page.locator(".opblock-summary-path[data-path='/health']").click()
        page.get_by_role("button", name="Try it out").click()
        with page.expect_response("**/health") as call:
            page.get_by_role("button", name="Execute").click()
        assert (call.value.url, call.value.status) == (f"{proxy.url}/health", 200)


def test_the_console_trains_and_draws_under_the_prefix(proxy, browse):
    console = browse(proxy)  # It fails the test for any request outside the prefix.
    console.expected_failures = (401,)
    console.page.goto(f"{proxy.url}/")
    console.dialog.locator("input").fill(KEY)
    console.page.keyboard.press("Enter")
    console.settle()
    console.main.locator("input[type=file]").set_input_files(LOANS)
    console.arrive("ds")
    console.follow("Train a model")
    console.press("Train")
    console.follow("Structure")
    assert "missed_payments" in console.drawn_words()
    console.follow("Curves")
    expect(console.card("ROC curve for yes").locator("svg .mark-line").first).to_be_visible()
    assert all(f"{proxy.url}/v1/" in command for command in console.curl_commands())
