"""Derive datasets from a stored one, by parsing it again or by splitting it in two."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pukeko.arrays import Ints
from pukeko.errors import InvalidInput, listed, quoted
from pukeko.io.by_schema import encode_target
from pukeko.io.columns.inference import type_columns
from pukeko.io.options import ReadingOptions
from pukeko.io.raw import Typed, dataset_of, raw_table
from pukeko.notices import Notice, condensed, warn
from pukeko.table.cells.markers import Markers
from pukeko.table.dataset import Dataset
from pukeko.table.folds import holdout_rows
from pukeko.table.prepared import as_nominal
from pukeko.table.row_roles import left_out_rows, missing_groups, require_order, with_row_roles
from pukeko.table.schema import Column, ColumnType, Schema
from pukeko.table.table import Table
from pukeko.table.tasks import MAX_GUESSED_CLASSES


def retype(
    dataset: Dataset,
    types: Mapping[str, ColumnType] | None = None,
    ordinal: Mapping[str, Sequence[str]] | None = None,
    readings: Mapping[str, ReadingOptions] | None = None,
    everywhere: ReadingOptions | None = None,
) -> tuple[Dataset, tuple[Notice, ...]]:
    """Parse columns again from their text. Earlier options still apply unless overridden.

    ordinal: a column's values in order.
    readings, everywhere: reading options for single columns, and for all.
    """
    types, ordinal = types or {}, ordinal or {}
    changes: dict[str, dict[str, Any]] = {}
    if everywhere is not None and (shared := everywhere.model_dump(exclude_unset=True)):
        changes = {name: {**shared} for name in dataset.positions}
    for name, options in (readings or {}).items():
        changes.setdefault(name, {}).update(options.model_dump(exclude_unset=True))
    for name, kind in types.items():
        changes.setdefault(name, {}).update(type=kind, order=None)
    _check_changes(dataset, changes, ordinal)

    table = raw_table(dataset)
    for name, change in changes.items():
        table.options[name] = table.options_for(name).model_copy(update=change)
    for name, values in ordinal.items():
        table.options[name] = table.options_for(name).model_copy(update={"order": tuple(values)})
    columns = {typed.name: typed for typed in map(Typed, dataset.columns, dataset.cells)}
    user_options = table.options
    table.options = user_options | {
        name: table.options_for(name).model_copy(update=kept)
        for name, kept in _from_parent(dataset, changes).items()
    }
    columns |= {typed.name: typed for typed in type_columns(table, only=changes)}
    table.options = user_options  # Inherited options must not be stored as the user's choice.
    for name in (*changes, *ordinal):
        if (order := table.options_for(name).order) is not None:
            columns[name] = _in_order(columns[name], order)
    return dataset_of([*columns.values()], table), condensed(table.notices)


def split(
    dataset: Dataset,
    test: float = 0.3,
    target: str | None = None,
    seed: int = 1,
    group: str | None = None,
    ordered: bool | str = False,
) -> tuple[Dataset, Dataset]:
    """Return the training and test sets, each in file order and with every category declared.

    The split is stratified by `target` (by default the last column), with missing values as one
    more class. A numeric target is stratified by bands of neighbouring values.
    `group` and `ordered` are as in a holdout.
    """
    rows = len(dataset)
    if not 0 < round(test * rows) < rows:
        raise InvalidInput(
            "empty_split",
            f"A test share of {test:g} of {rows} rows would leave one part with no rows. "
            "Give a share nearer to 0.5.",
        )
    column, y = dataset[dataset.columns[-1].name if target is None else target]
    if column.is_coded or len(np.unique(y)) <= MAX_GUESSED_CLASSES + 1:
        column, y = as_nominal(column, y)
        y = np.nan_to_num(y, nan=len(column.values))
    strata = Table(Schema((), column), np.empty((rows, 0)), y, np.ones(rows))
    every = np.arange(rows, dtype=np.int32)
    strata = with_row_roles(strata, dataset, every, group, ordered, "empty_split")
    if group is not None and strata.units < 2:
        raise InvalidInput("empty_split", f"Every row has the same {quoted(group)}. Name another.")
    train, tested = holdout_rows(strata, test, np.random.default_rng(seed))
    require_order(strata, train, tested, "empty_split")
    for notice in (*missing_groups(dataset, every, group), *left_out_rows(rows, train, tested)):
        warn(notice.code, notice.message, notice.column)
    table = raw_table(dataset).data_rows()

    def part(rows: Ints) -> Dataset:
        return replace(dataset.take(rows), written=lambda own: table.take(rows).between(own))

    return part(train), part(tested)


def _from_parent(
    dataset: Dataset, changes: Mapping[str, Mapping[str, Any]]
) -> dict[str, dict[str, Any]]:
    """Return, by column, options that keep what was inferred from the parent dataset's rows.

    One part of a split may lack the only `V4`, which showed `1.1` and `1.10` to be categories.
    """
    table = raw_table(dataset)
    guessed = {
        name
        for name, change in changes.items()
        if "type" not in change and table.options_for(name).type is None
    }
    kept: dict[str, dict[str, Any]] = {}
    for alone in type_columns(table, only=guessed) if guessed else ():
        column, options = dataset[alone.name][0], kept.setdefault(alone.name, {})
        if alone.column.type != column.type:
            options["type"] = column.type
            # Non-numeric words that were rare in the parent may be common here.
            user_missing = table.options_for(alone.name).missing
            strays = [word for word in column.reading.missing if word not in user_missing]
            options["missing"] = (*changes[alone.name].get("missing", user_missing), *strays)
        merges_more = alone.column.reading.merge_case and not column.reading.merge_case
        if merges_more and "merge_case" not in changes[alone.name]:
            options["merge_case"] = False
    return {name: options for name, options in kept.items() if options}


def _check_changes(
    dataset: Dataset, changes: Mapping[str, Mapping[str, Any]], ordinal: Mapping[str, object]
) -> None:
    if not any(changes.values()) and not ordinal:
        raise InvalidInput(
            "nothing_to_change",
            "Name a column in 'types', 'ordinal' or 'readings', or give a reading option for all.",
        )
    for name in (*changes, *ordinal):
        dataset.position(name)
        if name in ordinal and (kind := changes.get(name, {}).get("type", "nominal")) != "nominal":
            raise InvalidInput(
                "conflicting_types",
                f"{quoted(name)} cannot be {kind} and also ordinal, which is nominal.",
            )


def _in_order(typed: Typed, order: Sequence[str]) -> Typed:
    name, reading = typed.name, as_nominal(typed.column, typed.cells[:0])[0].reading
    if repeated := [value for value, count in Counter(order).items() if count > 1]:
        raise InvalidInput(
            "bad_order", f"The order of {quoted(name)} names {listed(repeated)} more than once."
        )
    markers = Markers(reading.missing, reading.merge_case)
    values = tuple(value for value in order if not markers.has_category(value))
    source = raw_table(Dataset((typed.column,), (typed.cells,)))
    ordered = encode_target(Column(name, "nominal", values, True, reading), source)
    if left_out := ordered.column.values[len(values) :]:
        raise InvalidInput(
            "bad_order",
            f"The order of {quoted(name)} leaves out {listed(left_out)}. "
            "List every value that the column holds.",
        )
    return ordered
