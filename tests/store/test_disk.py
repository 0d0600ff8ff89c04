"""The room that SQLite takes, and what happens when there is none."""

import asyncio
import random
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

import pytest

from pukeko.errors import Unavailable
from pukeko.jobs.runner import Runner
from pukeko.jobs.workers import LocalWorkers
from pukeko.settings import Settings
from pukeko.store import tables
from pukeko.store.deletion import delete_resource
from pukeko.store.sqlite import RESERVE_BYTES
from tests.compatibility.freeze import RELEASES
from tests.serving import PATIENCE, eventually
from tests.store.drafts import MINUTE, count, make, submit

DATA = random.Random(0).randbytes(10_000_000)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "pukeko.db"


@pytest.fixture
def disk(monkeypatch):
    disk = SimpleNamespace(free=10**12)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: disk)
    return disk


def delete(store, dataset):
    delete_resource(store, "dataset", dataset.id, cascade=False)
    store.blobs.sweep()


def test_a_new_file_shrinks_after_a_delete(open_store, file):
    store = open_store(f"sqlite:///{file}")
    gone, kept = make(store, data=DATA), make(store, data=DATA[:1_000_000])
    delete(store, gone)
    assert file.stat().st_size > len(DATA)
    while store.database.shrink():
        pass
    assert file.stat().st_size < 1_500_000
    assert store.blobs.read(kept.id, "rows") == DATA[:1_000_000]


def test_a_server_shrinks_the_file_of_an_older_release(open_store, serve, file):
    shutil.copyfile(RELEASES / "0.1.0" / "database.sqlite", file)
    at_first = file.stat().st_size
    store = open_store(f"sqlite:///{file}")
    before, during = make(store, data=DATA), make(store, data=DATA)
    delete(store, before)
    assert not store.database.shrink()
    serve(workers=0)
    assert file.stat().st_size < at_first + 1.1 * len(DATA)
    delete(store, during)
    eventually(lambda: file.stat().st_size < at_first + 0.1 * len(DATA))
    with closing(sqlite3.connect(file)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_an_older_file_is_not_rewritten_without_room(open_store, file, disk):
    shutil.copyfile(RELEASES / "0.1.0" / "database.sqlite", file)
    disk.free = RESERVE_BYTES
    with pytest.raises(Unavailable, match="disk is full"):
        open_store(f"sqlite:///{file}").database.make_shrinkable()


def test_a_blob_leaves_the_room_that_a_delete_needs(open_store, file, disk):
    store = open_store(f"sqlite:///{file}")
    old = make(store, data=DATA + DATA)
    disk.free = RESERVE_BYTES + len(DATA) // 2
    with pytest.raises(Unavailable, match="disk is full"):
        make(store, data=DATA)
    delete(store, old)
    assert make(store, data=DATA).id


def test_a_jobs_result_waits_for_room_and_the_job_says_so(open_store, file, disk):
    store = open_store(f"sqlite:///{file}")
    job_id = submit(store).job
    store.leases.claim(MINUTE)
    disk.free = 0
    with ThreadPoolExecutor(1) as worker:
        try:
            staging = worker.submit(store.blobs.stage, DATA, job_id)
            eventually(
                lambda: staging.done() or "Waiting" in store.queue.get(job_id).progress["message"]
            )
            waiting = store.queue.get(job_id)
        finally:
            disk.free = 10**12
        assert staging.result(PATIENCE)
    assert "disk is full" in waiting.progress["message"] and waiting.error is None
    assert store.queue.get(job_id).progress["message"] == "Starting"
    assert count(store, tables.blobs) == 1


def test_a_job_that_runs_out_of_time_while_it_waits_says_for_what(open_store, file, disk):
    async def plan(attempt):
        worker.submit(store.blobs.stage, DATA, attempt.lease.job_id)
        eventually(lambda: "Waiting" in store.queue.get(job_id).progress["message"])
        await asyncio.Event().wait()

    async def run_until_it_fails():
        runner = Runner(store, Settings(job_seconds=0.01), LocalWorkers(1, 1), plan)
        runner.start()
        await asyncio.to_thread(eventually, lambda: store.queue.get(job_id).error)
        await runner.stop()

    store = open_store(f"sqlite:///{file}")
    job_id, disk.free = submit(store).job, 0
    with ThreadPoolExecutor(1) as worker:
        try:
            asyncio.run(run_until_it_fails())
        finally:
            disk.free = 10**12
    error = store.queue.get(job_id).error
    assert error["code"] == "out_of_time" and "disk is full" in error["detail"]
