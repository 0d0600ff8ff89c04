"""Where a prediction runs."""

import asyncio
import threading
from types import SimpleNamespace

import pytest

from pukeko.app import placing
from pukeko.app.runtime.helpers import Lane
from pukeko.errors import Unavailable
from pukeko.serving.predictor import Predictor
from pukeko.table import Column, Schema


def predictor_of(features=5, classes=2, pace=1e-5):
    target = Column("y", "nominal", tuple(map(str, range(classes))))
    schema = Schema(tuple(Column(f"x{n}") for n in range(features)), target)
    predictor = Predictor(SimpleNamespace(schema=schema))
    predictor.seconds_per_row = pace
    return predictor


def place(predictor, rows, names=None, kept=0, database_is_away=False):
    async def produce(*_):
        if database_is_away:
            raise Unavailable("database_unavailable", "")
        return b"", ("helper", 1.0)

    def work(_):
        return [], "loop" if threading.current_thread() is threading.main_thread() else "thread"

    names = names or [feature.name for feature in predictor.model.schema.features]
    context = SimpleNamespace(produce=produce, service=SimpleNamespace(threads=Lane()))
    return asyncio.run(placing.placed(context, predictor, work, [names] * rows, kept))[1]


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
    ],
)
def test_the_work_decides(model, call, expected):
    assert place(predictor_of(**model), **call) == expected


def test_one_row_leaves_only_after_several_slow_calls():
    predictor, places = predictor_of(), []
    for _ in range(placing.SLOW_CALLS):
        assert place(predictor, 100, kept=1000) == "helper"  # Large calls prove nothing.
    assert place(predictor, 1) == "loop"
    predictor.seconds_per_row = 1
    for _ in range(placing.SLOW_CALLS):
        places.append(place(predictor, 100))
    assert [*places, place(predictor, 1)] == ["helper"] * (placing.SLOW_CALLS + 1)


def test_a_large_call_never_comes_back_to_the_server():
    with pytest.raises(Unavailable):
        place(predictor_of(classes=1000), 100, database_is_away=True)
