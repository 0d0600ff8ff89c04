"""Short ways to put things in a store."""

from contextlib import suppress
from datetime import timedelta

from sqlalchemy import func, select

from pukeko.errors import Unavailable
from pukeko.store.aliases import NewVersion
from pukeko.store.records import Content, NewResource

MINUTE = timedelta(minutes=1)
LAPSED = timedelta(seconds=-1)
PROGRESS = {"done": 1, "total": 1, "message": "Done"}


def make(store, kind="dataset", data=None, **options):
    blobs = {} if data is None else {"rows": store.blobs.stage(data)}
    return store.resources.create([NewResource(kind, Content(blobs=blobs), **options)])[0]


def point(store, model, **settings):
    signature = {"target": "class", "classes": ["no", "yes"], "features": [["n", "numeric"]]}
    version = NewVersion(model.id, None, None, None, signature)
    return store.aliases.change("live", None, version, settings)


def submit(store, sources=(), idempotency=None, most_queued=100):
    draft = NewResource("model", Content({"given": 1}), sources=sources)
    return store.queue.submit(draft, "train", {}, idempotency, most_queued)


def count(store, table):
    with store.database.connect() as connection:
        return connection.scalar(select(func.count()).select_from(table))


def answers(store):
    with suppress(Unavailable):
        store.database.ping()
        return True
    return False
