"""The manual's TypeScript compiles against a generated client, and runs on another origin."""

import os
import shutil
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.console.conftest import browser, browser_named  # noqa: F401
from tests.docs.pages import blocks
from tests.serving import LOANS, ROOT

PACKAGES = ["openapi-fetch@0.17.0", "openapi-typescript@7.13.0", "typescript@5.9.3"]
KEY = "a key that is long enough"

PAGE = """<!doctype html>
<script type="importmap">
  {"imports": {"openapi-fetch": "./node_modules/openapi-fetch/dist/index.mjs"}}
</script>
"""
# tsc fails if a line marked as wrong is accepted, as it would be if the types were all `any`.
MISTAKES = """
import type { components } from "./pukeko";

type Learner = components["schemas"]["Learner"];
const nested: Learner = { algorithm: "bagging", base: { algorithm: "knn", k: 3 } };
// @ts-expect-error
const unknown: Learner = { algorithm: "c46" };
// @ts-expect-error
const foreign: Learner = { algorithm: "bagging", base: { algorithm: "knn", confidence: 0.1 } };
// @ts-expect-error
const status: components["schemas"]["JobAnswer"]["status"] = "done";
// @ts-expect-error
const tensors: components["schemas"]["InferenceRequest"] = { inputs: [{ name: "age" }] };
"""
LEARN = """async ([url, key, csv]) => {
  const { learn } = await import("./learn.js");
  const jobs = [];
  return { answer: await learn(url, key, csv, (job) => jobs.push(job)), jobs };
}"""


@pytest.fixture(scope="module")
def site(api, tmp_path_factory):
    if shutil.which("npm") is None:
        assert not os.environ.get("CI"), "CI needs Node, and `npm` is not on the PATH"
        pytest.skip("Node is not installed, so no TypeScript client is generated")
    folder = tmp_path_factory.mktemp("site")
    (example,) = (b.code for b in blocks(ROOT / "docs" / "standards.md") if b.language == "ts")
    files = {"learn.ts": example, "mistakes.ts": MISTAKES, "index.html": PAGE, "package.json": "{}"}
    for name, text in (files | {"openapi.json": api.get("/openapi.json").text}).items():
        (folder / name).write_text(text, encoding="utf-8")
    for command in (
        f"npm install --no-audit --no-fund --ignore-scripts --prefer-offline {' '.join(PACKAGES)}",
        "npx --no -- openapi-typescript openapi.json --default-non-nullable=false -o pukeko.d.ts",
        "npx --no -- tsc --strict --target es2022 --module preserve learn.ts mistakes.ts",
    ):
        quiet = os.environ | {"NO_UPDATE_NOTIFIER": "1", "npm_config_update_notifier": "false"}
        run = subprocess.run(command.split(), cwd=folder, env=quiet, capture_output=True, text=True)
        assert run.returncode == 0, run.stdout + run.stderr
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port
        server.shutdown()


def test_a_page_on_another_origin(browser, site, serve):  # noqa: F811
    from playwright.sync_api import Error

    server = serve(admin_key=KEY, cors_origins=f"http://127.0.0.1:{site}", workers=1)
    server.api.headers["Authorization"] = f"Bearer {KEY}"
    page = browser.new_page()
    page.goto(f"http://127.0.0.1:{site}")
    result = page.evaluate(LEARN, [server.url, KEY, LOANS.read_text()])

    (model,) = server.api.read("/v1/models")["items"]
    assert result["answer"] == server.api.predict(model, [{"income": 21000, "housing": "rent"}])
    assert result["jobs"][-1] == server.api.read(f"/v1/jobs/{model['job']}")
    assert result["jobs"][-1]["status"] == "succeeded"

    # The page can read why it was refused. A page from elsewhere can read nothing.
    with pytest.raises(Error, match="This key is unknown"):
        page.evaluate(LEARN, [server.url, "wrong", ""])
    page.goto(f"http://localhost:{site}")
    with pytest.raises(Error, match="Failed to fetch"):
        page.evaluate(LEARN, [server.url, KEY, ""])
