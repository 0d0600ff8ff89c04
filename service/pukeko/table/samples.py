"""Small invented tables, for checking learners and for compiling their kernels."""

import numpy as np

from pukeko.table.reading import Reading
from pukeko.table.schema import Column, Schema, Task
from pukeko.table.table import Table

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
    target = Column("outcome")
    if task == "classification":
        y = np.digitize(y, np.quantile(y, np.arange(1, classes) / classes)).astype(np.float64)
        target = Column("outcome", "nominal", tuple(f"class {code}" for code in range(classes)))
    return Table(Schema(_FEATURES, target), x, y, np.ones(rows))
