"""Each database gives the service's probabilities and labels."""

import sqlite3

import numpy as np
import pytest

from pukeko.export.formats import write_sql
from pukeko.export.sql import trees
from pukeko.export.sql.dialects import DIALECTS
from tests.data import fit
from tests.export.made import (
    SHARED,
    SHARED_FOR_NUMBERS,
    awkward_model,
    awkward_table,
    shop_model,
    shop_table,
)
from tests.export.rows import as_columns, hard_cells, service_answers
from tests.learners.trees.tables import table_of


def assert_agrees(database, model, x, labels_too=True):
    columns = as_columns(model.schema.features, x)
    outputs, labels = service_answers(model, columns)
    database.store_rows(model.schema.features, columns)
    numbers = database.predict(model, model.schema.classes[-1] if labels else None)
    assert numbers == pytest.approx(outputs[:, -1], rel=1e-9, abs=1e-9)
    if labels and labels_too:
        assert database.predict(model) == labels


@pytest.mark.parametrize("name", SHARED)
def test_classes(database, name):
    model = awkward_model(name)
    # DuckDB plans slowly, and its labels come from probabilities as the others' do.
    labels_too = database.engine != "duckdb" or name == "costs"
    assert_agrees(database, model, hard_cells(model, awkward_table().x[:20]), labels_too)


@pytest.mark.parametrize("name", SHARED_FOR_NUMBERS)
def test_numbers(database, name):
    model = awkward_model(name, "regression")
    assert_agrees(database, model, hard_cells(model, awkward_table().x[:20]))


def test_dates_and_many_categories(database):
    model = shop_model("logistic")
    made = " ".join(column.name for column in model.inner.schema.features)
    for name in ("score(shop)", "score(postcode)", "score(shop, ", "calendar_day(", "days("):
        assert name in made
    assert_agrees(database, model, hard_cells(model, shop_table().x[:60]), labels_too=False)


@pytest.mark.parametrize("name", ["logistic", "naive bayes", "kernel bayes", "sigmoid"])
def test_extreme_numbers_neither_overflow_nor_underflow(pg, sqlite, name):
    x = awkward_table().x[:12].copy()
    x[:, 0] = [
        sign * size for size in (1e-320, 1e-200, 40, 1e5, 1e100, 1.7e308) for sign in (1, -1)
    ]
    for database in (pg, sqlite):
        assert_agrees(database, awkward_model(name), x, labels_too=False)


def test_a_query_may_have_parameters_of_its_own(pg):
    model = shop_model("forest")
    pg.store_rows(model.schema.features, as_columns(model.schema.features, shop_table().x[:2]))
    for dialect in ("postgres", None):
        query = f"SELECT {write_sql(model, dialect)} FROM t WHERE place_of_row = %s"
        assert pg.execute(query, [1]).fetchall() in ([("no",)], [("yes",)])


def test_a_booster_that_is_too_large_to_write_out_is_walked(sqlite, monkeypatch):
    monkeypatch.setattr(trees, "MAX_FORKS_WRITTEN", 0)
    model = awkward_model("booster")
    assert "RECURSIVE" in write_sql(model)
    assert_agrees(sqlite, model, hard_cells(model, awkward_table().x[:20]))


def test_the_deepest_case_fits_sqlites_parser_within_a_query(sqlite):
    bits = np.arange(128)[:, np.newaxis] >> np.arange(7) & 1
    table = table_of(bits, bits @ np.linspace(1, 2, 7), classes=0)
    options = {"rounds": 1, "max_leaves": 128, "min_leaf": 1, "l2": 0, "row_share": 1}
    model = fit(table, "gradient_boosting", feature_share=1, **options)
    assert model.size()["leaves"] == 128 and "RECURSIVE" not in (sql := write_sql(model, "sqlite"))
    sqlite.store_rows(model.schema.features, as_columns(model.schema.features, table.x))
    assert sqlite.answers(f"(SELECT (SELECT {sql}))") == pytest.approx(model.predict(table.x)[:, 0])


def test_more_trees_than_an_expression_can_be_deep(database):
    table = table_of(np.arange(40.0), np.arange(40) % 3 == 0)
    model = fit(table, "gradient_boosting", rounds=1100, max_leaves=2, early_stopping=False)
    assert_agrees(database, model, table.x[:5], labels_too=False)


def test_a_tie_in_a_shared_row_is_settled_as_the_model_does(database):
    table = awkward_table()
    model = fit(table, "cart", pruning="none", min_leaf=1)
    x = np.full((1, 6), np.nan)
    assert model.predict(x)[0] == pytest.approx([1 / 3] * 3)
    assert database.predict_cells(model, x, "1") == [model.predict(x)[0, 1]]


def test_postgres_does_not_compile_a_long_expression(pg):
    model = awkward_model("booster")
    pg.store_rows(model.schema.features, as_columns(model.schema.features, awkward_table().x))
    for dialect in ("postgres", None):
        ((plans,),) = pg.execute(f"EXPLAIN (FORMAT JSON) SELECT {write_sql(model, dialect)} FROM t")
        # At a hundred thousand it would.
        assert plans[0]["Plan"]["Total Cost"] / plans[0]["Plan"]["Plan Rows"] * 100_000 < 100_000


@pytest.mark.parametrize("name", ["kernel bayes", "sigmoid", "ecoc"])
def test_sqlite_needs_no_mathematical_functions(name):
    model, called = awkward_model(name), set()
    connection = sqlite3.connect(":memory:")
    names = ", ".join(DIALECTS[None].name(column.name) for column in model.schema.features)
    connection.execute(f"CREATE TABLE t ({names})")
    connection.set_authorizer(lambda _, __, name, *___: called.add(name) or sqlite3.SQLITE_OK)
    connection.execute(f"SELECT {write_sql(model, 'sqlite')} FROM t")
    connection.close()
    assert "substr" in called and called.isdisjoint({"exp", "ln", "log", "pow", "floor", "sqrt"})


def test_sqlite_reads_every_cut_exactly(sqlite):
    numbers = np.random.default_rng(0).normal(size=20_000).round(6) * 10.0 ** np.arange(
        -2, 3
    ).repeat(4000)
    rows = ",".join(f"({DIALECTS['sqlite'].number(number)})" for number in numbers.tolist())
    assert [own for (own,) in sqlite.execute(f"VALUES {rows}")] == numbers.tolist()
