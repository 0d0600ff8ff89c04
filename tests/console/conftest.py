from functools import cache, partial

import pytest

pytest.register_assert_rewrite("tests.console.browsing")
from tests.console.browsers import launch  # noqa: E402
from tests.console.browsing import Console  # noqa: E402


# Playwright keeps an event loop running in this thread, which other modules' tests must not meet.
@pytest.fixture(scope="module")
def browser_named():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield cache(partial(launch, playwright))


@pytest.fixture
def browser(request, browser_named):
    """The one that `--browser` names, unless the test is parametrized by its own."""
    return browser_named(getattr(request, "param", request.config.getoption("browser")))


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
