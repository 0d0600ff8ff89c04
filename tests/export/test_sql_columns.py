"""Exported SQL reads a database's columns as the model does, whatever their types."""

import sqlite3
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import numpy as np
import pytest

from pukeko.export.formats import write_sql
from pukeko.io.encoder import Encoder
from pukeko.learners.rules.assembly import Rule, ordered_rules
from pukeko.models.rules.condition import Condition, is_missing, one_of
from pukeko.table import Column, Schema, Table
from pukeko.table.reading import Reading
from tests.data import fit
from tests.export.databases import connected
from tests.export.made import calendar_model

TARGET = Column("y", "nominal", tuple("abcde"))
LEARNERS = [
    {"algorithm": "c45", "pruning": "none"},
    {"algorithm": "cart", "pruning": "none"},
    {"algorithm": "part"},
    {"algorithm": "ripper"},
    {"algorithm": "discretized", "base": {"algorithm": "c45"}},
]
MIDNIGHT = datetime(2024, 3, 30)
HOURS = [MIDNIGHT + timedelta(hours=5 * step) for step in range(12)]
DAYS = [MIDNIGHT + timedelta(days=step) for step in range(12)]


def from_sql(database, model, kind, values):
    database.store({"x": kind}, {"x": values})
    return database.predict(model)


def encoded(column, values):
    return Encoder((column,)).encode_records([{"x": value} for value in values]).x


def from_model(model, values):
    x = encoded(model.schema.features[0], values)
    return [TARGET.values[code] for code in model.choose(model.predict(x))]


def striped(column, values):
    """A table in which each value has another class than its neighbours."""
    x = np.repeat(encoded(column, map(str, values)), 30, axis=0)
    y = np.repeat(np.arange(len(values)) % 3, 30).astype(float)
    return Table(Schema((column,), TARGET), x, y, np.ones(len(y)))


def one_rule_each(column, *conditions):
    table = Table(Schema((column,), TARGET), np.zeros((5, 1)), np.arange(5.0), np.ones(5))
    return ordered_rules(table, [Rule([c], code) for code, c in enumerate(conditions)], default=4)


def assert_every_learner_agrees(database, column, values, kind, stored):
    for learner in LEARNERS[: 1 if database.engine == "duckdb" else None]:  # It plans slowly.
        model = fit(striped(column, values), **learner)
        expected = from_model(model, map(str, values))
        assert from_sql(database, model, kind, stored) == expected, learner
        assert len(set(expected)) == 3


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        *((kind, [n / 10 for n in range(-3, 9)]) for kind in ("real", "float8", "numeric(5, 2)")),
        ("float8", [0.1, 0.3, float(np.float32(0.3)), 0.31, float(np.float32(0.7)), 0.7]),
        ("float8", np.sort(np.random.default_rng(0).random(12)).tolist()),
        ("integer", range(12)),
    ],
)
def test_numbers_of_every_type(database, kind, values):
    assert_every_learner_agrees(database, Column("x"), values, kind, values)


def test_a_numeric_with_more_digits_than_a_double(pg):
    values = [Decimal(n) / 7 for n in range(12)]
    assert_every_learner_agrees(pg, Column("x"), [*map(float, values)], "numeric", values)


@pytest.mark.parametrize("zone", ["Pacific/Auckland", "America/Los_Angeles"])
@pytest.mark.parametrize(
    ("kind", "moments"),
    [("date", DAYS), ("timestamp", HOURS), ("timestamptz", HOURS), ("timestamptz", DAYS)],
)
def test_dates_in_any_session_zone(pg, zone, kind, moments):
    pg.execute(f"SET TIME ZONE '{zone}'")
    stored = [m.replace(tzinfo=UTC) for m in moments] if kind == "timestamptz" else moments
    assert_every_learner_agrees(pg, Column("x", "date"), moments, kind, stored)


@pytest.mark.parametrize("spelling", ["%FT%T", "%F %T", "%F %T.%f", "%FT%T+00:00"])
def test_dates_as_sqlite_holds_them(sqlite, spelling):
    stored = [moment.strftime(spelling) for moment in HOURS]
    assert_every_learner_agrees(sqlite, Column("x", "date"), HOURS, "timestamp", stored)


def test_a_number_that_means_missing(database):
    column = Column("x", reading=Reading(missing=("999", "-99.9", "refused")))
    model = one_rule_each(column, is_missing(0), Condition(0, high=5))
    values = [999, -99.9, None, float("nan"), float("inf"), 5, 998]
    assert from_sql(database, model, "real", values) == from_model(model, values) == [*"aaaaabe"]


def test_a_word_among_sqlites_numbers(sqlite):
    column = Column("x", reading=Reading(missing=("refused",)))
    model, values = one_rule_each(column, is_missing(0)), ["", "NA", "Refused", 0]
    assert from_sql(sqlite, model, "real", values) == from_model(model, values) == [*"aaae"]


@pytest.mark.parametrize("kind", ["date", "timestamp"])
def test_a_date_that_means_missing(database, kind):
    column = Column("x", "date", reading=Reading(missing=("1900-01-01", "9999-12-31")))
    model = one_rule_each(column, is_missing(0))
    values = ["1899-12-31", "1900-01-01", "1900-01-02", "9999-12-31", None]
    assert from_sql(database, model, kind, values) == from_model(model, values) == [*"eaeaa"]


@pytest.mark.parametrize(
    ("categories", "kind", "values", "expected"),
    [
        (("False", "True"), "boolean", [False, True, None], "abc"),
        (("f", "t"), "boolean", [False, True], "ab"),
        (("0", "1"), "boolean", [False, True], "ab"),
        (("no", "yes", "unsure"), "boolean", [False, True], "ab"),
        (("3", "10", "999"), "integer", [3, 10, 999, 1], "abcc"),
        (("2.5", "10"), "numeric(6, 3)", [2.5, 10, 100], "abc"),
        (("0.0", "10.0"), "real", [0, 10, 1], "abc"),
        (("Red", "Été"), "text", ["RED", " red. ", "été", "ÉTÉ", "pink", ""], "aabbcc"),
        (("a", "A"), "text", ["a", "A ", "b"], "abc"),
    ],
)
def test_categories_of_every_type_and_spelling(database, categories, kind, values, expected):
    column = Column("x", "nominal", categories, reading=Reading(missing=("999",)))
    model = one_rule_each(column, one_of(0, [0]), one_of(0, [1]), is_missing(0))
    assert from_sql(database, model, kind, values) == from_model(model, values) == [*expected]


@pytest.mark.parametrize(
    ("kind", "zone"),
    [("timestamp", "UTC"), ("timestamptz", "Asia/Kathmandu"), ("timestamptz", "America/St_Johns")],
)
def test_calendar_parts(database, kind, zone):
    model, moments, expected = calendar_model()
    if database.engine != "sqlite":
        database.execute(f"SET TIME ZONE '{zone}'")
        moments = [moment.replace(tzinfo=UTC if "tz" in kind else None) for moment in moments]
    assert from_sql(database, model, kind, moments) == pytest.approx(expected, abs=1e-4)


def test_postgres_may_print_dates_and_read_backslashes_in_its_own_way(postgres):
    model, moments, expected = calendar_model()
    slashed = one_rule_each(Column("x", "nominal", ("\\", "'")), one_of(0, [0]), one_of(0, [1]))
    with connected("postgres", postgres.new_database) as pg:
        pg.store({"x": "timestamp"}, {"x": moments})
        pg.execute("SET DateStyle = German; SET standard_conforming_strings = off")
        assert pg.answers(write_sql(model, "postgres")) == pytest.approx(expected, abs=1e-4)
        pg.store({"x": "text"}, {"x": ["\\", "'", "z"]})
        assert pg.answers(write_sql(slashed, "postgres")) == [*"abe"]


def test_a_column_that_sqlite_lacks_is_an_error(sqlite):
    sqlite.store({"y": "real"}, {"y": [1]})
    with pytest.raises(sqlite3.OperationalError, match="no such column: x"):
        sqlite.predict(one_rule_each(Column("x"), is_missing(0)))


def test_a_tree_of_weekdays(database):
    days = [(MIDNIGHT + timedelta(days=step)).date() for step in range(140)]
    x = encoded(Column("x", "date"), map(str, days))
    y = np.array([float(day.weekday() == 4) for day in days])
    table = Table(Schema((Column("x", "date"),), TARGET), x, y, np.ones(140), derive=("dates",))
    answers = from_sql(database, fit(table, "c45"), "date", [*map(str, days), None])
    assert answers == ["ab"[int(label)] for label in (*y, 0)]
