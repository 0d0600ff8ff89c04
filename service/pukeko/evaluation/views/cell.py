"""The rows behind one cell of a confusion matrix, and how they add up to its figure."""

import numpy as np
from pydantic import BaseModel, Field

from pukeko.evaluation.held_out import HeldOut
from pukeko.metrics.measures import tally
from pukeko.table.cells.reader import class_index


class CellRow(BaseModel):
    row: int = Field(description="Its place in the dataset, counted from 0.")
    weight: int | float
    tests: int = Field(description="How many times it was tested.")
    times: int = Field(description="How many of those gave this answer.")
    counts_as: int | float = Field(description="What it adds to `total`.")
    probability: float | None = Field(
        description="The mean that this answer had, those times. Null where none were given."
    )


class Cell(BaseModel):
    total: int | float = Field(description="The matrix's figure: by weight, averaged over repeats.")
    rows: int = Field(description="How many different rows make it up.")
    items: list[CellRow] = Field(description="In file order.")
    next: str | None = Field(description="Give this as `after` for the next page.")


def cell(held: HeldOut, actual: str, predicted: str, limit: int = 100, after: int = -1) -> Cell:
    held.require_classes("A confusion matrix")
    is_class, said = class_index(held.classes, actual), class_index(held.classes, predicted)
    found = np.flatnonzero((held.codes == is_class) & (held.label == said))
    rows, first, place, times = np.unique(
        held.row[found], return_index=True, return_inverse=True, return_counts=True
    )
    amounts = np.bincount(place, held.pooled_weight[found])
    chances = np.bincount(place, held.outputs[found, said]) / times
    tests, start = np.bincount(held.row), int(np.count_nonzero(rows <= after))
    items = [
        CellRow(
            row=rows[at],
            weight=tally(held.weight[found[first[at]]]),
            tests=tests[rows[at]],
            times=times[at],
            counts_as=tally(amounts[at]),
            probability=chances[at] if held.has_probabilities else None,
        )
        for at in range(start, min(start + limit, len(rows)))
    ]
    following = str(items[-1].row) if start + limit < len(rows) else None
    return Cell(total=tally(amounts.sum()), rows=len(rows), items=items, next=following)
