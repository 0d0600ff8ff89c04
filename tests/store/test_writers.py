"""Writers on Postgres: those of unrelated things go ahead, and the others take turns.

One writer is stopped just before it commits, which is the worst moment for any other to come.
"""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import pytest
from sqlalchemy import event

from pukeko.errors import Conflict, NotFound, TooLarge, TooMany
from pukeko.store import Store, locks
from pukeko.store.deletion import delete_resource
from pukeko.store.leases import Outcome
from pukeko.store.queue import LAST_PLACES
from pukeko.store.records import Content, Filters, Idempotency, NewResource, Window, new_id
from pukeko.store.tenancy import Tenant
from tests.postgres import execute
from tests.serving import PATIENCE, eventually
from tests.store.drafts import LAPSED, MINUTE, PROGRESS, make, point, submit

WAITING = """SELECT count(*) FROM pg_stat_activity
    WHERE datname = current_database() AND wait_event_type = 'Lock'"""
ROOMY = 10 * LAST_PLACES


@dataclass
class Race:
    url: str
    store: Store
    pool: Any

    def run(self, first, second):
        """Return whether `second` had to wait for `first`, and what it gave or raised."""
        stopped, going_on = threading.Event(), threading.Event()
        slow = Store(self.url)

        @event.listens_for(slow.database.engine, "commit")
        def stop_if_it_wrote(connection):
            if connection.exec_driver_sql("SELECT txid_current_if_assigned()").scalar():
                stopped.set()
                going_on.wait(PATIENCE)

        try:
            leader = self.pool.submit(first, slow)
            eventually(lambda: stopped.is_set() or leader.done())
            assert not leader.done(), leader.exception()
            follower = self.pool.submit(second, self.store)
            eventually(lambda: follower.done() or execute(self.url, WAITING))
            waited = not follower.done()
        finally:
            going_on.set()
        leader.result()
        slow.database.close()
        return waited, follower.exception() or follower.result()


@pytest.fixture(scope="module")
def url(postgres):
    return postgres.new_database()


@pytest.fixture
def race(url, open_store):
    with ThreadPoolExecutor(2) as pool:
        yield Race(url, open_store(url), pool)
    execute(
        url, "DELETE FROM resources; UPDATE projects SET max_bytes = NULL, max_queued_jobs = NULL"
    )


def queue(store, *sources, **options):
    return submit(store, [source.id for source in sources], most_queued=ROOMY, **options)


def delete(store, resource, cascade=False):
    delete_resource(store, resource.kind, resource.id, cascade=cascade)


def finish(store, lease, **outcome):
    return store.leases.succeed(lease, Outcome(Content({"done": True}), **outcome), PROGRESS)


def whole_life(store, dataset):
    model = queue(store, dataset, idempotency=Idempotency(new_id("job"), ""))
    lease = store.leases.claim(MINUTE, besides=[job.id for job in others(store, model)])
    assert store.leases.renew([(lease, PROGRESS)], MINUTE) == [True] and finish(store, lease)
    store.resources.relabel("model", model.id, {"tags": ["new"]})
    delete(store, model)
    delete(store, make(store, data=b"rows"))
    return True


def others(store, model):
    return [job for job in store.queue.page(Filters(), Window()).items if job.id != model.job]


def test_a_whole_job_on_the_same_dataset_passes_any_other_writer(race):
    dataset, model = make(race.store), make(race.store, "model")
    race.store.projects.add("other", {})
    job = queue(race.store, dataset).job
    lease = race.store.leases.claim(MINUTE)
    writers = [
        lambda store: make(store),
        lambda store: finish(store, lease),
        lambda store: store.queue.forget(job),
        lambda store: queue(store, dataset),
        lambda store: store.leases.claim(MINUTE),
        lambda store: store.resources.relabel("model", model.id, {"name": "new"}),
        lambda store: delete(store, make(race.store)),
        lambda store: point(store, model),
        lambda store: store.for_tenant(Tenant("other")).projects.remove("other", cascade=True),
    ]
    for writer in writers:
        assert race.run(writer, lambda store: whole_life(store, dataset)) == (False, True)


def test_a_renewal_passes_a_result_that_is_being_stored(race):
    for _ in range(2):
        queue(race.store)
    ending, other = race.store.leases.claim(MINUTE), race.store.leases.claim(LAPSED)
    held = [(ending, PROGRESS), (other, PROGRESS)]
    renewed = race.run(lambda s: finish(s, ending), lambda s: s.leases.renew(held, MINUTE))
    assert renewed == (False, [True, True])
    assert race.store.leases.claim(MINUTE) is None
    assert race.store.leases.renew(held, MINUTE) == [False, True]


def test_a_lease_that_is_renewed_at_the_last_moment_is_not_taken(race):
    queue(race.store)
    held = [(race.store.leases.claim(LAPSED), PROGRESS)]
    taken = race.run(lambda s: s.leases.renew(held, MINUTE), lambda s: s.leases.claim(MINUTE))
    assert taken == (True, None)


def test_two_servers_that_want_one_job_get_one_each(race):
    queue(race.store)
    second = queue(race.store)
    _, lease = race.run(*[lambda store: store.leases.claim(MINUTE)] * 2)
    assert (lease.job_id, lease.attempt) == (second.job, 1)


def test_a_result_and_a_takeover_or_a_cancel_never_both_count(race):
    store = race.store
    queue(store)
    lease = store.leases.claim(LAPSED)
    assert race.run(lambda s: finish(s, lease), lambda s: s.leases.claim(MINUTE)) == (True, None)
    job = queue(store).job
    lease = store.leases.claim(LAPSED)
    assert race.run(lambda s: s.leases.claim(MINUTE), lambda s: finish(s, lease)) == (True, False)
    lease = replace(lease, attempt=2)
    assert race.run(lambda s: s.queue.cancel(job), lambda s: finish(s, lease)) == (True, False)
    job = queue(store).job
    lease = store.leases.claim(MINUTE)
    _, ended = race.run(lambda s: finish(s, lease), lambda s: s.queue.cancel(job))
    assert ended.status == "succeeded"


@pytest.mark.parametrize("use", [queue, point], ids=["job", "alias"])
def test_nothing_comes_to_need_what_is_being_deleted(race, use):
    used, gone = make(race.store, "model"), make(race.store, "model")
    _, refusal = race.run(lambda s: delete(s, gone), lambda s: use(s, gone))
    assert isinstance(refusal, NotFound)
    _, refusal = race.run(lambda s: use(s, used), lambda s: delete(s, used))
    assert isinstance(refusal, Conflict) and refusal.code == "in_use"


@pytest.mark.parametrize("queued", [0, locks.MAX_FAMILIES])
def test_a_cascade_does_not_cancel_a_job_that_has_just_succeeded(race, queued):
    dataset = make(race.store)
    jobs = [queue(race.store, dataset).job for _ in range(1 + queued)]
    lease = race.store.leases.claim(MINUTE)
    assert race.run(lambda s: finish(s, lease), lambda s: delete(s, dataset, True)) == (True, None)
    statuses = [race.store.queue.get(job).status for job in jobs]
    assert statuses == ["succeeded", *["cancelled"] * queued]


def test_a_part_is_locked_with_its_owner(race):
    part = NewResource("evaluation", Content())
    owner = make(race.store, "model", parts=[part])
    _, refusal = race.run(
        lambda store: delete(store, owner),
        lambda store: store.resources.relabel("evaluation", part.id, {"tags": ["late"]}),
    )
    assert isinstance(refusal, NotFound)


def test_a_name_given_while_a_result_is_stored_is_listed_with_it(race):
    model = queue(race.store)
    lease = race.store.leases.claim(MINUTE)
    outcome = Outcome(Content({"target": "late"}))
    race.run(
        lambda store: store.leases.succeed(lease, outcome, PROGRESS),
        lambda store: store.resources.relabel("model", model.id, {"name": "kea"}),
    )
    assert race.store.resources.page("model", Filters(q="kea", target="late"), Window()).items


def test_an_alias_is_made_once(race):
    one, other = make(race.store, "model"), make(race.store, "model")
    assert race.run(lambda s: point(s, one), lambda s: point(s, other)) == (True, None)


def test_a_last_place_is_given_once(race):
    store = race.store
    _, refusal = race.run(*[lambda store: submit(store, most_queued=1)] * 2)
    assert isinstance(refusal, TooMany)
    store.projects.change("default", {"max_queued_jobs": 2, "max_bytes": 5})
    _, refusal = race.run(queue, queue)
    assert isinstance(refusal, TooMany)
    one, other = (
        [NewResource("dataset", Content(blobs={"rows": store.blobs.stage(b"123")}))] for _ in "ab"
    )
    _, refusal = race.run(lambda s: s.resources.create(one), lambda s: s.resources.create(other))
    assert isinstance(refusal, TooLarge)


def test_nothing_is_left_in_a_project_that_is_being_deleted(race):
    race.store.projects.add("brief", {})
    _, refusal = race.run(
        lambda store: store.projects.remove("brief", cascade=False),
        lambda store: make(store.for_tenant(Tenant("brief"))),
    )
    assert isinstance(refusal, NotFound)


def test_writers_at_random_neither_deadlock_nor_leave_work_without_its_input(race):
    store, datasets = race.store, [make(race.store)]

    def act(seed):
        rng = random.Random(seed)
        some = rng.sample(datasets[-4:], min(len(datasets), 2))
        with suppress(NotFound):
            if (kind := rng.randrange(10)) < 2:
                datasets.append(make(store))
            elif kind < 3:
                delete(store, some[0], cascade=True)
            elif kind < 7:
                queue(store, *some)
            elif lease := store.leases.claim(MINUTE):
                store.leases.renew([(lease, PROGRESS)], MINUTE)
                store.queue.cancel(lease.job_id) if kind == 7 else finish(store, lease)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(act, range(300)))
    astray = """SELECT count(*) FROM jobs JOIN resources made ON made.id = jobs.resource_id
        JOIN sources ON sources.resource_id = made.id
        WHERE made.status != jobs.status OR attempts > 1
        OR made.status = 'queued' AND source_id NOT IN (SELECT id FROM resources)"""
    assert execute(race.url, astray) == 0
    assert store.queue.counts().keys() >= {"succeeded", "cancelled"}
