"""The exported expression, run by SQLite and by Postgres."""

from dataclasses import replace

import numpy as np
import pytest
import sqlalchemy as sa

from pukeko.errors import InvalidInput
from pukeko.table import Column, Schema
from pukeko.table.samples import mixed_table
from tests.data import fit
from tests.learners.trees.tables import counted_table, nominal, table_of

AWKWARD = Schema(
    (
        Column('say "when"; DROP TABLE t; --'),
        nominal("select", ["it's", "back\\", "100% :sure?", "never\nseen"]),
        Column("größe /* 大"),
        nominal("Size", ["1", "1.0", "NULL"], ordered=True),
        nominal(" size\n", ["", "' OR '1'='1"]),
        Column("order", "date"),
    ),
    nominal("y", ["o'clock", "1", "\\'; --"]),
)


@pytest.fixture(scope="module")
def run(new_database):
    engine = sa.create_engine(new_database())

    def answers(model, x):
        features, postgres = model.schema.features, engine.name == "postgresql"
        types = {"numeric": "double precision", "date": "timestamp" if postgres else "text"}
        columns = [f"{quoted(c.name)} {types.get(c.type, 'text')}" for c in features]
        marks = ", ".join(["%s" if postgres else "?"] * (len(features) + 1))
        records = [
            (number, *(c.to_json(cell) for c, cell in zip(features, row, strict=True)))
            for number, row in enumerate(x)
        ]
        with engine.connect() as connection:
            cursor = connection.connection.cursor()
            cursor.execute("DROP TABLE IF EXISTS t")
            cursor.execute(f"CREATE TABLE t (number integer, {', '.join(columns)})")
            cursor.executemany(f"INSERT INTO t VALUES ({marks})", records)
            cursor.execute(f"SELECT {model.sql()} FROM t ORDER BY number")
            return [answer for (answer,) in cursor.fetchall()]

    yield answers
    engine.dispose()


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def labels(model, x):
    return [model.schema.classes[code] for code in model.choose(model.predict(x))]


def test_weighted_sums_with_long_names_give_the_models_answers(run):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(600, 3)).round(1)
    names = ["a" * 62, "Sum_1", 'it\'s "odd"']
    y = np.abs(3 * x[:, 0] + x[:, 1] * np.sign(x[:, 0]) - x[:, 2]) > 2
    model = fit(table_of(x, y, [Column(name) for name in names]), "oblique_tree")
    x[rng.random(x.shape) < 0.05] = np.nan
    assert len(model.step.derivers) > 1 and run(model, x) == labels(model, x)


def rows_with_gaps():
    x = mixed_table(rows=300).x
    x[::7, 1] = 3
    x[::10, 0] = np.nan
    return x


@pytest.mark.parametrize(
    "learner",
    [
        {"algorithm": "c45", "pruning": "none", "min_leaf": 0.5},
        {"algorithm": "c45", "splits": "binary", "pruning": "none", "laplace": True},
        {"algorithm": "cart", "pruning": "none"},
        {"algorithm": "chaid", "significance": 1},
        {"algorithm": "tree", "max_depth": 0},
    ],
)
def test_same_labels_whatever_the_names(run, learner):
    table = replace(mixed_table(rows=400), schema=AWKWARD)
    table.y[::4] = np.arange(100) % 3
    model, x = fit(table, **learner), rows_with_gaps()
    assert run(model, x) == labels(model, x)


def test_same_numbers(run):
    model, x = fit(mixed_table("regression"), "cart", pruning="none"), rows_with_gaps()
    assert list(map(float, run(model, x))) == pytest.approx(model.predict(x)[:, 0], rel=1e-13)


@pytest.mark.parametrize("algorithm", ["c45", "cart"])
@pytest.mark.parametrize(
    ("column", "cells"),
    [
        (Column("x"), 0.1 * np.arange(1, 5)),
        (Column("x"), 1 + 1e-12 * np.arange(4)),
        (Column("x"), -1e25 * np.arange(4)),
        (Column("x", "date"), 86_400.0 * np.arange(4)),
        (Column("x", "date"), 43_200.0 * np.arange(4)),
        (Column("x", "date"), 1.7e9 + np.arange(4)),
    ],
)
def test_a_value_on_the_cut_falls_on_the_same_side(run, algorithm, column, cells):
    table = table_of(np.repeat(cells, 20), np.repeat([0, 1, 0, 1], 20), [column])
    model = fit(table, algorithm, pruning="none")
    assert run(model, cells[:, np.newaxis]) == ["c0", "c1", "c0", "c1"]


def test_null_is_shared_among_the_branches_though_the_heaviest_disagrees(run):
    model = fit(counted_table([[4, 0], [0, 5], [4, 0]]), "c45")
    assert run(model, np.array([[np.nan], [1]])) == ["c0", "c1"]


@pytest.mark.parametrize("y", [[1, 0, 0, 0, 1], [0, 0, 0, 0, 1]])
def test_null_follows_a_side_that_was_learnt_for_it(run, y):
    table = table_of([1, 2, 3, 4, np.nan], y)
    assert run(fit(table, "stump"), table.x) == [f"c{code}" for code in y]


def test_a_tree_deeper_than_sqlite_can_nest(run):
    table = table_of(np.arange(1200), np.arange(1200) % 2)
    model = fit(table, "cart", pruning="none", min_leaf=1)
    assert model.size()["depth"] > 1000
    assert run(model, table.x[::7]) == labels(model, table.x[::7])


def test_a_forest_is_refused():
    with pytest.raises(InvalidInput, match="single tree"):
        fit(mixed_table(), "random_forest", trees=2).sql()
