"""How much each feature, taken alone, says about the class."""

import numpy as np
from pydantic import BaseModel, Field
from scipy.special import chdtrc, entr

from pukeko.arrays import Floats
from pukeko.errors import InvalidInput, quoted
from pukeko.features.class_cuts import best_gain_place
from pukeko.features.discretizers import (
    SortedColumn,
    binned_column,
    cross_weights,
    find_cuts,
    midpoint,
    sorted_columns,
)
from pukeko.table.schema import Schema
from pukeko.table.table import Table

TARGET_BANDS = 4


class AttributeScore(BaseModel):
    """One split on a feature: a branch per category, or two at a number's best cut."""

    name: str
    gain: float = Field(
        description="Information gain in bits, times the share of rows whose value is known."
    )
    gain_ratio: float | None = Field(
        description="Gain over the entropy of the branch sizes, with missing values as one more "
        "branch. Null where there is only one branch."
    )
    gini: float = Field(description="The fall in Gini impurity, scaled like the gain.")
    chi_square: float = Field(description="Pearson's statistic, on rows whose value is known.")
    p_value: float | None = Field(
        description="Of `chi_square`, unadjusted, and so optimistic for a chosen cut."
    )
    cut: float | str | None = Field(description="For a number or a date, the cut of best gain.")


def with_banded_target(table: Table) -> Table:
    """The table with its numeric target cut into classes of about as many rows each."""
    target, order = table.schema.target, np.argsort(table.y)
    no_labels = np.zeros(len(table), dtype=np.int32)
    cells = SortedColumn(target, table.y[order], no_labels, table.weights[order], 1)
    cuts = find_cuts(cells, "equal_depth", TARGET_BANDS)
    if not len(cuts):  # Nearly all rows have the greatest value.
        cuts = np.unique(table.y)[-2:-1]
    schema = Schema(table.schema.features, binned_column(target, cuts))
    return Table(schema, table.x, np.searchsorted(cuts, table.y).astype(np.float64), table.weights)


def score_attributes(table: Table) -> list[AttributeScore]:
    """A score for each feature, in column order."""
    schema = table.schema
    if not schema.classes:
        raise InvalidInput(
            "wrong_task",
            f"Attributes are scored against classes, and {quoted(schema.target.name)} is a "
            "number. Name a nominal column in 'target', or discretize this one first.",
        )
    total = float(table.weights.sum())
    numeric = sorted_columns(table)
    scores = []
    for column, cells in zip(schema.features, table.columns, strict=True):
        if column.is_coded:
            known = ~np.isnan(cells)
            codes, labels = cells[known].astype(np.int32), table.labels[known]
            levels, classes = len(column.values), len(schema.classes)
            counts, cut = cross_weights(codes, levels, labels, classes, table.weights[known]), None
        else:
            counts, cut = _best_split(next(numeric))
        scores.append(_score(column.name, counts, total, cut))
    return scores


def _best_split(cells: SortedColumn) -> tuple[Floats, float | str | None]:
    place = best_gain_place(cells.values, cells.labels, cells.weights, cells.classes)
    sides = (np.arange(len(cells.values)) >= place).astype(np.int32)
    counts = cross_weights(sides, 2, cells.labels, cells.classes, cells.weights)
    cut = midpoint(cells.values[place - 1], cells.values[place]) if place else np.nan
    return counts, cells.column.to_json(cut)


def _score(name: str, counts: Floats, total: float, cut: float | str | None) -> AttributeScore:
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    if len(counts) < 2:
        return AttributeScore(
            name=name, gain=0, gain_ratio=None, gini=0, chi_square=0, p_value=None, cut=None
        )
    sizes, classes, known = counts.sum(axis=1), counts.sum(axis=0), counts.sum()
    within, overall = counts / sizes[:, np.newaxis], classes / known
    gain = max(known * _entropy(overall) - sizes @ _entropy(within), 0) / total
    gini = max(sizes @ (within**2).sum(axis=1) - known * (overall**2).sum(), 0) / total
    chi_square = sizes @ ((within - overall) ** 2 / overall).sum(axis=1)
    freedom = (len(sizes) - 1) * (len(classes) - 1)
    return AttributeScore(
        name=name,
        gain=gain,
        gain_ratio=gain / _entropy(np.append(sizes, max(total - known, 0)) / total),
        gini=gini,
        chi_square=chi_square,
        p_value=chdtrc(freedom, chi_square) if freedom else None,
        cut=cut,
    )


def _entropy(shares: Floats) -> Floats:
    bits: Floats = entr(shares).sum(axis=-1) / np.log(2)
    return bits
