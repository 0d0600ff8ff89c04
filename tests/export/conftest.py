import pytest

from tests.export.databases import ENGINES, connected


@pytest.fixture(scope="module", params=ENGINES)
def database(request):
    with connected(
        request.param, lambda: request.getfixturevalue("postgres").new_database()
    ) as own:
        yield own


@pytest.fixture(scope="module")
def pg(postgres):
    with connected("postgres", postgres.new_database) as own:
        yield own


@pytest.fixture
def sqlite():
    with connected("sqlite", None) as own:
        yield own
