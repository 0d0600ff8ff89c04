"""The SQL of a rule model gives the model's labels, in real databases."""

from datetime import datetime

import numpy as np
import pytest
from sqlalchemy import create_engine

from pukeko.errors import InvalidInput
from pukeko.learners.rules.assembly import Rule, ordered_rules, voting_rules
from pukeko.models.rules.condition import Condition, is_missing, one_of
from pukeko.table import Column, Schema, Table
from tests.data import fit

DAY = 86_400.0
SCHEMA = Schema(
    (
        Column('x"; DROP TABLE t; --'),
        Column("select", "nominal", ("it's", '"; --', "a\\b */", "50% :x ?", "Ünï\ncode")),
        Column("when */ 100%", "date"),
        Column("column1", "nominal", ("1", "2", "NULL")),
    ),
    Column("y", "nominal", ("o'clock", "1", "'); --")),
)


def awkward_table(seed, missing):
    rng = np.random.default_rng(seed)
    numbers, days = rng.integers(-20, 20, 400) / 10, rng.integers(19_000, 19_020, 400)
    x = np.column_stack([numbers, rng.integers(5, size=400), days * DAY, rng.integers(3, size=400)])
    y = ((numbers > 0.3) * 1 + (x[:, 1] % 2) + (days > 19_011) + (x[:, 3] == 2)) % 3
    y = np.where(numbers < -1, 0, np.where(days < 19_003, 1, np.where(x[:, 1] == 2, 2, y)))
    x[rng.random(x.shape) < missing] = np.nan
    return Table(SCHEMA, x, y.astype(float), np.ones(400))


@pytest.fixture(scope="module")
def database(new_database):
    engine = create_engine(new_database())
    connection = engine.raw_connection()
    yield engine.dialect.name, connection
    connection.close()
    engine.dispose()


def labels_from_sql(database, model, x, spell_date=lambda moment: moment.isoformat()):
    """A code past a column's last is a category that the model has never seen."""
    dialect, connection = database
    types = {"numeric": "double precision", "nominal": "text", "date": "timestamp"}
    names = ", ".join(
        '"{}" {}'.format(c.name.replace('"', '""'), types[c.type]) for c in SCHEMA.features
    )

    def stored(column, cell):
        if np.isnan(cell):
            return None
        if column.type == "date":
            return spell_date(datetime.fromisoformat(column.label(cell)))
        return (*column.values, "unseen")[int(cell)] if column.is_coded else cell

    marks = ", ".join(["?" if dialect == "sqlite" else "%s"] * 5)
    rows = [(at, *map(stored, SCHEMA.features, row)) for at, row in enumerate(x.tolist())]
    cursor = connection.cursor()
    try:
        cursor.execute("DROP TABLE IF EXISTS t")
        cursor.execute(f"CREATE TABLE t (place integer, {names})")
        cursor.executemany(f"INSERT INTO t VALUES ({marks})", rows)
        cursor.execute(f"SELECT {model.sql()} FROM t ORDER BY place")
        return [label for (label,) in cursor.fetchall()]
    finally:
        connection.rollback()


def labels_from_model(model, x):
    seen = np.where((SCHEMA.levels > 0) & (x >= SCHEMA.levels), np.nan, x)
    return [SCHEMA.classes[code] for code in model.choose(model.predict(seen))]


def rows_with_gaps():
    x = awkward_table(1, missing=0.15).x
    x[::9, 1], x[::11, 3] = 5, 3
    return x


@pytest.mark.parametrize(
    "learner",
    [
        *({"algorithm": name} for name in ("zero_r", "one_r", "ripper", "c45_rules", "covering")),
        *({"algorithm": name} for name in ("part", "cba", "rough_set", "genetic_rules")),
        {"algorithm": "covering", "ordered": False},
        {"algorithm": "discretized", "base": {"algorithm": "part"}},
        {"algorithm": "covering", "ordered": False, "votes": "equal"},
        {"algorithm": "discretized", "method": "equal_depth", "base": {"algorithm": "ripper"}},
        {"algorithm": "discretized", "base": {"algorithm": "covering", "ordered": False}},
    ],
    ids=lambda learner: "-".join(map(str, learner.values())),
)
def test_every_row_gets_the_models_label(database, learner):
    model, x = fit(awkward_table(0, missing=0.05), **learner), rows_with_gaps()
    expected = labels_from_model(model, x)
    assert labels_from_sql(database, model, x) == expected
    assert len(set(expected)) > 1 or learner["algorithm"] == "zero_r"


@pytest.mark.parametrize(
    "spell", [datetime.isoformat, str, lambda moment: moment.date().isoformat()]
)
def test_every_kind_of_condition(database, spell):
    table, x = awkward_table(0, missing=0.1), rows_with_gaps()
    for condition in [
        *(is_missing(feature) for feature in range(4)),
        *(one_of(1, codes, missing) for codes in ([4], [0, 2], range(5)) for missing in (0, 1)),
        *(Condition(0, *ends, missing=missing) for ends in ((), (-0.3, 0.7)) for missing in (0, 1)),
        Condition(2, 19_004 * DAY, 19_009 * DAY),
    ]:
        model = ordered_rules(table, [Rule([condition], 2)], default=0)
        assert labels_from_sql(database, model, x, spell) == labels_from_model(model, x), condition


@pytest.mark.parametrize("build", [ordered_rules, voting_rules])
def test_thousands_of_rules_are_within_the_databases_limits(database, build):
    table = awkward_table(0, missing=0)
    rules = [Rule([Condition(0, at / 1000, (at + 1) / 1000)], at % 3) for at in range(-1200, 1200)]
    model = build(table, rules, 0)
    assert labels_from_sql(database, model, table.x[:20]) == labels_from_model(model, table.x[:20])


def test_fuzzy_rules_have_no_sql():
    with pytest.raises(InvalidInput, match="crisp rules"):
        fit(awkward_table(0, missing=0), "fuzzy_rules").sql()
