"""The SQL of a rule model gives the model's labels, in real databases."""

from datetime import datetime

import numpy as np
import pytest

from pukeko.learners.rules.assembly import Rule, ordered_rules, voting_rules
from pukeko.models.rules.condition import Condition, is_missing, one_of
from pukeko.table import Column, Schema, Table
from tests.data import fit
from tests.export.rows import as_columns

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


def labels_from_sql(database, model, x, spell_date=datetime.isoformat):
    columns = as_columns(SCHEMA.features, x)
    date = SCHEMA.features[2].name
    columns[date] = [moment and spell_date(moment) for moment in columns[date]]
    database.store_rows(SCHEMA.features, columns)
    return database.predict(model)


def labels_from_model(model, x):
    seen = np.where((SCHEMA.levels > 0) & (x >= SCHEMA.levels), np.nan, x)
    return [SCHEMA.classes[code] for code in model.choose(model.predict(seen))]


def rows_with_gaps():
    x = awkward_table(1, missing=0.15).x[:200]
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


@pytest.mark.parametrize("spell", [str, lambda moment: moment.date().isoformat()])
def test_dates_as_sqlite_may_hold_them(sqlite, spell):
    rule, x = Rule([Condition(2, 19_004 * DAY, 19_009 * DAY)], 2), rows_with_gaps()
    model = ordered_rules(awkward_table(0, missing=0.1), [rule], default=0)
    assert labels_from_sql(sqlite, model, x, spell) == labels_from_model(model, x)


def test_every_kind_of_condition(database):
    table, x = awkward_table(0, missing=0.1), rows_with_gaps()
    database.store_rows(SCHEMA.features, as_columns(SCHEMA.features, x))
    for condition in [
        *(is_missing(feature) for feature in range(4)),
        *(one_of(1, codes, missing) for codes in ([4], [0, 2], range(5)) for missing in (0, 1)),
        *(Condition(0, *ends, missing=missing) for ends in ((), (-0.3, 0.7)) for missing in (0, 1)),
        Condition(2, 19_004 * DAY, 19_009 * DAY),
    ]:
        model = ordered_rules(table, [Rule([condition], 2)], default=0)
        assert database.predict(model) == labels_from_model(model, x), condition


@pytest.mark.parametrize("build", [ordered_rules, voting_rules])
def test_over_a_thousand_rules_are_within_the_databases_limits(database, build):
    table = awkward_table(0, missing=0)
    rules = [Rule([Condition(0, at / 1000, (at + 1) / 1000)], at % 3) for at in range(-550, 550)]
    model = build(table, rules, 0)
    assert labels_from_sql(database, model, table.x[:20]) == labels_from_model(model, table.x[:20])
