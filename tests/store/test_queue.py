from concurrent.futures import ThreadPoolExecutor

import pytest

from pukeko.errors import Conflict, InvalidInput, TooMany, WorkFailed
from pukeko.store.leases import MAX_LAPSED_LEASES, Outcome
from pukeko.store.records import Content, Idempotency
from tests.store.drafts import LAPSED, MINUTE, PROGRESS, submit


def result(value):
    return Outcome(Content({"result": value}))


def test_jobs_are_claimed_oldest_first_and_once_each(store):
    jobs = [submit(store).job for _ in range(12)]
    assert store.leases.claim(MINUTE).job_id == jobs[0]
    with ThreadPoolExecutor(6) as pool:
        leases = list(pool.map(store.leases.claim, [MINUTE] * 20))
    assert sorted(lease.job_id for lease in leases if lease) == sorted(jobs[1:])


def test_a_result_joins_what_the_resource_was_given(store):
    model = submit(store)
    assert store.leases.succeed(store.leases.claim(MINUTE), result(2), PROGRESS)
    model = store.resources.finished("model", model.id)
    assert model.fields == {"given": 1, "result": 2}
    assert store.queue.get(model.job).finished_at >= model.created_at


def test_whoever_wakes_after_its_lease_has_passed_on_changes_nothing(store):
    model = submit(store)
    frozen, successor = store.leases.claim(LAPSED), store.leases.claim(MINUTE)
    assert store.leases.renew([(frozen, PROGRESS), (successor, PROGRESS)], MINUTE) == [False, True]
    assert not store.leases.succeed(frozen, result("stale"), PROGRESS)
    store.leases.fail(frozen, WorkFailed("task_failed", "Stale."))
    store.leases.release(frozen)
    assert store.queue.get(model.job).status == "running"
    assert store.leases.succeed(successor, result("fresh"), PROGRESS)
    assert not store.leases.succeed(successor, result("twice"), PROGRESS)
    assert store.resources.get("model", model.id).fields["result"] == "fresh"


def test_a_renewed_lease_is_kept_and_a_released_one_is_free_at_once(store):
    submit(store)
    lease = store.leases.claim(LAPSED)
    store.leases.renew([(lease, PROGRESS)], MINUTE)
    assert store.leases.claim(MINUTE) is None
    store.leases.release(lease)
    assert store.leases.claim(MINUTE).attempt == 2


def test_a_job_that_outlives_every_server_is_given_up(store):
    model = submit(store)
    claims = sum(1 for _ in iter(lambda: store.leases.claim(LAPSED), None))
    assert claims == MAX_LAPSED_LEASES + 1
    assert store.resources.get("model", model.id).error["code"] == "interrupted"


def test_a_cancel_wins_over_a_late_result_and_not_over_an_early_one(store):
    late, early = submit(store), submit(store)
    leases = store.leases.claim(MINUTE), store.leases.claim(MINUTE)
    assert store.queue.cancel(late.job).status == "cancelled"
    assert [store.leases.succeed(lease, result(1), PROGRESS) for lease in leases] == [False, True]
    assert store.queue.cancel(early.job).status == "succeeded"
    with pytest.raises(Conflict, match="was cancelled"):
        store.resources.finished("model", late.id)


def test_the_queue_is_bounded_but_a_repeat_still_gets_its_answer(store):
    key = Idempotency("once", "request")
    first = submit(store, idempotency=key, most_queued=1)
    with pytest.raises(TooMany):
        submit(store, most_queued=1)
    assert submit(store, idempotency=key, most_queued=1).id == first.id
    with pytest.raises(InvalidInput, match=first.id):
        submit(store, idempotency=Idempotency("once", "another request"))


def test_simultaneous_repeats_make_one_job(store):
    with ThreadPoolExecutor(6) as pool:
        made = pool.map(lambda key: submit(store, idempotency=key).id, [Idempotency("k", "r")] * 12)
    assert len(set(made)) == 1
    assert store.queue.counts() == {"queued": 1}


def test_a_server_does_not_take_over_a_job_that_it_is_still_running(store):
    mine = [submit(store).job]
    store.leases.claim(LAPSED)
    assert not store.leases.waiting_projects(mine) and store.leases.claim(MINUTE, mine) is None
    assert store.leases.claim(MINUTE).attempt == 2
