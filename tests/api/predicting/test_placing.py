"""Where a prediction runs."""

import asyncio
import threading
from itertools import count
from types import SimpleNamespace

import pytest

from pukeko.app import placing
from pukeko.app.runtime.helpers import Lane
from pukeko.app.runtime.log_writer import LogWriter
from pukeko.app.runtime.predictors import Served
from pukeko.errors import Unavailable
from pukeko.serving.predictor import Predictor
from pukeko.table import Column, Schema


def predictor_of(features=5, classes=2, pace=1e-5):
    target = Column("y", "nominal", tuple(map(str, range(classes))))
    schema = Schema(tuple(Column(f"x{n}") for n in range(features)), target)
    predictor = Predictor(SimpleNamespace(schema=schema))
    predictor.seconds_per_row = pace
    return predictor


def place(
    predictor,
    rows,
    names=None,
    kept=0,
    explain=False,
    database_is_away=False,
    helpers_are_busy=False,
):
    async def produce(*_):
        if database_is_away:
            raise Unavailable("database_unavailable", "")
        if helpers_are_busy:
            await asyncio.Event().wait()
        return b"", (("helper", 1.0), [])

    def work(_):
        is_main = threading.current_thread() is threading.main_thread()
        return [], "loop" if is_main else "thread", None

    names = names or [feature.name for feature in predictor.model.schema.features]
    service = SimpleNamespace(threads=Lane(), log=LogWriter(repository=None))
    context, served = SimpleNamespace(produce=produce, service=service), Served(predictor, None)
    if explain:
        return asyncio.run(placing.explained(context, served, work, rows))[1]
    return asyncio.run(placing.placed(context, served, work, [names] * rows, kept))[1]


@pytest.mark.parametrize(
    ("model", "call", "expected"),
    [
        ({}, {"rows": 100}, "loop"),
        ({}, {"rows": 1000}, "thread"),
        ({"classes": 1000}, {"rows": 100}, "helper"),
        ({}, {"rows": 100, "kept": 1000}, "helper"),
        ({"features": 5000}, {"rows": 1}, "loop"),
        ({"features": 5000}, {"rows": 1, "names": ["x0"]}, "helper"),
        ({"pace": float("inf")}, {"rows": 1}, "thread"),
        ({"pace": float("inf")}, {"rows": 100}, "helper"),
        ({"pace": float("inf")}, {"rows": 100, "database_is_away": True}, "thread"),
        ({}, {"rows": 1, "explain": True}, "helper"),
        ({}, {"rows": 1, "explain": True, "database_is_away": True}, "thread"),
    ],
)
def test_the_work_decides(model, call, expected):
    assert place(predictor_of(**model), **call) == expected


def set_clocks(monkeypatch, wall, cpu):
    """Each call then takes so many seconds."""
    clocks = SimpleNamespace(
        perf_counter=count(step=wall).__next__, thread_time=count(step=cpu).__next__
    )
    monkeypatch.setattr(placing, "time", clocks)


@pytest.mark.parametrize(("cpu", "then"), [(1e-4, "loop"), (1e-2, "thread")])
def test_a_short_pause_is_told_from_slow_work(monkeypatch, cpu, then):
    set_clocks(monkeypatch, wall=1e-2, cpu=cpu)
    predictor = predictor_of()
    assert [place(predictor, 1) for _ in range(3)] == ["loop", "loop", then]


def test_one_row_leaves_only_after_several_slow_calls(monkeypatch):
    set_clocks(monkeypatch, wall=1, cpu=1)
    predictor = predictor_of()
    assert [place(predictor, 1) for _ in range(4)] == ["loop", "thread", "thread", "helper"]


def test_a_few_rows_do_not_wait_for_busy_helpers(monkeypatch):
    monkeypatch.setattr(placing, "QUICK_SECONDS", 0.01)
    assert place(predictor_of(features=5000), 1, ["x0"], helpers_are_busy=True) == "thread"


def test_a_large_call_never_comes_back_to_the_server():
    with pytest.raises(Unavailable):
        place(predictor_of(classes=1000), 100, database_is_away=True)
