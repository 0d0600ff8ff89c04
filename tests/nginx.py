"""A throwaway nginx on loopback, set up as the manual says."""

import os
import shutil
import socket
import subprocess

import pytest

from tests.docs.pages import blocks
from tests.postgres import free_port
from tests.serving import ROOT, eventually

_CONFIGURATION = """
daemon off; master_process off; pid nginx.pid; events {{}}
http {{
    access_log off;
    client_body_temp_path body; proxy_temp_path proxy;
    fastcgi_temp_path other; uwsgi_temp_path other; scgi_temp_path other;
    server {{ listen 127.0.0.1:{port}; {location} }}
}}
"""


class Nginx:
    """`upstream` with a final slash makes it take the prefix off."""

    def __init__(self, folder, prefix, upstream):
        program = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
        if program is None:
            assert not os.environ.get("CI"), "CI needs nginx, and it is not installed"
            pytest.skip("nginx is not installed")
        [location] = [b.code for b in blocks(ROOT / "docs/deployment.md") if b.language == "nginx"]
        location = location.replace("location /", f"location {prefix}/")
        location = location.replace("http://127.0.0.1:8000", upstream)
        self._port = free_port()
        self.origin = f"http://127.0.0.1:{self._port}"
        self.url = self.origin + prefix
        (folder / "conf").write_text(_CONFIGURATION.format(port=self._port, location=location))
        self._process = subprocess.Popen([program, "-p", folder, "-c", "conf", "-e", "stderr"])
        eventually(self._listens)

    def _listens(self):
        assert self._process.poll() is None, "nginx has ended"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self._port)) == 0

    def stop(self):
        self._process.terminate()
        self._process.wait()
