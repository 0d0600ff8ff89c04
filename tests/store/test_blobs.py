import random

import pytest
from sqlalchemy import update

from pukeko.errors import Conflict, NotFound
from pukeko.store import tables
from pukeko.store.blobs import CHUNK_BYTES
from pukeko.store.deletion import delete_resource
from pukeko.store.records import Content, NewResource
from tests.store.drafts import LAPSED, MINUTE, count, make, submit


@pytest.mark.parametrize("size", [0, CHUNK_BYTES, 2 * CHUNK_BYTES + 1])
def test_bytes_come_back_as_they_went_in(store, size):
    data = random.Random(size).randbytes(size)
    assert store.blobs.read(make(store, data=data).id, "rows") == data


def test_changed_bytes_are_noticed(store):
    dataset = make(store, data=b"as written")
    with store.database.write() as connection:
        connection.execute(update(tables.chunks).values(data=b"as bitten!"))
    with pytest.raises(Conflict, match="checksum"):
        store.blobs.read(dataset.id, "rows")


def test_a_jobs_half_written_blob_is_swept_once_the_job_has_ended(store):
    job = submit(store).job
    store.leases.claim(MINUTE)
    store.blobs.stage(b"half", job)
    store.blobs.sweep()
    assert count(store, tables.chunks) == 1
    store.queue.cancel(job)
    store.blobs.sweep()
    assert count(store, tables.blobs) == count(store, tables.chunks) == 0


def test_an_upload_that_was_swept_makes_no_resource(store, monkeypatch):
    monkeypatch.setattr("pukeko.store.blobs.STAGING_TIME", LAPSED)
    forgotten = store.blobs.stage(b"rows")
    store.blobs.sweep()
    with pytest.raises(Conflict, match="Send it again"):
        store.resources.create([NewResource("dataset", Content(blobs={"rows": forgotten}))])
    assert count(store, tables.resources) == 0


def test_only_a_deleted_resources_bytes_are_erased(store):
    gone, kept = make(store, data=b"gone"), make(store, data=b"kept")
    delete_resource(store, "dataset", gone.id, cascade=False)
    store.blobs.sweep()
    assert count(store, tables.chunks) == 1
    assert store.blobs.read(kept.id, "rows") == b"kept"


def test_a_long_blob_is_read_by_the_slice_until_it_is_deleted(store, monkeypatch):
    monkeypatch.setattr("pukeko.store.blobs.MAX_BYTES_READ_WHOLE", 10)
    data = random.Random(1).randbytes(17 * CHUNK_BYTES + 5)
    dataset = make(store, data=data)
    blob = store.blobs.open(dataset.id, "rows")
    for start, stop in [
        (0, 0),
        (3, CHUNK_BYTES),
        (CHUNK_BYTES - 1, 3 * CHUNK_BYTES + 1),
        (-9, None),
    ]:
        assert blob[start:stop] == data[start:stop]
    delete_resource(store, "dataset", dataset.id, cascade=False)
    with pytest.raises(NotFound):
        blob[:9]
    store.blobs.sweep()
    assert count(store, tables.chunks) == 0


def test_blobs_that_are_staged_together_stay_apart(store):
    parts = {"empty": b"", "short": b"abc", "long": bytes(range(251)) * 20_000, "last": b"z"}
    staged = store.blobs.stage_all(parts)
    (made,) = store.resources.create([NewResource("model", Content(blobs=staged))])
    assert {role: store.blobs.read(made.id, role) for role in parts} == parts
    again = {"new": store.blobs.stage(b"1"), "gone": "blob_gone"}
    with pytest.raises(Conflict, match="waited too long"):
        store.resources.create([NewResource("model", Content(blobs=again))])
