"""Small invented tables, for checking learners and for compiling their kernels."""

import numpy as np

from pukeko.arrays import Floats
from pukeko.table.reading import Reading
from pukeko.table.schema import DERIVATIONS, Column, Schema, Task
from pukeko.table.table import Table
from pukeko.table.texts import set_texts_aside, with_texts

_FEATURES = (
    Column("length", reading=Reading(decimal=",", missing=("999",))),
    Column("colour", "nominal", ("red", "green", "blue", "never seen")),
    Column("noise"),
    Column("size", "nominal", ("small", "medium", "large"), ordered=True),
    Column('it\'s <"odd"> \\N', "nominal", ("a'b", '<b>"c"</b>')),
    Column("day", "date"),
)


def mixed_table(task: Task = "classification", rows: int = 120, classes: int = 3) -> Table:
    """Every type of column, with missing values. The target follows `length` and `colour`."""
    rng = np.random.default_rng(0)
    x = np.column_stack(
        [
            rng.normal(size=rows).round(2),
            rng.integers(3, size=rows),
            rng.uniform(100, 200, size=rows),
            rng.integers(3, size=rows),
            rng.integers(2, size=rows),
            rng.integers(19_000, 20_000, size=rows) * 86_400.0,
        ]
    )
    y = 2 * x[:, 0] + (x[:, 1] == 1) + rng.normal(scale=0.1, size=rows)
    x[rng.random(x.shape) < 0.04] = np.nan
    target, y = _target(task, y, classes)
    return Table(Schema(_FEATURES, target), x, y, np.ones(rows))


def business_table(task: Task = "classification", rows: int = 200, classes: int = 2) -> Table:
    """Dates, many categories and text. The target follows a word, a shop and the weekend."""
    rng = np.random.default_rng(0)
    words = ["refund", "fine", "parcel", "late", "thanks", "again", "box", "very"]
    notes = tuple(" ".join(rng.choice(words, 4)) + f" {row}" for row in range(rows))
    shops, days = rng.integers(40, size=rows), rng.integers(19_000, 20_000, size=rows)
    columns = (
        Column("note", "text", notes),
        Column("shop", "nominal", tuple(f"shop {code}" for code in range(40))),
        Column("ordered", "date"),
        Column("shipped", "date"),
    )
    shipped = days + rng.integers(10, size=rows)
    x = np.column_stack([np.arange(rows), shops, days * 86_400.0, shipped * 86_400.0])
    y = (
        2.0 * np.array(["refund" in note for note in notes])
        + 2 * (shops % 2)
        + ((days + 3) % 7 > 4)
    )
    x[rng.random(x.shape) < 0.04] = np.nan
    features, texts = set_texts_aside(columns)
    x = with_texts(x, texts)
    target, y = _target(task, y + rng.normal(scale=0.1, size=rows), classes)
    return Table(Schema(features, target), x, y, np.ones(rows), derive=DERIVATIONS)


def _target(task: Task, y: Floats, classes: int) -> tuple[Column, Floats]:
    if task == "regression":
        return Column("outcome"), y
    codes = np.digitize(y, np.quantile(y, np.arange(1, classes) / classes)).astype(np.float64)
    return Column("outcome", "nominal", tuple(f"class {code}" for code in range(classes))), codes
