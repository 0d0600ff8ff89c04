"""Rows as users hold them, made hard for an export, and the service's answers to them."""

from datetime import timedelta

import numpy as np

from pukeko.models.trees.nodes import AT_MOST
from pukeko.serving.predictor import PredictOptions, Predictor
from pukeko.stored import parts
from pukeko.table import Column, Schema
from pukeko.table.schema import EPOCH

# For the cells of `mixed_table`.
AWKWARD = Schema(
    (
        Column('say "when"; DROP TABLE t; -- `'),
        Column("select", "nominal", ("it's", "back\\", "100% :sure?", "never\nseen")),
        Column("größe /* 大"),
        Column("_1", "nominal", ("1", "1.0", "NULL"), ordered=True),
        Column(" size\n", "nominal", (" t4", "' OR '1'='1")),
        Column("t7", "date"),
    ),
    Column("y", "nominal", ("o'clock", "1", "\\'; --")),
)


def hard_cells(model, x, seed=0):
    """Return the rows, a copy with holes and unseen categories, and one at and beside cuts.

    A code past a column's last is a category that the model has never seen.
    """
    rng, schema, x = np.random.default_rng(seed), model.schema, np.array(x)
    holed, on_cuts = x.copy(), x.copy()
    holed[rng.random(x.shape) < 0.15] = np.nan
    holed = np.where((rng.random(x.shape) < 0.1) & (schema.levels > 0), schema.levels, holed)
    holed[0] = np.nan
    for at in schema.numeric:
        column = schema.features[at]
        if len(cuts := _cuts(model, column)):
            chosen, way = rng.choice(cuts, len(x)), rng.integers(-1, 2, len(x))
            if column.type == "date":  # The service reads whole milliseconds.
                on_cuts[:, at] = (np.round(chosen * 1000) + way) / 1000
            else:
                on_cuts[:, at] = np.nextafter(chosen, chosen + way * (1 + np.abs(chosen)))
    return np.vstack([x, holed, on_cuts])


def _cuts(model, column):
    found = [np.empty(0)]
    for part in parts(model):
        features = getattr(getattr(part, "schema", None), "features", ())
        if column not in features:
            continue
        at = features.index(column)
        if nodes := getattr(part, "nodes", None):
            if hasattr(nodes, "threshold"):
                found.append(nodes.threshold[(nodes.feature == at) & (nodes.test == AT_MOST)])
        elif premises := getattr(part, "premises", None):
            found.append(premises.limits[premises.features == at, :2].ravel())
        elif spans := getattr(getattr(part, "step", None), "spans", None):
            ends = [(own.first - 1e8, own.first, own.last, own.last + 1e8) for own in spans]
            found.append(np.ravel(ends))
        elif hasattr(step := getattr(part, "step", None), "cuts_by_feature"):
            found.append(step.cuts_by_feature()[at])
    cuts = np.concatenate(found)
    return cuts[np.isfinite(cuts)]


def as_columns(features, x):
    """Return each feature's values: strings, numbers or moments in UTC, with None for missing."""

    def value(column, cell):
        if np.isnan(cell):
            return None
        if column.is_coded:
            return column.values[int(cell)] if cell < len(column.values) else "an unseen one"
        return EPOCH + timedelta(seconds=cell) if column.type == "date" else cell

    pairs = zip(features, np.asarray(x).T.tolist(), strict=True)
    return {column.name: [value(column, cell) for cell in cells] for column, cells in pairs}


def service_answers(model, columns):
    """Return the outputs and the labels that `predict` gives for these values."""
    sent = (
        [v.isoformat() if hasattr(v, "isoformat") else v for v in own] for own in columns.values()
    )
    records = [dict(zip(columns, row, strict=True)) for row in zip(*sent, strict=True)]
    outputs, codes, *_ = Predictor(model).predict_records(records, PredictOptions())
    classes = model.schema.classes
    return outputs, [classes[code] for code in codes] if classes else None


def as_tensors(features, columns):
    """Return the inputs of an ONNX export."""

    def tensor(column, values):
        if column.is_coded:
            return np.array([value or "" for value in values], dtype=object)
        if column.type == "date":
            values = [value and (value - EPOCH).total_seconds() for value in values]
        return np.array(values, dtype=np.float64)

    return {column.name: tensor(column, columns[column.name]) for column in features}
