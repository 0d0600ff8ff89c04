"""Tables and models that the exports are tried on, each fitted once."""

from dataclasses import replace
from datetime import date, timedelta
from functools import cache
from typing import get_args

import numpy as np

from pukeko.features.derived.dates import DateParts, Part
from pukeko.features.derived.step import Derived
from pukeko.features.encoding import Encoding
from pukeko.models.linear.polynomial import Polynomial
from pukeko.models.wrappers.pipeline import Pipeline
from pukeko.table import Column, Schema, Table
from pukeko.table.samples import mixed_table
from pukeko.table.schema import EPOCH
from tests.data import fit
from tests.export.rows import AWKWARD

LOGISTIC, C45, BAYES = ({"algorithm": name} for name in ("logistic", "c45", "naive_bayes"))
COSTS = {a: {b: 9 if a == "1" else 1 for b in AWKWARD.classes if b != a} for a in AWKWARD.classes}
# What both formats hold.
SHARED = {
    "logistic": LOGISTIC,
    "naive bayes": BAYES,
    "kernel bayes": BAYES | {"numeric": "kernel"},
    "binned bayes": BAYES | {"numeric": "discretize", "smoothing": 0},
    "linear svm": {"algorithm": "svm", "kernel": "linear"},
    "smoothed tree": C45 | {"laplace": True, "pruning": "none"},
    "chaid": {"algorithm": "chaid", "significance": 1},
    "boosted c50": {"algorithm": "c50", "trials": 2},
    "c50 rules": {"algorithm": "c50", "rules": True},
    "part": {"algorithm": "part"},
    "voting rules": {"algorithm": "covering", "ordered": False},
    "forest": {"algorithm": "random_forest", "trees": 8},
    "forest of single values": {"algorithm": "extra_trees", "trees": 5, "splits": "one_value"},
    "booster": {"algorithm": "gradient_boosting", "rounds": 8},
    "adaboost": {"algorithm": "adaboost", "rounds": 2},
    "subspace": {"algorithm": "random_subspace", "base": BAYES, "rounds": 2},
    "stack": {"algorithm": "stacking", "members": [BAYES, LOGISTIC]},
    "sigmoid": {"algorithm": "calibrated", "base": BAYES, "method": "sigmoid"},
    "isotonic": {"algorithm": "calibrated", "base": BAYES, "method": "isotonic"},
    "costs": {"algorithm": "cost_sensitive", "base": BAYES, "costs": COSTS},
    "one_vs_rest": {"algorithm": "one_vs_rest", "base": BAYES},
    "ecoc": {"algorithm": "ecoc", "base": LOGISTIC},
    "one_vs_one": {"algorithm": "one_vs_one", "base": {"algorithm": "stump"}},
}
SHARED_FOR_NUMBERS = {
    "line": {"algorithm": "linear_regression"},
    "polynomial": {"algorithm": "linear_regression", "degree": 2, "ridge": 1},
    "forest": SHARED["forest"],
    "booster": SHARED["booster"],
}


@cache
def awkward_table(task="classification"):
    table = mixed_table(task)
    target = AWKWARD.target if task == "classification" else table.schema.target
    return replace(table, schema=replace(AWKWARD, target=target))


@cache
def awkward_model(name, task="classification"):
    learners = SHARED if task == "classification" else SHARED_FOR_NUMBERS
    return fit(awkward_table(task), **learners[name])


@cache
def shop_table():
    """Two dates, a postcode, and many shops, of which a blank one says much."""
    rng, rows = np.random.default_rng(0), 1500
    shops, codes = rng.integers(41, size=rows), rng.integers(40, size=rows)
    days, wait = rng.integers(19_000, 19_040, size=rows), rng.integers(10, size=rows)
    is_weekend = (days + 3) % 7 > 4
    y = (shops % 2 == is_weekend) + (shops % 3 == 1) + codes % 2 + (days % 3 == 0) + wait / 5
    x = np.column_stack([shops, codes * 7 - 70, days * 86_400.0, (days + wait) * 86_400.0 + 1e4])
    x[shops == 40, 0] = np.nan
    features = (
        Column("shop", "nominal", tuple(f"Shop {code}" for code in range(40))),
        Column("postcode"),
        Column("ordered", "date"),
        Column("shipped", "date"),
    )
    schema = Schema(features, Column("late", "nominal", ("no", "yes")))
    return Table(schema, x, 1.0 * (y > 2.5), np.ones(rows), derive=("dates", "categories"))


@cache
def shop_model(algorithm):
    return fit(shop_table(), **SHARED[algorithm])


@cache
def calendar_model():
    """Return a model that adds up every part of a date, some moments, and their sums by Python."""
    seconds = np.random.default_rng(0).uniform(-4e9, 8e9, 300).round(3)
    # The end of 29 February 2000, 1 March 2100, and a moment before 1970.
    seconds[:4] = 951_868_799.5, 951_868_800, 4_107_542_400, -0.001
    moments = [EPOCH + timedelta(seconds=own) for own in seconds]
    weights = np.array([1.0, 7, 90, 3000, 0.37, 0.011, 5, 0.003])
    parts = [
        (
            *(m.weekday(), m.month - 1, m.day, m.hour, m.timetuple().tm_yday),
            *(m.hour + m.minute / 60 + m.second / 3600, m.hour, (m.date() - date(1970, 1, 1)).days),
        )
        for m in moments
    ]
    schema = Schema((Column("x", "date"),), Column("y"))
    step = Derived(np.empty(0, np.int32), (DateParts((0,), get_args(Part), ordered=False),))
    inner = replace(schema, features=step.output_features(schema.features))
    return Pipeline(schema, _sum_of_cells(inner, weights), step), moments, np.array(parts) @ weights


def _sum_of_cells(schema, weights):
    """Return the linear model that multiplies each cell, a category's code too, by its weight."""
    levels, ones = schema.levels, np.ones(len(weights))
    starts = np.cumsum([0, *(levels + 1)], dtype=np.int32)
    columns = np.arange(starts[-1], dtype=np.int32)
    zeros = np.zeros(len(columns))
    encoding = Encoding(levels, 0 * ones, ones, starts, columns, zeros, zeros + 1)
    pairs = zip(levels, weights, strict=True)
    each = np.concatenate([np.arange(n + 1) * weight if n else [weight] for n, weight in pairs])
    return Polynomial(
        schema, encoding, columns[:0], columns[:, None], each, 0, 1, zeros, ones, 0, None
    )
