"""To and from scikit-learn's histogram booster: the columns it takes, and the trees it makes."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pukeko.arrays import Bools, Floats, Ints
from pukeko.errors import quoted
from pukeko.models.trees.booster import Booster
from pukeko.models.trees.nodes import AT_MOST, LEAF, ROUTED, Nodes, depths, joined, parents
from pukeko.notices import warn
from pukeko.table import Column, Table

MAX_CATEGORIES = 255


@dataclass(frozen=True)
class Inputs:
    """A table as the booster is to see it.

    It refuses an empty column and over 255 categories, moves categorical columns to the front and
    renumbers their values. Given these columns, it finds all of that done.

    features: which of the table's it gets, the categorical ones first.
    codes: for each nominal feature, (values,) what each becomes; NaN if no training row has it.
    centre, scale: of a numeric target, since the booster keeps gradients in single precision.
    """

    features: list[int]
    is_categorical: Bools
    codes: dict[int, Floats]
    centre: float
    scale: float

    @classmethod
    def of(cls, table: Table) -> "Inputs":
        categorical: list[int] = []
        plain: list[int] = []
        codes = {}
        for feature, column in enumerate(table.schema.features):
            cells = table.x[:, feature]
            known = cells[~np.isnan(cells)]
            if len(known) == 0 or (len(known) == len(cells) and known.min() == known.max()):
                continue
            if column.is_coded:
                codes[feature] = _codes(column, known)
            # Two values, or ordered ones, are split just as well by a threshold.
            is_free = column.is_coded and not column.ordered and np.nanmax(codes[feature]) > 1
            (categorical if is_free else plain).append(feature)
        features = categorical + plain
        centre, scale = 0.0, 1.0
        if not table.schema.classes:
            centre = float(np.average(table.y, weights=table.weights))
            scale = float(np.abs(table.y - centre).mean()) or 1.0
        return cls(features, np.arange(len(features)) < len(categorical), codes, centre, scale)

    def transform(self, x: Floats) -> Floats:
        chosen = x.take(self.features, axis=1)
        for place, feature in enumerate(self.features):
            if feature in self.codes:
                codes, cells = np.append(self.codes[feature], np.nan), chosen[:, place]
                chosen[:, place] = codes[np.where(np.isnan(cells), -1, cells).astype(np.intp)]
        return chosen

    def standardised(self, y: Floats) -> Floats:
        return (y - self.centre) / self.scale


def _codes(column: Column, cells: Floats) -> Floats:
    counts = np.bincount(cells.astype(np.intp), minlength=len(column.values))
    present = np.count_nonzero(counts)
    codes = np.arange(len(counts)) if column.ordered else np.cumsum(counts > 0) - 1
    if column.ordered:
        return codes.astype(np.float64)
    if present > MAX_CATEGORIES:
        warn(
            "values_pooled",
            f"{quoted(column.name)} has {present:,} values, and gradient boosting tells at most "
            f"{MAX_CATEGORIES} apart, so the rarest were pooled.",
            column.name,
        )
        codes = np.minimum(np.argsort(np.argsort(-counts, kind="stable")), MAX_CATEGORIES - 1)
    return np.where(counts > 0, codes, np.nan)


def lift_booster(fitted: Any, inputs: Inputs, table: Table) -> Booster:
    """The trees of a fitted booster in our form. For None, the model that knows only the prior."""
    schema, gains = table.schema, np.zeros(len(table.schema.features))
    if fitted is None:
        with np.errstate(divide="ignore"):
            prior = np.log(table.class_weights) if schema.classes else np.array([inputs.centre])
        nodes, roots = joined([_lone_leaf(len(table))])
        return Booster(schema, nodes, roots, np.zeros_like(roots), prior, gains)

    # The trees are private to scikit-learn, so hold them to its public answers before use.
    slots = np.zeros(1, dtype=np.int32)
    baseline = np.array([inputs.centre])
    if schema.classes:
        seen = fitted.classes_.astype(np.int32)
        slots = seen[1:] if len(seen) == 2 else seen
        baseline = np.full(schema.outputs, -np.inf)
        baseline[seen] = 0.0
    baseline[slots] += inputs.scale * fitted._baseline_prediction.ravel()
    predictors = [predictor for of_round in fitted._predictors for predictor in of_round]
    for records in (predictor.nodes for predictor in predictors):
        inner = records[records["is_leaf"] == 0]
        np.add.at(gains, np.take(inputs.features, inner["feature_idx"]), inner["gain"])
    nodes, roots = joined([_lift_tree(predictor, inputs) for predictor in predictors])
    _average_upwards(nodes)
    booster = Booster(schema, nodes, roots, np.resize(slots, len(roots)), baseline, gains)
    _confirm(booster, fitted, inputs, table.x[:: len(table) // 50 + 1].copy())
    return booster


def _lift_tree(predictor: Any, inputs: Inputs) -> Nodes:
    records = predictor.nodes
    inner = records[records["is_leaf"] == 0]
    # Siblings become neighbours: the root, then each inner node's two children.
    order = np.append(0, np.column_stack([inner["left"], inner["right"]])).astype(np.intp)
    first_child = np.argsort(order)[records["left"]][order]
    goes_left = inner["missing_go_to_left"].astype(np.float64)
    records = records[order]
    is_inner = records["is_leaf"] == 0
    feature = np.take(inputs.features, records["feature_idx"]) * is_inner
    test, offset = np.where(is_inner, AT_MOST, LEAF), np.zeros(len(order), dtype=np.int32)
    routes: list[int] = []
    for node in np.flatnonzero(is_inner & np.isin(feature, list(inputs.codes))):
        test[node], offset[node] = ROUTED, len(routes)
        routes.extend(_routes(predictor, records[node], inputs.codes[feature[node]]).tolist())
    return Nodes(
        test=test.astype(np.int32),
        feature=feature.astype(np.int32),
        threshold=np.where(test == AT_MOST, records["num_threshold"], 0.0),
        offset=offset,
        first_child=(first_child * is_inner).astype(np.int32),
        branches=2 * is_inner.astype(np.int32),
        share=np.append(1.0, np.column_stack([goes_left, 1 - goes_left])),
        weight=records["count"].astype(np.float64),
        value=inputs.scale * records["value"][:, np.newaxis],
        routes=np.array(routes, dtype=np.int32),
        cuts=np.empty(0),
    )


def _routes(predictor: Any, record: Any, codes: Floats) -> Ints:
    if record["is_categorical"]:
        words = predictor.raw_left_cat_bitsets[record["bitset_idx"]]
        whole = np.nan_to_num(codes).astype(np.uint32)
        goes_left = words[whole // 32] >> whole % 32 & 1
    else:
        goes_left = codes <= record["num_threshold"]
    goes_left = np.where(np.isnan(codes), record["missing_go_to_left"], goes_left)
    return np.where(goes_left, 0, 1).astype(np.int32)


def _lone_leaf(rows: int) -> Nodes:
    zero, no_routes = np.zeros(1, dtype=np.int32), np.empty(0, dtype=np.int32)
    links = (zero, zero, np.zeros(1), zero, zero, zero)
    return Nodes(
        *links, np.ones(1), np.full(1, rows * 1.0), np.zeros((1, 1)), no_routes, np.empty(0)
    )


def _average_upwards(nodes: Nodes) -> None:
    """Give each inner node the mean of its leaves, which explanations measure steps from."""
    parent, depth, value = parents(nodes), depths(nodes), nodes.value[:, 0]
    value[nodes.test != LEAF] = 0.0
    for level in range(depth.max(), 0, -1):
        below = np.flatnonzero(depth == level)
        shares = nodes.weight[below] / nodes.weight[parent[below]]
        np.add.at(value, parent[below], shares * value[below])


def _confirm(booster: Booster, fitted: Any, inputs: Inputs, x: Floats) -> None:
    ours = booster.predict(x)
    if booster.schema.classes:
        ours = ours[:, fitted.classes_.astype(np.intp)]
        theirs = fitted.predict_proba(inputs.transform(x))
    else:
        theirs = inputs.centre + inputs.scale * fitted.predict(inputs.transform(x))[:, np.newaxis]
    if not np.allclose(ours, theirs, rtol=1e-6, atol=1e-6 * inputs.scale):
        raise RuntimeError("This release of scikit-learn lays out its boosted trees differently.")
