"""Crisp and fuzzy rules in a graph."""

import numpy as np

from pukeko.arrays import Ints
from pukeko.export.onnx.rows import Rows
from pukeko.export.onnx.steps import padded
from pukeko.export.onnx.tensors import (
    Tensor,
    apply,
    concat,
    constant,
    in_batches,
    looked_up,
    normalized,
    where,
)
from pukeko.models.rules.fuzzy import FuzzyRuleSet
from pukeko.models.rules.premises import Premises
from pukeko.models.rules.rule_list import RuleList


def rule_outputs(model: RuleList, rows: Rows) -> Tensor:
    premises, probabilities = model.premises, model.probabilities
    if not len(premises.features):
        return rows.repeated(model.predict(np.zeros((1, len(rows.features))))[0])
    features, tested = np.unique(premises.features, return_inverse=True)
    conditions = _by_rule(premises.starts)

    def outputs(x: Tensor) -> Tensor:
        matches = _products(_met(premises, x.take(tested, axis=1)), conditions)
        if model.votes is None:
            # The part of a row that reaches a rule is what all those before it have left.
            left = apply("CumSum", (1 - matches).at_least(1e-300).log(), constant(1), exclusive=1)
            return (matches * where(left < -690, 0, left.exp())) @ probabilities
        blended = matches @ model.ballots_and_smoothing
        classes = model.schema.outputs
        smoothing = blended.take(np.array([classes]), axis=1) * model.seen
        totals = blended.take(np.arange(classes), axis=1) + smoothing
        return normalized(where(totals.max(1, keep=True) > 0, totals, probabilities[-1]))

    return in_batches(rows.matrix(features), outputs, model.schema.outputs, conditions.size)


def fuzzy_outputs(model: FuzzyRuleSet, rows: Rows) -> Tensor:
    strengths = model.default_strengths
    if not len(model.features):
        return normalized(rows.repeated(strengths + model.votes.sum(axis=0)))
    features, tested = np.unique(model.features, return_inverse=True)
    conditions = _by_rule(model.starts)
    starts, peaks, ends = model.triangles.T / 2

    def outputs(x: Tensor) -> Tensor:
        halves = x.take(tested, axis=1) / 2
        fall = (halves - peaks) / where(halves < peaks, starts - peaks, ends - peaks)
        memberships = _products(where(fall < 1, 1 - fall, 0), conditions)
        return normalized(memberships @ model.votes + strengths)

    return in_batches(rows.matrix(features), outputs, model.schema.outputs, conditions.size)


def _met(premises: Premises, cells: Tensor) -> Tensor:
    """Return (rows, conditions) how far each of these cells meets its condition."""
    low, high, missing = premises.limits.T
    is_met, sizes = (cells > low) & (cells <= high), np.diff(premises.value_starts)
    if (sizes > 1).any():
        firsts = np.arange(len(sizes), dtype=np.int64) * (int(premises.values.max()) + 1)
        allowed = np.repeat(firsts, sizes) + premises.values
        sought = where(is_met & (sizes > 1), cells, 0).astype(np.int64) + firsts
        is_met &= (looked_up(sought, allowed, np.ones(len(allowed)), default=0) > 0) | (sizes < 2)
    return where(cells.is_nan(), missing, is_met.astype(float))


def _by_rule(starts: Ints) -> Ints:
    """Return (rules, most conditions) each rule's conditions, and then the one past the last."""
    spans = [*map(np.arange, starts[:-1], starts[1:])]
    return padded(spans, starts[-1]).astype(np.int32)


def _products(degrees: Tensor, conditions: Ints) -> Tensor:
    """Return (rows, rules) the product of each rule's (rows, conditions) degrees."""
    ones = constant(1.0).expand(degrees.length(), 1)
    return concat([degrees, ones], axis=1).take(conditions, axis=1).reduce("Prod")
