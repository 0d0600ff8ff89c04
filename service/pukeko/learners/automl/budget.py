"""How much of a table, and how many folds, `auto` takes on in the time that it has.

These go by the table's size and not by the clock, since they are needed before anything has run.
"""

from dataclasses import replace

import numpy as np

from pukeko.learners.bagged import Folds
from pukeko.table import Table
from pukeko.table.folds import rows_where
from pukeko.table.texts import text_lengths, texts_in, with_only_its_texts

# Deriving features and binning cannot be interrupted. At these rates they take about a third.
CELLS_PER_SECOND, CHARACTERS_PER_CELL = 1_500_000, 1.5
MIN_ROWS_SAMPLED = 1000
# At this rate a small sentence model takes about half the time.
CHARACTERS_EMBEDDED_PER_SECOND = 10_000
# Up to this, five folds of a booster and of a network have time to settle.
CELLS_FOR_FOLDS_PER_SECOND = 60_000
# A row costs this much even with no features.
CELLS_PER_ROW = 8
MIN_ROWS_FOR_HOLDOUT = 2000


def sample_within(table: Table, seconds: float, rng: np.random.Generator) -> Table:
    """Return the table or, if it is too large to start on in time, some of its rows."""
    share = CELLS_PER_SECOND * seconds / (table.x.size + _characters(table) / CHARACTERS_PER_CELL)
    rows = max(int(share * len(table)), MIN_ROWS_SAMPLED)
    if rows >= len(table):
        return table
    sample = table.sample(rows_where(rng.permutation(len(table)) < rows))
    return replace(sample, x=with_only_its_texts(sample.x))


def folds_within(table: Table, seconds: float, rng: np.random.Generator) -> Folds:
    """Return five folds or, if there is not time for them, one holdout. seconds: of all cores."""
    cells = len(table) * (table.x.shape[1] + CELLS_PER_ROW) * max(table.schema.outputs - 1, 1)
    if len(table) < MIN_ROWS_FOR_HOLDOUT or cells <= CELLS_FOR_FOLDS_PER_SECOND * seconds:
        return Folds.cross(table, rng)
    return Folds.holdout(table, rng, share=0.15)


def can_embed_within(table: Table, seconds: float) -> bool:
    return _characters(table) <= CHARACTERS_EMBEDDED_PER_SECOND * seconds


def _characters(table: Table) -> float:
    return float(sum(text_lengths(table.x, feature).sum() for feature in texts_in(table.x)))
