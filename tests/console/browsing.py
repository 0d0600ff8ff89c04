"""A browser tab on the console, which remembers whatever should not have happened in it."""

import re
from xml.etree import ElementTree

from playwright.sync_api import expect

from tests.serving import PATIENCE

expect.set_options(timeout=PATIENCE * 1000)


class Console:
    def __init__(self, context, url):
        self.url = url
        self.is_firefox = context.browser.browser_type.name == "firefox"
        if self.is_firefox:
            context.add_init_script(_WATCH_DOWNLOADS)
        self.page = context.new_page()
        self.page.set_default_timeout(PATIENCE * 1000)
        self.main = self.page.locator("main")
        self.dialog = self.page.get_by_role("dialog")
        self.requests = []
        # Chromium logs each refused request as an error. A test names those that it provokes.
        self.expected_failures = ()
        self.expected_errors = ()
        self._errors = []
        self.page.on("request", lambda request: self.requests.append(request))
        self.page.on("pageerror", lambda error: self._errors.append(error.stack))
        self.page.on("console", self._hear)

    def _hear(self, message):
        if message.type == "error":
            self._errors.append(f"{message.text} at {message.location['url']}")

    def check_conduct(self):
        expected = [f"status of {status}" for status in self.expected_failures]
        expected += self.expected_errors
        assert [error for error in self._errors if not any(e in error for e in expected)] == []
        addresses = [each.url for each in self.requests if not each.url.startswith("blob:")]
        assert [url for url in addresses if not url.startswith(f"{self.url}/")] == []

    def visit(self, address):
        """Shows a view, and waits until all of it has loaded."""
        if self.page.url.startswith(self.url):
            self.page.evaluate(_NAVIGATE, address)
        else:
            self.page.goto(f"{self.url}/#{address}")
        self.settle()

    def settle(self):
        self.page.locator("main h1").wait_for()
        expect(self.page.locator("[aria-busy=true]")).to_have_count(0)

    def press(self, name, within=None):
        (within or self.main).get_by_role("button", name=name, exact=True).click()

    def follow(self, name):
        self.main.get_by_role("link", name=name, exact=True).first.click()

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def card(self, title):
        heading = self.page.get_by_role("heading", name=title)
        return self.main.locator(".card").filter(has=heading)

    def stat(self, title):
        term = self.page.get_by_text(title, exact=True)
        return self.main.locator(".stat").filter(has=term).locator(".value")

    def arrive(self, prefix):
        """Waits for the address of a resource, and gives its id."""
        pattern = re.compile(rf"#/\w+/({prefix}_\w+)")
        expect(self.page).to_have_url(pattern)
        return pattern.search(self.page.url)[1]

    def rows(self, label):
        """The text of a table's body, once there is one."""
        rows = self.main.get_by_role("group", name=label, exact=True).locator("tbody tr")
        rows.first.wait_for()
        return rows.evaluate_all("rows => rows.map(r => [...r.cells].map(c => c.innerText))")

    def drawn_words(self):
        """The labels in the last drawing that the page fetched and shows."""
        expect(self.main.locator(".drawing img")).to_be_visible()
        request = [each for each in self.requests if "format=svg" in each.url][-1]
        texts = ElementTree.fromstring(request.response().body()).findall(".//{*}text")
        return [text.text.replace("\xa0", " ").strip() for text in texts]

    def drop(self, name, text):
        self.main.locator(".drop-zone").wait_for()
        self.page.evaluate(_DROP, [name, text])

    def saved_by(self, button, within=None):
        """The name and the bytes of the file that a button downloads."""
        if self.is_firefox:
            self.page.evaluate(_AWAIT_DOWNLOAD, PATIENCE)
            self.press(button, within)
            name, content = self.page.evaluate(_SAVED)
            return name, bytes(content)
        with self.page.expect_download() as download:
            self.press(button, within)
        return download.value.suggested_filename, download.value.path().read_bytes()

    def sign_in(self, key, address="/"):
        self.expected_failures += (401,)
        self.page.goto(f"{self.url}/#{address}")
        self.dialog.locator("input").fill(key)
        self.page.keyboard.press("Enter")
        expect(self.dialog).to_have_count(0)
        self.settle()

    def barriers(self, axe):
        """What axe-core finds serious or critical in the page as it stands."""
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate(axe)
        return self.page.evaluate(_AUDIT)

    def curl_commands(self):
        return self.page.locator("footer .calls pre").all_text_contents()


def percent(share):
    """Halves round up, as in a browser."""
    return f"{share + 1e-9:.1%}"


# Firefox's driver tells of no download that the page itself has made, so the link is watched.
_WATCH_DOWNLOADS = """{
    const address = URL.createObjectURL, blobs = new Map();
    URL.createObjectURL = (blob) => {
        const url = address(blob);
        blobs.set(url, blob);
        return url;
    };
    HTMLAnchorElement.prototype.click = function () {
        window.onDownload?.([this.download, blobs.get(this.href)]);
    };
}"""
_AWAIT_DOWNLOAD = """patience => {
    window.saved = new Promise((resolve, reject) => {
        window.onDownload = resolve;
        setTimeout(() => reject(new Error("Nothing was downloaded")), patience * 1000);
    });
}"""
_SAVED = "saved.then(async ([name, blob]) => [name, [...await blob.bytes()]])"

_DROP = """([name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    dispatchEvent(new DragEvent("drop", { dataTransfer }));
}"""

_AUDIT = """async () => {
    // A part that has just loaded is still fading in.
    for (const animation of document.getAnimations()) animation.cancel();
    const { violations } = await axe.run({ resultTypes: ["violations"], preload: false });
    return violations
        .filter(({ impact }) => impact === "serious" || impact === "critical")
        .map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`);
}"""

_NAVIGATE = """address => {
    history.pushState(null, "", `#${address}`);
    dispatchEvent(new HashChangeEvent("hashchange"));
}"""
