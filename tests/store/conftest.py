import pytest

from pukeko.store import Store
from pukeko.store.migrate import migrate


@pytest.fixture
def store(new_database, open_store):
    return open_store(new_database())


@pytest.fixture
def open_store():
    """Opens and migrates stores, and closes them after the test."""
    stores = []

    def open_one(url):
        stores.append(Store(url))
        migrate(stores[-1].database)
        return stores[-1]

    yield open_one
    for store in stores:
        store.database.close()
