"""From a dataset and a user's choices to the table that a learner sees."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from pukeko.arrays import Floats, Ints
from pukeko.errors import InvalidInput, listed, quoted
from pukeko.notices import MAX_ROWS_LISTED, Notice
from pukeko.table.cells.reader import class_index
from pukeko.table.dataset import Dataset
from pukeko.table.identifiers import is_row_id
from pukeko.table.labels import Label, default_positive
from pukeko.table.lazy import in_memory, matrix_of, picked
from pukeko.table.reading import Reading
from pukeko.table.row_roles import missing_groups, with_row_roles
from pukeko.table.schema import DERIVATIONS, Column, Derivation, Schema, Task
from pukeko.table.table import Table
from pukeko.table.tasks import MAX_GUESSED_CLASSES, guess_task
from pukeko.table.texts import set_texts_aside

MAX_CLASSES = 1000
BOTH_TASKS: tuple[Task, ...] = ("classification", "regression")


class Roles(BaseModel):
    """Which column is what."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    target: str | None = Field(
        default=None, description="The column to predict. Default: the last."
    )
    task: Task | None = Field(
        default=None,
        description="Default: classification for a nominal target, or one of at most "
        f"{MAX_GUESSED_CLASSES} whole numbers that recur, or more that act as class numbers; "
        "otherwise regression.",
    )
    features: Annotated[tuple[str, ...], Field(min_length=1)] | None = Field(
        default=None,
        description="The columns to learn from. Default: all others but empty and id-like ones.",
    )
    ignore: tuple[str, ...] = Field(default=(), description="Columns not to learn from.")
    derive: tuple[Derivation, ...] = Field(
        default=DERIVATIONS,
        description="The kinds of column that features are derived from. Without `dates`, a date "
        "is one number. Without `categories`, each category is learnt as it is. Without `text`, "
        "free text is left out.",
    )
    weight: str | None = Field(default=None, description="A numeric column of row weights.")
    group: str | None = Field(
        default=None,
        description="A column, such as a customer, whose rows are never both learnt from and "
        "tested: in the evaluation, or in any split inside the learner. It is not a feature.",
    )
    time: Literal[True] | str | None = Field(
        default=None,
        description="A date or numeric column, or true for the order of the file. The evaluation, "
        "and any split inside the learner, then tests on later rows than it learns from.",
    )
    positive: Label | None = Field(
        default=None,
        description="The class of interest. Default, of two: the one that reads as a yes, "
        "else the rarer.",
    )


@dataclass(frozen=True, eq=False)
class PreparedData:
    """rows: (table rows,) the place of each in the dataset."""

    table: Table
    rows: Ints
    positive: str | None
    notices: tuple[Notice, ...]
    roles: Roles = field(default_factory=Roles)


def prepare_data(
    dataset: Dataset,
    roles: Roles | None = None,
    tasks: Collection[Task] = BOTH_TASKS,
    reserved: Collection[str] = (),
    lazily: bool = False,
) -> PreparedData:
    """Fill in every default. `tasks` are the learner's; `reserved` are a protocol's columns.

    lazily: whether a long table's features may stay where they are, in a `LazyMatrix`.
    """
    roles = roles or Roles()
    special = {*reserved, *filter(None, (roles.weight, roles.group))}
    for name in (*special, *roles.ignore):
        dataset.position(name)
    target, y = dataset[_target_name(dataset, roles, special)]
    weights = row_weights(dataset, roles.weight)
    rows, notices = usable_rows(target, y, weights)
    task, y, taken = roles.task, y[rows], special | {target.name}
    guesses: list[Notice] = []
    if task is None:
        others = (name for name in dataset.positions if name not in (*taken, *roles.ignore))
        columns = ((c, cells[rows]) for c, cells in map(dataset.__getitem__, others))
        task, guesses = guess_task(target, y, columns, tasks)
    was_number = target.type == "numeric"
    target, y = _typed_target(target, y, task, tasks)
    notices += guesses or _many_classes(target, len(y), was_number)
    notices += missing_groups(dataset, rows, roles.group)
    features = _choose_features(dataset, rows, roles, taken, notices)

    features, texts = set_texts_aside(features)
    x = matrix_of(
        picked([dataset.cells[dataset.position(f.name)] for f in features], rows), len(rows), texts
    )
    x = x if lazily else in_memory(x)
    table = Table(Schema(features, target), x, y, weights[rows], derive=roles.derive)
    table = with_row_roles(table, dataset, rows, roles.group, roles.time, "bad_holdout")
    return PreparedData(table, rows, _positive(table, roles.positive), tuple(notices), roles)


def row_weights(dataset: Dataset, name: str | None) -> Floats:
    if name is None:
        return np.ones(len(dataset)) if dataset.weights is None else dataset.weights
    column, weights = dataset[name]
    if column.type != "numeric":
        raise InvalidInput(
            "bad_weight", f"The weight column {quoted(name)} is {column.type}; it must be numeric."
        )
    if len(bad := np.flatnonzero(~(weights >= 0))):
        raise InvalidInput(
            "bad_weight",
            f"The weight column {quoted(name)} holds {column.label(weights[bad[0]])} in row "
            f"{bad[0]} (counted from 0). Every row needs a weight of 0 or more.",
        )
    return weights


def usable_rows(target: Column, y: Floats, weights: Floats) -> tuple[Ints, list[Notice]]:
    """The rows that have a target and some weight, with a warning about the others."""
    unknown = np.isnan(y)
    notices = [
        Notice(
            code=code,
            message=f"{left_out.sum()} of {len(y)} rows {reason} and were left out.",
            column=column,
            rows=tuple(np.flatnonzero(left_out)[:MAX_ROWS_LISTED].tolist()),
        )
        for code, column, left_out, reason in (
            ("missing_target", target.name, unknown, f"have no {quoted(target.name)}"),
            ("zero_weight", None, weights == 0, "have a weight of 0"),
        )
        if left_out.any()
    ]
    rows = np.flatnonzero(~unknown & (weights > 0)).astype(np.int32)
    if not len(rows):
        raise InvalidInput(
            "no_rows", f"No row has both a value of {quoted(target.name)} and a weight above 0."
        )
    return rows, notices


def as_nominal(column: Column, cells: Floats) -> tuple[Column, Floats]:
    """The column with each distinct cell as a category."""
    if column.is_coded:
        return replace(column, type="nominal"), cells
    known = ~np.isnan(cells)
    distinct = np.unique(cells[known])
    codes = np.where(known, np.searchsorted(distinct, cells), np.nan)
    values, reading = tuple(map(column.label, distinct.tolist())), column.reading
    if column.type == "numeric":
        reading = Reading(decimal=reading.decimal or ".", missing=reading.missing)
    return Column(column.name, "nominal", values, reading=reading), codes


def _target_name(dataset: Dataset, roles: Roles, special: set[str]) -> str:
    if roles.target in special:
        raise InvalidInput(
            "conflicting_roles",
            f"{quoted(roles.target)} cannot be the target and also a weight, group or fold column.",
        )
    if roles.target is not None:
        return roles.target
    taken = special | {roles.time, *roles.ignore}
    free = [column.name for column in dataset.columns if column.name not in taken]
    if not free:
        raise InvalidInput("no_target", "No column is left to predict. Name one in 'target'.")
    return free[-1]


def _typed_target(
    target: Column, y: Floats, task: Task, tasks: Collection[Task]
) -> tuple[Column, Floats]:
    name = quoted(target.name)
    distinct = np.unique(y)
    if task == "regression" and target.type != "numeric":
        raise InvalidInput(
            "wrong_task",
            f"Regression needs a numeric target, and {name} is {target.type}. "
            "Name another column in 'target'.",
        )
    if task not in tasks:
        raise InvalidInput(
            "wrong_task",
            f"Predicting {name} is {task}, which this learner cannot do. "
            "Choose another learner or another 'target'.",
        )
    if task == "regression":
        return target, y
    if len(distinct) == 1:
        raise InvalidInput(
            "one_class",
            f"The target {name} has only one class, {quoted(target.label(distinct[0]))}. "
            "Add rows of another class, or name another column in 'target'.",
        )
    if (classes := max(len(distinct), len(target.values))) > MAX_CLASSES:
        raise InvalidInput(
            "too_many_classes",
            f"The target {name} has {classes} classes, and the limit is {MAX_CLASSES}. "
            "Name another column in 'target', or choose a learner that does regression.",
        )
    return as_nominal(target, y)


def _many_classes(target: Column, rows: int, was_number: bool) -> list[Notice]:
    classes = len(target.values)
    if classes <= MAX_GUESSED_CLASSES or not (was_number or classes > rows / 2):
        return []
    advice = (
        "Each number became a class of its own. To predict an amount, use a learner that does "
        "regression; for ranges, discretize the column first."
        if was_number
        else "Few classes have enough rows to learn from. Check that it is the column to predict."
    )
    message = f"The target {quoted(target.name)} has {classes} classes in {rows} rows. {advice}"
    return [Notice(code="many_classes", message=message, column=target.name)]


def _choose_features(
    dataset: Dataset, rows: Ints, roles: Roles, taken: set[str], notices: list[Notice]
) -> tuple[Column, ...]:
    if clash := [name for name in roles.features or () if name in taken]:
        raise InvalidInput(
            "conflicting_roles",
            f"'features' names {listed(clash)}, but the target and any weight, group or fold "
            "column cannot be a feature. Take it out, or name another column in 'target'.",
        )
    excluded = taken | set(roles.ignore)
    features = []
    for name in dict.fromkeys(roles.features or dataset.positions):
        column = dataset.columns[dataset.position(name)]
        if name in excluded:
            continue
        if roles.features is None and (notice := _reason_to_leave_out(*dataset[name], rows, roles)):
            notices.append(notice)
        elif column.type == "text" and "text" in roles.derive:
            features.append(column)
        elif column.is_coded and not column.values:
            # No levels means numeric to a learner.
            features.append(Column(name, reading=column.reading))
        else:
            features.append(replace(column, type="nominal") if column.is_coded else column)
    if not features:
        reasons = "".join(f" {notice.message}" for notice in notices if notice.column not in taken)
        raise InvalidInput("no_features", f"No column is left to learn from.{reasons}")
    return tuple(features)


def _reason_to_leave_out(column: Column, cells: Floats, rows: Ints, roles: Roles) -> Notice | None:
    if np.isnan(cells)[rows].all():
        code, reason = "empty_column", "has no value to learn from"
    elif column.type == "text" and "text" not in roles.derive:
        code, reason = "text_column", "is free text"
    elif is_row_id(column, cells):
        code, reason = "id_like_column", "looks like a row id"
    else:
        return None
    message = f"{quoted(column.name)} {reason} and was left out. Name it in 'features' to use it."
    return Notice(code=code, message=message, column=column.name)


def _positive(table: Table, chosen: str | None) -> str | None:
    classes = table.schema.classes
    if chosen is None:
        return default_positive(classes, table.class_weights) if classes else None
    if not classes:
        raise InvalidInput("wrong_task", "'positive' names a class, and regression has none.")
    return classes[class_index(classes, chosen)]
