"""The columns that say which rows belong together, and in what order they came."""

from dataclasses import replace

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.errors import InvalidInput, quoted
from pukeko.notices import Notice
from pukeko.table.cells.mismatches import row_place
from pukeko.table.dataset import Dataset
from pukeko.table.table import Table


def with_row_roles(
    table: Table,
    dataset: Dataset,
    rows: Ints,
    group: str | None,
    time: str | bool | None,
    code: str,
) -> Table:
    """`table`, which holds these `rows` of the dataset, with only these groups and times.

    time: a column, or true for the order of the file. code: that of a refusal.
    """
    groups = None
    if group is not None:
        cells = dataset[group][1][rows]
        groups = np.unique(cells, return_inverse=True, equal_nan=False)[1].astype(np.int32)
    times = _times(dataset, rows, time, code) if time else None
    return replace(table, groups=groups, times=times)


def missing_groups(dataset: Dataset, rows: Ints, group: str | None) -> list[Notice]:
    if group is None or not (missing := int(np.isnan(dataset[group][1][rows]).sum())):
        return []
    message = f"{missing} rows have no {quoted(group)}. Each counts as a group of its own."
    return [Notice(code="missing_group", message=message, column=group)]


def require_order(table: Table, train: Ints, test: Ints, code: str) -> None:
    """Refuse a split that could not keep to both the groups and the times."""
    times = table.times
    if times is not None and not (
        len(train) and len(test) and times[train].max() < times[test].min()
    ):
        raise InvalidInput(
            code,
            "There are too few groups to test on later rows of other groups than are learnt from. "
            "Use fewer folds, or leave out the group or the order.",
        )


def left_out_rows(rows: int, train: Ints, test: Ints) -> list[Notice]:
    if not (count := rows - len(train) - len(test)):
        return []
    message = (
        f"{count:,} of the {rows:,} rows are in neither part. Their groups have rows before and "
        "after the cut in time, and each such group keeps only those of one side."
    )
    return [Notice(code="rows_left_out", message=message)]


def complete_column(dataset: Dataset, rows: Ints, name: str, code: str) -> Floats:
    cells = dataset[name][1][rows]
    if len(missing := rows[np.isnan(cells)]):
        raise InvalidInput(
            code,
            f"{quoted(name)} is missing in {row_place(missing[0])}, and the split needs it in "
            "every row. Fill it in, or name another column.",
        )
    return cells


def _times(dataset: Dataset, rows: Ints, time: str | bool, code: str) -> Floats:
    if not isinstance(time, str):
        return rows.astype(np.float64)
    if (column := dataset[time][0]).is_coded and not column.ordered:
        raise InvalidInput(
            code,
            f"{quoted(time)} is {column.type}, so it has no order. Name a date or numeric "
            "column, or give true for the order of the file.",
        )
    times = complete_column(dataset, rows, time, code)
    if np.ptp(times) == 0:
        raise InvalidInput(code, f"Every row has the same {quoted(time)}. Order by another column.")
    return times
