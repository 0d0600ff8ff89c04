import gc
import os

import pytest
from hypothesis import settings

from pukeko.preload import collect_seldom
from tests.forking import Parent
from tests.postgres import Postgres, find_postgres

pytest.register_assert_rewrite("tests.serving")
from tests.serving import UNRULY, Server, environment  # noqa: E402

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")
collect_seldom()


def pytest_collection_finish():
    Server.parent = Parent(environment() | UNRULY)
    gc.freeze()  # Or each collection would visit every library and every test.


def pytest_addoption(parser):
    parser.addoption(
        "--browser",
        choices=["chromium", "firefox"],
        default="chromium",
        help="What the console's tests run in. The tour of its views always runs in both.",
    )


@pytest.fixture(scope="session")
def postgres():
    programs = find_postgres()
    if programs is None:
        assert not os.environ.get("CI"), "CI needs Postgres, and initdb is not installed"
        pytest.skip("Postgres is not installed, so only SQLite is tested")
    server = Postgres(programs)
    yield server
    server.remove()


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def new_database(request, tmp_path_factory):
    """Makes empty databases. A test that uses it runs on SQLite and on Postgres."""
    if request.param == "postgres":
        return request.getfixturevalue("postgres").new_database
    return lambda: f"sqlite:///{tmp_path_factory.mktemp('database')}/pukeko.db"


@pytest.fixture
def serve(tmp_path):
    """Starts servers, by default on one SQLite file, and ends them after the test."""
    servers = []

    def start(database=f"sqlite:///{tmp_path}/pukeko.db", **options):
        servers.append(Server(database, **options))
        return servers[-1]

    yield start
    for server in servers:
        server.kill()


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory):
    server = Server(f"sqlite:///{tmp_path_factory.mktemp('shared')}/pukeko.db")
    yield server
    server.stop()


@pytest.fixture(scope="session")
def api(shared_server):
    return shared_server.api


@pytest.fixture(scope="session")
def loans(api):
    return api.upload()


@pytest.fixture(scope="session")
def tree(api, loans):
    return api.train(loans)
