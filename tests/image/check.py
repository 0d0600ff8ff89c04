"""Runs the README's example, with pictures, on what `tests.image.build` left in FOLDER.

`unshare --net python -m tests.image.check FOLDER`: the image listens on port 8000 of every address,
so it gets a network of its own that has only loopback.
"""

import io
import json
import os
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from tests.docs import pages
from tests.image.container import Container, stages
from tests.serving import PATIENCE, ROOT, Api, eventually

AS_IN_KUBERNETES = {"PUKEKO_PORT": "tcp://127.0.0.1:80", "PUKEKO_OPEN": "true"}


@contextmanager
def serving(container, steps, read_only):
    """Start the image's command on a new volume, and wait for its health check."""
    with TemporaryDirectory() as scratch:
        volume, log = Path(scratch, "volume"), Path(scratch, "log")
        subprocess.run(["cp", "-a", container.inside(steps["VOLUME"]), volume], check=True)
        options = {"volumes": {steps["VOLUME"]: volume}, "read_only": read_only} | AS_IN_KUBERNETES
        start = container.command(json.loads(steps["CMD"]), **options)
        probe = container.command(json.loads(steps["HEALTHCHECK"].partition("CMD")[2]), **options)

        def is_healthy():
            assert server.poll() is None, "the server has ended"
            return subprocess.run(probe, capture_output=True).returncode == 0

        with log.open("w") as output:
            server = subprocess.Popen(start, stderr=output)
        try:
            eventually(is_healthy)
            yield log
        finally:
            server.kill()
            server.wait()
            print(log.read_text())


def check_pictures(api, folder):
    model = api.read("/v1/models")["items"][0]
    routes = {
        "tree": f"/v1/models/{model['id']}/structure",
        "roc": f"/v1/evaluations/{model['evaluation']}/roc",
    }
    for name, route in routes.items():
        assert "</text>" in api.get(route, params={"format": "svg"}).raise_for_status().text
        png = api.get(route, params={"format": "png"}).raise_for_status().content
        assert min(Image.open(io.BytesIO(png)).size) > 100
        (folder / f"{name}.png").write_bytes(png)


def main(folder):
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    os.chdir(ROOT)
    os.environ["no_proxy"] = "*"
    image, steps = Container(folder / "final"), stages()["final"]
    for step in steps:
        image.configure(*step)
    for user, read_only in ((image.user, False), ("54321", False), ("54321", True)):
        print(f"==> As user {user}, on a {'read-only' if read_only else 'writable'} root")
        with serving(replace(image, user=user), dict(steps), read_only) as log:
            pages.run(ROOT / "README.md", "127.0.0.1:8000")
            with Api(base_url="http://127.0.0.1:8000", timeout=PATIENCE) as api:
                check_pictures(api, folder)
            lines = log.read_text().splitlines()
            assert all('"level":"info"' in line for line in lines), "the server complained"
            assert not any("Compiling" in line for line in lines), "the kernels were not used"
    print(f"The image works. Its pictures are in {folder}.")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
