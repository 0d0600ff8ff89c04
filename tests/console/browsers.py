"""Starting the machine's own Chromium or Firefox, so that neither makes a request of its own."""

import os
import shutil

import pytest

# Playwright adds --no-sandbox itself.
CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
# Beside Playwright's own, which turn off updates, studies, health reports and safe browsing.
FIREFOX_PREFERENCES = {
    "app.normandy.enabled": False,
    "browser.region.network.url": "",
    "dom.push.connection.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "network.captive-portal-service.enabled": False,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "toolkit.telemetry.enabled": False,
    "toolkit.telemetry.unified": False,
}


def program(*names):
    """The first that is installed. Without one the test is skipped, or in CI fails."""
    found = next(filter(None, map(shutil.which, names)), None)
    if found is None:
        assert not os.environ.get("CI"), f"CI needs `{names[0]}`, which is not on the PATH"
        pytest.skip(f"`{names[0]}` is not installed")
    return found


def launch(playwright, name):
    if name == "chromium":
        # The shell is the same engine with no window round it, and runs these tests twice as fast.
        path = program("chromium-headless-shell", "chromium")
        return playwright.chromium.launch(executable_path=path, args=CHROMIUM_FLAGS)
    return playwright.firefox.launch(
        channel="moz-firefox",  # A stock Firefox, over WebDriver BiDi.
        executable_path=program("firefox-esr", "firefox"),
        firefox_user_prefs=FIREFOX_PREFERENCES,
        # Without this, a release build ignores `services.settings.server`.
        env=os.environ | {"MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"},
    )


def replacing_numbers(fill):
    """Firefox's driver types after the number that is in a field, and not over it."""

    def fill_afresh(field, text, **options):
        field.evaluate("field => { if (field.type === 'number') field.value = ''; }")
        fill(field, text, **options)
        if not text:
            field.dispatch_event("input")

    return fill_afresh
