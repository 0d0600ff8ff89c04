"""Nearest neighbours in a graph, which measures the way to every training row."""

import numpy as np

from pukeko.export.onnx.rows import Rows
from pukeko.export.onnx.steps import scaled
from pukeko.export.onnx.tensors import Tensor, apply, constant, in_batches, normalized, where
from pukeko.models.neighbours.index import TIE
from pukeko.models.neighbours.model import NEGLIGIBLE, Neighbours
from pukeko.models.neighbours.space import MISSING_VALUE, Space


def neighbour_outputs(model: Neighbours, rows: Rows) -> Tensor:
    schema = model.schema

    def outputs(x: Tensor) -> Tensor:
        votes = normalized(_votes(model, _costs(model.space, model.x, x)))
        if not schema.classes:
            return votes @ model.y[:, np.newaxis]
        shares = votes @ (model.y[:, np.newaxis] == np.arange(schema.outputs))
        return apply("Round", shares * 1e12) / 1e12

    return in_batches(rows.matrix(), outputs, schema.outputs, model.x.size)


def _costs(space: Space, known: np.ndarray, x: Tensor) -> Tensor:
    """Return (rows, training rows) distances, squared if they are Euclidean."""
    points = space.points(known).T
    if_missing = np.where(space.missing_is_value, MISSING_VALUE, np.nan)
    queries = where(x.is_nan(), if_missing, scaled(x, space.centres, space.gains)).unsqueeze(2)
    gaps = apply("Abs", queries - points)
    if space.nominal.any():
        gaps = gaps.at_most(np.where(space.nominal, 1, np.inf)[:, np.newaxis])
    if np.isnan(points).any():
        squares = (queries - space.means[:, np.newaxis]).square()
        typical = apply("Sqrt", squares + space.deviations[:, np.newaxis] ** 2)
        gaps = where(constant(np.isnan(points)), typical, gaps)
    gaps = where(queries.is_nan(), 0, gaps)
    if space.distance == "chebyshev":
        return gaps.max(1)
    return (gaps.square() if space.distance == "euclidean" else gaps).sum(1)


def _votes(model: Neighbours, costs: Tensor) -> Tensor:
    distances = apply("Sqrt", costs) if model.space.distance == "euclidean" else costs
    nearest, votes = distances.min(1, keep=True), constant(model.weights)
    if model.weighting == "radius":
        return where(distances <= nearest.at_least(model.bandwidth) * (1 + TIE), votes, 0)
    k, is_gaussian = min(model.k, len(model.y)), model.weighting == "gaussian"
    reach = apply("TopK", costs, constant([k]), largest=0).max(1, keep=True) * (1 + TIE)
    is_found = costs <= reach + is_gaussian * 2 * NEGLIGIBLE * model.bandwidth**2
    if is_gaussian:
        votes *= ((nearest.square() - distances.square()) / (2 * model.bandwidth**2)).exp()
        return where(is_found, votes, 0)
    is_tied = distances * (1 + TIE) >= where(is_found, distances, 0).max(1, keep=True)
    tied, nearer = ((is_found & own).astype(float).sum(1, True) for own in (is_tied, ~is_tied))
    votes *= where(is_tied, ((model.k - nearer).at_least(1) / tied).at_most(1), 1)
    if model.weighting != "uniform":
        ratios = where(distances > 0, nearest / distances, 1)
        votes *= ratios if model.weighting == "distance" else ratios.square()
    return where(is_found, votes, 0)
