"""What a container's surroundings do to the server. `make image-check` tries the image itself."""

import importlib.util
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
import yaml

from pukeko.memory import memory_bytes
from pukeko.settings import Settings
from pukeko.store import Store
from tests.image.container import stages
from tests.serving import ROOT
from tests.unprivileged import make_read_only, run_unprivileged

IN_THE_BASE = re.compile(r"ld-linux|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|z)\.so")
PACKAGE_OF = {
    "libexpat.so.1": "libexpat1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libgobject-2.0.so.0": "libglib2.0-0",
    "libX11.so.6": "libx11-6",
    "libXext.so.6": "libxext6",
    "libXrender.so.1": "libxrender1",
}


@pytest.mark.skipif(not shutil.which("readelf"), reason="binutils is not installed")
def test_the_image_installs_what_the_graphviz_wheel_links_to():
    site = Path(importlib.util.find_spec("pygraphviz").origin).parents[1]
    carried = list(site.glob("pygraphviz*/**/*.so*"))
    listing = subprocess.check_output(["readelf", "--dynamic", *carried], text=True)
    needed = set(re.findall(r"NEEDED.*\[(.+)\]", listing)) - {path.name for path in carried}
    packages = {PACKAGE_OF[library] for library in needed if not IN_THE_BASE.match(library)}
    assert packages and packages <= {word for _, text in stages()["final"] for word in text.split()}


@pytest.mark.parametrize("service", ["api", "worker"])
def test_any_password_in_compose_reaches_postgres_whole(service, postgres, monkeypatch):
    password = "p@ss/w:rd%41#?"
    services = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
    for name in ("PUKEKO_DATABASE", "PGPASSWORD"):
        value = services[service]["environment"].get(name, "")
        monkeypatch.setenv(name, value.replace("${POSTGRES_PASSWORD:-pukeko}", password))
    ours = f"@127.0.0.1:{postgres.port}/postgres"
    database = Store(Settings().database.replace("@postgres/pukeko", ours)).database
    assert database.engine.url.host == "127.0.0.1"
    with database.connect() as connection:
        assert connection.connection.driver_connection.info.password == password
    database.close()


@pytest.mark.parametrize("value, port", [("tcp://127.0.0.1:80", 8000), ("8123", 8123)])
def test_the_port_that_kubernetes_injects_is_ignored(value, port, monkeypatch):
    monkeypatch.setenv("PUKEKO_PORT", value)
    assert Settings().port == port


@pytest.mark.parametrize(
    "groups, files, limit",
    [
        ("0::/", {"memory.max": 5000}, 5000),
        ("0::/", {"memory.max": "max", "memory.high": 4000}, 4000),
        ("0::/pod/app", {"pod/app/memory.max": "max", "pod/memory.max": 3000}, 3000),
        ("0::/app", {"app/memory.max": "max", "other/memory.max": 3000}, None),
        ("4:memory:/docker/1\n0::/", {"memory/memory.limit_in_bytes": 2000}, 2000),
        ("4:memory:/app", {"memory/app/memory.limit_in_bytes": 2**63 - 4096}, None),
    ],
)
def test_memory_is_the_lowest_limit_above_the_process(groups, files, limit, tmp_path):
    texts = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (texts | {"proc/self/cgroup": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert memory_bytes(tmp_path) == (limit or psutil.virtual_memory().total)


class Installation:
    """A package with one kernel, compiled by one user and then read-only."""

    def __init__(self, folder, **variables):
        package, self.temporary = folder / "site" / "pukeko", folder / "temporary"
        (package / "jobs").mkdir(parents=True)
        self.temporary.mkdir()
        for name in ("__init__.py", "kernels.py", "kernel_folder.py"):
            shutil.copy(ROOT / "service" / "pukeko" / name, package)
        (package / "jobs" / "one.py").write_text(
            "from pukeko.kernels import kernel\n@kernel\ndef one():\n    return 1"
        )
        self._folder = package.parent
        self._variables = {"HOME": str(package), "TMPDIR": str(self.temporary)} | variables
        usual = Path(self.run("one(); print(one.stats.cache_path)"))
        (usual / "kernels.stamp").write_text("whole")
        make_read_only(package.parent)

    def run(self, code):
        program = f"from pukeko.jobs.one import one\n{code}"
        options = {"cwd": self._folder, "env": self._variables | {"PATH": os.environ["PATH"]}}
        return run_unprivileged(sys.executable, "-c", program, **options).strip()


def test_kernels_compiled_beside_a_read_only_package_are_used(tmp_path):
    assert Installation(tmp_path).run("one(); print(len(one.stats.cache_hits))") == "1"


def test_a_read_only_cache_is_copied_but_never_to_where_others_can_write(tmp_path):
    installation = Installation(tmp_path, NUMBA_CACHE_DIR=str(tmp_path / "site" / "cache"))
    assert installation.run("one(); print(len(one.stats.cache_hits))") == "1"
    [copy] = installation.temporary.iterdir()
    copy.chmod(0o777)
    assert installation.run("print(one(), one.stats.cache_path)") == "1 None"
