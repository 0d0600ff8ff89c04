"""Noticing that rows repeat entities, such as customers, when no group was named."""

from dataclasses import dataclass

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.errors import quoted
from pukeko.evaluation.held_out import HeldOut
from pukeko.evaluation.summary import Metrics
from pukeko.notices import Notice
from pukeko.table import Dataset, Table
from pukeko.table.names import is_named_like_id
from pukeko.table.prepared import PreparedData

MIN_ENTITIES = 10
_MIN_UNNAMED_ENTITIES = 20
_MIN_REPEATED_SHARE = 0.2
_MAX_COLUMNS = 200
_MAX_FEATURES = 20
_MAX_PAIRS = 5000
_MIN_TARGET_LIKENESS = 0.1
_MIN_EXTRA_ERROR = 0.05


def repeated_entity(dataset: Dataset, prepared: PreparedData) -> str | None:
    """Return the column most likely to identify an entity that several rows describe, if any.

    Rows that share a value are alike in their target. The column's name, or their being alike in
    most features too, tells an entity from an ordinary category.
    """
    table, found = prepared.table, {}
    for column in dataset.columns[:_MAX_COLUMNS]:
        is_named = is_named_like_id(column.name)
        min_values = MIN_ENTITIES if is_named else _MIN_UNNAMED_ENTITIES
        if column.name == table.schema.target.name or column.type == "date":
            continue
        if column.is_coded and len(column.values) < min_values:
            continue
        cells = dataset[column.name][1][prepared.rows]
        if np.any(cells[:_MAX_PAIRS] % 1 > 0) or (paired := _pairs(cells, min_values)) is None:
            continue
        pairs, neighbours = paired
        target = _likeness(table.y, pairs, bool(table.schema.classes))
        if target < max(_MIN_TARGET_LIKENESS, 3 / np.sqrt(len(pairs))):
            continue
        alike = _feature_likeness(table, column.name, pairs)
        if not column.is_coded:  # For a measurement, adjacent values are as alike as equal ones.
            alike -= max(_feature_likeness(table, column.name, neighbours), 0)
        if is_named or alike > 0.5 or (column.is_coded and target > 0.8):
            found[column.name] = is_named, target + alike
    return max(found, key=found.__getitem__, default=None)


def _pairs(cells: Floats, min_values: int) -> tuple[Ints, Ints] | None:
    """(pairs, 2) rows that share a value, and rows of neighbouring values.

    None if there are few values, or few recur.
    """
    shuffled = np.random.default_rng(0).permutation(len(cells)).astype(np.int32)
    order = shuffled[np.argsort(cells[shuffled])][: np.count_nonzero(~np.isnan(cells))]
    same = cells[order[1:]] == cells[order[:-1]]
    if len(order) - same.sum() < min_values or same.sum() < _MIN_REPEATED_SHARE * len(cells):
        return None
    pairs = np.column_stack([order[:-1], order[1:]])
    shared, neighbours = (own[:: -(-len(own) // _MAX_PAIRS)] for own in (pairs[same], pairs[~same]))
    return shared, neighbours


def _feature_likeness(table: Table, but: str, pairs: Ints) -> float:
    features = enumerate(table.schema.features[:_MAX_FEATURES])
    each = [_likeness(table.x[:, at], pairs, f.is_coded) for at, f in features if f.name != but]
    return float(np.median(each)) if each else 0.0


def _likeness(cells: Floats, pairs: Ints, is_coded: bool) -> float:
    """1 if the rows of a pair always agree, and 0 if they agree as any two rows do."""
    first, second = cells[pairs].T
    if not is_coded:  # Ranks, so that a few huge numbers do not decide.
        first, second = np.searchsorted(np.sort(first), [first, second]).astype(np.float64)
    strangers = np.random.default_rng(0).permutation(second)
    own, usual = (
        np.mean(first != other) if is_coded else np.mean((first - other) ** 2)
        for other in (second, strangers)
    )
    return float(1 - own / usual) if usual else 0.0


@dataclass(frozen=True)
class Score:
    """An evaluation's metrics, and its mean squared error with the standard error of that."""

    metrics: Metrics
    error: float
    standard_error: float

    @classmethod
    def of(cls, held: HeldOut, metrics: Metrics) -> "Score":
        return cls(metrics, *held.mean_and_error(held.losses()["squared"]))


def entity_warning(column: str, mixed: Score, grouped: Score) -> Notice | None:
    """Warn if the learner does clearly worse once each entity's rows are kept together."""
    extra = grouped.error - mixed.error
    if extra <= max(2 * grouped.standard_error, _MIN_EXTRA_ERROR * mixed.error):
        return None
    titles = (
        {"accuracy": "accuracy", "auc": "AUC"} if "accuracy" in mixed.metrics else {"rmse": "RMSE"}
    )
    scores = " and ".join(
        f"{title} is {after:.3g} where it was {before:.3g}"
        for name, title in titles.items()
        if (before := mixed.metrics.get(name)) is not None
        and (after := grouped.metrics.get(name)) is not None
    )
    message = (
        f"Rows that share a {quoted(column)} are alike, and were both learnt from and tested. With "
        f"each one's rows kept together, {scores}. If the model is to meet new ones, name the "
        "column in 'group'."
    )
    return Notice(code="repeated_entities", message=message, column=column)
