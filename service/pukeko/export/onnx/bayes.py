"""Naive Bayes and Bayesian networks in a graph."""

import math
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from pukeko.arrays import Floats
from pukeko.export.onnx.rows import Rows
from pukeko.export.onnx.steps import padded
from pukeko.export.onnx.tensors import (
    Tensor,
    apply,
    constant,
    in_batches,
    log_sum_exp,
    softmax,
    where,
)
from pukeko.export.refusals import CannotHold
from pukeko.models.bayes.densities import Densities
from pukeko.models.bayes.naive import NaiveTables
from pukeko.models.networks.graph import MAX_CELLS, elimination_order
from pukeko.models.networks.network import Network

_ROUNDING = 1e-13


def naive_outputs(model: NaiveTables, rows: Rows) -> Tensor:
    schema, densities, priors = model.schema, model.densities, _logs(model.priors)
    curves = densities.widths.size * int(np.diff(densities.starts).max(initial=1))

    def outputs(x: Tensor) -> Tensor:
        scores = constant(priors).expand(x.length(), len(priors))
        if len(schema.nominal):
            cells = x.take(schema.nominal, axis=1)
            lines = where(cells.is_nan(), len(model.tables), cells + model.places[schema.nominal])
            tables = np.vstack([_logs(model.tables), np.zeros(len(priors))])
            scores += _evidence(constant(tables).take(lines.astype(np.int64)))
        if len(schema.numeric):
            cells = x.take(schema.numeric, axis=1).unsqueeze(2)
            scores += _evidence(where(cells.is_nan(), 0, _log_densities(densities, cells)))
        return _posteriors(scores, priors)

    return in_batches(
        rows.matrix(), outputs, len(priors), curves + len(schema.levels) * len(priors)
    )


def _log_densities(densities: Densities, cells: Tensor) -> Tensor:
    """Return (rows, numeric features, classes), from (rows, numeric features, 1) cells."""
    centres, logs = (
        padded(np.split(own, densities.starts[1:-1]), filler).reshape(*densities.widths.shape, -1)
        for own, filler in ((densities.centres, 0), (np.log(densities.shares), -np.inf))
    )
    gaps = (cells.unsqueeze(3) - centres) / densities.widths[..., np.newaxis]
    return log_sum_exp(logs - gaps.square() * 0.5, axis=3) + densities.log_peaks


def _evidence(logs: Tensor) -> Tensor:
    """Add up (rows, features, classes), less each feature's best, which could drown the others."""
    best = logs.max(2, keep=True)
    return (logs - where(best < -1e308, 0, best)).sum(1)


class _Factor(NamedTuple):
    """logs: (rows or 1, *the values of each of `nodes`), which rise."""

    nodes: tuple[int, ...]
    logs: Tensor


def network_outputs(model: Network, rows: Rows) -> Tensor:
    """Bucket elimination in one fixed order. Evidence is a factor that rules other values out."""
    levels = [len(node.values) for node in model.nodes]
    families = [(*parents, node) for node, parents in enumerate(model.parents)]
    target = len(levels) - 1
    varying = [node for node in range(target) if levels[node] > 1]
    order, cells = elimination_order(levels, families, varying)
    if cells * levels[target] > MAX_CELLS:
        raise CannotHold("a network as dense as this one", "Or train one with fewer edges.")
    if not varying:
        return softmax(rows.repeated(model.log_priors))

    def outputs(x: Tensor) -> Tensor:
        ranks = {node: rank for rank, node in enumerate([*order, target])}
        buckets: dict[int, list[_Factor]] = {node: [] for node in ranks}

        def place(factor: _Factor) -> None:
            buckets[min(factor.nodes, key=ranks.__getitem__, default=target)].append(factor)

        for family, table in zip(families, model.tables, strict=True):
            own = [node for node in family if node in ranks]
            cube = _logs(table).reshape([levels[node] for node in own]).transpose(np.argsort(own))
            place(_Factor(tuple(sorted(own)), constant(cube[np.newaxis])))
        for at, node in enumerate(varying):
            cell = x.take(np.array([at]), axis=1)
            is_possible = cell.is_nan() | cell.equals(np.arange(levels[node]))
            place(_Factor((node,), where(is_possible, 0, -math.inf)))
        for node in order:
            nodes, logs = _product(buckets[node])
            others = tuple(other for other in nodes if other != node)
            place(_Factor(others, log_sum_exp(logs, axis=1 + nodes.index(node))))
        logs = _product(buckets[target]).logs
        # The model passes over a missing node where this sums it to nearly 1, which breaks ties.
        best = logs.max(1, keep=True)
        return _posteriors(where(logs > best - _ROUNDING, best, logs), model.log_priors)

    return in_batches(rows.matrix(varying), outputs, levels[target], cells * levels[target])


def _product(factors: Sequence[_Factor]) -> _Factor:
    nodes = tuple(sorted({node for factor in factors for node in factor.nodes}))

    def aligned(factor: _Factor) -> Tensor:
        lacking = [axis for axis, node in enumerate(nodes, 1) if node not in factor.nodes]
        return factor.logs.unsqueeze(*lacking) if lacking else factor.logs

    return _Factor(nodes, reduce(lambda a, b: apply("Add", a, b), map(aligned, factors)))


def _posteriors(logs: Tensor, log_priors: Floats) -> Tensor:
    """A row that no class can have gets the priors."""
    return softmax(where(logs.max(1, keep=True) < -1e308, log_priors, logs))


def _logs(probabilities: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.log(probabilities)
