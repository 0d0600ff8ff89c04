"""What a Dask worker takes from the server, and what from its own machine."""

import asyncio
import pickle
from contextlib import closing
from functools import partial
from types import SimpleNamespace

import pytest

from pukeko.app.runtime.service import Service
from pukeko.errors import WorkFailed
from pukeko.jobs import cluster
from pukeko.jobs.database_link import DatabaseLink
from pukeko.settings import Settings
from pukeko.store import Store
from pukeko.store.migrate import migrate
from tests.store.drafts import make

DEFAULT = "sqlite:///pukeko.db"


@pytest.fixture
def dataset(tmp_path, monkeypatch):
    """In the default database, in the server's working folder."""
    for folder in ("server", "worker"):
        (tmp_path / folder).mkdir()
    monkeypatch.chdir(tmp_path / "server")
    monkeypatch.delenv("PUKEKO_DATABASE", raising=False)
    store = Store(DEFAULT)
    with closing(store.database):
        migrate(store.database)
        return make(store)


@pytest.mark.parametrize("its_own", ["", DEFAULT])
def test_a_worker_in_another_folder_finds_the_default_sqlite(dataset, monkeypatch, its_own):
    link = DatabaseLink.to(DEFAULT)
    monkeypatch.chdir("../worker")
    monkeypatch.setenv("PUKEKO_DATABASE", its_own)
    assert link.open().resources.get("dataset", dataset.id) == dataset


def test_a_worker_that_cannot_see_the_sqlite_file_fails_the_job(dataset, tmp_path, monkeypatch):
    link = DatabaseLink.to(DEFAULT)
    monkeypatch.chdir("../worker")
    (tmp_path / "server").rename(tmp_path / "another machine")
    with pytest.raises(WorkFailed, match="need Postgres"):
        link.open()
    assert not list((tmp_path / "worker").iterdir())


@pytest.mark.parametrize(("given", "limit"), [({}, 123), ({"task_memory_bytes": 456}, 456)])
def test_a_worker_has_its_own_memory_limit_unless_the_server_was_given_one(
    tmp_path, monkeypatch, given, limit
):
    async def join(workers):
        workers.slots, workers._client = 1, SimpleNamespace(submit=submit)

    def submit(function, *arguments, pure):
        # From here on this process plays a worker on a smaller machine.
        smaller = SimpleNamespace(get_default=lambda **_: 123)
        monkeypatch.setitem(Settings.model_fields, "task_memory_bytes", smaller)
        done = asyncio.ensure_future(asyncio.sleep(0, function(*arguments)))
        done.release = lambda: None
        return done

    async def run_a_task():
        workers = service._workers()
        await asyncio.sleep(0)
        return await workers.run(partial(int))

    service = Service(Settings(scheduler="-", **given), Store(f"sqlite:///{tmp_path}/pukeko.db"))
    child = SimpleNamespace(run=lambda task, most_bytes, unwanted: pickle.dumps(most_bytes))
    worker = SimpleNamespace(state=SimpleNamespace(tasks=[None]), get_current_task=int)
    monkeypatch.setattr(cluster.ClusterWorkers, "_watch", join)
    monkeypatch.setattr(cluster, "get_worker", lambda: worker)
    monkeypatch.setattr(cluster, "_thread", SimpleNamespace(child=child))
    assert asyncio.run(run_a_task()) == limit
