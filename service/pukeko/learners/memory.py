"""How much memory a fit will take, so that one that cannot be done is refused beforehand."""

import math
from contextvars import ContextVar
from dataclasses import replace

from pukeko.errors import TooLarge
from pukeko.features.derived.category_choice import has_many_values
from pukeko.learners.learner import Learner
from pukeko.learners.model_size import growths
from pukeko.table import Table
from pukeko.table.lazy import as_lazy, in_memory

# What a worker may hold. Whoever runs tasks sets it, where it is known.
memory_limit: ContextVar[float] = ContextVar("memory_limit", default=math.inf)

# Fewer cells are quicker to hold than to read again and again.
MIN_CELLS_LEFT_IN_STORE = 30_000_000
# A worker with its libraries, and a row's target, weight, place in a split and hash.
IDLE_BYTES, ROW_BYTES = 350_000_000, 60
# A learner that reads by column holds a few columns, and some numbers for each class.
BYTES_FOR_COLUMNS, BYTES_FOR_A_CLASS = 50, 24
# How many more copies of a number, and of a category, a fit holds at its peak, besides those of the
# learners inside it. They go by algorithm, or else by family, as `bench.fit_memory` measures them.
_COPIES = {
    "trees": (4.8, 2.2),
    "cart": (6.1, 3.2),
    "oblique_tree": (6.1, 2.9),
    "chaid": (2.8, 2.3),
    "stump": (2.7, 1.2),
    "rules": (5, 3.5),
    "part": (6.5, 1.5),
    "fuzzy_rules": (7, 5.2),
    "ripper": (2.4, 1.5),
    "one_r": (1.9, 1.1),
    "zero_r": (0, 0),
    "bayes": (5, 3),
    "neighbours": (4, 4),
    "linear": (2.9, 1.9),
    "svm": (4, 4),
    "neural": (4.8, 4.8),
    "embedding_mlp": (2.3, 2.9),
    "ensembles": (0.2, 0.6),
    "random_forest": (1.8, 1.3),
    "extra_trees": (2, 1.8),
    "wrappers": (0.2, 0.6),
    "auto": (4, 4.5),
}
_COPIES_OF_A_PLUG_IN, _COPIES_BY_COLUMN = (1, 1), (0.15, 0.15)
# A model is held as it was grown, as its archive, and as drafts that tell which exports it has.
COPIES_OF_A_MODEL = 4
# An estimate may be out by this factor, either way.
MARGIN = 1.25


def loaded_for(learner: Learner, table: Table) -> Table:
    """Return the table with its features in memory, unless the learner can do without that.

    Raise if the fit would pass the memory limit.
    """
    _require_memory(learner, table)
    if as_lazy(table.x) is None or _stays_in_store(learner, table):
        return table
    return replace(table, x=in_memory(table.x))


def bytes_for_each_row(learner: Learner, table: Table) -> float:
    features, classes = table.schema.features, len(table.schema.classes)
    # The fewest that are made of any such column that matters.
    derived = sum(f.type in ("date", "text") or has_many_values(f) for f in features)
    derived *= bool(table.derive)
    categories = len(table.schema.nominal)
    working = 8 * _copies(learner, (len(features) + derived - categories, categories))
    if _stays_in_store(learner, table):
        outputs = classes if classes > 2 else 1
        return ROW_BYTES + working + 8 * derived + BYTES_FOR_COLUMNS + BYTES_FOR_A_CLASS * outputs
    return ROW_BYTES + working + 8 * (len(features) * (1 + bool(derived)) + derived)


def _stays_in_store(learner: Learner, table: Table) -> bool:
    return learner.reads_by_column() and table.x.size >= MIN_CELLS_LEFT_IN_STORE


def _copies(learner: Learner, counts: tuple[int, int]) -> float:
    """Return how many floats it holds for a row of so many numbers and categories."""
    own: tuple[float, float] = _COPIES_OF_A_PLUG_IN
    if learner.reads_by_column():
        own = _COPIES_BY_COLUMN
    elif type(learner).__module__.startswith("pukeko.learners."):
        own = _COPIES.get(learner.algorithm, _COPIES[learner.family])
    inner = max((_copies(each, counts) for each in learner.inner_learners()), default=0)
    return own[0] * counts[0] + own[1] * counts[1] + inner


def _require_memory(learner: Learner, table: Table) -> None:
    limit, each = memory_limit.get(), bytes_for_each_row(learner, table)
    if limit == math.inf:
        return
    room, parts = max(limit - IDLE_BYTES, limit / 2), [*growths(learner, table)]

    def need(rows: float) -> float:
        return rows * each + COPIES_OF_A_MODEL * sum(part.at(rows) for part in parts)

    if need(len(table)) <= room * MARGIN:
        return
    fitting = float(len(table))
    while fitting > 1 and need(fitting) > room / MARGIN:
        fitting *= 0.98
    fitting = float(f"{fitting:.2g}")
    instead = "" if learner.reads_by_column() else "use gradient_boosting or naive_bayes, "
    instead = "ask for a smaller ensemble, " * bool(parts) + instead
    raise TooLarge(
        "too_large_for_memory",
        f"{learner.algorithm} would need about {(IDLE_BYTES + need(len(table))) / 1e9:,.1f} GB "
        f"for these {len(table):,} rows of {table.x.shape[1]:,} columns, and a worker may hold "
        f"{limit / 1e9:,.1f} GB. About {fitting:,.0f} rows would fit. Train on a part of the "
        f"dataset, {instead}or have the server's PUKEKO_TASK_MEMORY_BYTES raised.",
    )
