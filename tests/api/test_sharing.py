"""What callers share in the API process: helpers, the watch on jobs, models and validators."""

import asyncio
from collections import Counter
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from pydantic import ValidationError

from pukeko.app.deriving import RetypeRequest
from pukeko.app.evaluations import CostRequest
from pukeko.app.experiments import ExperimentRequest
from pukeko.app.predicting import NetworkQuery, PredictRequest
from pukeko.app.runtime import helpers
from pukeko.app.runtime.predictors import Predictors
from pukeko.app.runtime.watch import Watch
from pukeko.app.training import TrainRequest
from pukeko.errors import Unavailable
from pukeko.jobs.runner import Signal
from pukeko.learners import parse_learner
from pukeko.serving.tensors import InferenceRequest
from pukeko.store.tenancy import Tenant
from pukeko.table.samples import mixed_table
from pukeko.validation import validated

WRONG = [[]] * 1000
WRONG_BY_NAME = {str(n): [] for n in range(1000)}


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        (TrainRequest, {"features": WRONG, "ignore": WRONG, "tags": WRONG}),
        (TrainRequest, WRONG_BY_NAME),
        (TrainRequest, {"evaluation": {"method": "given_folds", "assignment": WRONG}}),
        (TrainRequest, {"evaluation": {"method": "holdout", **WRONG_BY_NAME}}),
        (TrainRequest, {"learner": {"algorithm": "c45", **WRONG_BY_NAME}}),
        (TrainRequest, {"learner": {"algorithm": "tuned", "space": WRONG_BY_NAME}}),
        (ExperimentRequest, {"datasets": [{"features": WRONG}] * 10}),
        (RetypeRequest, {"ordinal": {"a": WRONG}, "readings": {"a": {"missing": WRONG}}}),
        (CostRequest, {"costs": {"a": WRONG_BY_NAME}}),
        (NetworkQuery, {"evidence": WRONG_BY_NAME}),
        (PredictRequest, {"rows": WRONG}),
        (InferenceRequest, {"inputs": [{"shape": WRONG}] * 10}),
    ],
)
def test_faults_are_not_gathered_without_end(kind, body):
    with pytest.raises(ValidationError) as refusal:
        validated(kind, body)
    assert refusal.value.error_count() < 50


@pytest.mark.parametrize(
    "base",
    [
        {"algorithm": "random_forest", "trees": 5000},
        {"algorithm": "extra_trees", "trees": 5000},
        {"algorithm": "gradient_boosting", "rounds": 5000},
    ],
)
def test_the_trees_of_a_member_count_towards_the_limit(base):
    parse_learner({"algorithm": "tuned", "base": base})
    with pytest.raises(ValueError, match="would train 5,000,000 models"):
        parse_learner({"algorithm": "bagging", "rounds": 10_000, "base": base})


def test_first_calls_by_id_and_by_alias_load_one_copy():
    loads = []

    def read_model(id):
        loads.append(id)
        return SimpleNamespace(schema=mixed_table().schema), 1

    store = Mock()
    store.for_tenant().aliases.find().model = "mod_1"
    repository = Mock(store=store)
    repository.for_tenant().read_model = read_model

    async def call():
        predictors = Predictors(repository, 10**6)
        names = ["mod_1", "live", "next"] * 2
        return await asyncio.gather(*(predictors.get(Tenant("default"), name) for name in names))

    assert len({served.predictor for served in asyncio.run(call())}) == 1 and loads == ["mod_1"]


def test_one_query_serves_all_who_wait_and_none_is_made_for_nobody():
    states, queries = dict.fromkeys(range(400), "queued"), []

    def read(ids):
        queries.append(set(ids))
        if not states:
            raise Unavailable("database_unavailable", "")
        return dict(states)

    async def wait():
        watch = Watch(read, ended := Signal(), lambda: False)
        waits = [asyncio.create_task(watch.changed(id, "queued", lambda: None)) for id in states]
        states[0] = "running"
        assert await waits[0] == "running"
        assert queries == [set(states)]
        waits[1].cancel()
        del states[2]
        ended.fire()
        assert await waits[2] is None
        assert not {0, 1} & queries[-1] and not waits[3].done()
        states.clear()
        ended.fire()
        ends = await asyncio.gather(*waits[3:], return_exceptions=True)
        assert {type(end) for end in ends} == {Unavailable}
        ended.fire()
        await asyncio.wait_for(asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()}), 30)

    asyncio.run(wait())


def test_slow_work_gives_way_to_quick_work_and_is_still_done(monkeypatch):
    starts, running = Counter(), set()

    class Workers:
        def __init__(self, slots, most_bytes):
            self.free = asyncio.Semaphore(slots)

        async def run(self, task):
            async with self.free:
                starts[task] += 1
                running.add(task)
                try:
                    return await task()
                finally:
                    running.remove(task)

    monkeypatch.setattr(helpers, "LocalWorkers", Workers)
    monkeypatch.setattr(helpers, "QUICK_SECONDS", 0.01)

    async def call():
        pool, gates = helpers.Helpers(0), [asyncio.Event() for _ in range(3 * helpers.LANE_SLOTS)]
        slow = [asyncio.create_task(pool.run(gate.wait, "/slow")) for gate in gates]
        while len(starts) < len(gates):
            await asyncio.sleep(0.01)
        assert await pool.run(lambda: asyncio.sleep(0, "quick"), "/quick") == "quick"
        for gate in gates:
            gate.set()
        assert await asyncio.gather(*slow) == [True] * len(gates)

    asyncio.run(asyncio.wait_for(call(), 30))
    assert max(starts.values()) == 2 and not running
