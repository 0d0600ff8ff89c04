"""How much memory a fit will take, so that one that cannot be done is refused beforehand."""

from dataclasses import replace

from pukeko.learners.learner import Learner
from pukeko.table import Table
from pukeko.table.lazy import as_lazy, in_memory

# Fewer cells are quicker to hold than to read again and again.
MIN_CELLS_LEFT_IN_STORE = 30_000_000


def stays_in_store(learner: Learner, table: Table) -> bool:
    return learner.reads_by_column() and table.x.size >= MIN_CELLS_LEFT_IN_STORE


def loaded_for(learner: Learner, table: Table) -> Table:
    """Return the table with its features in memory, unless the learner can do without that."""
    if as_lazy(table.x) is None or stays_in_store(learner, table):
        return table
    return replace(table, x=in_memory(table.x))
