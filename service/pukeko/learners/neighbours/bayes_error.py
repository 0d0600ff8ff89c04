"""Bounds on the least error that any classifier can reach: Cover and Hart, 1967."""

import numpy as np
from pydantic import BaseModel, Field

from pukeko.errors import InvalidInput, quoted
from pukeko.learners.neighbours.knn import fit_space
from pukeko.models.neighbours.model import Neighbours
from pukeko.table import Table

MAX_ROWS = 50_000
MAX_CELLS = 2_000_000
MAX_GAPS = 2_000_000_000
MIN_ROWS = 200


class BayesError(BaseModel):
    """The least error rate that these features allow, bounded by the nearest neighbour's.

    The bounds are exact for endless rows. With few rows or many idle features both run high.
    """

    low: float = Field(description="The least that the nearest neighbour's error allows.")
    high: float = Field(
        description="The nearest neighbour's error, or the commonest class's if that is less."
    )
    nearest_neighbour_error: float = Field(description="With each row left out in turn.")
    rows: int = Field(description="How many rows were tested: a sample, for a large table.")


def estimate_bayes_error(table: Table) -> BayesError:
    if not table.schema.classes:
        raise InvalidInput(
            "wrong_task",
            f"The Bayes error needs classes, and {quoted(table.schema.target.name)} is a number.",
        )
    if len(table) < 2:
        raise InvalidInput("too_few_rows", "The Bayes error needs at least two rows.")
    majority_error = 1 - table.class_weights.max() / table.class_weights.sum()
    classes = max(int(np.count_nonzero(table.class_weights)), 2)

    rng = np.random.default_rng(0)
    kept = min(len(table), MAX_ROWS, max(MAX_CELLS // table.x.shape[1], MIN_ROWS))
    table = table.take(np.sort(rng.choice(len(table), kept, replace=False)))
    size = min(kept, max(MAX_GAPS // table.x.size, MIN_ROWS))
    tested = rng.choice(kept, size, replace=False).astype(np.int32)
    model = Neighbours(table.schema, table.x, table.y, table.weights, fit_space(table), k=1)
    # Tied neighbours count by their shares, as if one of them were drawn.
    agreement = model.predict_left_out(tested)[np.arange(size), table.labels[tested]]
    error = float(np.average(1 - agreement, weights=table.weights[tested]))

    worst = (classes - 1) / classes
    high = min(error, majority_error)
    low = min(worst * (1 - np.sqrt(max(1 - error / worst, 0))), high)
    return BayesError(low=low, high=high, nearest_neighbour_error=error, rows=size)
