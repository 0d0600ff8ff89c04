import os
import subprocess
from functools import cache, partial

import pytest
from playwright.sync_api import Locator, sync_playwright

pytest.register_assert_rewrite("tests.console.browsing")
from tests.console.browsers import launch, program, replacing_numbers  # noqa: E402
from tests.console.browsing import Console  # noqa: E402

AXE = "axe-core@4.14.1"


@pytest.fixture(scope="session")
def axe(tmp_path_factory):
    """The source of axe-core, from its makers' package."""
    folder = tmp_path_factory.mktemp("axe")
    flags = ["--no-audit", "--no-fund", "--ignore-scripts", "--prefer-offline"]
    quiet = os.environ | {"npm_config_update_notifier": "false"}
    subprocess.run(
        [program("npm"), "install", "--prefix", folder, *flags, AXE], env=quiet, check=True
    )
    return (folder / "node_modules" / "axe-core" / "axe.min.js").read_text(encoding="utf-8")


# Playwright keeps an event loop running in this thread, which other modules' tests must not meet.
@pytest.fixture(scope="module")
def browser_named():
    with sync_playwright() as playwright:
        yield cache(partial(launch, playwright))


@pytest.fixture
def browser(request, browser_named, monkeypatch):
    """The one that `--browser` names, unless the test is parametrized by its own."""
    name = getattr(request, "param", request.config.getoption("browser"))
    if name == "firefox":
        monkeypatch.setattr(Locator, "fill", replacing_numbers(Locator.fill))
    return browser_named(name)


@pytest.fixture
def browse(browser):
    """Opens consoles. The test fails if any logs an error or calls another host."""
    consoles = []

    def open_console(server, **options):
        consoles.append(Console(browser.new_context(**options), server.url))
        return consoles[-1]

    yield open_console
    for console in consoles:
        console.page.context.close()
        console.check_conduct()


@pytest.fixture
def console(browse, shared_server):
    return browse(shared_server)
