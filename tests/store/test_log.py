"""Rewriting a log keeps its rows and outcomes, whatever happens in between."""

import asyncio
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from pukeko.app.runtime import log_writer
from pukeko.errors import Unavailable
from pukeko.monitoring.batches import Batch, as_time
from pukeko.monitoring.entries import Entry, hash_key, prediction_id
from pukeko.monitoring.outcomes import SentOutcome, SentOutcomes
from pukeko.monitoring.periods import monitor
from pukeko.resources.log import upkeep
from pukeko.resources.log.matching import store_outcomes
from pukeko.resources.log.reading import Span, answered_in, outcomes_of
from pukeko.resources.log.writing import Destination, packed
from pukeko.resources.models import schema_content
from pukeko.resources.repository import Repository
from pukeko.store import tables
from pukeko.store.leases import Outcome
from pukeko.store.records import Content, NewResource
from pukeko.table import Column, Schema
from tests.store.drafts import MINUTE, PROGRESS, count, point, submit

SCHEMA = Schema((Column("n"),), Column("class", "nominal", ("no", "yes")))
START = datetime(2026, 1, 31, 12, tzinfo=UTC)  # A Saturday.
STEP = timedelta(hours=1)


def entry(n):
    arrays = np.array([[float(n)]]), np.array([[0.5, 0.5]]), np.zeros(1, np.int32)
    return Entry(as_time(START + n * STEP), n + 1, *arrays, [b'{"n":%d}' % n], [hash_key(str(n))])


class Logging:
    def __init__(self, store):
        self.log, self.repository = store.log, Repository(store, 2**20)
        model = NewResource("model", schema_content(SCHEMA))
        self.alias = point(store, store.resources.create([model])[0], key="n")

    def batch(self, n):
        (batch,) = packed([entry(n)], Destination.of(self.alias), SCHEMA, self.repository)
        return batch

    def fill(self, rows):
        for n in range(rows):
            self.log.append(self.batch(n))

    def tell(self, *outcomes):
        sent = SentOutcomes.of_json([SentOutcome(**outcome) for outcome in outcomes])
        return store_outcomes(self.alias, sent, self.repository).matched

    def rows(self):
        """Each row's outcome, by its number."""
        stored = self.log.read(self.alias.serial, ("lookup", "answers", "cells", "outcomes"))
        pairs = (zip(Batch.load(b.parts).x[:, 0], outcomes_of(b), strict=True) for b in stored)
        return sorted((n, None if np.isnan(code) else code) for own in pairs for n, code in own)


@pytest.fixture
def logging(store):
    return Logging(store)


def meanwhile(monkeypatch, log, method, act):
    """Have another server `act` just before this one's next call of a method."""
    plain = getattr(log, method)

    def once(*arguments):
        monkeypatch.setattr(log, method, plain)
        act()
        return plain(*arguments)

    monkeypatch.setattr(log, method, once)


def test_outcomes_and_erasures_survive_a_merge_that_comes_between(store, logging, monkeypatch):
    log, alias = logging.log, logging.alias
    logging.fill(60)
    meanwhile(monkeypatch, log, "replace", lambda: logging.tell({"key": 3, "actual": "yes"}))
    meanwhile(monkeypatch, log, "set_outcomes", lambda: upkeep.merge_small_batches(log, alias))
    assert logging.tell({"id": prediction_id(entry(5).time, 6), "actual": "no"}) == 1
    assert count(store, tables.log_batches) == 1
    meanwhile(monkeypatch, log, "replace", lambda: upkeep.erase(log, alias, Span(), ["4"]))
    assert upkeep.erase(log, alias, Span(until=START + 2 * STEP)) == 2
    assert logging.rows() == [(n, {3: 1, 5: 0}.get(n)) for n in range(2, 60) if n != 4]


@pytest.mark.parametrize(
    ("period", "expected"),
    [
        ("day", {"01-31": 12, "02-01": 24, "02-02": 4}),
        ("week", {"01-26": 36, "02-02": 4}),
        ("month", {"01-01": 12, "02-01": 28}),
    ],
)
def test_periods_follow_the_calendar(logging, period, expected):
    logging.fill(40)
    report = monitor("live", answered_in(logging.alias, Span(), logging.repository), None, period)
    assert {f"{own.since:%m-%d}": own.rows for own in report.periods} == expected


def test_a_job_logs_once_and_only_if_it_succeeds(store, logging):
    jobs = [submit(store).job for _ in range(2)]
    lease = store.leases.claim(MINUTE)
    _, second_try = (logging.log.append(logging.batch(1), jobs[0]) for _ in range(2))
    logging.log.append(logging.batch(2), jobs[1])
    assert logging.rows() == []
    store.leases.succeed(lease, Outcome(Content(), logged=[second_try]), PROGRESS)
    store.queue.cancel(jobs[1])
    assert logging.rows() == [(1, None)] and count(store, tables.log_batches) == 1


def test_rows_wait_out_an_outage_and_those_with_no_room_are_counted(logging, monkeypatch):
    writer, append = log_writer.LogWriter(logging.repository), logging.log.append
    monkeypatch.setattr(log_writer, "MAX_WAITING_BYTES", 2.5 * entry(0).size)

    def stores_but_seems_to_fail(batch):
        append(batch)
        raise Unavailable("database_unavailable", "It is away.")

    for n in range(5):
        writer.add(entry(n), Destination.of(logging.alias), SCHEMA)
    with monkeypatch.context() as outage, pytest.raises(Unavailable):
        outage.setattr(logging.log, "append", stores_but_seems_to_fail)
        asyncio.run(writer.flush())
    asyncio.run(writer.flush())
    assert [n for n, _ in logging.rows()] == [0, 1, 2] and writer.dropped == 2
