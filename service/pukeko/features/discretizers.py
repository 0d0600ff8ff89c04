"""Five ways to cut a numeric column into bins. A cell equal to a cut falls below it."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import chdtri

from pukeko.arrays import Floats, Ints
from pukeko.errors import InvalidInput, quoted
from pukeko.features.class_cuts import chi_merge_bins, mdl_places
from pukeko.io.raw import Typed, dataset_of, raw_table
from pukeko.notices import warn
from pukeko.table.dataset import Dataset
from pukeko.table.prepared import Roles, prepare_data, row_weights
from pukeko.table.schema import Column, Schema
from pukeko.table.table import Table

Method = Literal["equal_width", "equal_depth", "mdl", "chi_merge", "three_four_five"]
NEEDS_CLASSES: tuple[Method, ...] = ("mdl", "chi_merge")

MAX_BINS = 1000
CHI_MERGE_SIGNIFICANCE = 0.05
MAX_CHI_MERGE_COUNTS = 20_000_000


class SortedColumn(NamedTuple):
    """A column's known cells in rising order, with the label and weight of each."""

    column: Column
    values: Floats
    labels: Ints
    weights: Floats
    classes: int


def sorted_columns(table: Table) -> Iterator[SortedColumn]:
    """The numeric features, in the order of `schema.numeric`."""
    schema = table.schema
    labels = table.labels if schema.classes else np.zeros(len(table), dtype=np.int32)
    for feature, order in zip(schema.numeric.tolist(), table.order, strict=True):
        values = table.columns[feature].take(order)
        rows = order[: np.searchsorted(values, np.nan)]
        yield SortedColumn(
            schema.features[feature],
            values[: len(rows)],
            labels.take(rows),
            table.weights.take(rows),
            schema.outputs,
        )


def midpoint(below: float, above: float) -> float:
    """Halfway as a person would write it: 0.15 between 0.1 and 0.2. Always under `above`."""
    middle = float((_decimal(below) + _decimal(above)) / 2)
    return middle if middle < above else float(below)


def _decimal(number: float) -> Decimal:
    return Decimal(repr(float(number)))


def _cuts_at(cells: SortedColumn, places: Iterable[int]) -> list[float]:
    values = cells.values
    return [midpoint(values[at - 1], values[at]) for at in places if 0 < at < len(values)]


def _equal_width(cells: SortedColumn, bins: int) -> list[float]:
    low, high = _decimal(cells.values[0]), _decimal(cells.values[-1])
    return [float(low + (high - low) * step / bins) for step in range(1, bins)]


def _equal_depth(cells: SortedColumn, bins: int) -> list[float]:
    # Depths are whole numbers of rows. Where weights are fractions, the lightest counts as one.
    rows_so_far = np.cumsum(cells.weights / min(cells.weights.min(), 1))
    depths = np.floor(np.arange(1, bins) * rows_so_far[-1] / bins + 1e-9)
    last_inside = np.searchsorted(rows_so_far, depths[depths > 0] - 1e-9)
    return _cuts_at(cells, np.searchsorted(cells.values, cells.values[last_inside], side="right"))


def _mdl(cells: SortedColumn, bins: int) -> list[float]:
    """Fayyad and Irani, "Multi-interval discretization of continuous-valued attributes", 1993."""
    places = mdl_places(cells.values, cells.labels, cells.weights, cells.classes, MAX_BINS)
    if len(places) + 1 == MAX_BINS:
        name = cells.column.name
        message = (
            f"The class changes so often along {quoted(name)} that cutting stopped at the limit "
            f"of {MAX_BINS} bins."
        )
        warn("bin_limit", message, name)
    return _cuts_at(cells, places)


def _chi_merge(cells: SortedColumn, bins: int) -> list[float]:
    """Kerber, "ChiMerge: discretization of numeric attributes", 1992."""
    name = cells.column.name
    places = np.flatnonzero(np.append(True, cells.values[1:] > cells.values[:-1]))
    if (stride := math.ceil(len(places) * cells.classes / MAX_CHI_MERGE_COUNTS)) > 1:
        places = places[::stride]
        message = (
            f"{quoted(name)} has too many values and classes for ChiMerge to start with a bin "
            f"for each value, so it started with {stride} values in a bin."
        )
        warn("chi_merge_coarse_start", message, name)
    bin_of = np.repeat(np.arange(len(places)), np.diff(places, append=len(cells.values)))
    counts = cross_weights(bin_of, len(places), cells.labels, cells.classes, cells.weights)
    freedom = max(np.count_nonzero(counts.sum(axis=0)) - 1, 1)
    threshold = float(chdtri(freedom, CHI_MERGE_SIGNIFICANCE))
    places = places[chi_merge_bins(counts, threshold, MAX_BINS)]
    if len(places) == MAX_BINS:
        message = (
            f"ChiMerge went on merging {quoted(name)} down to the limit of {MAX_BINS} bins. "
            "The mdl method gives fewer."
        )
        warn("bin_limit", message, name)
    return _cuts_at(cells, places)


def _three_four_five(cells: SortedColumn, bins: int) -> list[float]:
    low, high = _decimal(cells.values[0]), _decimal(cells.values[-1])
    unit = Decimal(10) ** (high - low).adjusted()
    while (span := math.ceil(high / unit) - math.floor(low / unit)) > 10:
        unit *= 10
    parts = 3 if span in (3, 6, 9) else 4 if span in (2, 4, 8) else 5
    steps = [2, 5] if span == 7 else [Decimal(span * step) / parts for step in range(1, parts)]
    cuts = [float((math.floor(low / unit) + Decimal(str(step))) * unit) for step in steps]
    if cells.column.type == "date":  # Rounding outwards may leave the calendar.
        return [cut for cut in cuts if low <= cut < high]
    return [cut for cut in cuts if math.isfinite(cut)]


_METHODS: dict[Method, Callable[[SortedColumn, int], list[float]]] = {
    "equal_width": _equal_width,
    "equal_depth": _equal_depth,
    "mdl": _mdl,
    "chi_merge": _chi_merge,
    "three_four_five": _three_four_five,
}


def cross_weights(
    groups: np.typing.NDArray[np.integer], size: int, labels: Ints, classes: int, weights: Floats
) -> Floats:
    """(size, classes) the weight of each class in each group."""
    totals = np.bincount(groups.astype(np.int64) * classes + labels, weights, size * classes)
    return totals.astype(np.float64, copy=False).reshape(size, classes)


def find_cuts(cells: SortedColumn, method: Method, bins: int = 10) -> Floats:
    """Rising cuts. Only the equal-width and equal-depth methods heed `bins`."""
    if not len(cells.values) or cells.values[0] == cells.values[-1]:
        return np.empty(0)
    return np.array(sorted(set(_METHODS[method](cells, bins))), dtype=np.float64)


def check_target(schema: Schema, method: Method) -> None:
    if method in NEEDS_CLASSES and not schema.classes:
        raise InvalidInput(
            "wrong_task",
            f"The {method} method cuts between classes, and the target "
            f"{quoted(schema.target.name)} is a number. Name a nominal column in 'target', or "
            "use equal_width, equal_depth or three_four_five.",
        )


def binned_column(column: Column, cuts: Floats) -> Column:
    """The column with intervals for values. Cuts are rounded only while they stay distinct."""
    for spell in (column.short_label, column.label, repr):
        edges = [spell(cut) for cut in cuts.tolist()]
        if len(set(edges)) == len(edges):
            break
    labels = [f"({low}, {high}]" for low, high in pairwise(["-inf", *edges])]
    labels.append(f"({edges[-1]}, inf)" if edges else "all")
    return Column(column.name, "nominal", tuple(labels), ordered=True)


def discretize_dataset(
    dataset: Dataset,
    method: Method = "mdl",
    columns: Sequence[str] | None = None,
    bins: int = 10,
    target: str | None = None,
) -> tuple[Dataset, dict[str, list[float | str | None]]]:
    """The dataset with `columns` in bins, and their cuts: numbers, or dates as text.

    By default every numeric column but the target is cut. The methods that need a target take
    the last column unless told otherwise.
    """
    if not 2 <= bins <= MAX_BINS:
        raise InvalidInput("bad_bins", f"'bins' is {bins}; it must be from 2 to {MAX_BINS}.")
    if target is None and method in NEEDS_CLASSES:
        target = dataset.columns[-1].name
    names = _columns_to_cut(dataset, columns, target)
    new_columns, new_cells = list(dataset.columns), list(dataset.cells)
    cuts_by_column = {}
    for cells in sorted_columns(_table_to_cut(dataset, names, method, target)):
        cuts = find_cuts(cells, method, bins)
        column, old = dataset[cells.column.name]
        position = dataset.positions[column.name]
        new_columns[position] = binned_column(column, cuts)
        new_cells[position] = np.where(np.isnan(old), np.nan, np.searchsorted(cuts, old))
        cuts_by_column[column.name] = [column.to_json(cut) for cut in cuts.tolist()]
        if not len(cuts):
            message = f"The {method} method found no cut in {quoted(column.name)}: it is one bin."
            warn("one_bin", message, column.name)
    table = raw_table(dataset).data_rows()
    typed = list(map(Typed, new_columns, new_cells))
    for name in names:  # Bins have no text behind them.
        table.columns[dataset.positions[name]] = typed[dataset.positions[name]]
        table.options.pop(name, None)
    return dataset_of(typed, table), cuts_by_column


def _columns_to_cut(
    dataset: Dataset, named: Sequence[str] | None, target: str | None
) -> tuple[str, ...]:
    if target is not None:
        dataset[target]
    if named is None:
        named = [c.name for c in dataset.columns if c.type == "numeric" and c.name != target]
    if not named:
        raise InvalidInput(
            "no_columns",
            "There is no column to cut. Name numeric or date columns in 'columns'; by default, "
            "every numeric column but the target is cut.",
        )
    for name in named:
        if (column := dataset[name][0]).is_coded:
            raise InvalidInput(
                "wrong_type",
                f"{quoted(name)} is {column.type}, and only numbers and dates can be cut into "
                "bins. Take it out of 'columns', or retype it first.",
            )
    return tuple(dict.fromkeys(named))


def _table_to_cut(
    dataset: Dataset, names: tuple[str, ...], method: Method, target: str | None
) -> Table:
    if method not in NEEDS_CLASSES:
        schema = Schema(tuple(dataset[name][0] for name in names), Column(""))
        x = np.column_stack([dataset[name][1] for name in names])
        weights = row_weights(dataset, None)
        return Table(schema, x, np.zeros(len(x)), weights).reweighted(weights)
    if target in names:
        raise InvalidInput(
            "conflicting_roles",
            f"{quoted(target)} is the target, so the {method} method cannot cut it. Take it out "
            "of 'columns', name another 'target', or use equal_width or equal_depth.",
        )
    problem = prepare_data(dataset, Roles(target=target, features=names))
    check_target(problem.table.schema, method)
    if left_out := len(dataset) - len(problem.table):
        message = (
            f"{left_out} of {len(dataset)} rows have no {quoted(target)} or no weight. They are "
            "in the new dataset, but had no say in the cuts."
        )
        warn("missing_target", message, target)
    return problem.table
